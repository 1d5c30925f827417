/* Steps of the kind that people replay. */
#include "catalog.h"

enum { WARP = 32, HEAD = 64, POSITIONS = 64, SOLVER_ROUNDS = 20, SOLVER_FINITE_RUNS = 16 };

struct workload *chains(int ops, int blocks, int width) {
    struct workload *w = workload_create();
    int n = blocks * BLOCK_THREADS;
    struct region all = reserve(w, 2 * width * n);
    w->data = DATA_BITS;
    for (int i = 0; i < ops; i++) {
        int pair = 2 * (i % width), side = i / width % 2;
        LAUNCH(w, mirror, n, in(part(all, (pair + side) * n, n)), out(part(all, (pair + !side) * n, n)), value(n));
    }
    return w;
}

struct workload *one_mix(int threads) {
    struct workload *w = workload_create();
    struct region from = reserve(w, threads), to = reserve(w, threads);
    w->data = DATA_WHOLE_NUMBERS;
    LAUNCH(w, mix, threads, in(from), in(from), out(to), value(threads), value(threads), value(1));
    return w;
}

/* Each call has weights of its own. */
static void project(struct workload *w, struct region from, struct region to) {
    int rows = (int)to.count, columns = (int)from.count;
    LAUNCH(w, gemv, rows * WARP, in(reserve(w, rows * columns)), in(from), out(to), value(rows), value(columns));
}

static void normalise(struct workload *w, struct region from, struct region to) {
    int n = (int)from.count;
    LAUNCH(w, rmsnorm, BLOCK_THREADS, in(from), in(reserve(w, n)), out(to), value(n));
}

/* One token, at the last position of the cache. */
static struct workload *decoder(int width, int kv_width, int hidden, int layers) {
    struct workload *w = workload_create();
    struct region x = reserve(w, width), normal = reserve(w, width), query = reserve(w, width);
    struct region turned = reserve(w, width), key = reserve(w, kv_width), attended = reserve(w, width);
    struct region change = reserve(w, width), gate = reserve(w, hidden), up = reserve(w, hidden);
    struct region gated = reserve(w, hidden);
    int position = POSITIONS - 1;
    for (int layer = 0; layer < layers; layer++) {
        struct region keys = reserve(w, POSITIONS * kv_width), values = reserve(w, POSITIONS * kv_width);
        normalise(w, x, normal);
        project(w, normal, query);
        w->lane = 1;
        project(w, normal, key);
        w->lane = 2;
        project(w, normal, part(values, position * kv_width, kv_width));
        w->lane = 0;
        LAUNCH(w, rope, width / 2, in(query), out(turned), value(width), value(position));
        w->lane = 1;
        LAUNCH(w, rope, kv_width / 2, in(key), out(part(keys, position * kv_width, kv_width)), value(kv_width),
               value(position));
        w->lane = 0;
        LAUNCH(w, attend, width / HEAD * BLOCK_THREADS, in(turned), in(keys), in(values), out(attended),
               value(kv_width), value(width / kv_width), value(position + 1));
        project(w, attended, change);
        LAUNCH(w, add, width, in(change), inout(x), value(width));
        normalise(w, x, normal);
        project(w, normal, gate);
        w->lane = 1;
        project(w, normal, up);
        w->lane = 0;
        LAUNCH(w, swiglu, hidden, in(gate), in(up), out(gated), value(hidden));
        project(w, gated, change);
        LAUNCH(w, add, width, in(change), inout(x), value(width));
    }
    return w;
}

static void dot_product(struct workload *w, struct region a, struct region b, struct region parts, struct region sum) {
    int n = (int)a.count;
    LAUNCH(w, dot, n, in(a), in(b), out(parts), value(n));
    LAUNCH(w, total, BLOCK_THREADS, in(parts), out(sum), value((int)parts.count));
}

/* Nothing in a round needs the new x, so its update can have a lane of its own. */
static void solve(struct workload *w, int side, int lane, int lane_of_x) {
    int n = side * side;
    struct region x = reserve(w, n), r = reserve(w, n), p = reserve(w, n), q = reserve(w, n);
    struct region parts = reserve(w, n / BLOCK_THREADS), pq = reserve(w, 1), rr[2];
    for (int i = 0; i < 2; i++) rr[i] = reserve(w, 1);
    w->lane = lane;
    dot_product(w, r, r, parts, rr[0]);
    for (int round = 0; round < SOLVER_ROUNDS; round++) {
        struct region before = rr[round % 2], after = rr[1 - round % 2];
        LAUNCH(w, laplace, n, in(p), out(q), value(side));
        dot_product(w, p, q, parts, pq);
        w->lane = lane_of_x;
        LAUNCH(w, axpy, n, in(before), in(pq), in(p), inout(x), value(n), value(1));
        w->lane = lane;
        LAUNCH(w, axpy, n, in(before), in(pq), in(q), inout(r), value(n), value(-1));
        dot_product(w, r, r, parts, after);
        LAUNCH(w, xpay, n, in(after), in(before), in(r), inout(p), value(n));
    }
}

static struct workload *solves(int count, int side) {
    struct workload *w = workload_create();
    w->finite_runs = SOLVER_FINITE_RUNS; /* each run goes on from the last, and the residual grows */
    for (int i = 0; i < count; i++) solve(w, side, i, count == 1 ? 1 : i);
    return w;
}

static struct workload *adam(void) {
    struct workload *w = workload_create();
    for (int tensor = 0; tensor < 64; tensor++) {
        int n = 512 << tensor % 7;
        struct region gradient = reserve(w, n), first = reserve(w, n), second = reserve(w, n), weight = reserve(w, n);
        LAUNCH(w, decay, n, in(gradient), inout(first), value(n), value(0));
        LAUNCH(w, decay, n, in(gradient), inout(second), value(n), value(1));
        LAUNCH(w, apply, n, in(first), in(second), inout(weight), value(n));
    }
    return w;
}

static struct workload *small_chain(void) {
    return chains(CHAIN_OPS, SMALL_BLOCKS, 1);
}

static struct workload *large_chain(void) {
    return chains(CHAIN_OPS, 16384, 1);
}

struct workload *small_decoder(void) {
    return decoder(384, 384, 1024, 6);
}

struct workload *deep_decoder(void) {
    return decoder(576, 192, 1536, 30);
}

struct workload *large_decoder(void) {
    return decoder(768, 256, 2560, 30);
}

static struct workload *wide_decoder(void) {
    return decoder(1536, 512, 4096, 8);
}

static struct workload *small_solve(void) {
    return solves(1, 128);
}

static struct workload *large_solve(void) {
    return solves(1, 512);
}

static struct workload *six_solves(void) {
    return solves(6, 64);
}

const struct entry CATALOG[] = {
    {"chain, 8 blocks", small_chain, .target = 1.44, .settled_target = 2.7},
    {"chain, 16384 blocks", large_chain, .target = 0.97, .large = true},
    {"decoder 384, 6 layers", small_decoder, .target = 1.32, .settled_target = 1.65},
    {"decoder 576, 30 layers", deep_decoder, .target = 1.29, .settled_target = 1.8, .large = true},
    {"decoder 1536, 8 layers", wide_decoder, .target = 1.14, .settled_target = 1.33, .large = true},
    {"cg 128 x 128", small_solve, .target = 1.38, .settled_target = 1.58, .large = true},
    {"cg 512 x 512", large_solve, .target = 1.06, .settled_target = 1.65, .large = true},
    {"adam, 64 tensors", adam, .target = 4.5, .settled_target = 25, .expertise = MULTI_TENSOR},
    {"six solves, 64 x 64", six_solves, .target = 6.15, .settled_target = 8.7, .large = true},
    {"demo, 1 channel", .expertise = BATCHING, .channels = 1},
    {"demo, 8 channels", .target = 4.5, .expertise = BATCHING, .channels = 8},
};
const size_t CATALOG_COUNT = COUNT(CATALOG);

size_t weight_bytes(const struct workload *workload) {
    size_t words = 0;
    for (const struct op *op = workload->ops; op < workload->ops + workload->count; op++) {
        if (op->kernel == KERNEL_gemv) words += op->arguments[0].region.count;
        if (op->kernel == KERNEL_rmsnorm) words += op->arguments[1].region.count;
    }
    return words * sizeof(float);
}
