/* Making a graph of 100,000 ops against one of 10,000. Recording and planning are the same code on both devices, and
 * are judged on the CPU device, where no driver's instantiation hides them. The GPU's figures stand beside. */
#include "bench.h"
#include "heap.h"

enum { LARGE, SMALL, SIZES };
enum { LARGE_OPS = 100000, SMALL_OPS = 10000, OPS_IN_A_WIDE_CHAIN = 4 };
static const double SECONDS = 3, LONGEST_SMALL_BUILD_US = 200e3;

static struct stage *stage_of(const struct machine *machine, size_t size, bool wide) {
    int ops = size == LARGE ? LARGE_OPS : SMALL_OPS;
    return stage_create(machine, chains(ops, 1, wide ? ops / OPS_IN_A_WIDE_CHAIN : 1));
}

static void report_growth(bool wide, const char *figure, const double *values, double unit, struct target target) {
    char what[64];
    snprintf(what, sizeof what, "100,000 %s, %s", wide ? "wide" : "in a chain", figure);
    report(what, values[LARGE] / unit, "10,000", values[SMALL] / unit, target);
}

/* Otherwise malloc would keep the small graph's pages but not the large one's, and only the large would pay for faults.
 */
static void release_and_trim(struct variant *variant) {
    making_graphs(variant->stage).wait(variant);
    heap_return_free_pages();
}

static void on_the_cpu(const struct machine *cpu, bool wide) {
    struct variant variants[SIZES];
    double bytes[SIZES];
    for (size_t i = 0; i < SIZES; i++) {
        variants[i] = making_graphs(stage_of(cpu, i, wide));
        variants[i].wait = release_and_trim;
        size_t before = heap_bytes_in_use();
        variants[i].run(&variants[i]);
        bytes[i] = (double)heap_bytes_in_use() - (double)before;
        variants[i].wait(&variants[i]);
    }
    measure(variants, SIZES, SECONDS);
    report_growth(wide, "time", (double[]){variants[LARGE].host, variants[SMALL].host}, 1, anywhere(RATIO, 15));
    if (bytes[SMALL] > 0)
        report_growth(wide, "MB", bytes, 1e6, anywhere(RATIO, 11));
    else
        puts("  memory: left out, because this build cannot watch the heap");
}

static double time_once(struct variant *variant) {
    double start = now_us();
    variant->run(variant);
    return now_us() - start;
}

/* One sample of each, because the driver is slow at this size. */
static void on_the_gpu(const struct machine *machine, bool wide) {
    double whole[SIZES], drivers[SIZES];
    for (size_t i = SIZES; i-- > 0;) {
        struct variant reel = making_graphs(stage_of(machine, i, wide));
        whole[i] = time_once(&reel);
        struct variant bare = machine->bare->instantiating(reel.graph);
        drivers[i] = time_once(&bare);
        bare.wait(&bare);
        reel.wait(&reel);
        if (i == LARGE || whole[SMALL] <= LONGEST_SMALL_BUILD_US) continue;
        printf("  100,000 on the GPU: left out, as 10,000 took %.0f, the driver's part %.0f\n", whole[i], drivers[i]);
        return;
    }
    report_growth(wide, "GPU, whole", whole, 1, no_target(RATIO));
    report("of which the driver instantiates", drivers[LARGE], "10,000", drivers[SMALL], no_target(RATIO));
}

static void chain(const struct machine *machine) {
    on_the_cpu(machine, false);
}

static void wide(const struct machine *machine) {
    on_the_cpu(machine, true);
}

static void gpu_chain(const struct machine *machine) {
    on_the_gpu(machine, false);
}

static void gpu_wide(const struct machine *machine) {
    on_the_gpu(machine, true);
}

void section_scaling(void) {
    run_cpu_case("long plan", chain);
    run_cpu_case("wide plan", wide);
    run_gpu_case("long instantiation", gpu_chain);
    run_gpu_case("wide instantiation", gpu_wide);
    run_object_cases();
}
