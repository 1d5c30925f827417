/* A decoder of 450 ops with a wait after each token: as a step, against a capture at a fixed position. */
#include "bench.h"

enum { CHANGING, CAPTURE, VARIANTS };
enum { FIRST_POSITION = 48, POSITION_COUNT = 16, MIDDLE_ROUND = POSITION_COUNT / 2 };
enum { ROPE_POSITION = 3, SWIGLU_COUNT = 3, ATTEND_KEY_WIDTH = 4, ATTEND_COUNT = 6 }; /* the places of arguments */
static const double SECONDS = 0.5, TUNING_SECONDS = 6;

static int position_of(unsigned round) {
    return FIRST_POSITION + (int)(round % POSITION_COUNT);
}

/* Three ops of each layer take the position, and the grid of a fourth has spare blocks that follow it. */
static void change_values(struct workload *workload, unsigned round) {
    int position = position_of(round);
    for (struct op *op = workload->ops; op < workload->ops + workload->count; op++) {
        if (op->kernel == KERNEL_rope) op->arguments[ROPE_POSITION].value = position;
        if (op->kernel == KERNEL_attend) op->arguments[ATTEND_COUNT].value = position + 1;
        if (op->kernel == KERNEL_swiglu) op->size = BLOCKS_FOR(op->arguments[SWIGLU_COUNT].value) + position % 2;
    }
}

/* The new key and value also go to their own slices of the cache, so Reel must check the conflicts again. */
static void change_slices(struct workload *workload, unsigned round) {
    change_values(workload, round);
    for (struct op *op = workload->ops; op < workload->ops + workload->count; op++) {
        if (op->kernel != KERNEL_attend) continue;
        size_t from_end = (size_t)op->arguments[ATTEND_KEY_WIDTH].value * (POSITION_COUNT - round % POSITION_COUNT);
        op[-1].arguments[1].region.offset = op[-1].arguments[1].region.end - from_end;
        op[-3].arguments[2].region.offset = op[-3].arguments[2].region.end - from_end;
    }
}

static void set_position(reel_graph graph, unsigned round) {
    must(reel_graph_set(graph, "position", reel_i32(position_of(round))));
    must(reel_graph_set(graph, "count", reel_i32(position_of(round) + 1)));
}

static void run_with_new_values(struct variant *variant) {
    set_position(variant->graph, variant->round);
    must(reel_graph_launch(variant->stream, variant->graph));
}

static struct variant with_named_values(struct stage *stage) {
    for (struct op *op = stage->workload->ops; op < stage->workload->ops + stage->workload->count; op++) {
        if (op->kernel == KERNEL_rope) op->arguments[ROPE_POSITION].name = "position";
        if (op->kernel == KERNEL_attend) op->arguments[ATTEND_COUNT].name = "count";
    }
    struct variant variant = as_graph(stage);
    variant.run = run_with_new_values;
    return variant;
}

static void run_and_upload_next(struct variant *variant) {
    if (variant->round == 0) set_position(variant->graph, 0);
    must(reel_graph_launch(variant->stream, variant->graph));
    set_position(variant->graph, variant->round + 1);
    must(reel_graph_upload(variant->stream, variant->graph));
}

/* It has no cuts, and the GPU waits for no patch. So it shows what a changing position costs the kernels themselves. */
static struct variant with_values_set_ahead(struct stage *stage) {
    struct variant variant = with_named_values(stage);
    variant.run = run_and_upload_next;
    return variant;
}

struct token_loop {
    const char *name;
    struct variant (*make)(struct stage *stage);
    void (*vary)(struct workload *workload, unsigned round);
    struct target target;
    bool is_tuned;
};

/* The targets are for tokens of at least 700 us, and tuning takes the smaller decoder below that. */
static void measure_loop(const struct machine *machine, void *user) {
    const struct token_loop *loop = user;
    struct stage *stage = stage_create(machine, loop->is_tuned ? large_decoder() : deep_decoder());
    struct variant variants[VARIANTS];
    char name[96];
    change_slices(stage->workload, MIDDLE_ROUND);
    variants[CAPTURE] = as_graph(stage);
    variants[CHANGING] = loop->make(stage);
    compare(stage, (struct variant[]){variants[CAPTURE], eagerly(stage)}, 2);
    stage->workload->vary = loop->vary;
    for (size_t i = 0; i < VARIANTS; i++) {
        variants[i].never_pile = true;
        run_and_wait(&variants[i], 4);
        for (double end = now_us() + 1e6 * TUNING_SECONDS; loop->is_tuned && now_us() < end;)
            run_and_wait(&variants[i], 1);
    }
    measure(variants, VARIANTS, SECONDS);
    variants[CHANGING].round = 0;
    compare(stage, (struct variant[]){variants[CHANGING], eagerly(stage)}, 2);
    snprintf(name, sizeof name, "%s%s", loop->name, loop->is_tuned ? ", tuned" : "");
    report(name, variants[CHANGING].single, "a capture", variants[CAPTURE].single, loop->target);
    printf("    The host records, patches and launches a token in %.0f us\n", variants[CHANGING].host);
}

void run_token_cases(void) {
    const struct token_loop loops[] = {
        {"token: a step, no change", as_step, NULL, anywhere(RATIO, 1.03), false},
        {"token: a step, 120 ops change", as_step, change_values, anywhere(RATIO, 1.06), false},
        {"token: a step, slices move too", as_step, change_slices, no_target(RATIO), false},
        {"token: 90 ops are set", with_named_values, change_values, no_target(RATIO), false},
        {"token: 90 ops are set ahead", with_values_set_ahead, change_values, no_target(RATIO), false},
    };
    const char *cache = NULL;
    for (size_t i = 0; i < COUNT(loops); i++) {
        struct token_loop loop = loops[i];
        if (!wanted(loop.name) || !has_gpu()) continue;
        in_fresh_process(loop.name, measure_loop, &loop);
        loop.is_tuned = true;
        if (!cache) cache = new_cache_folder();
        in_tuning_process(loop.name, cache, measure_loop, &loop);
    }
}
