# Random programs of several threads: `threaded` is the quick suite, and `threaded_run` takes seeds for a long run.
add_library(threaded_objects OBJECT generate.c history.c perform.c search.c trial.c)
target_include_directories(threaded_objects PUBLIC ..)
target_link_libraries(threaded_objects PUBLIC reel Threads::Threads)

add_executable(threaded_run main.c)
target_link_libraries(threaded_run PRIVATE threaded_objects)

add_executable(threaded suite.c)
target_link_libraries(threaded PRIVATE threaded_objects test_support)
add_executable(threaded_search search_suite.c)
target_link_libraries(threaded_search PRIVATE threaded_objects test_support)
reel_add_suite(threaded_search threaded_search)
foreach(device cpu cuda)
    reel_add_suite(threaded_${device} ${CMAKE_COMMAND} -E env REEL_DEVICE=${device} $<TARGET_FILE:threaded>)
endforeach()
