/* A player is the state of one baseline: a stream, what it queues there, and the graph captured from that. */
#ifndef BENCH_BARE_PLAYER_H
#define BENCH_BARE_PLAYER_H

#include "bare.h"
#include "bare/calls.h"

struct player {
    void (*play)(const struct player *self); /* queues the work once */
    CUstream stream;
    CUgraph graph;
    CUgraphExec exec;
    bool exec_borrowed;
    struct blas *blas;
    struct fft *fft;
    struct philox *philox;
    void *example; /* what an example's `play` needs; the rest is for workloads */

    struct workload *workload;
    CUdeviceptr memory;
    CUfunction functions[KERNEL_COUNT];
    CUgraphNode patched_node;
    size_t patched_op;
    CUevent *events;
    size_t period;
    CUdeviceptr counter;
    unsigned rounds;
    void *seen; /* pinned */
};

void *pointer_to(reel_buffer buffer);
CUfunction function_of(reel_kernel kernel); /* the unmodified one */

/* These last as long as the attempt. The variant's state is the player. */
CUstream new_bare_stream(void);
CUevent new_event(unsigned flags);
struct variant new_player(const char *name, void (*run)(struct variant *self), void (*play)(const struct player *self));
void add_blas(struct player *player, const struct machine *machine);

void begin_capture(struct player *player); /* and plays */
void end_capture(struct player *player);
void instantiate(struct player *player, CUgraph graph); /* and uploads */
void drop_all(struct player *player);
void build_graph(struct variant *variant);
struct variant with_graph(struct variant variant); /* plays once eagerly, and then builds the graph */

void run_graph(struct variant *variant);
void run_updated(struct variant *variant); /* captures again, updates and launches */
void wait_for_player(struct variant *variant);

struct variant captured_spectrogram(const struct machine *machine, const struct spectrogram *step);
struct variant updated_decoder(const struct decoder *decoder);
struct variant bare_pipeline(const struct slot *slots);

#endif
