# The CUDA device without a GPU: its declarations against the toolkit's, and its work against a stand-in driver.

# Every "NAME = value" of the hand-written headers, so that a new constant cannot be left out.
set(constants "")
foreach(header driver_types vendor_api nvrtc_api)
    set(path ${PROJECT_SOURCE_DIR}/src/cuda/${header}.h)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    string(REGEX MATCHALL "[A-Z][A-Z0-9_]+ = " names "${text}")
    list(TRANSFORM names REPLACE "(.*) = " "VALUE(\\1)\n")
    string(APPEND constants ${names})
endforeach()
file(CONFIGURE OUTPUT constants.inc CONTENT "@constants@" @ONLY)

reel_add_test_program(cuda_declarations reel_internals declarations.c own_facts.c)
target_include_directories(cuda_declarations PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
if(REEL_CUDA_INCLUDE)
    target_include_directories(cuda_declarations SYSTEM PRIVATE ${REEL_CUDA_INCLUDE})
    target_compile_definitions(cuda_declarations PRIVATE TOOLKIT_INCLUDE="${REEL_CUDA_INCLUDE}")
endif()

find_program(REEL_PTXAS ptxas HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
reel_add_test_program(cuda_conditions_ptx "rewriter_corpus;reel_internals" conditions_ptx.c)
target_compile_definitions(cuda_conditions_ptx PRIVATE PTXAS="${REEL_PTXAS}")

file(GLOB standin_sources CONFIGURE_DEPENDS standin/*.c)
add_library(standin MODULE ${standin_sources})
add_library(shim MODULE shim/shim.c)
foreach(library standin shim)
    target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(${library} PRIVATE ${CMAKE_DL_LIBS})
    target_link_options(${library} PRIVATE LINKER:-Bsymbolic)
endforeach()

set(toolkit HINTS ENV CUDA_HOME /usr/local/cuda)
find_library(REEL_CUBLAS cublas ${toolkit} PATH_SUFFIXES lib64 lib)
find_library(REEL_CUFFT cufft ${toolkit} PATH_SUFFIXES lib64 lib)
find_file(REEL_DRIVER_STUB stubs/libcuda.so ${toolkit} PATH_SUFFIXES lib64 lib)

add_library(cuda_rig STATIC rig.c sources.c)
add_dependencies(cuda_rig standin shim)
target_link_libraries(cuda_rig PUBLIC test_support reel_internals)
target_compile_definitions(cuda_rig PUBLIC SHIM_PATH="$<TARGET_FILE:shim>" STANDIN_PATH="$<TARGET_FILE:standin>"
                           PRIVATE CUBLAS_PATH="${REEL_CUBLAS}" CUFFT_PATH="${REEL_CUFFT}")

reel_add_test_program(cuda_standin cuda_rig checking.c graphs.c libraries.c machines.c newer_toolkit.c sharing.c
                      shapes.c waits.c)
target_compile_definitions(cuda_standin PRIVATE DRIVER_STUB="${REEL_DRIVER_STUB}")

reel_add_test_program(cuda_imports cuda_rig import_options.c import_plans.c import_changes.c embedded.c pure_ops.c)
target_link_options(cuda_imports PRIVATE LINKER:--wrap=rl_verify_given)

set(scenarios automatic.c cubins.c inferred.c memory.c own_waits.c scenario.c)
list(TRANSFORM scenarios PREPEND ../conformance/footprints/)
find_library(REEL_NVRTC nvrtc ${toolkit} PATH_SUFFIXES lib64 lib)
reel_add_test_program(cuda_footprints "cuda_rig;footprints_cubin" footprints.c ${scenarios})
target_compile_definitions(cuda_footprints PRIVATE NVRTC_PATH="${REEL_NVRTC}")

# unlinked.cu as nvcc builds it, for the stand-in and for a GPU.
if(REEL_NVCC)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/unlinked.cu)
    set(calls.cubin -arch=sm_90 -rdc=true -cubin)
    set(calls.fatbin -arch=sm_90 -rdc=true -fatbin)
    set(calls.object -arch=sm_90 -dc)
    set(lto.fatbin -gencode=arch=compute_90,code=lto_90 -rdc=true -fatbin)
    set(launches.cubin -arch=sm_90 -rdc=true -cubin -DLAUNCHES)
    set(launches.linked -arch=sm_90 -rdc=true -dlink -cubin -DLAUNCHES -lcudadevrt)
    set(recurses.cubin -arch=sm_90 -cubin -DRECURSES)
    reel_add_test_program(cuda_linking cuda_rig linking.c)
    target_compile_definitions(cuda_linking PRIVATE IMAGES_DIR="${CMAKE_CURRENT_BINARY_DIR}/")
    foreach(image calls.cubin calls.fatbin calls.object lto.fatbin launches.cubin launches.linked recurses.cubin)
        add_custom_command(OUTPUT ${image} DEPENDS ${source} VERBATIM
                           COMMAND ${REEL_NVCC} ${${image}} ${source} -o ${image})
        target_sources(cuda_linking PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${image})
    endforeach()
else()
    reel_add_suite(cuda_linking echo "SKIP linking: nvcc is not installed")
endif()
