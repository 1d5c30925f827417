# What nvcc makes of one small file with different options, for unit_image_ptx and unit_image_search.
if(NOT REEL_NVCC)
    return()
endif()

set(source ${CMAKE_CURRENT_SOURCE_DIR}/kernels/embedded.cu)
set(built "")
macro(build_embedded file)
    add_custom_command(OUTPUT ${file} DEPENDS ${source} VERBATIM COMMAND ${REEL_NVCC} ${ARGN} ${source} -o ${file})
    list(APPEND built ${file})
endmacro()

build_embedded(suffix.fatbin -fatbin -arch=sm_90a -lineinfo)
build_embedded(options.fatbin -fatbin -arch=sm_90 -fmad=false -maxrregcount=40 -Xfatbin=-compress-all)
build_embedded(debug.fatbin -fatbin -arch=sm_90 -G)

set(library -shared -Xcompiler=-fPIC)
build_embedded(stripped.so ${library} -arch=sm_90 -Xlinker=-s)
build_embedded(other_factor.so ${library} -arch=sm_90 -DFACTOR=5)
build_embedded(only_cubin.so ${library} -gencode=arch=compute_90,code=sm_90)
build_embedded(relocatable.so ${library} -arch=sm_90 -rdc=true)

add_custom_target(unit_fatbins DEPENDS ${built})
foreach(suite unit_image_ptx unit_image_search)
    add_dependencies(${suite} unit_fatbins)
    target_compile_definitions(${suite} PRIVATE FATBINS_DIR="${CMAKE_CURRENT_BINARY_DIR}")
endforeach()
