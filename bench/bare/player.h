/* A player is the state of one baseline: a stream, what it queues there, and the graph captured from that. */
#ifndef BENCH_BARE_PLAYER_H
#define BENCH_BARE_PLAYER_H

#include "bare.h"
#include "bare/calls.h"

/* The words from `offset` to `end` of a workload's memory, kept apart from the rest. */
struct allocation {
    size_t offset, end;
    CUdeviceptr address;
};

struct player {
    void (*play)(const struct player *self); /* queues the work once */
    CUstream stream;
    CUgraph graph;
    CUgraphExec exec;
    bool exec_borrowed;
    struct blas *blas;
    struct fft *fft;
    struct philox *philox;
    void *example; /* what the `play` of an example or an expert needs; the rest is for workloads */

    struct workload *workload;
    CUdeviceptr memory;
    struct allocation *allocations; /* if it has any, they stand for `memory` */
    size_t allocation_count;
    CUfunction functions[KERNEL_COUNT];
    CUgraphNode patched_node;
    size_t patched_op;
    CUevent *events;
    size_t period;
    CUdeviceptr counter;
    unsigned rounds;
    void *seen; /* pinned */
};

/* The storage behind a kernel's parameters. */
struct parameters {
    CUdeviceptr addresses[MOST_ARGUMENTS];
    void *pointers[MOST_ARGUMENTS];
};

void *pointer_to(reel_buffer buffer);
CUfunction function_of(reel_kernel kernel); /* the unmodified one */

/* These last as long as the attempt. The variant's state is the player. */
CUstream new_bare_stream(void);
CUevent new_event(unsigned flags);
struct variant new_player(const char *name, void (*run)(struct variant *self), void (*play)(const struct player *self));
struct variant new_workload_player(struct stage *stage, const char *name, void (*run)(struct variant *self));
reel_module open_kernels(const struct machine *machine, const char *path);
void add_blas(struct player *player, const struct machine *machine);

CUfunction function_named(reel_module module, const char *name);
CUDA_KERNEL_NODE_PARAMS describe_node(const struct player *player, size_t index, struct parameters *parameters);

void begin_capture(struct player *player); /* and plays */
void end_capture(struct player *player);
void instantiate(struct player *player, CUgraph graph); /* and uploads */
void drop_all(struct player *player);
void drop_with_attempt(struct player *player); /* its graph then ends with the innermost attempt */
void build_graph(struct variant *variant);
struct variant with_graph(struct variant variant); /* plays once eagerly, and then builds the graph */

void run_graph(struct variant *variant);
void run_updated(struct variant *variant); /* captures again, updates and launches */
void wait_for_player(struct variant *variant);

/* A generator for each of the demo's channels, on the device, and seeded as the demo seeds its own. */
struct random_state *new_generators(const struct machine *machine);
void seed_generators(const struct player *player, struct random_state *generators);

struct imported import_workload(struct stage *stage);
struct variant captured_spectrogram(const struct machine *machine, const struct spectrogram *step);
struct variant updated_decoder(const struct decoder *decoder);
struct variant bare_pipeline(const struct slot *slots);
struct forms early_start_forms(struct stage *stage);
struct forms multi_tensor_forms(struct stage *stage);
struct forms batched_forms(const struct machine *machine, const struct spectrogram *step);

#endif
