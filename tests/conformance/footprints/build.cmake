# kernels.cu as a cubin. Without nvcc CUBIN_PATH is empty, and the tests that need it skip.
set(cubin)
add_library(footprints_cubin INTERFACE)
if(REEL_NVCC)
    set(cubin ${CMAKE_CURRENT_BINARY_DIR}/footprints.cubin)
    add_custom_command(OUTPUT ${cubin} COMMAND ${REEL_NVCC} -cubin -arch=sm_90 ${folder}/kernels.cu -o ${cubin}
                       DEPENDS ${folder}/kernels.cu VERBATIM)
    add_custom_target(footprints_cubin_file DEPENDS ${cubin})
    add_dependencies(footprints_cubin footprints_cubin_file)
endif()
target_compile_definitions(footprints_cubin INTERFACE CUBIN_PATH="${cubin}")
target_link_libraries(conformance_footprints PRIVATE footprints_cubin ${CMAKE_DL_LIBS})
