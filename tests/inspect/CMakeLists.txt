# Descriptions of files, dependencies and a GPU's kernels, with the stand-in for the driver.
reel_add_test_program(inspect cuda_rig standin.c)
set(ptx "")
if(REEL_NVCC)
    set(ptx ${CMAKE_CURRENT_BINARY_DIR}/accesses.ptx)
    add_custom_command(OUTPUT ${ptx} COMMAND ${REEL_NVCC} -ptx -arch=sm_90 ${CMAKE_CURRENT_SOURCE_DIR}/accesses.cu -o ${ptx}
                       DEPENDS accesses.cu VERBATIM)
    target_sources(inspect PRIVATE ${ptx})
endif()
target_compile_definitions(inspect PRIVATE ACCESSES_PTX="${ptx}")
