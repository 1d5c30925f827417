/* A function on the host, in stream order. */
#include "ops/draft.h"

static UNLOCKS reel_status call_host(struct stream *stream, void (*function)(void *user), void *user,
                                     const reel_arg *accesses, size_t count) {
    TRY(NOT_NULL(function));
    struct draft draft;
    reel_status status = rl_draft_listed(&draft, stream->object.device, OP_CALL, "reel_call", accesses, count);
    if (status == REEL_OK) {
        rl_draft_token(&draft, TOKEN_HOST_ORDER);
        *(struct call_op *)draft.op.bytes = (struct call_op){function, user};
        status = rl_submit(stream, &draft.op);
    }
    free(draft.spill);
    return status;
}

reel_status reel_call(reel_stream stream, void (*function)(void *user), void *user, const reel_arg *accesses,
                      size_t count) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? call_host(self, function, user, accesses, count) : call.status);
}
