# The Python package. This folder is a suite, and so is each folder in it, which is named for the module that it needs.
function(add_python_suite name folder module)
    reel_add_suite(${name} ${CMAKE_COMMAND} -E env ${ARGN} sh ${CMAKE_CURRENT_SOURCE_DIR}/run.sh
                   ${PROJECT_BINARY_DIR}/python ${CMAKE_CURRENT_SOURCE_DIR}${folder} ${module})
endfunction()

add_python_suite(python "" numpy)
add_python_suite(python_standin /standin numpy REEL_LIBCUDA=$<TARGET_FILE:standin>)

file(GLOB folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */test_*.py)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders standin)
foreach(folder ${folders})
    add_python_suite(python_${folder} /${folder} ${folder})
endforeach()
