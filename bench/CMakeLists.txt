# The benchmark, with its bare and expert baselines where the toolkit's headers are.

# The parts that need no device are a library, which tests/bench uses too.
set(core_sources attempt.c catalog.c forks.c process.c totals.c workload.c)
add_library(bench_core STATIC ${core_sources})
target_include_directories(bench_core PUBLIC .)
target_link_libraries(bench_core PUBLIC reel)

file(GLOB bench_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c sections/*.c)
list(REMOVE_ITEM bench_sources ${core_sources})
add_executable(bench ${bench_sources})
target_link_libraries(bench PRIVATE bench_core spectrogram_step decoder_model m ${CMAKE_DL_LIBS} Threads::Threads)

# What nvcc compiles for.
execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE capability ERROR_QUIET)
set(architecture sm_90)
if(capability MATCHES "^([0-9]+)\\.([0-9])")
    set(architecture sm_${CMAKE_MATCH_1}${CMAKE_MATCH_2})
endif()

if(REEL_CUDA_INCLUDE)
    file(GLOB bare_sources CONFIGURE_DEPENDS bare/*.c expert/*.c)
    target_sources(bench PRIVATE ${bare_sources})
    target_include_directories(bench PRIVATE ../src) # for the parameters of the Philox kernel
    target_include_directories(bench SYSTEM PRIVATE ${REEL_CUDA_INCLUDE})
    target_compile_definitions(bench PRIVATE BENCH_TOOLKIT_LIBRARIES="${REEL_CUDA_INCLUDE}/../lib64")
endif()

# The section "import" loads the kernels as a plain program would, and hands their PTX to Reel.
target_compile_definitions(bench PRIVATE BENCH_KERNELS_PTX="${CMAKE_CURRENT_BINARY_DIR}/kernels.ptx")
if(REEL_NVCC)
    add_custom_command(OUTPUT kernels.ptx
        COMMAND ${REEL_NVCC} -ptx -arch=${architecture} ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o kernels.ptx
        DEPENDS kernels.cu kernels.cuh VERBATIM)
    add_custom_target(bench_ptx DEPENDS kernels.ptx)
    add_dependencies(bench bench_ptx)
endif()

add_subdirectory(programs)

# What `make bench` builds.
add_custom_target(bench_all)
add_dependencies(bench_all bench bench_programs reel_command)
