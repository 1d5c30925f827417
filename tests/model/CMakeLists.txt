# Random programs against a sequential model: `model` is the quick suite, and `model_run` takes seeds for a long run.
add_library(model_objects OBJECT effects.c generate.c model.c program.c queue.c runner.c search.c wraps.c)
target_include_directories(model_objects PUBLIC ..)
target_link_libraries(model_objects PUBLIC reel_internals)
foreach(function rl_plan rl_conflicts_find rl_claim_ops rl_guards_equal rl_ptx_early_write)
    target_link_options(model_objects INTERFACE LINKER:--wrap=${function})
endforeach()

add_executable(model_run main.c)
target_link_libraries(model_run PRIVATE model_objects)

add_executable(model suite.c)
target_link_libraries(model PRIVATE model_objects test_support)
foreach(device cpu cuda)
    reel_add_suite(model_${device} ${CMAKE_COMMAND} -E env REEL_DEVICE=${device} $<TARGET_FILE:model>)
endforeach()
