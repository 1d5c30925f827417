/* Compiled modules: what the disk cache saves, and how fast a kernel runs on the CPU device. */
#include "bench.h"
#include "crew.h"

#include <time.h>

enum { GPU_OPENS = 3, CPU_OPENS = 1, LOOP_BLOCKS = 16384 };
static const double SECONDS = 0.5;

static double time_open(const struct machine *machine, const char *flag) {
    reel_module module;
    reel_compile_options options = {.flags = (const char *[]){flag, NULL}};
    double start = now_us();
    must(reel_module_open(machine->device, BENCH_KERNELS, &options, &module));
    double took = now_us() - start;
    must(reel_release(module.id));
    must(reel_device_sync(machine->device));
    return took;
}

/* A kernel gets a name that it never had, so that neither Reel's cache nor the driver's knows the module. */
static void open_module(const struct machine *machine) {
    size_t opens = machine->info.is_gpu ? GPU_OPENS : CPU_OPENS;
    double cold[GPU_OPENS], warm[GPU_OPENS];
    for (size_t i = 0; i < opens; i++) {
        char flag[96];
        snprintf(flag, sizeof flag, "-Dtwist=twist_%lld_%.0f", (long long)time(NULL), now_us());
        cold[i] = time_open(machine, flag);
        warm[i] = time_open(machine, flag);
    }
    report(machine->info.is_gpu ? "warm module open, GPU" : "warm module open, CPU", median(warm, opens), "cold",
           median(cold, opens), anywhere(RATIO, 0.1));
}

struct loop {
    unsigned *from, *to;
    int count, threads;
    struct crew *crew;
};

static void mirror_share(void *user, size_t member) {
    const struct loop *loop = user;
    const unsigned *from = loop->from;
    unsigned *to = loop->to;
    int n = loop->count, share = (n + loop->threads - 1) / loop->threads, first = (int)member * share;
    int end = first + share < n ? first + share : n;
    for (int i = first; i < end; i++) to[i] = from[n - 1 - i] * 3u + (unsigned)i;
}

static void run_loop(struct variant *variant) {
    crew_run(((struct loop *)variant->state)->crew);
}

static unsigned *words_at(const struct stage *stage, const struct argument *argument) {
    void *address;
    must(reel_buffer_get_address(buffer_of(stage, argument->region), &address));
    return address;
}

static void cpu_kernel(const struct machine *cpu) {
    struct stage *stage = stage_create(cpu, chains(1, LOOP_BLOCKS, 1));
    const struct argument *arguments = stage->workload->ops->arguments;
    struct loop loop = {words_at(stage, &arguments[0]), words_at(stage, &arguments[1]), arguments[MIRROR_COUNT].value,
                        .threads = cpu->info.multiprocessors};
    loop.crew = crew_create((size_t)loop.threads, mirror_share, &loop);
    struct variant variants[] = {eagerly(stage), blocking("the loop in C", run_loop, &loop)};
    variants[0].never_pile = true;
    compare(stage, variants, COUNT(variants));
    measure(variants, COUNT(variants), SECONDS);
    char what[64];
    snprintf(what, sizeof what, "CPU kernel, %d threads", loop.threads);
    report(what, variants[0].single, variants[1].name, variants[1].single, anywhere(RATIO, 2));
}

void section_compiling(void) {
    if (has_gpu()) run_case("gpu module", open_module);
    run_cpu_case("cpu module", open_module);
    run_cpu_case("cpu kernel", cpu_kernel);
}
