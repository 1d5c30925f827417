# The benchmark's machinery, on the CPU device, and its plans, over the stand-in driver. No test here looks at a time.
reel_add_test_program(bench_parts bench_core processes.c forks.c)

reel_add_suite(bench_command sh ${CMAKE_CURRENT_SOURCE_DIR}/command.sh $<TARGET_FILE:bench> "${REEL_NVCC}")
set_tests_properties(bench_command PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# The benchmark's sources are compiled again, since its own targets use the shared library.
set(borrowed attempt.c catalog.c measure.c stage.c totals.c workload.c)
list(TRANSFORM borrowed PREPEND ${PROJECT_SOURCE_DIR}/bench/)
find_library(REEL_NVRTC nvrtc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES lib64 lib)
reel_add_test_program(bench_plans cuda_rig plans.c pictures.c ${borrowed})
target_include_directories(bench_plans PRIVATE ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(bench_plans PRIVATE m)
target_compile_definitions(bench_plans PRIVATE NVRTC_PATH="${REEL_NVRTC}")
