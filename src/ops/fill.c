/* Fills. */
#include "ops/draft.h"

static UNLOCKS reel_status fill(struct stream *stream, reel_buffer buffer, const struct arg *arg) {
    struct slice to;
    struct value value;
    TRY(rl_find_slice(stream->object.device, buffer, "to", &to));
    if (rl_arg_value(arg, &value) != REEL_OK) return FAIL(REEL_INVALID, "the value %s", rl_cause());
    if (value.size != 1 && value.size != 2 && value.size != 4 && value.size != 8)
        return FAIL(REEL_INVALID, "the value must have 1, 2, 4 or 8 bytes, but has %zu", value.size);
    if (to.size % value.size)
        return FAIL(REEL_INVALID, "a value of %zu bytes does not divide the %zu bytes of %s", value.size, to.size,
                    rl_title(&to.buffer->object).text);
    if (to.size == 0) return REEL_OK;
    struct draft draft;
    struct fill_job *job = rl_draft_builtin(&draft, stream, "reel_fill", BUILTIN_FILL, to.size / 16);
    job->size = to.size;
    job->width = value.size;
    value.type = VALUE_ANY; /* a pattern may be set to one of any type */
    rl_draft_value(&draft, arg, value, offsetof(struct fill_job, value));
    rl_draft_access(&draft, to, RANGE_WRITE, offsetof(struct fill_job, to));
    return rl_draft_submit(&draft, stream);
}

reel_status reel_fill(reel_stream stream, reel_buffer to, reel_arg value) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? fill(self, to, rl_arg(&value)) : call.status);
}
