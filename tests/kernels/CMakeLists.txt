# The corpus as nvcc builds it, in <build>/kernels.
set(folder ${PROJECT_BINARY_DIR}/kernels)
set(images)

macro(add_image source image)
    add_custom_command(OUTPUT ${folder}/${image}
        COMMAND ${REEL_NVCC} ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/${source}.cu -o ${folder}/${image}
        DEPENDS ${source}.cu portable.h tiles.h VERBATIM)
    list(APPEND images ${folder}/${image})
endmacro()

if(REEL_NVCC)
    file(MAKE_DIRECTORY ${folder})
    foreach(source ordinary primitives)
        add_image(${source} ${source}.O3.ptx -ptx -arch=sm_90 -O3)
        add_image(${source} ${source}.G.ptx -ptx -arch=sm_90 -G)
        add_image(${source} ${source}.lineinfo.ptx -ptx -arch=sm_90 -lineinfo)
        add_image(${source} ${source}.sm_75.ptx -ptx -arch=sm_75)
    endforeach()
    add_image(special special.O3.ptx -ptx -arch=sm_90 -O3)
    add_image(hopper hopper.O3.ptx -ptx -arch=sm_90a -O3)
    add_image(hazards hazards.O3.ptx -ptx -arch=sm_90 -O3)
    add_image(hazards hazards.fatbin -fatbin -gencode arch=compute_90,code=sm_90 -gencode arch=compute_80,code=compute_80)
endif()

add_custom_target(test_kernels DEPENDS ${images})
