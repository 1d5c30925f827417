/* Putting an op together. */
#include "ops/draft.h"

#include "base/limits.h"

#include <stdio.h>

reel_status rl_draft_spill(struct draft *draft, size_t byte_count, size_t ranges, size_t names) {
    draft->op.byte_count = (uint32_t)byte_count;
    size_t ranges_at = rl_round_up(byte_count, 16), names_at = ranges_at + ranges * sizeof(struct range);
    unsigned char *spill = draft->spill = rl_allocate(1, names_at + names * sizeof(struct named));
    if (!spill) return REEL_OUT_OF_MEMORY;
    draft->op.bytes = spill;
    draft->op.ranges = (struct range *)(spill + ranges_at);
    draft->op.names = (struct named *)(spill + names_at);
    return REEL_OK;
}

void *rl_draft_builtin(struct draft *draft, const struct stream *stream, const char *call, enum builtin builtin,
                       size_t items) {
    const struct backend *backend = stream->object.device->backend;
    void *bytes = rl_draft_begin(draft, OP_KERNEL, call, backend->builtins[builtin]->parameter_bytes);
    draft->op.kernel = backend->builtins[builtin];
    draft->op.shape = rl_builtin_shape(backend, items);
    return bytes;
}

void rl_draft_token(struct draft *draft, uintptr_t token) {
    draft->op.ranges[draft->op.range_count++] =
        (struct range){.address = token, .size = 1, .at = NOWHERE, .flags = RANGE_WRITE | RANGE_HIDDEN};
}

reel_status rl_refuse_argument(struct device *device, const struct arg *arg, size_t number) {
    char role[32];
    snprintf(role, sizeof role, "argument %zu", number);
    if (!rl_arg_is_buffer(arg))
        return FAIL(REEL_INVALID, "%s must be reel_in, reel_out or reel_inout, but is %s", role, rl_arg_maker(arg));
    if (arg->flags & ~(uint32_t)ARG_ALSO)
        return FAIL(REEL_INVALID, "%s names a buffer, but reel_named is for values; reel_graph_bind changes buffers",
                    role);
    return rl_refuse_slice(device, arg->buffer, role);
}

reel_status rl_check_argument_list(const reel_arg *args, size_t count) {
    if (count && !args) return FAIL(REEL_INVALID, "the list of arguments is NULL, but its count is %zu", count);
    if (count > MAX_ARGUMENTS)
        return FAIL(REEL_INVALID, "an op may have %d arguments, but this has %zu", MAX_ARGUMENTS, count);
    return REEL_OK;
}

reel_status rl_check_f32_or_f64(reel_type type) {
    if (type == REEL_F32 || type == REEL_F64) return REEL_OK;
    return FAIL(REEL_INVALID, "type must be f32 (%d) or f64 (%d), but is %d", REEL_F32, REEL_F64, (int)type);
}

reel_status rl_draft_listed(struct draft *draft, struct device *device, enum op_kind kind, const char *call,
                            const reel_arg *accesses, size_t count) {
    draft->spill = NULL;
    TRY(rl_check_argument_list(accesses, count));
    size_t byte_count = kind == OP_CALL ? sizeof(struct call_op) : sizeof(struct native_op);
    TRY(rl_draft_begin_large(draft, kind, call, byte_count, 2 * count + 1, 0));
    for (size_t i = 0; i < count; i++) TRY(rl_draft_argument(draft, device, rl_arg(&accesses[i]), i + 1, NOWHERE));
    if (count == 0) draft->op.flags = OP_BARRIER;
    return REEL_OK;
}

reel_status rl_draft_submit(struct draft *draft, struct stream *stream) {
    TRY(rl_op_check_ranges(&draft->op));
    return rl_submit(stream, &draft->op);
}
