/* The baselines: the same work through the bare driver, cuBLAS, cuFFT and cuRAND, on the unmodified kernels. Each has
 * a non-blocking stream of its own. They are built only where cuda.h is. */
#ifndef BENCH_BARE_H
#define BENCH_BARE_H

#include "stage.h"

struct decoder;
struct slot;
struct spectrogram;

enum { MOST_FORMS = 32 };

/* The ways in which an expert might write some work, each as a graph. They share one stream, because using many would
 * bring on the slow state. So only one form may exist at a time: build each in an attempt of its own. */
struct forms {
    size_t count;
    struct variant (*build)(void *state, size_t index);
    void *state;
};

/* A workload captured with bare calls, with an allocation for each region and kernels loaded from PTX, and Reel's
 * import of that graph. The last two are for compare(): each run takes the stage's memory, and puts its results there.
 */
struct imported {
    struct variant imported, captured, imported_on_stage, captured_on_stage;
};

struct bare {
    struct variant (*eager)(struct stage *stage);
    struct variant (*captured)(struct stage *stage);
    struct variant (*timed)(struct stage *stage, size_t period); /* captured, with an event every `period` ops */
    struct variant (*launching)(reel_graph graph);               /* cuGraphLaunch of what Reel built */
    struct imported (*imported)(struct stage *stage);
    /* These two follow a workload that varies: by capturing again and updating, or by patching the node of one op. */
    struct variant (*updated)(struct stage *stage);
    struct variant (*patched)(struct stage *stage, size_t op);
    /* These three run nothing. They capture; capture, instantiate and upload; instantiate and upload what Reel built.
     */
    struct variant (*recording)(struct stage *stage);
    struct variant (*building)(struct stage *stage);
    struct variant (*instantiating)(reel_graph graph);
    /* Sets the counter to `rounds`, and launches the captured graph until the host reads 0 from it. */
    struct variant (*host_loop)(struct stage *stage, struct region counter, unsigned rounds);
    /* One hop as a captured graph, with generators of its own. */
    struct variant (*spectrogram)(const struct machine *machine, const struct spectrogram *step);
    /* One token by capturing again and updating. The variant's round is the position. */
    struct variant (*decoder)(const struct decoder *decoder);
    struct variant (*pipeline)(const struct slot *slots); /* a run takes all the items through three streams */
    /* The expert forms, which have kernels of their own. The first gives none on a chip before sm_90. */
    struct forms (*early_start)(struct stage *stage);
    struct forms (*multi_tensor)(struct stage *stage);
    struct forms (*batching)(const struct machine *machine, const struct spectrogram *step);
    void (*leave_context)(void); /* the thread then has no current context, as in a program that calls only Reel */
};

const struct bare *bare_open(void);

#endif
