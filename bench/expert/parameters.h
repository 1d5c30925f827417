/* The parameters of the expert kernels, for C and for CUDA. */
#ifndef BENCH_EXPERT_PARAMETERS_H
#define BENCH_EXPERT_PARAMETERS_H

/* When a kernel runs griddepcontrol.launch_dependents. */
enum trigger { TRIGGER_AT_ONCE, TRIGGER_AFTER_WAIT, TRIGGER_AT_END };

/* What one block of the multi-tensor launch updates, with four values for each thread. */
struct adam_chunk {
    const float *gradient;
    float *first, *second, *weight;
    int quads;
};

enum { BATCH_CHANNELS = 8 };

/* One hop of the demo's channels. The arrays that the libraries use hold all channels, one after another. */
struct batch {
    struct batch_channel {
        const float *signal;
        unsigned *position;
        float *samples, *columns;
    } channels[BATCH_CHANNELS];
    struct random_state *generators;
    float *frames, *mel;
    int size, advance;
    unsigned hops;
};

#endif
