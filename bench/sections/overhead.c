/* What Reel adds on the host to the driver's own calls. */
#include "bench.h"
#include "heap.h"

enum { REEL, BARE, THIRD, VARIANTS, COUNTED_RUNS = 10 };
static const double SECONDS = 0.4, MOST_EAGER_RATIO = 1.15;

static struct stage *chain_stage(const struct machine *machine, int ops) {
    return stage_create(machine, chains(ops, SMALL_BLOCKS, 1));
}

static void graph_launch(const struct machine *machine) {
    static const int sizes[] = {1, 20, 200, 2000};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        char what[64];
        struct stage *stage = chain_stage(machine, sizes[i]);
        struct variant variants[2] = {as_graph(stage)};
        variants[BARE] = machine->bare->launching(variants[REEL].graph);
        compare(stage, variants, 2);
        measure_calls(variants, 2, NULL, sizes[i] > CHAIN_OPS ? 10 * SECONDS : SECONDS);
        snprintf(what, sizeof what, "graph launch, %d-op chain", sizes[i]);
        report(what, variants[REEL].host, variants[BARE].name, variants[BARE].host, anywhere(EXTRA, 0.5));
    }
}

static void run_without_context(struct variant *variant) {
    const struct machine *machine = variant->stage->machine;
    machine->bare->leave_context();
    reel_status status = queue_ops(variant->stream, variant->stage);
    must(reel_device_make_current(machine->device));
    must(status);
}

static void eager_launch(const struct machine *machine) {
    struct stage *stage = chain_stage(machine, CHAIN_OPS);
    struct variant variants[] = {eagerly(stage), machine->bare->eager(stage),
                                 through_reel(stage, "eager with no context", run_without_context)};
    compare(stage, variants, VARIANTS);
    measure_calls(variants, VARIANTS, NULL, 2 * SECONDS);
    double bare = variants[BARE].host / CHAIN_OPS;
    report("eager launch", variants[REEL].host / CHAIN_OPS, "cuLaunchKernel", bare, anywhere(RATIO, MOST_EAGER_RATIO));
    report("eager launch, no current context", variants[THIRD].host / CHAIN_OPS, "cuLaunchKernel", bare,
           anywhere(RATIO, MOST_EAGER_RATIO));
}

static struct allocations allocations_of(struct variant *variant) {
    for (int i = 0; i < COUNTED_RUNS; i++) run_and_wait(variant, 1);
    start_counting_allocations();
    for (int i = 0; i < COUNTED_RUNS; i++) run_and_wait(variant, 1);
    return stop_counting_allocations();
}

static void eager_allocations(const struct machine *machine) {
    struct stage *stage = chain_stage(machine, CHAIN_OPS);
    struct variant eager = eagerly(stage);
    start_counting_allocations();
    as_graph(stage);
    if (stop_counting_allocations().by_reel == 0) {
        puts("  allocations: left out, because this build cannot count even those of a capture");
        return;
    }
    struct allocations counted = allocations_of(&eager);
    report("allocations in 2,000 launches", (double)counted.by_reel, "other libraries'", (double)counted.by_others,
           on_gpu(machine, FIGURE, 0));
}

static void run_recording(struct variant *variant) {
    must(reel_capture_begin(variant->stream, NULL));
    must(queue_ops(variant->stream, variant->stage));
}

static void finish_recording(struct variant *variant) {
    must(reel_capture_end(variant->stream, NULL));
}

static void recording(const struct machine *machine) {
    struct stage *stage = chain_stage(machine, CHAIN_OPS);
    struct variant variants[] = {through_reel(stage, "recording", run_recording),
                                 machine->bare ? machine->bare->recording(stage) : eagerly(stage)};
    variants[REEL].wait = finish_recording;
    variants[REEL].never_pile = true;
    measure(variants, 2, SECONDS);
    report("recording an op", variants[REEL].host / CHAIN_OPS, variants[BARE].name, variants[BARE].host / CHAIN_OPS,
           on_gpu(machine, RATIO, 0.5));
}

static void building(const struct machine *machine) {
    struct stage *stage = chain_stage(machine, CHAIN_OPS);
    struct variant variants[] = {making_graphs(stage), machine->bare->building(stage),
                                 machine->bare->instantiating(as_graph(stage).graph)};
    measure(variants, VARIANTS, SECONDS);
    double reel = variants[REEL].host;
    report("capture to upload, 200 ops", reel, variants[BARE].name, variants[BARE].host, anywhere(RATIO, 1.25));
    report("the same", reel, variants[THIRD].name, variants[THIRD].host, no_target(EXTRA));
}

void section_overhead(void) {
    run_gpu_case("graph launch", graph_launch);
    run_gpu_case("eager launch", eager_launch);
    run_case("allocations", eager_allocations);
    run_case("recording", recording);
    run_gpu_case("building", building);
    run_case("eight threads", measure_threads);
}
