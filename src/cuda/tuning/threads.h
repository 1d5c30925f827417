/* The threads that prepare candidates. Each runs one job and ends. Only a device's close and the exit of the process
 * wait for one, since the driver must not go while it assembles. */
#ifndef REEL_CUDA_TUNING_THREADS_H
#define REEL_CUDA_TUNING_THREADS_H

#include "cuda/context.h"

struct tuning_thread {
    struct gpu *gpu;
    atomic_bool *gives_up;   /* is set when somebody waits for the thread */
    void (*job)(void *user); /* runs in the GPU's context */
    void (*end)(void *user); /* runs last, and may free the flag */
    void *user;
};

/* False if there is no thread to be had now. */
bool rl_start_tuning_thread(struct tuning_thread wanted);
/* Waits for those of a GPU. With NULL it waits for all, and no more start. */
void rl_stop_tuning_threads(const struct gpu *gpu);
/* It has an effect only on the main thread (base/thread.h), so whatever is likely to run there calls it. */
void rl_watch_for_exit(void);

/* A job holds no reference to the kernels that it reads, so their modules could be unloaded under it. Each unload
 * therefore raises the GPU's `code_epoch`, under the code lock. A job reads kernels only between these two calls, which
 * hold that lock. The first gives false, and holds nothing, if the epoch has changed since the job began. */
bool rl_begin_reading_code(struct gpu *gpu, uint64_t epoch);
void rl_end_reading_code(struct gpu *gpu);
/* Call it before any kernel is freed. */
void rl_end_code_epoch(struct gpu *gpu);

#endif
