# Builds the library and the command. cmake/extras.cmake adds the tests, the examples and the benchmark.
cmake_minimum_required(VERSION 3.21)
project(reel VERSION 0.2.0 LANGUAGES C DESCRIPTION "Record many small GPU ops once, and replay them fast and safely")

option(REEL_BUILD_EXTRAS "Build the tests, examples and benchmark" ${PROJECT_IS_TOP_LEVEL})
option(REEL_INSTALL "Add the rules to install and package Reel" ${PROJECT_IS_TOP_LEVEL})
option(REEL_WERROR "Treat warnings in the library and the command as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
include(cmake/embed.cmake)

set(reel_warnings -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes $<$<BOOL:${REEL_WERROR}>:-Werror>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
file(GLOB run_sources CONFIGURE_DEPENDS src/run/*.c)
list(REMOVE_ITEM sources ${run_sources})
add_library(reel_objects OBJECT ${sources})
set_target_properties(reel_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)

# Text that the library carries: its own kernels for the GPU, and what the CPU device compiles kernels against.
reel_embed(reel_objects builtin_ptx src/kernels/builtin.ptx)
file(GLOB prelude CONFIGURE_DEPENDS src/cpu/prelude/*)
reel_embed_folder(reel_objects prelude ${prelude})

# An eager launch passes through a dozen small files, and inlining across them saves a third of what Reel adds to the
# driver's call. So an optimised shared library is compiled apart: such objects would tie the users of the static
# library to this compiler.
if(CMAKE_BUILD_TYPE MATCHES "^Rel")
    include(CheckIPOSupported)
    check_ipo_supported(RESULT inlines_across_files)
endif()
if(inlines_across_files)
    add_library(reel SHARED $<TARGET_PROPERTY:reel_objects,SOURCES>)
    # Tools that read compile_commands.json would otherwise see each file twice.
    set_target_properties(reel PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON EXPORT_COMPILE_COMMANDS OFF)
else()
    add_library(reel SHARED $<TARGET_OBJECTS:reel_objects>)
endif()
foreach(target reel_objects reel)
    target_include_directories(${target} PRIVATE include src)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE REEL_VERSION_TEXT="${PROJECT_VERSION}")
    target_compile_options(${target} PRIVATE ${reel_warnings} -fno-semantic-interposition)
endforeach()
add_library(reel_static STATIC $<TARGET_OBJECTS:reel_objects>)
add_library(reel::reel ALIAS reel)
add_library(reel::reel_static ALIAS reel_static)
set_target_properties(reel PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
set_target_properties(reel_static PROPERTIES OUTPUT_NAME reel)
# The CPU device's threads and the fork handler must never outlive the code, hence nodelete.
target_link_options(reel PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/reel.map LINKER:-z,nodelete
                    LINKER:-Bsymbolic-functions)
foreach(library reel reel_static)
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${library} PRIVATE m ${CMAKE_DL_LIBS} Threads::Threads)
endforeach()

# For the tests, which reach behind the public interface.
add_library(reel_internals INTERFACE)
target_include_directories(reel_internals INTERFACE src)
target_link_libraries(reel_internals INTERFACE reel_static)

if(PROJECT_IS_TOP_LEVEL OR REEL_BUILD_EXTRAS)
    include(cmake/run.cmake)
    add_subdirectory(tools/reel)
    target_compile_options(reel_command PRIVATE ${reel_warnings})
    set_target_properties(reel_command PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

if(REEL_INSTALL)
    include(cmake/install.cmake)
endif()

if(REEL_BUILD_EXTRAS OR (SKBUILD AND PROJECT_IS_TOP_LEVEL))
    include(cmake/python.cmake)
endif()

if(REEL_BUILD_EXTRAS)
    enable_testing()
    include(cmake/extras.cmake)
endif()
