# The library that `reel run` puts in the driver's place. It has the driver's soname, and depends on the driver under
# another name, so the loader finds in the driver whatever the library does not export. That name is only a symbolic
# link that the command makes, so an empty library stands for it at link time.
file(CONFIGURE OUTPUT placeholder.c CONTENT "int rl_placeholder;\n")
add_library(reel_driver_placeholder SHARED ${PROJECT_BINARY_DIR}/placeholder.c)
set_target_properties(reel_driver_placeholder PROPERTIES OUTPUT_NAME reel-driver EXPORT_COMPILE_COMMANDS OFF
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/placeholder)

add_library(reel_run MODULE ${run_sources})
set_target_properties(reel_run PROPERTIES OUTPUT_NAME reel-run SKIP_BUILD_RPATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/reel)
target_compile_definitions(reel_run PRIVATE _GNU_SOURCE)
target_compile_options(reel_run PRIVATE ${reel_warnings})
target_link_libraries(reel_run PRIVATE reel_internals reel_driver_placeholder)
target_link_options(reel_run PRIVATE LINKER:-soname,libcuda.so.1 LINKER:--no-as-needed LINKER:-z,nodelete
                    LINKER:-Bsymbolic LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/run.map)
