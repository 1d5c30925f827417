# The benchmark's machinery, on the CPU device. No test here looks at a time.
reel_add_test_program(bench_parts bench_core processes.c forks.c)

reel_add_suite(bench_command sh ${CMAKE_CURRENT_SOURCE_DIR}/command.sh $<TARGET_FILE:bench> "${REEL_NVCC}")
set_tests_properties(bench_command PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
