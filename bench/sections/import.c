/* The workloads of the main table as plain captured graphs, which Reel imports, against Reel's own recording. */
#include "bench.h"
#include "row.h"

#include <unistd.h>

enum { OWN, IMPORTED, CAPTURED, VARIANTS };
static const double SECONDS = 0.25, MOST_RATIO = 1.05;

static void print_shape(const struct variant *variant) {
    reel_graph_info info = info_of(variant->graph);
    printf("    %s: %zu ops, %zu lanes, %zu early\n", variant->name, info.ops, info.lanes, info.early_starts);
}

/* nvcc and NVRTC make slightly different code from one source, so the recording gets the PTX that is imported. */
static const struct machine *with_kernels_from_ptx(const struct machine *machine) {
    struct machine *copy = allocate(sizeof *copy);
    reel_module module;
    *copy = *machine;
    must(reel_module_open(machine->device, BENCH_KERNELS_PTX, NULL, &module));
    own(module.id);
    for (size_t i = 0; i < KERNEL_COUNT; i++) must(reel_module_get_kernel(module, KERNEL_NAMES[i], &copy->kernels[i]));
    return copy;
}

static void time_import(const struct machine *machine, void *user) {
    const struct entry *entry = user;
    struct stage *stage = stage_create(with_kernels_from_ptx(machine), entry->build());
    struct imported plain = machine->bare->imported(stage);
    struct variant variants[] = {as_graph(stage), plain.imported, plain.captured};
    variants[OWN].name = "Reel's recording";
    measure_while_finite(variants, VARIANTS, SECONDS);
    compare(stage, (struct variant[]){variants[OWN], plain.imported_on_stage, plain.captured_on_stage}, VARIANTS);
    double steady = variants[IMPORTED].steady;
    report(entry->name, steady, variants[OWN].name, variants[OWN].steady, anywhere(RATIO, MOST_RATIO));
    report("", steady, variants[CAPTURED].name, variants[CAPTURED].steady, no_target(SPEED));
    /* The cause of a miss is most likely a different plan. */
    if (steady <= MOST_RATIO * variants[OWN].steady) return;
    print_shape(&variants[OWN]);
    print_shape(&variants[IMPORTED]);
}

void section_import(void) {
    for (const struct entry *entry = CATALOG; entry < CATALOG + CATALOG_COUNT; entry++) {
        if (!entry->build || !wanted(entry->name)) continue;
        if (!has_baselines())
            printf("  %s: left out, because its baseline needs a GPU\n", entry->name);
        else if (access(BENCH_KERNELS_PTX, F_OK) != 0)
            printf("  %s: left out, because its kernels need nvcc\n", entry->name);
        else
            in_fresh_process(entry->name, time_import, (void *)entry);
    }
}
