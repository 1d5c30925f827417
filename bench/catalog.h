/* The workloads of the replay table. */
#ifndef BENCH_CATALOG_H
#define BENCH_CATALOG_H

#include "workload.h"

enum { SMALL_BLOCKS = 8, CHAIN_OPS = 200 };

/* What an expert would do by hand: fork streams and start kernels early, update all tensors in one launch, or batch
 * the library calls. */
enum expertise { EARLY_START, MULTI_TENSOR, BATCHING };

struct entry {
    const char *name;
    struct workload *(*build)(void); /* NULL for the demo's step, which is no list of ops */
    double target, settled_target;   /* the speeds of the first and the settled plan over the captured graph, or 0 */
    enum expertise expertise;
    bool large;      /* too slow for the CPU device */
    size_t channels; /* of the demo */
};

extern const struct entry CATALOG[];
extern const size_t CATALOG_COUNT;

/* `width` independent chains with `ops` kernels in all, dealt out in turn. */
struct workload *chains(int ops, int blocks, int width);
struct workload *small_decoder(void); /* of width 384 */
struct workload *deep_decoder(void);  /* of width 576, with 450 ops */
struct workload *large_decoder(void); /* of width 768, with 450 ops */
/* One `mix` kernel, for stretch(). */
struct workload *one_mix(int threads);
/* The bytes of a decoder's matrices and norms, and 0 for any other workload. */
size_t weight_bytes(const struct workload *workload);

#endif
