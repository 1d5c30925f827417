/* Fourier transforms on the CPU device. */
#ifndef REEL_CPU_FFT_H
#define REEL_CPU_FFT_H

#include "base/heap.h"
#include "ir/op.h"

#include <pthread.h>

enum { FFT_CACHE_PLANS = 32 };

struct fft_plan; /* tables only, so it serves several transforms at once */

struct fft_cache {
    pthread_mutex_t lock;
    struct fft_plan *plans[FFT_CACHE_PLANS]; /* held; the last used comes first */
    size_t count, bytes;
};

/* Gives a held plan. */
reel_status rl_cpu_fft_prepare(struct fft_cache *cache, const struct fft_op *op, struct fft_plan **out,
                               size_t *out_work_bytes);
void rl_cpu_fft_run(const struct fft_plan *plan, const struct fft_op *op, void *work);
void rl_cpu_fft_drop(struct fft_plan *plan);
void rl_cpu_fft_cache_free(struct fft_cache *cache);

#endif
