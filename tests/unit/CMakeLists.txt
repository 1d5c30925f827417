# One program for each file.
file(GLOB files CONFIGURE_DEPENDS *.c)
foreach(file ${files})
    cmake_path(GET file STEM name)
    reel_add_test_program(unit_${name} reel_internals ${file})
endforeach()

target_link_options(unit_trace PRIVATE LINKER:--wrap=realloc)

add_library(wide_blas MODULE kernels/wide_blas.c)
add_dependencies(unit_cpu_math_gemm wide_blas)
target_compile_definitions(unit_cpu_math_gemm PRIVATE WIDE_BLAS_PATH="$<TARGET_FILE:wide_blas>")

if(REEL_CUDA_INCLUDE)
    target_include_directories(unit_nvrtc SYSTEM PRIVATE ${REEL_CUDA_INCLUDE})
endif()

include(fatbins.cmake)
