/* Copies between buffers. */
#include "ops/draft.h"

_Static_assert(offsetof(struct copy_job, to) == offsetof(struct copy_op, to) &&
                   offsetof(struct copy_job, from) == offsetof(struct copy_op, from) &&
                   offsetof(struct copy_job, size) == offsetof(struct copy_op, size),
               "both forms of a copy begin alike");

void rl_draft_copy(struct draft *draft, const struct stream *stream, const char *call, struct slice to,
                   struct slice from) {
    size_t limit = stream->object.device->backend->copy_kernel_bytes;
    if (to.buffer->host || from.buffer->host) limit = MIN(limit, (size_t)HOST_COPY_KERNEL_BYTES);
    if (to.buffer->host && from.buffer->host && limit) limit = SIZE_MAX; /* the driver's copy would block the caller */
    struct copy_job *copy = to.size <= limit ? rl_draft_builtin(draft, stream, call, BUILTIN_COPY, to.size / 16)
                                             : rl_draft_begin(draft, OP_COPY, call, sizeof(struct copy_op));
    copy->size = to.size;
    rl_draft_access(draft, to, RANGE_WRITE | RANGE_APART, offsetof(struct copy_job, to));
    rl_draft_access(draft, from, RANGE_READ, offsetof(struct copy_job, from));
}

static UNLOCKS reel_status copy(struct stream *stream, reel_buffer to_buffer, reel_buffer from_buffer) {
    struct slice to, from;
    TRY(rl_find_slice(stream->object.device, to_buffer, "to", &to));
    TRY(rl_find_slice(stream->object.device, from_buffer, "from", &from));
    if (to.size != from.size)
        return FAIL(REEL_INVALID, "the sizes must be equal, but to (%s) has %zu bytes and from (%s) has %zu",
                    rl_title(&to.buffer->object).text, to.size, rl_title(&from.buffer->object).text, from.size);
    if (to.size == 0) return REEL_OK;
    struct draft draft;
    rl_draft_copy(&draft, stream, "reel_copy", to, from);
    return rl_draft_submit(&draft, stream);
}

reel_status reel_copy(reel_stream stream, reel_buffer to, reel_buffer from) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? copy(self, to, from) : call.status);
}
