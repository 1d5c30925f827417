# The `reel` command, run as a user runs it.
find_program(REEL_PYTHON python3)
if(REEL_PYTHON)
    reel_add_suite(command ${REEL_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/command.py $<TARGET_FILE:reel_command>
                   $<TARGET_FILE:standin> ${REEL_NVCC} $<TARGET_OBJECTS:reel_command>)
else()
    reel_add_suite(command ${CMAKE_COMMAND} -E echo "SKIP command: python3 is not installed")
endif()
