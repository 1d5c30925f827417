/* Upload, compute and download with bare calls: a stream for each, and events between them. */
#include "bare/player.h"
#include "slot.h"

enum { UPLOAD, COMPUTE, DOWNLOAD, STAGES };

struct item {
    void *source, *input, *output, *result;
    int32_t words, period, rounds;
    CUevent passed[STAGES];
};

struct line {
    CUstream streams[STAGES];
    CUfunction mix;
    struct item items[DEPTH];
};

static void hand_on(const struct line *line, const struct item *item, size_t stage) {
    DRIVER(cuEventRecordWithFlags, item->passed[stage], line->streams[stage], CU_EVENT_RECORD_DEFAULT);
    if (stage + 1 < STAGES) DRIVER(cuStreamWaitEvent, line->streams[stage + 1], item->passed[stage], 0);
}

static void push(const struct line *line, struct item *item) {
    size_t size = (size_t)item->words * WORD;
    unsigned blocks = reel_cover((size_t)item->words, BLOCK_THREADS).grid[0];
    void *parameters[] = {(void *)&item->input, (void *)&item->input, (void *)&item->output,
                          &item->words,         &item->period,        &item->rounds};
    DRIVER(cuMemcpyHtoDAsync, (uintptr_t)item->input, item->source, size, line->streams[UPLOAD]);
    hand_on(line, item, UPLOAD);
    DRIVER(cuLaunchKernel, line->mix, blocks, 1, 1, BLOCK_THREADS, 1, 1, 0, line->streams[COMPUTE], parameters, NULL);
    hand_on(line, item, COMPUTE);
    DRIVER(cuMemcpyDtoHAsync, item->result, (uintptr_t)item->output, size, line->streams[DOWNLOAD]);
    hand_on(line, item, DOWNLOAD);
}

static void run_items(struct variant *variant) {
    struct line *line = variant->state;
    size_t items = items_in_run(variant);
    for (size_t i = 0; i < items + DEPTH; i++) {
        struct item *item = &line->items[i % DEPTH];
        if (i >= DEPTH) DRIVER(cuEventSynchronize, item->passed[DOWNLOAD]);
        if (i < items) push(line, item);
    }
}

static struct item item_of(const struct slot *slot) {
    struct item item = {.source = pointer_to(slot->buffers[SOURCE]),
                        .input = pointer_to(slot->buffers[INPUT]),
                        .output = pointer_to(slot->buffers[OUTPUT]),
                        .result = pointer_to(slot->buffers[RESULT]),
                        .words = slot->words,
                        .period = slot->words - slot->number,
                        .rounds = slot->rounds};
    for (size_t i = 0; i < STAGES; i++) item.passed[i] = new_event(CU_EVENT_DISABLE_TIMING);
    return item;
}

struct variant bare_pipeline(const struct slot *slots) {
    struct line *line = allocate(sizeof *line);
    line->mix = function_of(slots->mix);
    for (size_t i = 0; i < STAGES; i++) line->streams[i] = new_bare_stream();
    for (size_t i = 0; i < DEPTH; i++) line->items[i] = item_of(&slots[i]);
    return blocking("a bare pipeline", run_items, line);
}
