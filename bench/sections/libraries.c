/* Large library ops beside the bare calls of cuBLAS, cuFFT and cuRAND. */
#include "bench.h"

enum { EAGER, BARE, GRAPH, CAPTURED, VARIANTS };
enum { GEMM_SIDE = 4096, FFT_POINTS = 1 << 20, LARGE_DRAW = 26, SMALL_DRAW = 20 };
static const double SECONDS = 0.35, MOST_RATIO = 1.03;

static void eagerly_and_in_a_graph(const struct machine *machine, const char *what, struct workload *workload) {
    struct stage *stage = stage_create(machine, workload);
    struct variant variants[] = {eagerly(stage), machine->bare->eager(stage), as_graph(stage),
                                 machine->bare->captured(stage)};
    compare(stage, variants, VARIANTS);
    measure(variants, VARIANTS, 2 * SECONDS);
    report(what, variants[EAGER].steady, variants[BARE].name, variants[BARE].steady, anywhere(RATIO, MOST_RATIO));
    report("the same, in a graph", variants[GRAPH].steady, variants[CAPTURED].name, variants[CAPTURED].steady,
           anywhere(RATIO, MOST_RATIO));
}

static void gemm(const struct machine *machine) {
    struct workload *w = workload_create();
    int square = GEMM_SIDE * GEMM_SIDE;
    struct region a = reserve(w, square), b = reserve(w, square), c = reserve(w, square);
    w->data = DATA_WHOLE_NUMBERS;
    append(w, (struct op){OP_GEMM, .size = GEMM_SIDE, .arguments = {in(a), in(b), out(c)}});
    eagerly_and_in_a_graph(machine, "f32 GEMM, 4096 cubed", w);
}

static void fft(const struct machine *machine) {
    struct workload *w = workload_create();
    struct region from = reserve(w, 2 * FFT_POINTS), to = reserve(w, 2 * FFT_POINTS);
    append(w, (struct op){OP_FFT, .size = FFT_POINTS, .arguments = {in(from), out(to)}});
    eagerly_and_in_a_graph(machine, "complex FFT, 2^20 points", w);
}

static void uniform_numbers(const struct machine *machine, int power, struct target target) {
    char what[64];
    struct workload *w = workload_create();
    append(w, (struct op){OP_UNIFORM, .arguments = {out(reserve(w, 1 << power))}});
    struct stage *stage = stage_create(machine, w);
    must(reel_rng_create(machine->device, RANDOM_SEED, &stage->rng));
    own(stage->rng.id);
    struct variant variants[] = {eagerly(stage), machine->bare->eager(stage)};
    compare(stage, variants, COUNT(variants));
    measure(variants, COUNT(variants), SECONDS);
    snprintf(what, sizeof what, "uniform fill, 2^%d numbers", power);
    report(what, variants[EAGER].steady, "cuRAND's Philox", variants[BARE].steady, target);
}

static void uniform(const struct machine *machine) {
    uniform_numbers(machine, LARGE_DRAW, anywhere(SPEED, 1));
    uniform_numbers(machine, SMALL_DRAW, no_target(SPEED));
}

void section_libraries(void) {
    run_gpu_case("gemm", gemm);
    run_gpu_case("fft", fft);
    run_gpu_case("uniform", uniform);
}
