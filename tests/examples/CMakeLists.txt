# The examples, run as a user runs them on each device, and their WAV reader.
reel_add_test_program(examples_wav example_common wav.c ${PROJECT_SOURCE_DIR}/examples/spectrogram/wav.c)

add_executable(examples_programs programs.c)
target_compile_definitions(examples_programs PRIVATE PROGRAM_DIR="$<TARGET_FILE_DIR:hello>")
target_link_libraries(examples_programs PRIVATE test_support reel)
add_dependencies(examples_programs hello spectrogram decoder solver)

foreach(device cpu cuda)
    set(on_device ${CMAKE_COMMAND} -E env REEL_DEVICE=${device})
    reel_add_suite(examples_programs_${device} ${on_device} $<TARGET_FILE:examples_programs>)
    reel_add_suite(examples_numpy_${device} ${on_device} sh ${CMAKE_CURRENT_SOURCE_DIR}/with-numpy.sh
                   ${PROJECT_BINARY_DIR}/python ${CMAKE_CURRENT_SOURCE_DIR}/spectrogram.py $<TARGET_FILE:spectrogram>)
endforeach()
