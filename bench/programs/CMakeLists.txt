# Whole programs in plain CUDA runtime C++, which know nothing of Reel. nvcc builds and links each with its defaults, so
# the runtime is static, and -arch=sm_XX embeds both the GPU's code and its PTX.

file(GLOB headers CONFIGURE_DEPENDS *.cuh)
set(programs)

macro(add_program name)
    set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/program_${name})
    add_custom_command(OUTPUT ${program}
        COMMAND ${REEL_NVCC} -arch=${architecture} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu -o ${program} ${ARGN}
        DEPENDS ${name}.cu ${headers} VERBATIM)
    list(APPEND programs ${program})
endmacro()

find_library(REEL_CUBLAS cublas HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES lib64 lib)
if(REEL_NVCC)
    file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    add_program(decoder_f16)
    add_program(decoder_q4)
    add_program(solver)
    if(REEL_CUBLAS)
        cmake_path(GET REEL_CUBLAS PARENT_PATH cublas_folder)
        add_program(training -L${cublas_folder} -lcublas -Xlinker=-rpath=${cublas_folder})
    endif()
endif()

# The sanitizers' flags do not reach nvcc, so those builds would only compile the same programs again.
if(CMAKE_C_FLAGS MATCHES "-fsanitize")
    add_custom_target(bench_programs DEPENDS ${programs})
else()
    add_custom_target(bench_programs ALL DEPENDS ${programs})
endif()
