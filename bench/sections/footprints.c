/* What rests on Reel's reading of a kernel's PTX: reel_auto, and kernels that keep their own griddepcontrol.wait. */
#include "bench.h"
#include "expert/parameters.h"
#include "row.h"

#include <string.h>

enum { REEL, BASELINE, DECLARED, VARIANTS };
enum { SMALL_WORDS = SMALL_BLOCKS * BLOCK_THREADS, GAP_WORDS = 4096 };
static const double SECONDS = 0.4, BRIEF_SECONDS = 0.2, LEVEL = 0.97;
/* With the trigger at the end, nothing hides the first instructions of an early copy. Bare calls lose as much to them.
 */
static const double LEVEL_UNHIDDEN = 0.92;

/* ---- Building ---- */

static void time_building(struct stage *stage, struct variant timed, const char *what, struct target target) {
    struct variant variants[] = {timed, stage->machine->bare->building(stage), making_graphs(stage)};
    measure(variants, VARIANTS, SECONDS);
    report(what, variants[REEL].host, variants[BASELINE].name, variants[BASELINE].host, target);
    report("the same, for each op", variants[REEL].host / CHAIN_OPS, "hand-sized", variants[DECLARED].host / CHAIN_OPS,
           no_target(EXTRA));
}

/* No two of its ops have the same pointers. A gap follows each region, for the regions to move into. */
static struct workload *spread_chain(void) {
    struct workload *w = workload_create();
    struct region regions[CHAIN_OPS + 1];
    for (size_t i = 0; i < COUNT(regions); i++) {
        regions[i] = reserve(w, SMALL_WORDS);
        reserve(w, GAP_WORDS);
        if (i) LAUNCH(w, mirror, SMALL_WORDS, in(regions[i - 1]), out(regions[i]), value(SMALL_WORDS));
    }
    return w;
}

/* Each run moves all regions up by a word, so no footprint that Reel remembers applies. */
static void make_moved_graph(struct variant *variant) {
    reel_buffer *memory = &variant->stage->memory;
    if (variant->round >= GAP_WORDS) fail("there is room for only %d runs with new pointers", GAP_WORDS);
    *memory = reel_slice(*memory, WORD, memory->size - WORD);
    making_graphs(variant->stage).run(variant);
}

static void building(const struct machine *machine) {
    struct stage *stage = stage_create(machine, chains(CHAIN_OPS, SMALL_BLOCKS, 1));
    time_building(stage, making_graphs(with_auto(stage)), "capture to upload, 200 reel_auto", anywhere(RATIO, 1.5));
    stage = stage_create(machine, spread_chain());
    struct variant moving = making_graphs(with_auto(stage));
    moving.run = make_moved_graph;
    time_building(stage, moving, "with 200 new pointers each time", no_target(RATIO));
}

/* ---- Replaying ---- */

/* Printed after a miss, whose cause is most likely a different plan. */
static void print_shape(const char *name, reel_graph graph) {
    reel_graph_info info = info_of(graph);
    printf("    %s: %zu ops, %zu lanes, %zu early\n", name, info.ops, info.lanes, info.early_starts);
}

static void replay_with_auto(const struct machine *machine, void *user) {
    const struct entry *entry = user;
    struct stage *stage = stage_create(machine, entry->build());
    struct variant variants[] = {as_graph(with_auto(stage)), as_graph(stage)};
    variants[REEL].name = "reel_auto";
    variants[BASELINE].name = "hand-sized";
    measure_while_finite(variants, COUNT(variants), SECONDS);
    compare(stage, variants, COUNT(variants));
    report(entry->name, variants[REEL].steady, variants[BASELINE].name, variants[BASELINE].steady,
           on_gpu(machine, SPEED, LEVEL));
    if (variants[BASELINE].steady >= LEVEL * variants[REEL].steady) return;
    for (size_t i = 0; i < COUNT(variants); i++) print_shape(variants[i].name, variants[i].graph);
}

/* ---- Kernels with their own griddepcontrol ---- */

struct own_wait {
    const char *name; /* with which the name of the expert's form ends */
    size_t form;
    enum trigger trigger;
    struct stage *stage;
    struct forms forms;
};

/* The same chain on the same memory, with the expert's kernel, which takes the trigger first. It has the flags that the
 * expert compiles it with. */
static struct stage *with_own_waits(const struct stage *stage, enum trigger trigger) {
    static const char *const flags[] = {"-I" REEL_SOURCE_DIR "/bench", "-I" REEL_SOURCE_DIR "/src", NULL};
    struct machine *machine = allocate(sizeof *machine);
    struct stage *copy = allocate(sizeof *copy);
    reel_module module;
    *machine = *stage->machine;
    must(reel_module_open(machine->device, REEL_SOURCE_DIR "/bench/expert/early.cu",
                          &(reel_compile_options){.flags = flags}, &module));
    own(module.id);
    must(reel_module_get_kernel(module, "mirror", &machine->kernels[KERNEL_mirror]));
    *copy = (struct stage){machine, workload_create(), stage->stream, .memory = stage->memory};
    for (const struct op *op = stage->workload->ops; op < stage->workload->ops + stage->workload->count; op++)
        LAUNCH(copy->workload, mirror, op->size * BLOCK_THREADS, value((int)trigger), op->arguments[0],
               op->arguments[1], op->arguments[2]);
    return copy;
}

static void time_own_wait(void *user) {
    const struct own_wait *row = user;
    struct variant variants[] = {as_graph(with_own_waits(row->stage, row->trigger)),
                                 row->forms.build(row->forms.state, row->form)};
    if (!strstr(variants[BASELINE].name, row->name)) fail("the expert's form is \"%s\"", variants[BASELINE].name);
    measure(variants, COUNT(variants), BRIEF_SECONDS);
    compare(row->stage, variants, COUNT(variants));
    char what[64];
    snprintf(what, sizeof what, "own wait, %s", row->name);
    double least = row->trigger == TRIGGER_AT_END ? LEVEL_UNHIDDEN : LEVEL;
    report(what, variants[REEL].steady, "the expert's graph", variants[BASELINE].steady, anywhere(SPEED, least));
    if (variants[BASELINE].steady < least * variants[REEL].steady) print_shape("Reel", variants[REEL].graph);
}

static void own_waits(const struct machine *machine) {
    struct own_wait rows[] = {{"trigger at once", 1, .trigger = TRIGGER_AT_ONCE},
                              {"trigger after the wait", 2, .trigger = TRIGGER_AFTER_WAIT},
                              {"trigger at the end", 4, .trigger = TRIGGER_AT_END}};
    struct stage *stage = stage_create(machine, chains(CHAIN_OPS, SMALL_BLOCKS, 1));
    struct forms forms = machine->bare->early_start(stage);
    if (!forms.count) puts("  own wait: left out, because this chip has no early start");
    for (struct own_wait *row = rows; forms.count && row < rows + COUNT(rows); row++) {
        row->stage = stage;
        row->forms = forms;
        attempt(row->name, time_own_wait, row);
    }
}

void section_footprints(void) {
    run_gpu_case("building with reel_auto", building);
    for (const struct entry *entry = CATALOG; entry < CATALOG + CATALOG_COUNT; entry++) {
        if (!entry->build || !wanted(entry->name)) continue;
        if (entry->large && !has_gpu())
            printf("  %s: left out, because it is too large for the CPU device\n", entry->name);
        else
            in_fresh_process(entry->name, replay_with_auto, (void *)entry);
    }
    run_gpu_case("own wait", own_waits);
}
