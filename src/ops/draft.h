/* An op while its call checks the arguments. Ordinary ops fit the draft's own storage, so they allocate nothing. */
#ifndef REEL_OPS_DRAFT_H
#define REEL_OPS_DRAFT_H

#include "ir/value.h"
#include "runtime/stream/submit.h"

#include <stdalign.h>

enum { DRAFT_RANGES = 32, DRAFT_NAMES = 16, DRAFT_BYTES = 4096 };

struct draft {
    struct op op;
    void *spill; /* storage for a larger op */
    struct range ranges[DRAFT_RANGES];
    struct named names[DRAFT_NAMES];
    alignas(16) unsigned char bytes[DRAFT_BYTES];
};

/* With zeroed bytes, and room for the few ranges and names of Reel's own ops. Returns the bytes. */
static inline void *rl_draft_begin(struct draft *draft, enum op_kind kind, const char *call, size_t byte_count) {
    enum { FEW_BYTES = 64 }; /* cleared without a call */
    struct op *op = &draft->op;
    /* Field by field: compilers clear a struct of this size with an instruction that is slow to start. */
    op->kind = kind;
    op->flags = op->inner = op->stamp = op->range_count = op->name_count = 0;
    op->byte_count = (uint32_t)byte_count;
    op->bytes = draft->bytes;
    op->ranges = draft->ranges;
    op->names = draft->names;
    op->call = call;
    op->keeps = NULL;
    op->kernel = NULL;
    op->shape = (reel_shape){0};
    draft->spill = NULL;
    return byte_count <= FEW_BYTES ? memset(draft->bytes, 0, FEW_BYTES) : memset(draft->bytes, 0, byte_count);
}

reel_status rl_draft_spill(struct draft *draft, size_t byte_count, size_t ranges, size_t names);

/* The same for any size; a slice may take two ranges. Then free `spill` at the end. */
static inline reel_status rl_draft_begin_large(struct draft *draft, enum op_kind kind, const char *call,
                                               size_t byte_count, size_t ranges, size_t names) {
    bool fits = byte_count <= DRAFT_BYTES && ranges <= DRAFT_RANGES && names <= DRAFT_NAMES;
    rl_draft_begin(draft, kind, call, fits ? byte_count : 0);
    return fits ? REEL_OK : rl_draft_spill(draft, byte_count, ranges, names);
}

/* One of Reel's own kernels, with threads for about this many items. */
void *rl_draft_builtin(struct draft *draft, const struct stream *stream, const char *call, enum builtin builtin,
                       size_t items);

/* Any kernel of an opaque module may touch any of its variables, so the module itself stands for them all. */
static inline void rl_draft_opaque_module(struct draft *draft, struct object *module, unsigned flags) {
    draft->op.ranges[draft->op.range_count++] =
        (struct range){.address = (uintptr_t)module,
                       .size = 1,
                       .owner = &module->resource,
                       .at = NOWHERE,
                       .flags = (uint8_t)((flags & (RANGE_READ | RANGE_WRITE)) | RANGE_HIDDEN)};
}

/* Declares an access, and stores the address at offset `at` of the bytes unless that is NOWHERE. */
static inline struct range *rl_draft_access(struct draft *draft, struct slice slice, unsigned flags, size_t at) {
    struct op *op = &draft->op;
    struct buffer *buffer = slice.buffer;
    if (buffer->opaque_module) rl_draft_opaque_module(draft, buffer->opaque_module, flags);
    if (buffer->constant) flags |= RANGE_CONSTANT;
    struct range *range = &op->ranges[op->range_count++];
    *range = (struct range){(uintptr_t)slice.address, slice.size, &buffer->object.resource, (uint32_t)at, 0,
                            (uint8_t)flags,           0};
    if (at != NOWHERE) rl_op_store_address(op, range);
    return range;
}

reel_status rl_refuse_argument(struct device *device, const struct arg *arg, size_t number);

/* Declares what a reel_in, reel_out or reel_inout names. `number` is its place in the call, from 1. */
static inline __attribute__((always_inline)) reel_status
rl_draft_argument(struct draft *draft, struct device *device, const struct arg *arg, size_t number, size_t at) {
    struct slice slice;
    if (!rl_arg_is_buffer(arg) || arg->flags & ~(uint32_t)ARG_ALSO || !rl_try_slice(device, &arg->buffer, &slice))
        return rl_refuse_argument(device, arg, number);
    rl_draft_access(draft, slice, rl_arg_access(arg), at)->argument = (uint16_t)MIN(number, (size_t)UINT16_MAX);
    return REEL_OK;
}

/* Stores a value, with its name if it has one. */
static inline void rl_draft_value(struct draft *draft, const struct arg *arg, struct value value, size_t at) {
    struct op *op = &draft->op;
    memcpy((unsigned char *)op->bytes + at, value.bytes, value.size);
    if (arg->flags & ARG_NAMED)
        op->names[op->name_count++] = (struct named){arg->name, (uint32_t)at, (uint32_t)value.size, value.type};
}

reel_status rl_check_argument_list(const reel_arg *args, size_t count);
reel_status rl_check_f32_or_f64(reel_type type);
void rl_draft_token(struct draft *draft, uintptr_t token);
/* Begins a host call or a native op, with the accesses that the user lists. Then free `spill` at the end. */
reel_status rl_draft_listed(struct draft *draft, struct device *device, enum op_kind kind, const char *call,
                            const reel_arg *accesses, size_t count);
void rl_draft_copy(struct draft *draft, const struct stream *stream, const char *call, struct slice to,
                   struct slice from);
/* Checks the ranges, and submits. */
UNLOCKS reel_status rl_draft_submit(struct draft *draft, struct stream *stream);
/* A small upload. `flags` are added to its range's. */
UNLOCKS reel_status rl_put(struct stream *stream, const char *call, struct slice to, const void *data, unsigned flags);

#endif
