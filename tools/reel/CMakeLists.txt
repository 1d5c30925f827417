# The `reel` command. It uses only the public interface, and links the archive so that it runs from any folder.
add_executable(reel_command info.c inspect.c main.c output.c survey.c)
set_target_properties(reel_command PROPERTIES OUTPUT_NAME reel)
target_link_libraries(reel_command PRIVATE reel::reel_static)
