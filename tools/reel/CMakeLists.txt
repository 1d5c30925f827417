# The `reel` command. It uses only the public interface, and links the archive so that it runs from any folder.
add_executable(reel_command info.c inspect.c links.c main.c output.c run.c survey.c)
set_target_properties(reel_command PROPERTIES OUTPUT_NAME reel)
target_compile_definitions(reel_command PRIVATE _GNU_SOURCE)
target_link_libraries(reel_command PRIVATE reel::reel_static ${CMAKE_DL_LIBS})
add_dependencies(reel_command reel_run)
