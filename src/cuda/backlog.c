/* Counting a stream's backlog, and waiting for room. */
#include "cuda/backlog.h"

enum {
    ENTRY_BYTES = 4096,
    LAUNCH_BYTES = 1792, /* beside its parameters */
    GEMM_ENTRIES = 3,
    FFT_ENTRIES = 10,
    HOST_NODE_ENTRIES = 40,
};

size_t rl_entries_of_op(const struct op *op) {
    switch (op->kind) {
    case OP_KERNEL: return (op->byte_count + LAUNCH_BYTES + ENTRY_BYTES - 1) / ENTRY_BYTES;
    case OP_GEMM: return GEMM_ENTRIES;
    case OP_FFT: return FFT_ENTRIES;
    case OP_NATIVE: return HOST_NODE_ENTRIES; /* its graph may have any nodes */
    default: return 1;
    }
}

size_t rl_entries_of_node(const struct op *op) {
    if (op->kind == OP_CALL || op->kind == OP_NATIVE) return HOST_NODE_ENTRIES;
    return op->kind == OP_COPY || rl_op_is_conditional(op);
}

static reel_status record_event(CUstream stream, struct backlog *backlog) {
    size_t at = (backlog->oldest + backlog->count) % COUNT_OF(backlog->ring);
    CUevent event = backlog->ring[at].event;
    if (!event) TRY(CU(EventCreate, &event, CU_EVENT_DISABLE_TIMING));
    backlog->ring[at].event = event;
    TRY(CU(EventRecord, event, stream));
    backlog->ring[at].entries = backlog->since_event;
    backlog->since_event = 0;
    backlog->count++;
    return REEL_OK;
}

static reel_status make_room(CUstream stream, struct backlog *backlog, size_t entries) {
    if (backlog->since_event >= ENTRIES_BETWEEN_EVENTS) TRY(record_event(stream, backlog));
    while (backlog->entries + entries > BACKLOG_ENTRIES) {
        TRY(CU(EventSynchronize, backlog->ring[backlog->oldest].event));
        backlog->entries -= backlog->ring[backlog->oldest].entries;
        backlog->oldest = (backlog->oldest + 1) % COUNT_OF(backlog->ring);
        backlog->count--;
    }
    return REEL_OK;
}

static reel_status make_room_in_context(const struct gpu *gpu, CUstream stream, struct backlog *backlog,
                                        size_t entries) {
    RETURN_IN_CONTEXT(gpu, RELAXED, make_room(stream, backlog, entries));
}

/* The counts are estimates, so even the largest graph may be launched a few times without a wait. */
reel_status rl_backlog_add(const struct gpu *gpu, CUstream stream, struct backlog *backlog, size_t entries) {
    entries = MIN(entries, (size_t)BACKLOG_ENTRIES / 4);
    if (backlog->since_event >= ENTRIES_BETWEEN_EVENTS || backlog->entries + entries > BACKLOG_ENTRIES)
        TRY(make_room_in_context(gpu, stream, backlog, entries));
    backlog->entries += entries;
    backlog->since_event += entries;
    return REEL_OK;
}

reel_status rl_backlog_free(struct backlog *backlog) {
    reel_status status = REEL_OK;
    for (size_t i = 0; i < COUNT_OF(backlog->ring); i++)
        if (backlog->ring[i].event) rl_keep_last(&status, CU(EventDestroy, backlog->ring[i].event));
    return status;
}
