/* The plans of the benchmark's workloads with reel_auto, from the kernels' real PTX, over the stand-in driver. */
#include "pictures.h"

#include "cuda/rig.h"

TEST_ALONE(reel_auto_gives_the_plans_of_hand_sized_declarations) {
    if (strstr(NVRTC_PATH, "NOTFOUND")) test_skip("NVRTC was not found when the tests were built");
    use_standin();
    standin->version = 13000;
    setenv("REEL_NVRTC", NVRTC_PATH, 1);
    CHECK(auto_plans_agree());
}
