# Reel beside other CUDA code: the driver and cuBLAS themselves, and the examples that show it with other peers.
reel_add_test_program(interop_cpu reel cpu.c)

find_library(REEL_CUBLAS cublas HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES lib64 lib)
if(REEL_CUDA_INCLUDE)
    add_executable(interop_cuda peer.c ambush.c native.c shared.c failures.c handles.c threads.c)
    target_include_directories(interop_cuda SYSTEM PRIVATE ${REEL_CUDA_INCLUDE})
    target_link_libraries(interop_cuda PRIVATE test_support reel_internals)
    if(REEL_CUBLAS)
        target_sources(interop_cuda PRIVATE cublas.c)
        target_compile_definitions(interop_cuda PRIVATE CUBLAS_PATH="${REEL_CUBLAS}")
    else()
        reel_add_suite(interop_cublas echo "SKIP cublas: cuBLAS is not installed")
    endif()
    reel_add_suite(interop_cuda ${CMAKE_COMMAND} -E env REEL_DEVICE=cuda REEL_TEST_TIMEOUT=20 $<TARGET_FILE:interop_cuda>)
    set_tests_properties(interop_cuda PROPERTIES TIMEOUT 90)
else()
    reel_add_suite(interop_cuda echo "SKIP interop: the toolkit's headers are not installed")
endif()

# A runtime API program, whose kernels Reel must find in its own fatbin.
find_library(REEL_CUDART cudart_static HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES lib64 lib)
if(REEL_NVCC AND REEL_CUDART)
    add_custom_command(OUTPUT runtime_kernels.o DEPENDS runtime_kernels.cu runtime_kernels.h VERBATIM
        COMMAND ${REEL_NVCC} -arch=sm_75 -Xcompiler=-fPIC -c ${CMAKE_CURRENT_SOURCE_DIR}/runtime_kernels.cu
                -o runtime_kernels.o)
    add_executable(interop_runtime_cuda runtime.c runtime_imports.c runtime_ops.c runtime_kernels.o)
    target_include_directories(interop_runtime_cuda SYSTEM PRIVATE ${REEL_CUDA_INCLUDE})
    target_link_libraries(interop_runtime_cuda PRIVATE test_support reel ${REEL_CUDART} stdc++ rt)
    reel_add_suite(interop_runtime_cuda ${CMAKE_COMMAND} -E env REEL_DEVICE=cuda $<TARGET_FILE:interop_runtime_cuda>)
else()
    reel_add_suite(interop_runtime_cuda echo "SKIP runtime: nvcc is not installed")
endif()

foreach(peer nvcc pytorch nccl)
    reel_add_suite(interop_${peer} ${CMAKE_CURRENT_SOURCE_DIR}/examples.sh ${peer} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
                   ${PROJECT_BINARY_DIR}/python)
    set_tests_properties(interop_${peer} PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
