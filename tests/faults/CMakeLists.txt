# Fails the Nth allocation or driver call, for every N, in a scenario that uses every public function.
add_executable(faults builtins.c heap.c sweep.c objects.c graphs.c footprints.c observing.c native.c imports.c patches.c
               rewrites.c completeness.c)
target_link_libraries(faults PRIVATE cuda_rig)
foreach(symbol malloc calloc realloc posix_memalign free rl_builtin_ptx)
    target_link_options(faults PRIVATE LINKER:--wrap=${symbol})
endforeach()
foreach(target cpu standin gpu)
    reel_add_suite(faults_${target} ${CMAKE_COMMAND} -E env REEL_FAULTS_ON=${target} $<TARGET_FILE:faults>)
endforeach()
