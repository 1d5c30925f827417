/* Graphs that change: steps, named values and loops on the device. */
#include "bench.h"

enum { REEL, BASELINE, VARIANTS };
enum { CHANGED_OP = CHAIN_OPS / 2, LOOP_KERNELS = 7, LOOP_ROUNDS = 200 };
static const double SECONDS = 0.4;
static const char VALUE_NAME[] = "count";

static struct argument *changed_argument(const struct workload *workload) {
    return &workload->ops[CHANGED_OP].arguments[MIRROR_COUNT];
}

static void change_value(struct workload *workload, unsigned round) {
    changed_argument(workload)->value = SMALL_BLOCKS * BLOCK_THREADS - 1 - (int)(round % BLOCK_THREADS);
}

/* The kernels spell out the round's number. */
static void change_structure(struct workload *workload, unsigned round) {
    for (size_t i = 0; i < workload->count; i++)
        workload->ops[i].kernel = round >> i % 32 & 1 ? KERNEL_twist : KERNEL_mirror;
}

static struct stage *changing_chain(const struct machine *machine, void (*change)(struct workload *, unsigned)) {
    struct workload *workload = chains(CHAIN_OPS, SMALL_BLOCKS, 1);
    workload->vary = change;
    return stage_create(machine, workload);
}

static void compare_and_measure(struct stage *stage, struct variant *variants) {
    compare(stage, variants, VARIANTS);
    measure(variants, VARIANTS, SECONDS);
}

static void one_value_in_a_step(const struct machine *machine) {
    struct stage *stage = changing_chain(machine, change_value);
    struct variant variants[] = {as_step(stage), machine->bare ? machine->bare->updated(stage) : eagerly(stage)};
    compare_and_measure(stage, variants);
    report("step, one value changed, host", variants[REEL].host, variants[BASELINE].name, variants[BASELINE].host,
           on_gpu(machine, RATIO, 0.4));
}

static void run_set(struct variant *variant) {
    vary(variant);
    must(reel_graph_set(variant->graph, VALUE_NAME, reel_i32(changed_argument(variant->stage->workload)->value)));
    must(reel_graph_launch(variant->stream, variant->graph));
}

static void named_value(const struct machine *machine) {
    struct stage *stage = changing_chain(machine, change_value);
    changed_argument(stage->workload)->name = VALUE_NAME;
    struct variant variants[] = {as_graph(stage),
                                 machine->bare ? machine->bare->patched(stage, CHANGED_OP) : eagerly(stage)};
    variants[REEL].run = run_set;
    compare_and_measure(stage, variants);
    report("reel_graph_set and launch, host", variants[REEL].host, variants[BASELINE].name, variants[BASELINE].host,
           on_gpu(machine, EXTRA, 1));
}

static void never_repeating(const struct machine *machine) {
    struct stage *stage = changing_chain(machine, change_structure);
    struct variant variants[] = {as_step(stage), eagerly(stage)};
    compare_and_measure(stage, variants);
    report("step that never repeats", variants[REEL].steady, variants[BASELINE].name, variants[BASELINE].steady,
           on_gpu(machine, SPEED, 0.9));
}

struct loop {
    reel_buffer counter;
    reel_graph body;
};

static reel_status queue_loop(reel_stream stream, void *user) {
    const struct loop *loop = user;
    reel_fill(stream, loop->counter, reel_u32(LOOP_ROUNDS));
    return reel_while(stream, loop->counter, loop->body, 2 * LOOP_ROUNDS);
}

static void run_testing_on_host(struct variant *variant) {
    const struct loop *loop = variant->state;
    must(reel_fill(variant->stream, loop->counter, reel_u32(LOOP_ROUNDS)));
    for (int32_t left = LOOP_ROUNDS; left > 0;) {
        must(reel_graph_launch(variant->stream, loop->body));
        must(reel_download(variant->stream, &left, loop->counter, sizeof left));
    }
}

static void loop_on_device(const struct machine *machine) {
    struct workload *workload = chains(LOOP_KERNELS - 1, SMALL_BLOCKS, 1);
    struct region counter = reserve(workload, 1), result = workload->ops[workload->count - 1].arguments[1].region;
    LAUNCH(workload, countdown, 1, in(result), inout(counter));
    struct stage *stage = stage_create(machine, workload);
    struct loop loop = {buffer_of(stage, counter), as_graph(stage).graph};
    struct variant variants[] = {launching(stage->stream, new_graph(stage->stream, 0, queue_loop, &loop)),
                                 through_reel(stage, "host testing", run_testing_on_host)};
    variants[BASELINE].state = &loop;
    if (machine->bare) variants[BASELINE] = machine->bare->host_loop(stage, counter, LOOP_ROUNDS);
    variants[REEL].never_pile = variants[BASELINE].never_pile = true;
    compare_and_measure(stage, variants);
    report("reel_while, a round of 7 kernels", variants[REEL].single / LOOP_ROUNDS, variants[BASELINE].name,
           variants[BASELINE].single / LOOP_ROUNDS, on_gpu(machine, SPEED, 1.7));
}

void section_changes(void) {
    run_case("one value in a step", one_value_in_a_step);
    run_case("reel_graph_set", named_value);
    run_case("never repeats", never_repeating);
    run_case("reel_while", loop_on_device);
    run_case("decoder example", measure_decoder);
    run_token_cases();
}
