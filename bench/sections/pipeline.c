/* Upload, compute and download, through a pipeline, on one stream, and through a pipeline of bare calls. */
#include "bench.h"
#include "slot.h"

enum { PIPELINE, ONE_STREAM, BARE, VARIANTS };
enum { GPU_WORDS = 2 << 20, CPU_WORDS = 64 << 10 };
static const double SECONDS = 0.9, STAGE_SECONDS = 0.03;

struct line {
    struct slot slots[DEPTH];
    reel_pipeline pipeline;
    reel_stream stream;
};

static reel_status upload(reel_stream stream, void *item) {
    const struct slot *slot = item;
    return reel_copy(stream, slot->buffers[INPUT], slot->buffers[SOURCE]);
}

static reel_status compute(reel_stream stream, void *item) {
    const struct slot *slot = item;
    reel_arg input = reel_in(slot->buffers[INPUT]);
    return REEL_LAUNCH(stream, slot->mix, reel_cover((size_t)slot->words, BLOCK_THREADS), input, input,
                       reel_out(slot->buffers[OUTPUT]), reel_i32(slot->words), reel_i32(slot->words - slot->number),
                       reel_i32(slot->rounds));
}

static reel_status download(reel_stream stream, void *item) {
    const struct slot *slot = item;
    return reel_copy(stream, slot->buffers[RESULT], slot->buffers[OUTPUT]);
}

static const reel_body STAGES[] = {upload, compute, download};

static void run_pipeline(struct variant *variant) {
    struct line *line = variant->state;
    size_t items = items_in_run(variant);
    for (size_t i = 0; i < items + DEPTH; i++) {
        void *item;
        if (i >= DEPTH) must(reel_pipeline_pop(line->pipeline, REEL_FOREVER, &item));
        if (i < items) must(reel_pipeline_push(line->pipeline, &line->slots[i % DEPTH], REEL_FOREVER));
    }
}

static void run_on_one_stream(struct variant *variant) {
    struct line *line = variant->state;
    for (size_t i = 0; i < items_in_run(variant); i++)
        for (size_t j = 0; j < COUNT(STAGES); j++) must(STAGES[j](line->stream, &line->slots[i % DEPTH]));
    must(reel_stream_sync(line->stream));
}

static reel_status clear_slots(reel_stream stream, void *user) {
    const struct line *line = user;
    for (size_t i = 0; i < DEPTH; i++)
        for (size_t j = INPUT; j < BUFFERS; j++) must(reel_fill(stream, line->slots[i].buffers[j], reel_u32(0)));
    return REEL_OK;
}

struct lone_stage {
    reel_body body;
    struct slot *slot;
};

static void run_lone_stage(struct variant *variant) {
    const struct lone_stage *stage = variant->state;
    must(stage->body(variant->stream, stage->slot));
}

static double time_of(struct line *line, reel_body body) {
    struct lone_stage stage = {body, line->slots};
    struct variant variant = {"a stage", run_lone_stage, wait_for_stream, .stream = line->stream, .state = &stage};
    measure(&variant, 1, STAGE_SECONDS);
    return variant.steady;
}

struct duplex {
    reel_stream down;
    struct slot *slot;
};

static void run_both_copies(struct variant *variant) {
    const struct duplex *duplex = variant->state;
    must(upload(variant->stream, duplex->slot));
    must(download(duplex->down, duplex->slot));
}

static void wait_for_both_copies(struct variant *variant) {
    wait_for_stream(variant);
    must(reel_stream_sync(((const struct duplex *)variant->state)->down));
}

/* No pipeline can take less for an item than the bus does for both of its copies. */
static double time_of_both_copies(const struct machine *machine, struct line *line) {
    struct duplex duplex = {new_stream(machine), line->slots};
    struct variant variant = {"both copies", run_both_copies, wait_for_both_copies, .stream = line->stream,
                              .state = &duplex};
    measure(&variant, 1, 4 * STAGE_SECONDS);
    return variant.steady;
}

/* Makes the kernel as long as the mean of the two copies. */
static void balance(const struct machine *machine, struct line *line) {
    double up = time_of(line, upload), down = time_of(line, download);
    struct stage *stage = stage_create(machine, one_mix(line->slots->words));
    stretch(stage, (up + down) / 2);
    for (size_t i = 0; i < DEPTH; i++) line->slots[i].rounds = stage->workload->ops->arguments[MIX_ROUNDS].value;
    printf("  The pipeline's stages alone: upload %.0f, compute %.0f, download %.0f\n", up, time_of(line, compute),
           down);
}

void measure_pipeline(const struct machine *machine) {
    struct line line = {.stream = new_stream(machine)};
    reel_buffer results[DEPTH];
    int32_t words = machine->info.is_gpu ? GPU_WORDS : CPU_WORDS;
    for (int32_t i = 0; i < DEPTH; i++) {
        struct slot *slot = &line.slots[i];
        *slot = (struct slot){.mix = machine->kernels[KERNEL_mix], .words = words, .number = i};
        for (size_t j = 0; j < BUFFERS; j++)
            slot->buffers[j] =
                new_buffer(machine, (size_t)words * WORD, j == SOURCE || j == RESULT ? REEL_BUFFER_HOST : 0);
        fill_pristine(machine, line.stream, slot->buffers[SOURCE], true);
        results[i] = slot->buffers[RESULT];
    }
    printf("  The pipeline's two copies at once: %.0f\n", time_of_both_copies(machine, &line));
    balance(machine, &line);
    must(reel_pipeline_create(machine->device, STAGES, COUNT(STAGES), DEPTH, &line.pipeline));
    own(line.pipeline.id);
    struct variant variants[VARIANTS] = {blocking("the pipeline", run_pipeline, &line),
                                         blocking("one stream", run_on_one_stream, &line)};
    size_t count = BARE;
    if (machine->bare) variants[count++] = machine->bare->pipeline(line.slots);
    compare_outcomes(&(struct outcome){line.stream, clear_slots, &line, results, DEPTH, 1}, variants, count);
    measure(variants, count, SECONDS);
    for (size_t i = ONE_STREAM; i < count; i++)
        report("pipeline, an item", variants[PIPELINE].single / ITEMS, variants[i].name, variants[i].single / ITEMS,
               i == BARE ? no_target(SPEED) : on_gpu(machine, SPEED, 2.3));
}
