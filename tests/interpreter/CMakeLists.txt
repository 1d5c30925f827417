# A PTX interpreter, and a corpus of kernels with seeded launches for it. Other suites link `ptx_interpreter`, or
# `ptx_corpus` for both.
add_library(ptx_interpreter STATIC bits.c collectives.c control.c copies.c decode.c floats.c integers.c launch.c
            memory.c module.c moves.c operands.c spaces.c)
target_link_libraries(ptx_interpreter PUBLIC reel_internals m)
target_include_directories(ptx_interpreter INTERFACE ..)
set_source_files_properties(floats.c PROPERTIES COMPILE_OPTIONS -frounding-math)

set(images)
if(REEL_NVCC)
    foreach(source accesses indexes loops pointers)
        foreach(build O3 G)
            set(image ${CMAKE_CURRENT_BINARY_DIR}/${source}.${build}.ptx)
            add_custom_command(OUTPUT ${image}
                COMMAND ${REEL_NVCC} -ptx -arch=sm_90 -${build} ${CMAKE_CURRENT_SOURCE_DIR}/${source}.cu -o ${image}
                DEPENDS ${source}.cu kernels.cuh VERBATIM)
            list(APPEND images ${image})
        endforeach()
    endforeach()
endif()
add_custom_target(ptx_corpus_images DEPENDS ${images})

add_library(ptx_corpus STATIC corpus.c entries.c)
target_link_libraries(ptx_corpus PUBLIC ptx_interpreter test_support)
target_compile_definitions(ptx_corpus PRIVATE CORPUS_DIR="${CMAKE_CURRENT_BINARY_DIR}" HAS_NVCC=$<BOOL:${REEL_NVCC}>)
add_dependencies(ptx_corpus ptx_corpus_images)

reel_add_test_program(interpreter ptx_corpus test_instructions.c test_launches.c test_corpus.c test_gpu.c cases.c)
