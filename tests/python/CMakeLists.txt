# The Python package. This folder is a suite, and so is each folder in it, which is named for the module that it needs.
set(run ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python sh ${CMAKE_CURRENT_SOURCE_DIR}/run.sh)
reel_add_suite(python ${run} ${CMAKE_CURRENT_SOURCE_DIR} numpy)

file(GLOB folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */test_*.py)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder ${folders})
    reel_add_suite(python_${folder} ${run} ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${folder})
endforeach()
