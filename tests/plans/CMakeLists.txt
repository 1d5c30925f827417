# The planner, with text in and text out. Each .plan file is a test.
add_library(plan_text STATIC fields.c print.c read.c saved.c)
target_link_libraries(plan_text PUBLIC test_support reel_internals)

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.plan)
list(TRANSFORM files REPLACE "(.*)/(.*)\\.plan" "SAVED(\\1_\\2, \"\\0\")\n")
string(JOIN "" files ${files})
file(CONFIGURE OUTPUT saved.inc CONTENT "@files@" @ONLY)

reel_add_test_program(plans plan_text suite.c verifier.c)
target_include_directories(plans PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The benchmark's sources are compiled again, since its own targets use the shared library.
set(borrowed attempt.c catalog.c compare.c measure.c stage.c subject.c totals.c workload.c
    ../examples/spectrogram/step.c)
list(TRANSFORM borrowed PREPEND ${PROJECT_SOURCE_DIR}/bench/)
find_library(REEL_NVRTC nvrtc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES lib64 lib)
reel_add_test_program(plans_benchmark "plan_text;cuda_rig" benchmark.c workloads.c ${borrowed})
target_include_directories(plans_benchmark PRIVATE ${PROJECT_SOURCE_DIR}/bench ${PROJECT_SOURCE_DIR}/examples)
target_compile_definitions(plans_benchmark PRIVATE NVRTC_PATH="${REEL_NVRTC}"
                           $<TARGET_PROPERTY:spectrogram_step,INTERFACE_COMPILE_DEFINITIONS>)
