# Checks of the tree itself. The scripts run in its root, and get an empty variable for a tool that is missing.
find_program(REEL_CXX NAMES c++ g++ clang++)
foreach(tool REEL_CXX REEL_NVCC REEL_CUDA_INCLUDE)
    if(NOT ${tool})
        set(${tool} "")
    endif()
endforeach()

# A list, since the build folder may also hold the objects of sources that are gone.
set(objects ${CMAKE_CURRENT_BINARY_DIR}/objects-$<CONFIG>.txt)
file(GENERATE OUTPUT ${objects} CONTENT "$<JOIN:$<TARGET_OBJECTS:reel_objects>,\n>\n")

set(environment CC=${CMAKE_C_COMPILER} CFLAGS=${CMAKE_C_FLAGS} CXX=${REEL_CXX} NVCC=${REEL_NVCC}
    CUDA_INCLUDE=${REEL_CUDA_INCLUDE} LIBRARY=$<TARGET_FILE:reel> ARCHIVE=$<TARGET_FILE:reel_static>
    COMMAND=$<TARGET_FILE:reel_command> OBJECTS=${objects})
foreach(name layout structure headers builtin_ptx symbols docs manual)
    reel_add_suite(project_${name} env ${environment} sh tests/project/${name}.sh)
    set_tests_properties(project_${name} PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
