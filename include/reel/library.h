/* GEMM, FFT and random numbers.
 * Each call that takes a stream is an op: it is queued, or recorded while the stream captures, and does not wait for
 * its work. A layout is copied. A first GEMM, and a first FFT of each layout, load a library or make a plan, which
 * takes time, and a plan waits for CUDA's default stream; for a recorded op that happens at the end of the capture. A
 * buffer must be aligned to one real number. */
#ifndef REEL_LIBRARY_H
#define REEL_LIBRARY_H

#include "handle.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum reel_type { REEL_F32 = 1, REEL_F64, REEL_F16, REEL_BF16 } reel_type;

typedef struct reel_gemm_layout {
    size_t m, n, k;         /* after the transposes, a is m x k and b is k x n */
    reel_type type, type_c; /* type_c 0: as `type`. Sums are f32, or f64 for f64 */
    bool row_major, transpose_a, transpose_b, allow_tf32;
    size_t lda, ldb, ldc;                /* 0: packed */
    size_t batch;                        /* 0: one */
    size_t stride_a, stride_b, stride_c; /* in elements; 0 shares a or b across the batch */
    uint64_t reserved[4];
} reel_gemm_layout;

/* c = alpha a b + beta c; what is multiplied by 0 may hold NaNs. `c` may not overlap `a`, `b`, or itself across the
 * batch. */
reel_status reel_gemm(reel_stream stream, const reel_gemm_layout *layout, double alpha, reel_buffer a, reel_buffer b,
                      double beta, reel_buffer c);
/* The same with the bits that a new cuBLAS handle gives. reel_gemm's may differ: it gives small products less
 * workspace, and never lets cuBLAS add up halves in half precision. On the CPU device the two are alike. */
reel_status reel_gemm_as_cublas(reel_stream stream, const reel_gemm_layout *layout, double alpha, reel_buffer a,
                                reel_buffer b, double beta, reel_buffer c);

typedef enum reel_fft_kind { REEL_FFT_R2C = 1, REEL_FFT_C2R, REEL_FFT_FORWARD, REEL_FFT_INVERSE } reel_fft_kind;

typedef struct reel_fft_layout {
    reel_fft_kind kind;
    reel_type type; /* f32 or f64 */
    size_t size[3]; /* slowest first; unused ones 0. R2C and C2R keep n / 2 + 1 complex numbers along the last */
    size_t batch;   /* 0: one */
    uint64_t reserved[4];
} reel_fft_layout;

/* Transforms packed data, unscaled. `from` is left as it was, unless it is `to` (complex to complex only). */
reel_status reel_fft(reel_stream stream, const reel_fft_layout *layout, reel_buffer to, reel_buffer from);

/* Makes a generator of cuRAND's Philox stream, at position 0. The position, counted in 32-bit words, lives on the
 * device, so every replay draws on. It blocks until the seed is there, and no capture records it. */
reel_status reel_rng_create(reel_device device, uint64_t seed, reel_rng *out);
/* Sets the seed and the position. A recorded seek does so in every replay. */
reel_status reel_rng_seek(reel_stream stream, reel_rng rng, uint64_t seed, uint64_t position);
/* Fills `to` with the next 32-bit words. */
reel_status reel_rng_bits(reel_stream stream, reel_rng rng, reel_buffer to);
/* Fills `to` with numbers in (0, 1]. An f32 takes one word, and an f64 two. */
reel_status reel_rng_uniform(reel_stream stream, reel_rng rng, reel_type type, reel_buffer to);
/* Fills `to` with f32 or f64 numbers, made in pairs: an odd count takes the words of one more. */
reel_status reel_rng_normal(reel_stream stream, reel_rng rng, reel_type type, double mean, double deviation,
                            reel_buffer to);

#ifdef __cplusplus
}
#endif

#endif
