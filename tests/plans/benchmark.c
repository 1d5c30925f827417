/* The files in bench/ hold what the benchmark records on an H200. The CUDA device records it here, from the kernels'
 * real PTX, over the stand-in driver, which has an H200's attributes. */
#include "saved.h"
#include "workloads.h"

#include "cuda/rig.h"
#include "runtime/core/call.h"
#include "runtime/graph/state.h"

#include <ctype.h>

/* "cg 128 x 128" is in bench/cg_128_x_128.plan. */
static char *path_of(const char *name) {
    struct text text = {0};
    char *path;
    rl_text_print(&text, PLANS_FOLDER "bench/");
    for (; *name; name++)
        if (*name != ',') rl_text_add(&text, isalnum((unsigned char)*name) ? name : "_", 1);
    rl_text_print(&text, ".plan");
    CHECK_OK(rl_text_finish(&text, &path));
    return path;
}

static void check_recording(const char *name, reel_graph handle) {
    struct text text = {0};
    struct call call;
    const struct graph *graph = rl_enter(&call, __func__, handle.id, KIND_GRAPH);
    CHECK(graph);
    rl_text_print(&text, "# The benchmark's \"%s\", whole. plans_benchmark writes this file.\n", name);
    print_input(&text, &call.device->backend->traits, graph->recording.ops.items, graph->recording.ops.count);
    size_t input_length = text.bytes.count;
    print_plan(&text, &graph->replay.build->schedule.plan);
    CHECK_OK(rl_leave(&call, REEL_OK));

    char *whole, *path = path_of(name);
    CHECK_OK(rl_text_finish(&text, &whole));
    char *input_text = strndup(whole, input_length);
    CHECK(input_text);
    check_saved(path, input_text);
    check_file(path, whole); /* so the text gives the plan that the real ops gave */
    free(input_text);
    free(whole);
    free(path);
}

TEST_ALONE(the_saved_recordings_are_those_of_the_benchmark) {
    if (strstr(NVRTC_PATH, "NOTFOUND")) test_skip("NVRTC was not found when the tests were built");
    use_standin();
    standin->version = 13000;
    setenv("REEL_NVRTC", NVRTC_PATH, 1);
    CHECK(capture_workloads(check_recording));
}
