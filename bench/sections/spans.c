/* What spans cost, used and unused, and whether they tell the truth. */
#include "bench.h"

enum { PLAIN, SPANS, CAPTURED, EVENTS, VARIANTS };
enum { OPS_IN_A_SPAN = 5, SPAN_COUNT = CHAIN_OPS / OPS_IN_A_SPAN / 2 }; /* as many ops lie between two spans */
enum { SAMPLES = 31, GPU_THREADS = 1 << 20, CPU_THREADS = 1 << 14 };
static const double SECONDS = 0.5, KERNEL_US = 1000;

/* A bare launch of the same graph bounds all that Reel does at a launch, and the count of nodes shows no stamp. */
static void unused(const struct machine *machine) {
    struct stage *stage = stage_create(machine, chains(CHAIN_OPS, SMALL_BLOCKS, 1));
    struct variant reel = as_graph(stage), variants[] = {reel, machine->bare->launching(reel.graph)};
    size_t nodes = info_of(reel.graph).nodes;
    if (nodes > CHAIN_OPS) fail("a graph of %d ops and no span has %zu nodes", CHAIN_OPS, nodes);
    compare(stage, variants, COUNT(variants));
    measure(variants, COUNT(variants), SECONDS);
    report("200 ops and no span", variants[0].steady, variants[1].name, variants[1].steady, anywhere(RATIO, 1.01));
}

static reel_status queue_with_spans(reel_stream stream, void *user) {
    const struct stage *stage = user;
    for (size_t i = 0; i < stage->workload->count; i++) {
        if (i % OPS_IN_A_SPAN == 0) i / OPS_IN_A_SPAN % 2 ? reel_span_end(stream) : reel_span_begin(stream, "cost");
        queue_op(stage, stream, &stage->workload->ops[i]);
    }
    return REEL_OK; /* the capture's end reports any failure */
}

static reel_span_stats stats_of(const struct machine *machine, const char *name, uint64_t samples) {
    reel_span_stats stats;
    must(reel_span_get_stats(machine->device, name, &stats));
    if (stats.count != samples)
        fail("span \"%s\" ran %zu times, but has %zu samples", name, (size_t)samples, (size_t)stats.count);
    return stats;
}

static void cost(const struct machine *machine) {
    const struct bare *bare = machine->bare;
    struct stage *stage = stage_create(machine, chains(CHAIN_OPS, SMALL_BLOCKS, 1));
    struct variant variants[VARIANTS] = {
        as_graph(stage), launching(stage->stream, new_graph(stage->stream, 0, queue_with_spans, stage))};
    if (bare) {
        variants[CAPTURED] = bare->captured(stage);
        variants[EVENTS] = bare->timed(stage, OPS_IN_A_SPAN);
    }
    compare(stage, variants, bare ? VARIANTS : CAPTURED);
    measure(variants, bare ? VARIANTS : CAPTURED, SECONDS);
    stats_of(machine, "cost", (uint64_t)variants[SPANS].round * SPAN_COUNT);
    double span = (variants[SPANS].steady - variants[PLAIN].steady) / SPAN_COUNT;
    double baseline =
        bare ? (variants[EVENTS].steady - variants[CAPTURED].steady) / SPAN_COUNT : variants[PLAIN].steady / CHAIN_OPS;
    report("a span in a graph", span, bare ? variants[EVENTS].name : "an op", baseline, on_gpu(machine, FIGURE, 2.5));
}

static reel_status queue_in_a_span(reel_stream stream, void *stage) {
    reel_span_begin(stream, "truth");
    queue_ops(stream, stage);
    return reel_span_end(stream);
}

static reel_event new_timed_event(const struct machine *machine) {
    reel_event event;
    must(reel_event_create(machine->device, REEL_EVENT_TIMED, &event));
    own(event.id);
    return event;
}

/* A first kernel keeps the device busy, so that the host's delays are in neither figure. */
static void agreement(const struct machine *machine) {
    struct stage *stage = stage_create(machine, one_mix(machine->info.is_gpu ? GPU_THREADS : CPU_THREADS));
    reel_stream stream = stage->stream;
    stretch(stage, KERNEL_US);
    reel_graph graph = new_graph(stream, 0, queue_in_a_span, stage);
    reel_event start = new_timed_event(machine), end = new_timed_event(machine);
    double by_span[SAMPLES], by_events[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        must(queue_ops(stream, stage));
        must(reel_stream_record(stream, start));
        must(queue_ops(stream, stage));
        must(reel_stream_record(stream, end));
        must(reel_graph_launch(stream, graph));
        must(reel_stream_sync(stream));
        must(reel_event_elapsed(start, end, &by_events[i]));
        by_span[i] = stats_of(machine, "truth", i + 1).last;
    }
    report("a long kernel, by a span", 1e6 * median(by_span, SAMPLES), "by timed events",
           1e6 * median(by_events, SAMPLES), on_gpu(machine, PERCENT_APART, 2));
}

void section_spans(void) {
    run_gpu_case("unused spans", unused);
    run_case("span cost", cost);
    run_case("span agreement", agreement);
}
