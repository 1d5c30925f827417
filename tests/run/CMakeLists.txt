# `reel run`: programs that know nothing of Reel, run alone and under the command.

add_library(run_support STATIC comparison.c process.c)
target_link_libraries(run_support PUBLIC test_support)
target_compile_definitions(run_support PUBLIC COMMAND_PATH="$<TARGET_FILE:reel_command>")
add_dependencies(run_support reel_command)

# ---- Over the stand-in, which here has the driver's name and soname ----

file(GLOB standin_sources CONFIGURE_DEPENDS ../cuda/standin/*.c)
add_library(run_driver SHARED ${standin_sources} standin/libraries.c)
set_target_properties(run_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY driver)
target_include_directories(run_driver PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include ..)
target_link_libraries(run_driver PRIVATE ${CMAKE_DL_LIBS})
target_link_options(run_driver PRIVATE LINKER:-Bsymbolic)

# With no path of its own to the driver, it takes the one in LD_LIBRARY_PATH.
add_executable(run_driver_program standin/changes.c standin/lifetimes.c standin/main.c standin/rig.c
               standin/watchers.c)
set_target_properties(run_driver_program PROPERTIES SKIP_BUILD_RPATH ON)
target_link_libraries(run_driver_program PRIVATE run_driver ${CMAKE_DL_LIBS} Threads::Threads)

find_file(REEL_DRIVER_STUB stubs/libcuda.so HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES lib64 lib)
reel_add_test_program(run_standin "run_support;reel" command.c over_standin.c)
add_dependencies(run_standin run_driver_program)
target_compile_definitions(run_standin PRIVATE DRIVER_FOLDER="$<TARGET_FILE_DIR:run_driver>"
                           DRIVER_STUB="${REEL_DRIVER_STUB}" LIBRARY_PATH="$<TARGET_FILE:reel_run>"
                           PROGRAM_PATH="$<TARGET_FILE:run_driver_program>")

# ---- On a GPU ----

# The sanitizers' flags do not reach nvcc, and a program without them cannot load a library that has them.
set(why_not_built "")
if(NOT REEL_NVCC OR NOT REEL_DRIVER_STUB)
    set(why_not_built "nvcc or the toolkit's stub of the driver is not installed")
elseif(CMAKE_C_FLAGS MATCHES "-fsanitize")
    set(why_not_built "Reel is built with a sanitizer")
endif()

set(programs)
if(NOT why_not_built)
    file(GLOB sources CONFIGURE_DEPENDS gpu/* expectation.h)
    cmake_path(GET REEL_DRIVER_STUB PARENT_PATH stubs)
    cmake_path(GET stubs PARENT_PATH libraries)
    set(static_flags)
    set(shared_flags -cudart shared --default-stream per-thread -DLINKS_DRIVER -L${libraries} -L${stubs} -lcuda
        -Xlinker=-rpath=${libraries})
    file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    foreach(form static shared)
        set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/run_${form}_program)
        add_custom_command(OUTPUT ${program}
            COMMAND ${REEL_NVCC} -arch=sm_90 ${CMAKE_CURRENT_SOURCE_DIR}/gpu/main.cu -o ${program} ${${form}_flags}
            DEPENDS ${sources} VERBATIM)
        list(APPEND programs ${program})
    endforeach()
endif()
add_custom_target(run_programs DEPENDS ${programs})

reel_add_test_program(run_cuda "run_support;reel" on_gpu.c)
add_dependencies(run_cuda run_programs)
target_compile_definitions(run_cuda PRIVATE PROGRAMS_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                           WHY_NOT_BUILT="${why_not_built}")
