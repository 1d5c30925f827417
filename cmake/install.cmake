# Installing and packaging. No installed file names the prefix, so the prefix can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS reel reel_static EXPORT reel INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/reel TYPE INCLUDE)
install(FILES LICENSE CHANGELOG.md TYPE DOC)
if(TARGET reel_command)
    install(TARGETS reel_command)
    # The library of `reel run` has the driver's soname. In the library folder itself, ldconfig would link libcuda.so.1
    # to it for every program.
    install(TARGETS reel_run LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/reel)
    file(RELATIVE_PATH run_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/reel)
    target_compile_definitions(reel_command PRIVATE INSTALLED_LIBRARY_FOLDER="${run_from_bin}")
endif()

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/reel)
write_basic_package_version_file(reel-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT reel NAMESPACE reel:: FILE reel-targets.cmake DESTINATION ${config_folder})
install(FILES cmake/reel-config.cmake ${PROJECT_BINARY_DIR}/reel-config-version.cmake DESTINATION ${config_folder})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/reel.pc.in reel.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/reel.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ DEB)
    set(CPACK_PACKAGE_CONTACT "The Reel developers")
    set(CPACK_PACKAGE_DESCRIPTION "A C library that replays recorded ops as a CUDA graph, or on the CPU.")
    set(CPACK_PACKAGE_FILE_NAME reel-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
    set(CPACK_STRIP_FILES ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++ | c++-compiler, libzstd1, liblz4-1")
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS libopenblas0)
    include(CPack)
endif()
