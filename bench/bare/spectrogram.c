/* The demo's hop with bare calls. cuRAND's host calls leave their sequence when replayed, so the dither comes from
 * Reel's Philox kernel, which the driver loads as it is checked in. It is one small launch, as any would be. */
#include "bare/player.h"
#include "kernels/builtin.h"
#include "spectrogram/step.h"

struct channel {
    void *signal, *position, *kept, *noise, *samples, *frame, *spectrum, *power, *mel, *columns;
};

struct hop {
    struct channel channels[SPECTROGRAM_MAX_CHANNELS];
    size_t channel_count;
    int size, advance, bins, hops;
    struct random_state *generators;
    void *filters;
    CUfunction uniform, window, power, decibels;
};

static void launch(const struct player *player, CUfunction function, int threads, int block, void **parameters) {
    DRIVER(cuLaunchKernel, function, (unsigned)((threads + block - 1) / block), 1, 1, (unsigned)block, 1, 1, 0,
           player->stream, parameters, NULL);
}

static void play_hop(const struct player *player) {
    struct hop *hop = player->example;
    for (size_t i = 0; i < hop->channel_count; i++) {
        struct channel *c = &hop->channels[i];
        struct random_job dither = {&hop->generators[i], c->noise, (uint64_t)hop->size * WORD,
                                    .words = (uint64_t)hop->size};
        DRIVER(cuMemcpyDtoDAsync, (uintptr_t)c->kept, (uintptr_t)c->samples + (size_t)hop->advance * WORD,
               (size_t)(hop->size - hop->advance) * WORD, player->stream);
        launch(player, hop->uniform, hop->size / 4, SPECTROGRAM_BLOCK, (void *[]){&dither});
        launch(player, hop->window, hop->size, SPECTROGRAM_BLOCK,
               (void *[]){&c->kept, &c->signal, &c->position, &c->noise, &c->samples, &c->frame, &hop->size,
                          &hop->advance});
        fft_forward(player->fft, (uintptr_t)c->frame, (uintptr_t)c->spectrum);
        launch(player, hop->power, hop->bins, SPECTROGRAM_BLOCK, (void *[]){&c->spectrum, &c->power, &hop->bins});
        blas_multiply(player->blas, 1, SPECTROGRAM_BANDS, hop->bins, (uintptr_t)c->power, (uintptr_t)hop->filters,
                      (uintptr_t)c->mel);
        launch(player, hop->decibels, SPECTROGRAM_BANDS, SPECTROGRAM_BANDS,
               (void *[]){&c->mel, &c->columns, &c->position, &hop->hops});
    }
}

static void unload(void *module) {
    driver.cuModuleUnload(module);
}

static CUfunction load_philox(void) {
    CUmodule module;
    CUfunction function;
    DRIVER(cuModuleLoad, &module, REEL_SOURCE_DIR "/src/kernels/builtin.ptx");
    defer(unload, module);
    DRIVER(cuModuleGetFunction, &function, module, "builtin_uniform_f32");
    return function;
}

struct random_state *new_generators(const struct machine *machine) {
    return pointer_to(new_buffer(machine, SPECTROGRAM_MAX_CHANNELS * sizeof(struct random_state), 0));
}

void seed_generators(const struct player *player, struct random_state *generators) {
    struct random_state seeded[SPECTROGRAM_MAX_CHANNELS] = {0};
    for (size_t i = 0; i < COUNT(seeded); i++) seeded[i].seed = i;
    DRIVER(cuMemcpyHtoDAsync, (uintptr_t)generators, seeded, sizeof seeded, player->stream);
    DRIVER(cuStreamSynchronize, player->stream);
}

static struct hop *describe_hop(const struct spectrogram *step, struct random_state *generators) {
    struct hop *hop = allocate(sizeof *hop);
    *hop = (struct hop){.channel_count = step->channel_count,
                        .size = (int)step->sizes.window,
                        .advance = (int)step->sizes.hop,
                        .bins = (int)step->sizes.bins,
                        .hops = (int)step->sizes.hops,
                        .generators = generators,
                        .filters = pointer_to(step->filters),
                        .uniform = load_philox(),
                        .window = function_of(step->window),
                        .power = function_of(step->power),
                        .decibels = function_of(step->decibels)};
    for (size_t i = 0; i < step->channel_count; i++) {
        const struct spectrogram_channel *c = &step->channels[i];
        hop->channels[i] = (struct channel){pointer_to(c->signal),   pointer_to(c->position), pointer_to(c->kept),
                                            pointer_to(c->noise),    pointer_to(c->samples),  pointer_to(c->frame),
                                            pointer_to(c->spectrum), pointer_to(c->power),    pointer_to(c->mel),
                                            pointer_to(c->columns)};
    }
    return hop;
}

static void rewind_hop(struct variant *variant) {
    const struct player *player = variant->state;
    seed_generators(player, ((const struct hop *)player->example)->generators);
}

struct variant captured_spectrogram(const struct machine *machine, const struct spectrogram *step) {
    struct hop *hop = describe_hop(step, new_generators(machine));
    struct variant variant = new_player("captured graph", run_graph, play_hop);
    struct player *player = variant.state;
    variant.rewind = rewind_hop;
    player->example = hop;
    player->fft = fft_create(player->stream, hop->size, FFT_REAL, 1);
    add_blas(player, machine);
    return with_graph(variant);
}
