# How graphs are tuned, seen through the public interface. The tests in `common` run over the stand-in driver and on a
# GPU. Those that choose the device's times, or count its objects, need the stand-in.
set(common compiler.c loop.c interruptions.c)
reel_add_test_program(tuning_standin "cuda_rig;ptx_interpreter" ${common} on_standin.c cache.c changes.c choices.c
                      failures.c neighbours.c states.c uploads.c)
reel_add_test_program(tuning_cuda cuda_rig ${common} on_gpu.c)
