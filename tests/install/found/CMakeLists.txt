# A user's project that finds an installed Reel.
cmake_minimum_required(VERSION 3.21)
project(found C)
find_package(reel 0.1 REQUIRED) # a project that asks for an older release takes this one

add_executable(shared ../replay.c)
target_link_libraries(shared PRIVATE reel::reel)
add_executable(static ../replay.c)
target_link_libraries(static PRIVATE reel::reel_static)
