# Takes the place of the old release's top CMakeLists.txt. The release's own rules then build its examples and suites
# with its own headers, and link them with the library that REEL_LIBRARY names.
cmake_minimum_required(VERSION 3.21)
project(old_release LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
find_package(Threads REQUIRED)

add_library(reel SHARED IMPORTED)
set_target_properties(reel PROPERTIES IMPORTED_LOCATION ${REEL_LIBRARY}
                      INTERFACE_INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/include)

enable_testing()
include(cmake/extras.cmake)

reel_add_suite(manual env CC=${CMAKE_C_COMPILER} CUDA_INCLUDE=$<$<BOOL:${REEL_CUDA_INCLUDE}>:${REEL_CUDA_INCLUDE}>
               LIBRARY=${REEL_LIBRARY} sh tests/project/docs.sh)
set_tests_properties(manual PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
foreach(peer nvcc pytorch nccl)
    reel_add_suite(${peer}_cuda sh tests/interop/examples.sh ${peer} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${REEL_LIBRARY})
    set_tests_properties(${peer}_cuda PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
