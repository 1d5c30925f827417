# One suite of the public interface, run on every device. Each folder here is one program, so that they run side by side.
file(GLOB entries CONFIGURE_DEPENDS LIST_DIRECTORIES true *)
foreach(folder ${entries})
    file(GLOB files CONFIGURE_DEPENDS ${folder}/*.c)
    if(NOT files)
        continue()
    endif()
    cmake_path(GET folder FILENAME name)
    add_executable(conformance_${name} ${files})
    target_link_libraries(conformance_${name} PRIVATE test_support reel)
    include(${folder}/build.cmake OPTIONAL)
    foreach(device cpu cuda)
        reel_add_suite(conformance_${name}_${device} ${CMAKE_COMMAND} -E env REEL_DEVICE=${device}
                       $<TARGET_FILE:conformance_${name}>)
    endforeach()
endforeach()
# It uses up the GPU's memory, and reads how much is free.
set_tests_properties(conformance_full_gpu_cuda PROPERTIES RUN_SERIAL TRUE)
