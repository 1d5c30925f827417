/* A member or a flag that a pass begins to read needs a row here. */
#include "fields.h"

#include "plan/plan.h"

#define NUMBER(type, member, usual) #member, offsetof(type, member), sizeof(((type *)0)->member), 1, usual
#define EXTENT(type, member, usual) #member, offsetof(type, member), sizeof(*((type *)0)->member), 3, usual

const struct field TRAITS_FIELDS[] = {
    {NUMBER(struct traits, lanes, 0)},
    {NUMBER(struct traits, early_start, 0)},
    {NUMBER(struct traits, multiprocessors, 0)},
    {NUMBER(struct traits, resident_threads, 0)},
    {NUMBER(struct traits, op_ns, 0)},
    {NUMBER(struct traits, wave_ns, 0)},
    {NUMBER(struct traits, lane_ns, 0)},
    {NUMBER(struct traits, roots_ns, 0)},
    {0},
};

const struct field KERNEL_FIELDS[] = {{NUMBER(struct kernel, early_block_threads, 1024)}, {0}};

const struct flag OP_FLAGS[] = {{"barrier", OP_BARRIER}, {"harmless", OP_HARMLESS_PROLOGUE}, {0}};
const struct flag LAUNCH_FLAGS[] = {
    {"cooperative", REEL_LAUNCH_COOPERATIVE}, {"dependent", REEL_LAUNCH_DEPENDENT}, {0}};
const struct flag RANGE_FLAGS[] = {
    {"r", RANGE_READ},     {"w", RANGE_WRITE},  {"a", RANGE_APART}, {"s", RANGE_OR_SAME},
    {"c", RANGE_CONSTANT}, {"h", RANGE_HIDDEN}, {"u", RANGE_AUTO},  {0},
};

const struct field *op_fields(enum op_kind kind) {
    enum { FFT_SHAPE = offsetof(struct fft_op, shape) };
    static const struct field fields[OP_KINDS][5] = {
        [OP_KERNEL] = {{EXTENT(reel_shape, grid, 1)}, {EXTENT(reel_shape, block, 1)}, {EXTENT(reel_shape, cluster, 0)}},
        [OP_COPY] = {{NUMBER(struct copy_op, size, 0)}},
        [OP_GEMM] = {{NUMBER(struct gemm_op, m, 0)},
                     {NUMBER(struct gemm_op, n, 0)},
                     {NUMBER(struct gemm_op, k, 0)},
                     {NUMBER(struct gemm_op, batch, 1)}},
        [OP_FFT] = {{"rank", FFT_SHAPE + offsetof(struct fft_shape, rank), sizeof(size_t), 1, 1},
                    {"size", FFT_SHAPE + offsetof(struct fft_shape, size), sizeof(size_t), 3, 0},
                    {"batch", FFT_SHAPE + offsetof(struct fft_shape, batch), sizeof(size_t), 1, 1}},
    };
    return fields[kind];
}

/* Like every host of CUDA's, this one is taken to be little-endian. */
uint64_t get_field(const void *record, const struct field *field, size_t index) {
    uint64_t value = 0;
    memcpy(&value, (const char *)record + field->offset + index * field->size, field->size);
    return value;
}

void set_field(void *record, const struct field *field, size_t index, uint64_t value) {
    memcpy((char *)record + field->offset + index * field->size, &value, field->size);
}
