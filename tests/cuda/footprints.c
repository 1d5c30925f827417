/* Runs the scenarios of conformance/footprints over the stand-in driver, with the PTX that the real NVRTC makes. No
 * kernel does anything there, so this checks the plans alone. */
#include "conformance/footprints/scenario.h"
#include "rig.h"

#include "runtime/core/call.h"
#include "runtime/graph/state.h"

const bool kernels_run = false;

struct fixture open_device(void) {
    if (strstr(NVRTC_PATH, "NOTFOUND")) test_skip("NVRTC was not found when the tests were built");
    use_standin();
    standin->version = 13000;
    standin->cubins_wait = true;
    setenv("REEL_NVRTC", NVRTC_PATH, 1);
    return rig_open();
}

const char *driver_file(void) {
    return STANDIN_PATH;
}

/* A step's graph has no handle to look into. */
void check_kept_wait(const struct scenario *s, size_t chain, bool is_kept) {
    struct call call;
    if (s->in_steps) return;
    const struct graph *graph = rl_enter(&call, __func__, s->graph.id, KIND_GRAPH);
    CHECK(graph);
    bool keeps_wait = graph->replay.build->schedule.plan.nodes[chain].keeps_wait;
    CHECK_OK(rl_leave(&call, REEL_OK));
    CHECK_EQUAL(keeps_wait, is_kept);
}
