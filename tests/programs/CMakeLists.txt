# The whole programs of bench/programs, run as the benchmark runs them.
reel_add_suite(programs sh tests/programs/programs.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set_tests_properties(programs PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
