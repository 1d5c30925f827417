# The tests, examples and benchmark. Each folder that has a CMakeLists.txt is taken in.

add_compile_definitions(_GNU_SOURCE REEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wall> $<$<COMPILE_LANGUAGE:C>:-Wextra>)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
find_program(REEL_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
find_path(REEL_CUDA_INCLUDE cuda.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)

add_library(test_support STATIC tests/support/test.c)
target_include_directories(test_support PUBLIC tests include)
target_link_libraries(test_support PUBLIC m ${CMAKE_DL_LIBS} Threads::Threads)

include(cmake/suites.cmake)

file(GLOB folders CONFIGURE_DEPENDS examples/*/CMakeLists.txt bench/CMakeLists.txt tests/*/CMakeLists.txt)
foreach(folder ${folders})
    cmake_path(GET folder PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
