# The tests of what check mode reads from PTX also run without a GPU, on the stand-in driver. That runs no kernel, so
# only those are named which need none to run.
if(REEL_NVCC)
    set(ptx ${CMAKE_CURRENT_BINARY_DIR}/check_code.ptx)
    add_custom_command(OUTPUT ${ptx} COMMAND ${REEL_NVCC} -ptx -arch=sm_90 ${folder}/check_code.cu -o ${ptx}
        DEPENDS ${folder}/check_code.cu VERBATIM)
    add_executable(check_code_standin ${folder}/check_code.c ${ptx})
    target_link_libraries(check_code_standin PRIVATE test_support reel)
    target_compile_definitions(check_code_standin PRIVATE KERNELS="${ptx}")
    add_dependencies(check_code_standin standin)
    reel_add_suite(check_code_standin ${CMAKE_COMMAND} -E env REEL_DEVICE=cuda REEL_LIBCUDA=$<TARGET_FILE:standin>
                   $<TARGET_FILE:check_code_standin> before alarm)
endif()
