# The benchmark, with its bare baselines where the toolkit's headers are.
file(GLOB bench_sources CONFIGURE_DEPENDS *.c sections/*.c)
add_executable(bench ${bench_sources})
target_include_directories(bench PRIVATE .)
target_link_libraries(bench PRIVATE reel spectrogram_step decoder_model m ${CMAKE_DL_LIBS} Threads::Threads)

if(REEL_CUDA_INCLUDE)
    file(GLOB bare_sources CONFIGURE_DEPENDS bare/*.c)
    target_sources(bench PRIVATE ${bare_sources})
    target_include_directories(bench PRIVATE ../src) # for the parameters of the Philox kernel
    target_include_directories(bench SYSTEM PRIVATE ${REEL_CUDA_INCLUDE})
    target_compile_definitions(bench PRIVATE BENCH_TOOLKIT_LIBRARIES="${REEL_CUDA_INCLUDE}/../lib64")
endif()
