/* A workload as a plain program would run it: each region is an allocation of its own, and the kernels are loaded from
 * PTX. Reel sees nothing of it until it imports the captured graph. */
#include "bare/player.h"

#include <stdio.h>

struct apart {
    struct stage *stage;
    struct player *player;
    CUgraphExec scatter, gather; /* from the stage's memory to the allocations, and back */
    reel_image ptx;
};

static void close_file(void *file) {
    fclose(file);
}

static reel_image read_ptx(void) {
    FILE *file = fopen(BENCH_KERNELS_PTX, "rb");
    if (!file) fail("%s cannot be opened", BENCH_KERNELS_PTX);
    defer(close_file, file);
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    if (size <= 0 || fseek(file, 0, SEEK_SET) != 0) fail("%s has no size", BENCH_KERNELS_PTX);
    char *text = allocate((size_t)size + 1);
    if (fread(text, (size_t)size, 1, file) != 1) fail("%s cannot be read", BENCH_KERNELS_PTX);
    return (reel_image){text, .size = (size_t)size};
}

static void unload(void *module) {
    driver.cuModuleUnload(module);
}

static void load_kernels(struct apart *apart) {
    CUmodule module;
    apart->ptx = read_ptx();
    DRIVER(cuModuleLoadData, &module, apart->ptx.bytes);
    defer(unload, module);
    for (size_t i = 0; i < KERNEL_COUNT; i++)
        DRIVER(cuModuleGetFunction, &apart->player->functions[i], module, KERNEL_NAMES[i]);
}

/* ---- Memory ---- */

/* The parts of one reserved region have the same end. */
static void note_region(struct player *player, struct region region) {
    struct allocation *found = player->allocations, *end = found + player->allocation_count;
    while (found < end && found->end != region.end) found++;
    if (found == end)
        player->allocations[player->allocation_count++] = (struct allocation){region.offset, .end = region.end};
    if (region.offset < found->offset) found->offset = region.offset;
}

static void free_allocation(void *allocation) {
    driver.cuMemFree(((struct allocation *)allocation)->address);
}

static void allocate_regions(struct player *player) {
    const struct workload *workload = player->workload;
    player->allocations = allocate(workload->count * MOST_ARGUMENTS * sizeof *player->allocations);
    for (const struct op *op = workload->ops; op < workload->ops + workload->count; op++)
        for (size_t i = 0; i < MOST_ARGUMENTS; i++)
            if (op->arguments[i].kind > ARGUMENT_VALUE) note_region(player, op->arguments[i].region);
    for (struct allocation *each = player->allocations; each < player->allocations + player->allocation_count; each++) {
        DRIVER(cuMemAlloc, &each->address, (each->end - each->offset) * WORD);
        defer(free_allocation, each);
    }
}

static void destroy_executable(void *exec) {
    driver.cuGraphExecDestroy(exec);
}

/* It is a graph, because a burst of eager copies could bring on the slow state. */
static CUgraphExec capture_copies(const struct player *player, bool scatters) {
    CUgraph graph;
    CUgraphExec exec;
    DRIVER(cuStreamBeginCapture, player->stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    for (size_t i = 0; i < player->allocation_count; i++) {
        const struct allocation *each = &player->allocations[i];
        CUdeviceptr ends[] = {player->memory + each->offset * WORD, each->address};
        DRIVER(cuMemcpyDtoDAsync, ends[scatters], ends[!scatters], (each->end - each->offset) * WORD, player->stream);
    }
    DRIVER(cuStreamEndCapture, player->stream, &graph);
    DRIVER(cuGraphInstantiateWithFlags, &exec, graph, 0);
    defer(destroy_executable, exec);
    DRIVER(cuGraphDestroy, graph);
    return exec;
}

static void copy_regions(const struct apart *apart, CUgraphExec copies) {
    DRIVER(cuGraphLaunch, copies, apart->player->stream);
    DRIVER(cuStreamSynchronize, apart->player->stream);
}

/* ---- Variants ---- */

/* Both variants have the player as their state. */
static void refill(struct variant *variant) {
    const struct apart *apart = ((struct player *)variant->state)->example;
    const struct stage *stage = apart->stage;
    fill_pristine(stage->machine, stage->stream, stage->memory, stage->workload->data == DATA_WHOLE_NUMBERS);
    copy_regions(apart, apart->scatter);
}

static void run_on_stage(struct variant *variant) {
    struct variant *inner = variant->state;
    const struct apart *apart = ((struct player *)inner->state)->example;
    copy_regions(apart, apart->scatter);
    run_and_wait(inner, 1);
    copy_regions(apart, apart->gather);
}

static struct variant on_stage(struct variant variant) {
    struct variant *inner = allocate(sizeof *inner);
    *inner = variant;
    return blocking(variant.name, run_on_stage, inner);
}

static struct variant import_captured(const struct apart *apart) {
    const struct stage *stage = apart->stage;
    reel_import_options options = {.images = &apart->ptx, .image_count = 1};
    reel_graph graph;
    must(reel_graph_import(stage->machine->device, apart->player->graph, &options, &graph));
    own(graph.id);
    must(reel_graph_upload(stage->stream, graph));
    must(reel_stream_sync(stage->stream));
    struct variant variant = launching(stage->stream, graph);
    variant.name = "the imported graph";
    variant.state = apart->player;
    return variant;
}

struct imported import_workload(struct stage *stage) {
    struct variant captured = new_workload_player(stage, "captured graph", run_graph);
    struct player *player = captured.state;
    struct apart *apart = player->example = allocate(sizeof *apart);
    *apart = (struct apart){stage, .player = player};
    load_kernels(apart);
    allocate_regions(player);
    drop_with_attempt(player); /* so that its graph ends before the kernels and the memory do */
    apart->scatter = capture_copies(player, true);
    apart->gather = capture_copies(player, false);
    begin_capture(player);
    end_capture(player);
    instantiate(player, player->graph);
    struct variant imported = import_captured(apart);
    imported.rewind = captured.rewind = refill;
    imported.most_runs = captured.most_runs = stage->workload->finite_runs;
    refill(&captured);
    return (struct imported){imported, captured, on_stage(imported), on_stage(captured)};
}
