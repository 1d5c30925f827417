# The Python package. The build tree has it in python/reel, for PYTHONPATH, and pyproject.toml makes a wheel of it.

set(package ${PROJECT_BINARY_DIR}/python/reel)

# cffi reads preprocessed C, and knows the standard headers' types itself. So empty files stand for those headers.
set(no_headers ${PROJECT_BINARY_DIR}/no-headers)
foreach(header stdbool.h stddef.h stdint.h)
    file(CONFIGURE OUTPUT ${no_headers}/${header} CONTENT "")
endforeach()
file(GLOB headers CONFIGURE_DEPENDS include/reel/*.h)
add_custom_command(OUTPUT ${package}/declarations.h DEPENDS ${headers} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${package}
                   COMMAND ${CMAKE_C_COMPILER} -std=c11 -E -P -nostdinc -I${no_headers}
                           ${PROJECT_SOURCE_DIR}/include/reel/reel.h -o ${package}/declarations.h)
add_custom_target(reel_python ALL DEPENDS ${package}/declarations.h)
add_dependencies(reel_python reel reel_command)

if(SKBUILD)
    # A wheel holds no links, so the library goes in under one name. The command finds its own in ../lib/reel.
    install(FILES ${package}/declarations.h DESTINATION reel)
    install(PROGRAMS $<TARGET_FILE:reel> DESTINATION reel/lib RENAME libreel.so)
    install(TARGETS reel_command DESTINATION reel/bin)
    install(TARGETS reel_run DESTINATION reel/lib/reel)
    return()
endif()

# Links, so that an edit shows at once.
file(MAKE_DIRECTORY ${package}/lib ${package}/bin)
file(GLOB members RELATIVE ${PROJECT_SOURCE_DIR}/python/reel CONFIGURE_DEPENDS python/reel/*)
list(REMOVE_ITEM members __pycache__)
foreach(member ${members})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/reel/${member} ${package}/${member} SYMBOLIC)
endforeach()
file(CREATE_LINK ../../../libreel.so ${package}/lib/libreel.so SYMBOLIC)
file(CREATE_LINK ../../../bin/reel ${package}/bin/reel SYMBOLIC)
