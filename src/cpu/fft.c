/* FFT ops: their plans, and their layouts in terms of complex lines. Each transform of a batch is read whole into the
 * work area, as doubles, before any of it is written. An inverse is the forward transform between two conjugations. */
#include "cpu/fft.h"

#include "cpu/fourier.h"
#include "cpu/rounding.h"

#include <stdatomic.h>

enum { CACHE_BYTES = 128 << 20 };

struct fft_plan {
    atomic_size_t references;
    size_t rank, bytes;
    struct fourier axes[3];
};

void rl_cpu_fft_drop(struct fft_plan *plan) {
    if (atomic_fetch_sub(&plan->references, 1) > 1) return;
    for (size_t axis = 0; axis < plan->rank; axis++) rl_fourier_free(&plan->axes[axis]);
    free(plan);
}

static reel_status make_plan(const struct fft_shape *shape, struct fft_plan **out) {
    struct fft_plan *plan;
    TRY(NEW(plan, 1));
    atomic_init(&plan->references, 1);
    plan->rank = shape->rank;
    for (size_t axis = 0; axis < shape->rank; axis++) {
        reel_status status = rl_fourier_init(&plan->axes[axis], shape->size[axis]);
        if (status != REEL_OK) {
            rl_cpu_fft_drop(plan);
            return status;
        }
        plan->bytes += plan->axes[axis].bytes;
    }
    *out = plan;
    return REEL_OK;
}

/* The tables are cached, so they may not depend on the rounding mode of whoever first asked. */
static reel_status make_plan_rounding_to_nearest(const struct fft_shape *shape, struct fft_plan **out) {
    fenv_t before = rl_use_default_rounding();
    reel_status status = make_plan(shape, out);
    fesetenv(&before);
    return status;
}

static bool plan_fits(const struct fft_plan *plan, const struct fft_shape *shape) {
    bool fits = plan->rank == shape->rank;
    for (size_t axis = 0; fits && axis < shape->rank; axis++) fits = plan->axes[axis].length == shape->size[axis];
    return fits;
}

/* Puts `plan` first, in place of the one at `index`. */
static void put_first(struct fft_cache *cache, size_t index, struct fft_plan *plan) {
    memmove(cache->plans + 1, cache->plans, index * sizeof *cache->plans);
    cache->plans[0] = plan;
    atomic_fetch_add(&plan->references, 1);
}

static struct fft_plan *find_plan(struct fft_cache *cache, const struct fft_shape *shape) {
    struct fft_plan *plan = NULL;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; !plan && i < cache->count; i++)
        if (plan_fits(cache->plans[i], shape)) put_first(cache, i, plan = cache->plans[i]);
    pthread_mutex_unlock(&cache->lock);
    return plan;
}

static void evict_oldest(struct fft_cache *cache) {
    struct fft_plan *oldest = cache->plans[--cache->count];
    cache->bytes -= oldest->bytes;
    rl_cpu_fft_drop(oldest);
}

/* A plan beyond the bound is kept alone, or every queued op of its size would make its own. */
static void keep_plan(struct fft_cache *cache, struct fft_plan *plan) {
    pthread_mutex_lock(&cache->lock);
    while (cache->count == FFT_CACHE_PLANS || (cache->count && cache->bytes + plan->bytes > CACHE_BYTES))
        evict_oldest(cache);
    cache->bytes += plan->bytes;
    put_first(cache, cache->count++, plan);
    pthread_mutex_unlock(&cache->lock);
}

void rl_cpu_fft_cache_free(struct fft_cache *cache) {
    while (cache->count) evict_oldest(cache);
    pthread_mutex_destroy(&cache->lock);
}

/* One transform's numbers, as rows along the last dimension. */
struct fft_layout {
    size_t rows, length;
    size_t columns; /* of the complex side */
};

static struct fft_layout layout_of(const struct fft_shape *shape) {
    struct fft_layout layout = {1, shape->size[shape->rank - 1], shape->size[shape->rank - 1]};
    for (size_t axis = 0; axis + 1 < shape->rank; axis++) layout.rows *= shape->size[axis];
    if (shape->kind == REEL_FFT_R2C || shape->kind == REEL_FFT_C2R) layout.columns = layout.length / 2 + 1;
    return layout;
}

reel_status rl_cpu_fft_prepare(struct fft_cache *cache, const struct fft_op *op, struct fft_plan **out,
                               size_t *out_work_bytes) {
    struct fft_plan *plan = find_plan(cache, &op->shape);
    if (!plan) {
        TRY(make_plan_rounding_to_nearest(&op->shape, &plan));
        keep_plan(cache, plan);
    }
    struct fft_layout layout = layout_of(&op->shape);
    size_t longest = 0;
    for (size_t axis = 0; axis < plan->rank; axis++) longest = MAX(longest, plan->axes[axis].padded);
    *out_work_bytes = (layout.rows * layout.columns + 2 * longest) * sizeof(struct phasor);
    *out = plan;
    return REEL_OK;
}

static double get(const struct fft_op *op, size_t index) {
    return op->shape.type == REEL_F64 ? ((const double *)op->from)[index] : ((const float *)op->from)[index];
}

static void put(const struct fft_op *op, size_t index, double value) {
    if (op->shape.type == REEL_F64)
        ((double *)op->to)[index] = value;
    else
        ((float *)op->to)[index] = (float)value;
}

/* Transforms along the first `axes` dimensions of `count` numbers. */
static void transform_axes(const struct fft_plan *plan, size_t axes, struct phasor *values, size_t count,
                           struct phasor *line) {
    size_t span = count;
    for (const struct fourier *axis = plan->axes; axis < plan->axes + axes; span /= axis->length, axis++) {
        size_t stride = span / axis->length;
        for (struct phasor *slab = values; slab < values + count; slab += span) {
            for (struct phasor *start = slab; start < slab + stride; start++) {
                for (size_t i = 0; i < axis->length; i++) line[i] = start[i * stride];
                const struct phasor *result = rl_fourier_run(axis, line);
                for (size_t i = 0; i < axis->length; i++) start[i * stride] = result[i];
            }
        }
    }
}

static void transform_real_rows(const struct fft_plan *plan, const struct fft_op *op, size_t item,
                                struct phasor *values, struct phasor *line) {
    struct fft_layout layout = layout_of(&op->shape);
    for (size_t row = 0; row < layout.rows; row++, values += layout.columns) {
        size_t start = (item * layout.rows + row) * layout.length;
        for (size_t i = 0; i < layout.length; i++) line[i] = (struct phasor){get(op, start + i), 0};
        memcpy(values, rl_fourier_run(&plan->axes[plan->rank - 1], line), layout.columns * sizeof *values);
    }
}

/* The half of each row that is left out mirrors the other. */
static void restore_real_rows(const struct fft_plan *plan, const struct fft_op *op, size_t item,
                              const struct phasor *values, struct phasor *line) {
    struct fft_layout layout = layout_of(&op->shape);
    for (size_t row = 0; row < layout.rows; row++, values += layout.columns) {
        size_t start = (item * layout.rows + row) * layout.length;
        memcpy(line, values, layout.columns * sizeof *values);
        for (size_t i = layout.columns; i < layout.length; i++)
            line[i] = (struct phasor){values[layout.length - i].re, -values[layout.length - i].im};
        const struct phasor *result = rl_fourier_run(&plan->axes[plan->rank - 1], line);
        for (size_t i = 0; i < layout.length; i++) put(op, start + i, result[i].re);
    }
}

void rl_cpu_fft_run(const struct fft_plan *plan, const struct fft_op *op, void *work) {
    reel_fft_kind kind = op->shape.kind;
    struct fft_layout layout = layout_of(&op->shape);
    size_t count = layout.rows * layout.columns;
    size_t complex_axes = kind == REEL_FFT_R2C || kind == REEL_FFT_C2R ? plan->rank - 1 : plan->rank;
    double sign = kind == REEL_FFT_INVERSE || kind == REEL_FFT_C2R ? -1 : 1;
    struct phasor *values = work, *line = values + count;
    for (size_t item = 0, start = 0; item < op->shape.batch; item++, start += 2 * count) {
        if (kind == REEL_FFT_R2C) {
            transform_real_rows(plan, op, item, values, line);
        } else {
            for (size_t i = 0; i < count; i++)
                values[i] = (struct phasor){get(op, start + 2 * i), sign * get(op, start + 2 * i + 1)};
        }
        transform_axes(plan, complex_axes, values, count, line);
        if (kind == REEL_FFT_C2R) {
            restore_real_rows(plan, op, item, values, line);
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            put(op, start + 2 * i, values[i].re);
            put(op, start + 2 * i + 1, sign * values[i].im);
        }
    }
}
