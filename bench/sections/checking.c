/* Check mode on a program that keeps everything in one large arena. */
#include "bench.h"

enum { KERNELS = 450, BLOCK = 256, GPU_SLICE_BYTES = 16 << 20, CPU_SLICE_BYTES = 4 << 10 };
static const double MOST_SECONDS = 10;

/* The second loads an offset, which is 0, so that its code does not show where it writes. */
static const char SOURCE[] =
    "extern \"C\" __global__ void traced(unsigned *to, const unsigned *from, const unsigned *offset, unsigned n) {\n"
    "    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    if (i < n) to[i] = from[i] * 3 + i + *offset;\n"
    "}\n"
    "extern \"C\" __global__ void unbounded(unsigned *to, const unsigned *from, const unsigned *offset, unsigned n) {\n"
    "    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    if (i < n) to[i + *offset] = from[i] * 3 + i;\n"
    "}\n";

struct timing {
    double seconds;
    uint32_t last_word;
};

/* Each kernel reads one slice and writes the next. The step is the device's first, and the arena has no zeros, so
 * check mode has nothing to start from. */
static struct timing time_step(const char *name, size_t slice, bool check) {
    reel_device device;
    reel_stream stream;
    reel_module module;
    reel_kernel kernel;
    reel_buffer arena, offset;
    struct timing timing;
    uint32_t words = (uint32_t)(slice / WORD);
    must(reel_device_open(&(reel_device_options){.check = check}, &device));
    must(reel_stream_create(device, NULL, &stream));
    must(reel_module_compile(device, SOURCE, NULL, &module));
    must(reel_module_get_kernel(module, name, &kernel));
    must(reel_buffer_create(device, (KERNELS + 1) * slice, 0, &arena));
    must(reel_buffer_create(device, WORD, 0, &offset));
    must(reel_fill(stream, arena, reel_u32(1)));
    must(reel_stream_sync(stream));

    double start = now_us();
    must(reel_step_begin(stream));
    for (size_t i = 0; i < KERNELS; i++)
        must(REEL_LAUNCH(stream, kernel, reel_cover(words, BLOCK), reel_out(reel_slice(arena, (i + 1) * slice, slice)),
                         reel_in(reel_slice(arena, i * slice, slice)), reel_in(offset), reel_u32(words)));
    must(reel_step_end(stream));
    must(reel_stream_sync(stream));
    timing.seconds = (now_us() - start) / 1e6;

    must(reel_download(stream, &timing.last_word, reel_slice(arena, arena.size - WORD, WORD), WORD));
    must(reel_device_close(device));
    return timing;
}

static void measure_step(const struct machine *machine, const char *name) {
    size_t slice = machine->info.is_gpu ? GPU_SLICE_BYTES : CPU_SLICE_BYTES;
    struct timing plain = time_step(name, slice, false), checked = time_step(name, slice, true);
    if (plain.last_word != checked.last_word)
        fail("the step gives %u in check mode, and %u without", checked.last_word, plain.last_word);
    char what[64];
    snprintf(what, sizeof what, "%d %s, %zu MiB, in s", KERNELS, name, (KERNELS + 1) * slice >> 20);
    report(what, checked.seconds, "without check mode", plain.seconds, on_gpu(machine, FIGURE, MOST_SECONDS));
}

static void traced(const struct machine *machine) {
    measure_step(machine, "traced");
}

static void unbounded(const struct machine *machine) {
    measure_step(machine, "unbounded");
}

void section_checking(void) {
    run_case("check mode, traced", traced);
    run_case("check mode, unbounded", unbounded);
}
