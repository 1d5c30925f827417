/* Several streams: a pipeline, and the price of ordering buffers between streams in a graph's launch. */
#include "bench.h"

#include <string.h>

enum { MANY, TWO, VARIANTS };
enum { LAYERS = 1000, LAYER_BYTES = BLOCK_THREADS * WORD };
static const double SECONDS = 2;

/* A chain in which each kernel has weights and an output of its own. */
struct layers {
    reel_kernel mix;
    reel_buffer weights[LAYERS], outputs[LAYERS];
};

/* It reads the same weights on another stream. */
struct reader {
    struct layers layers;
    reel_stream stream;
    reel_graph graph;
};

static reel_status queue_layer(reel_stream stream, const struct layers *layers, size_t i) {
    reel_buffer before = i ? layers->outputs[i - 1] : layers->weights[0];
    return REEL_LAUNCH(stream, layers->mix, reel_cover(BLOCK_THREADS, BLOCK_THREADS), reel_in(layers->weights[i]),
                       reel_in(before), reel_out(layers->outputs[i]), reel_i32(BLOCK_THREADS), reel_i32(BLOCK_THREADS),
                       reel_i32(1));
}

static reel_status queue_layers(reel_stream stream, void *layers) {
    reel_status status = REEL_OK;
    for (size_t i = 0; i < LAYERS && !status; i++) status = queue_layer(stream, layers, i);
    return status;
}

static reel_buffer slice_new_buffer(const struct machine *machine, reel_buffer *slices) {
    reel_buffer whole = new_buffer(machine, (size_t)LAYERS * LAYER_BYTES, 0);
    for (size_t i = 0; i < LAYERS; i++) slices[i] = reel_slice(whole, i * LAYER_BYTES, LAYER_BYTES);
    return whole;
}

static void create_layers(const struct machine *machine, reel_stream stream, struct layers *layers) {
    layers[MANY].mix = layers[TWO].mix = machine->kernels[KERNEL_mix];
    fill_pristine(machine, stream, slice_new_buffer(machine, layers[TWO].weights), true);
    slice_new_buffer(machine, layers[TWO].outputs);
    for (size_t i = 0; i < LAYERS; i++) {
        layers[MANY].weights[i] = new_buffer(machine, LAYER_BYTES, 0);
        layers[MANY].outputs[i] = new_buffer(machine, LAYER_BYTES, 0);
        must(reel_copy(stream, layers[MANY].weights[i], layers[TWO].weights[i]));
    }
}

static void compare_last_outputs(reel_stream stream, const struct layers *layers) {
    uint32_t found[VARIANTS][BLOCK_THREADS];
    for (size_t i = 0; i < VARIANTS; i++)
        must(reel_download(stream, found[i], layers[i].outputs[LAYERS - 1], LAYER_BYTES));
    if (memcmp(found[MANY], found[TWO], LAYER_BYTES) != 0 || !found[TWO][0])
        fail("MISMATCH: the graphs over many buffers and over two leave different bits, or none");
}

/* Between any two timed launches the second stream reads all the weights in a graph, and some eagerly. */
static void read_weights(struct variant *variant) {
    const struct reader *reader = variant->state;
    must(reel_graph_launch(reader->stream, reader->graph));
    must(queue_layer(reader->stream, &reader->layers, variant->round % LAYERS));
}

static void wait_for_both(struct variant *variant) {
    must(reel_stream_sync(((const struct reader *)variant->state)->stream));
    wait_for_stream(variant);
}

static void add_reader(const struct machine *machine, const struct layers *layers, struct variant *variant) {
    struct reader *reader = allocate(sizeof *reader);
    reader->layers = *layers;
    slice_new_buffer(machine, reader->layers.outputs);
    reader->stream = new_stream(machine);
    reader->graph = new_graph(reader->stream, 0, queue_layers, &reader->layers);
    variant->state = reader;
    variant->wait = wait_for_both;
}

static void many_buffers(const struct machine *machine) {
    static const char *const rows[] = {"launch over 2,000 buffers, host", "the same, with a second reader"};
    struct layers *layers = allocate(VARIANTS * sizeof *layers);
    struct variant variants[VARIANTS];
    reel_stream stream = new_stream(machine);
    create_layers(machine, stream, layers);
    for (size_t i = 0; i < VARIANTS; i++) {
        variants[i] = launching(stream, new_graph(stream, 0, queue_layers, &layers[i]));
    }
    for (size_t row = 0; row < COUNT(rows); row++) {
        for (size_t i = 0; row > 0 && i < VARIANTS; i++) add_reader(machine, &layers[i], &variants[i]);
        measure_calls(variants, VARIANTS, row ? read_weights : NULL, SECONDS);
        compare_last_outputs(stream, layers);
        report(rows[row], variants[MANY].host, "over 2 buffers", variants[TWO].host, on_gpu(machine, EXTRA, 0.5));
    }
}

void section_streams(void) {
    run_case("pipeline", measure_pipeline);
    run_case("2,000 buffers", many_buffers);
}
