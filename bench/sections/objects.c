/* How the host's time grows with the number of wraps, bindings, scratch buffers and streams. All of that is the same
 * code on both devices, and is measured on the CPU device, where no driver hides it. */
#include "bench.h"
#include "heap.h"

enum { LARGE, SMALL, SIZES, GROWTH = 10 };
enum { MANY_BUFFERS = 10000, MANY_STREAMS = 1000, MANY_BINDINGS = 3000 }; /* a stream is a thread here */
enum { BYTES = 64, FILLED = 42 };
static const double SECONDS = 0.5, MOST_GROWTH = 15, MOST_FOR_ONE_BINDING = 3;

struct objects {
    const struct machine *machine;
    size_t count;
    reel_stream stream, *streams;
    reel_buffer *buffers, *replacements[2], source;
    reel_graph graph;
    char *memory;
    size_t wrapped_bytes;
};

/* The large set is on the given device and the small one on another, so that neither pays for the other's objects. */
static struct objects *new_objects(const struct machine *given, size_t size, size_t large_count) {
    const struct machine *machine = size == LARGE ? given : machine_open("cpu");
    size_t count = size == LARGE ? large_count : large_count / GROWTH;
    struct objects *objects = allocate(sizeof *objects);
    *objects = (struct objects){.machine = machine, .count = count, .stream = new_stream(machine)};
    return objects;
}

static reel_buffer *new_buffers(const struct objects *objects) {
    reel_buffer *buffers = allocate(objects->count * sizeof *buffers);
    for (size_t i = 0; i < objects->count; i++) buffers[i] = new_buffer(objects->machine, BYTES, 0);
    return buffers;
}

static void wait_for_device(struct variant *variant) {
    must(reel_device_sync(((const struct objects *)variant->state)->machine->device));
}

/* Only `run` is timed. The wait lets its ops finish and frees what it has released. */
static struct variant working_on(struct objects *objects, void (*run)(struct variant *self)) {
    return (struct variant){"host calls", run, wait_for_device, .state = objects, .never_pile = true};
}

static void report_growth(const struct machine *machine, const char *what, size_t count,
                          struct variant (*prepare)(struct objects *objects)) {
    char large[64], small[64];
    struct variant variants[SIZES];
    for (size_t size = 0; size < SIZES; size++) variants[size] = prepare(new_objects(machine, size, count));
    measure(variants, SIZES, SECONDS);
    snprintf(large, sizeof large, "%zu %s", count, what);
    snprintf(small, sizeof small, "%zu", count / GROWTH);
    report(large, variants[LARGE].host, small, variants[SMALL].host, anywhere(RATIO, MOST_GROWTH));
}

/* Fails unless one more run leaves FILLED in the buffer. */
static void check_that_it_fills(struct variant *variant, reel_buffer buffer) {
    const struct objects *objects = variant->state;
    uint32_t found;
    must(reel_fill(objects->stream, buffer, reel_u32(0)));
    run_and_wait(variant, 1);
    must(reel_download(objects->stream, &found, reel_slice(buffer, 0, sizeof found), sizeof found));
    if (found != FILLED) fail("MISMATCH: a buffer holds %u, and not %d", found, FILLED);
}

static void run_wraps(struct variant *variant) {
    const struct objects *objects = variant->state;
    for (size_t i = 0; i < objects->count; i++)
        must(reel_buffer_wrap(objects->machine->device, objects->memory + i * BYTES, objects->wrapped_bytes, NULL, NULL,
                              &objects->buffers[i]));
    for (size_t i = 0; i < objects->count; i++) must(reel_release(objects->buffers[i].id));
    wait_for_device(variant);
}

/* Otherwise malloc would keep the small set's pages but not the large one's, and only the large would pay for faults.
 */
static void return_free_pages(struct variant *variant) {
    (void)variant;
    heap_return_free_pages();
}

static struct variant disjoint_wraps(struct objects *objects) {
    objects->memory = allocate((objects->count + 1) * BYTES);
    objects->buffers = allocate(objects->count * sizeof *objects->buffers);
    objects->wrapped_bytes = BYTES;
    struct variant variant = working_on(objects, run_wraps);
    variant.wait = return_free_pages;
    return variant;
}

/* Each shares half of its bytes with the next. */
static struct variant overlapping_wraps(struct objects *objects) {
    struct variant variant = disjoint_wraps(objects);
    objects->wrapped_bytes *= 2;
    return variant;
}

static reel_status fill_each(reel_stream stream, void *user) {
    const struct objects *objects = user;
    for (size_t i = 0; i < objects->count; i++) reel_fill(stream, objects->buffers[i], reel_u32(FILLED));
    return REEL_OK; /* the end of the capture or of the step reports any failure */
}

static void run_launch(struct variant *variant) {
    const struct objects *objects = variant->state;
    must(reel_graph_launch(objects->stream, objects->graph));
}

/* The two sets of replacements alternate, so that every call is a change. */
static void rebind(const struct variant *variant, size_t index) {
    const struct objects *objects = variant->state;
    must(reel_graph_bind(objects->graph, objects->buffers[index], objects->replacements[variant->round % 2][index]));
}

static void run_all_bindings(struct variant *variant) {
    for (size_t i = 0; i < ((const struct objects *)variant->state)->count; i++) rebind(variant, i);
    run_launch(variant);
}

static void run_one_binding(struct variant *variant) {
    rebind(variant, ((const struct objects *)variant->state)->count / 2);
    run_launch(variant);
}

static struct variant all_bindings(struct objects *objects) {
    objects->buffers = new_buffers(objects);
    for (size_t i = 0; i < COUNT(objects->replacements); i++) objects->replacements[i] = new_buffers(objects);
    objects->graph = new_graph(objects->stream, 0, fill_each, objects);
    struct variant variant = working_on(objects, run_all_bindings);
    check_that_it_fills(&variant, objects->replacements[0][objects->count - 1]);
    return variant;
}

static void run_scratch(struct variant *variant) {
    struct objects *objects = variant->state;
    must(reel_step_begin(objects->stream));
    for (size_t i = 0; i < objects->count; i++) must(reel_buffer_scratch(objects->stream, BYTES, &objects->buffers[i]));
    fill_each(objects->stream, objects);
    for (size_t i = 0; i < objects->count; i++) must(reel_release(objects->buffers[i].id));
    must(reel_step_end(objects->stream));
}

static struct variant live_scratch(struct objects *objects) {
    objects->buffers = allocate(objects->count * sizeof *objects->buffers);
    return working_on(objects, run_scratch);
}

static void run_streams(struct variant *variant) {
    const struct objects *objects = variant->state;
    reel_stream *streams = objects->streams;
    for (size_t i = 0; i < objects->count; i++) must(reel_stream_create(objects->machine->device, NULL, &streams[i]));
    for (size_t i = 0; i < objects->count; i++) must(reel_copy(streams[i], objects->buffers[i], objects->source));
    for (size_t i = 0; i < objects->count; i++) must(reel_stream_sync(streams[i]));
    for (size_t i = 0; i < objects->count; i++) must(reel_release(streams[i].id));
    wait_for_device(variant);
}

static struct variant reading_streams(struct objects *objects) {
    objects->streams = allocate(objects->count * sizeof *objects->streams);
    objects->buffers = new_buffers(objects);
    objects->source = new_buffer(objects->machine, BYTES, 0);
    must(reel_fill(objects->stream, objects->source, reel_u32(FILLED)));
    struct variant variant = working_on(objects, run_streams);
    check_that_it_fills(&variant, objects->buffers[objects->count - 1]);
    return variant;
}

static void wraps(const struct machine *machine) {
    report_growth(machine, "disjoint wraps", MANY_BUFFERS, disjoint_wraps);
    report_growth(machine, "overlapping wraps", MANY_BUFFERS, overlapping_wraps);
}

static void bindings(const struct machine *machine) {
    report_growth(machine, "bindings and their launch", MANY_BUFFERS, all_bindings);
}

static void scratch(const struct machine *machine) {
    report_growth(machine, "scratch buffers in a step", MANY_BUFFERS, live_scratch);
}

static void readers(const struct machine *machine) {
    report_growth(machine, "streams that read a buffer", MANY_STREAMS, reading_streams);
}

/* Every buffer of both graphs is bound. What a launch with no change costs more in the larger graph is taken off that
 * graph's time, which leaves only the growth that the change causes. */
static void one_binding(const struct machine *machine) {
    struct variant variants[2 * SIZES], *changed = variants, *unchanged = variants + SIZES;
    for (size_t size = 0; size < SIZES; size++) {
        struct objects *objects = new_objects(machine, size, MANY_BINDINGS);
        changed[size] = all_bindings(objects);
        changed[size].run = run_one_binding;
        check_that_it_fills(&changed[size], objects->replacements[1][objects->count / 2]);
        unchanged[size] = working_on(objects, run_launch);
    }
    measure(variants, COUNT(variants), SECONDS);
    double launch_growth = unchanged[LARGE].host - unchanged[SMALL].host;
    report("1 binding of 3000 and a launch", changed[LARGE].host - launch_growth, "1 of 300", changed[SMALL].host,
           anywhere(RATIO, MOST_FOR_ONE_BINDING));
    report("that launch with no change", unchanged[LARGE].host, "300", unchanged[SMALL].host, no_target(EXTRA));
}

void run_object_cases(void) {
    run_cpu_case("many wraps", wraps);
    run_cpu_case("many bindings", bindings);
    run_cpu_case("one binding", one_binding);
    run_cpu_case("much scratch", scratch);
    run_cpu_case("many readers", readers);
}
