/* A captured graph has two speeds. After a process has used many streams, or after some bursts of eager launches,
 * every ordinary edge costs more for good. This brings that on, and times a decoder before and after. */
#include "bench.h"
#include "row.h"

enum { REEL, CAPTURED, VARIANTS };
enum { STREAMS = 32, BURST_RUNS = 100, MOST_BURSTS = 10 };
static const double SECONDS = 0.3, CHECK_SECONDS = 0.05;

/* The streams race for one chain's memory, whose contents nobody reads. */
static void use_many_streams(const struct machine *machine) {
    struct stage *stage = stage_create(machine, chains(CHAIN_OPS, SMALL_BLOCKS, 1));
    struct variant streams[STREAMS];
    for (size_t i = 0; i < STREAMS; i++) streams[i] = machine->bare->eager(stage);
    for (size_t i = 0; i < STREAMS; i++) streams[i].run(&streams[i]);
    for (size_t i = 0; i < STREAMS; i++) streams[i].wait(&streams[i]);
}

static bool is_slow_now(struct variant captured, double fresh, size_t ops) {
    measure(&captured, 1, CHECK_SECONDS);
    return became_slow(fresh, captured.steady, ops);
}

void measure_slow_state(const struct machine *machine) {
    struct stage *stage = stage_create(machine, small_decoder());
    size_t ops = stage->workload->count, bursts = 0;
    struct variant variants[] = {as_graph(stage), machine->bare->captured(stage)}, eager = eagerly(stage);
    measure(variants, VARIANTS, SECONDS);
    double fresh = variants[CAPTURED].steady;
    report("decoder 384, fresh", variants[REEL].steady, variants[CAPTURED].name, fresh, no_target(SPEED));
    use_many_streams(machine);
    for (; bursts < MOST_BURSTS && !is_slow_now(variants[CAPTURED], fresh, ops); bursts++)
        run_and_wait(&eager, BURST_RUNS);
    measure(variants, VARIANTS, SECONDS);
    compare(stage, variants, VARIANTS);
    double now = variants[CAPTURED].steady;
    bool reached = became_slow(fresh, now, ops);
    report(reached ? "the same, in the slow state" : "the same, still fast", variants[REEL].steady,
           variants[CAPTURED].name, now, no_target(SPEED));
    printf("  The slow state was %s after %d streams and %zu eager bursts: %+.2f us for each captured op\n",
           reached ? "reached" : "NOT reached", STREAMS, bursts, (now - fresh) / (double)ops);
}
