/* The demo's hop as five launches for all of its channels, two of which are a batched FFT and a GEMM. */
#include "bare/player.h"
#include "expert/parameters.h"
#include "spectrogram/step.h"

_Static_assert((int)BATCH_CHANNELS >= (int)SPECTROGRAM_MAX_CHANNELS, "room for every channel");

static const struct form {
    const char *name;
    void (*filter)(const struct blas *blas, struct products products);
} FORMS[] = {{"batched cuFFT, one GEMM", blas_apply_at_once}, {"batched cuFFT, batched GEMM", blas_apply_batched}};

struct expert {
    struct variant variant;
    const struct form *form;
    struct batch batch;
    struct products filtering;
    void *spectra, *powers;
    CUfunction frame, power, decibels;
};

static void play_hop(const struct player *player) {
    struct expert *expert = player->example;
    unsigned channels = (unsigned)expert->filtering.count;
    int bins = expert->filtering.count * expert->filtering.columns;
    void *batch[] = {&expert->batch};
    DRIVER(cuLaunchKernel, expert->frame, channels, 1, 1, (unsigned)expert->batch.size, 1, 1, 0, player->stream, batch,
           NULL);
    fft_forward(player->fft, (uintptr_t)expert->batch.frames, (uintptr_t)expert->spectra);
    DRIVER(cuLaunchKernel, expert->power, (unsigned)BLOCKS_FOR(bins), 1, 1, BLOCK_THREADS, 1, 1, 0, player->stream,
           (void *[]){&expert->spectra, &expert->powers, &bins}, NULL);
    expert->form->filter(player->blas, expert->filtering);
    DRIVER(cuLaunchKernel, expert->decibels, channels, 1, 1, SPECTROGRAM_BANDS, 1, 1, 0, player->stream, batch, NULL);
}

static void rewind_hop(struct variant *variant) {
    const struct player *player = variant->state;
    seed_generators(player, ((const struct expert *)player->example)->batch.generators);
}

static struct variant build(void *state, size_t index) {
    struct expert *expert = state;
    expert->form = &FORMS[index];
    expert->variant.name = expert->form->name;
    drop_with_attempt(expert->variant.state);
    return with_graph(expert->variant);
}

static void *new_floats(const struct machine *machine, size_t count) {
    return pointer_to(new_buffer(machine, count * sizeof(float), 0));
}

static void lay_out(struct expert *expert, const struct machine *machine, const struct spectrogram *step) {
    size_t channels = step->channel_count, bins = step->sizes.bins;
    expert->batch = (struct batch){.generators = new_generators(machine),
                                   .frames = new_floats(machine, channels * step->sizes.window),
                                   .mel = new_floats(machine, channels * SPECTROGRAM_BANDS),
                                   .size = (int)step->sizes.window,
                                   .advance = (int)step->sizes.hop,
                                   .hops = (unsigned)step->sizes.hops};
    for (size_t i = 0; i < channels; i++) {
        const struct spectrogram_channel *c = &step->channels[i];
        expert->batch.channels[i] = (struct batch_channel){pointer_to(c->signal), pointer_to(c->position),
                                                           pointer_to(c->samples), pointer_to(c->columns)};
    }
    expert->spectra = new_floats(machine, channels * 2 * bins);
    expert->powers = new_floats(machine, channels * bins);
    expert->filtering = (struct products){.rows = SPECTROGRAM_BANDS,
                                          .columns = (int)bins,
                                          .count = (int)channels,
                                          .matrix = (uintptr_t)pointer_to(step->filters),
                                          .from = (uintptr_t)expert->powers,
                                          .to = (uintptr_t)expert->batch.mel};
}

struct forms batched_forms(const struct machine *machine, const struct spectrogram *step) {
    struct expert *expert = allocate(sizeof *expert);
    reel_module module = open_kernels(machine, REEL_SOURCE_DIR "/bench/expert/batched.cu");
    expert->frame = function_named(module, "frame_all");
    expert->power = function_of(step->power);
    expert->decibels = function_named(module, "decibels_all");
    lay_out(expert, machine, step);
    expert->variant = new_player("a batched hop", run_graph, play_hop);
    expert->variant.rewind = rewind_hop;
    struct player *player = expert->variant.state;
    player->example = expert;
    player->fft = fft_create(player->stream, expert->batch.size, FFT_REAL, (int)step->channel_count);
    add_blas(player, machine);
    return (struct forms){COUNT(FORMS), build, expert};
}
