# One program for each file.
file(GLOB files CONFIGURE_DEPENDS *.c)
foreach(file ${files})
    cmake_path(GET file STEM name)
    reel_add_test_program(unit_${name} reel_internals ${file})
endforeach()

target_link_options(unit_trace PRIVATE LINKER:--wrap=realloc)

if(REEL_CUDA_INCLUDE)
    target_include_directories(unit_nvrtc SYSTEM PRIVATE ${REEL_CUDA_INCLUDE})
endif()

include(fatbins.cmake)
