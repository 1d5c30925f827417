/* Uploads and downloads. A small upload travels in a kernel's parameters, and everything else through pinned memory. */
#include "ops/draft.h"
#include "runtime/stream/reclaim.h"
#include "runtime/stream/tracker.h"

enum { RING_BLOCKS = STAGING_BYTES / STAGING_BLOCK_BYTES };

reel_status rl_put(struct stream *stream, const char *call, struct slice to, const void *data, unsigned flags) {
    struct draft draft;
    enum builtin builtin = to.size <= PUT_SHORT_BYTES ? BUILTIN_PUT_SHORT : BUILTIN_PUT_LONG;
    unsigned char *job = rl_draft_builtin(&draft, stream, call, builtin, to.size);
    uint64_t size = to.size;
    memcpy(job + offsetof(struct put_short_job, size), &size, sizeof size);
    memcpy(job + offsetof(struct put_short_job, bytes), data, to.size);
    rl_draft_access(&draft, to, RANGE_WRITE | flags, offsetof(struct put_short_job, to));
    return rl_draft_submit(&draft, stream);
}

static struct slice part_of(struct slice slice, size_t offset, size_t size) {
    return (struct slice){slice.buffer, slice.address + offset, size};
}

static UNLOCKS void copy_on_host(struct device *device, void *to, const void *from, size_t size) {
    rl_unlock(device);
    memcpy(to, from, size);
    rl_lock(device);
}

/* ---- In pieces. The pieces share one ticket, with a serial for each, so no other op comes between them. They go round
 * a ring of staging blocks, which bounds the pinned memory and lets the host and the device copy at the same time. ----
 */

struct transfer {
    struct stream *stream;
    struct slice slice;
    const unsigned char *from_host; /* one of these two is NULL */
    unsigned char *to_host;
    size_t pieces, finished; /* the second counts those that have been waited for */
    struct buffer *ring[RING_BLOCKS];
    struct ticket ticket;
};

static struct slice piece_of(const struct transfer *transfer, size_t index) {
    size_t offset = index * STAGING_BLOCK_BYTES;
    return part_of(transfer->slice, offset, MIN(transfer->slice.size - offset, (size_t)STAGING_BLOCK_BYTES));
}

static void draft_piece(struct draft *draft, const struct transfer *transfer, size_t index) {
    struct slice piece = piece_of(transfer, index),
                 block = part_of(rl_whole(transfer->ring[index % RING_BLOCKS]), 0, piece.size);
    if (transfer->to_host)
        rl_draft_copy(draft, transfer->stream, "reel_download", block, piece);
    else
        rl_draft_copy(draft, transfer->stream, "reel_upload", piece, block);
}

static UNLOCKS reel_status take_ring(struct transfer *transfer) {
    struct stream *stream = transfer->stream;
    transfer->pieces = (transfer->slice.size - 1) / STAGING_BLOCK_BYTES + 1;
    for (size_t i = 0; i < MIN(transfer->pieces, (size_t)RING_BLOCKS); i++)
        TRY(rl_staging_take(stream->staging, stream->timeline, piece_of(transfer, i).size, &transfer->ring[i]));
    return REEL_OK;
}

static void drop_ring(struct transfer *transfer) {
    for (size_t i = 0; i < RING_BLOCKS; i++) DROP(transfer->ring[i]);
}

/* The first round of pieces names the buffer and every block. */
static reel_status claim_ring(struct transfer *transfer) {
    struct draft draft;
    for (size_t i = 0; i < MIN(transfer->pieces, (size_t)RING_BLOCKS); i++) {
        draft_piece(&draft, transfer, i);
        TRY(rl_claim_ops(&transfer->ticket, &draft.op, 1));
    }
    return REEL_OK;
}

/* Waits for the oldest piece, which frees its block. */
static UNLOCKS reel_status finish_piece(struct transfer *transfer) {
    struct device *device = transfer->stream->object.device;
    size_t index = transfer->finished++;
    TRY(rl_await_done(
        device, (struct timepoint){rl_timeline_number(transfer->stream->timeline), transfer->ticket.first + index}));
    if (transfer->to_host)
        copy_on_host(device, transfer->to_host + index * STAGING_BLOCK_BYTES,
                     transfer->ring[index % RING_BLOCKS]->address, piece_of(transfer, index).size);
    return REEL_OK;
}

static UNLOCKS reel_status queue_piece(struct transfer *transfer, size_t index) {
    struct draft draft;
    if (index >= RING_BLOCKS) TRY(finish_piece(transfer));
    if (transfer->from_host)
        copy_on_host(transfer->stream->object.device, transfer->ring[index % RING_BLOCKS]->address,
                     transfer->from_host + index * STAGING_BLOCK_BYTES, piece_of(transfer, index).size);
    draft_piece(&draft, transfer, index);
    TRY(rl_run_op(&transfer->ticket, &draft.op));
    if (index + 1 < transfer->pieces) rl_ticket_advance(&transfer->ticket, transfer->ticket.first + index);
    return REEL_OK;
}

/* The stream has just been admitted, and is not capturing. */
static UNLOCKS reel_status queue_pieces(struct transfer *transfer) {
    struct ticket *ticket = &transfer->ticket;
    rl_ticket_take(ticket, transfer->stream->timeline, transfer->pieces);
    /* So an upload's blocks can be used again as soon as they are free, and a long download waits for no later work. */
    ticket->wants_fence = transfer->from_host || transfer->pieces > 1;
    reel_status status = rl_ticket_begin(ticket, claim_ring(transfer));
    for (size_t i = 0; i < transfer->pieces && status == REEL_OK; i++) status = queue_piece(transfer, i);
    return rl_end_turn(transfer->stream, ticket, status);
}

/* ---- Uploads ---- */

/* As one op, which a step can hold. It takes the staging over. */
static UNLOCKS reel_status upload_through(struct stream *stream, struct buffer *staging, struct slice to,
                                          const void *data) {
    struct draft draft;
    copy_on_host(stream->object.device, staging->address, data, to.size);
    rl_draft_copy(&draft, stream, "reel_upload", to, part_of(rl_whole(staging), 0, to.size));
    reel_status status = rl_draft_submit(&draft, stream);
    stream->timeline->wants_fence = true; /* so that the block can be used again soon after it is free */
    DROP(staging);
    return status;
}

/* A graph replays the bytes, so it gets pinned memory of its own. */
static UNLOCKS reel_status upload_in_capture(struct stream *stream, struct slice to, const void *data) {
    struct buffer *staging;
    TRY(rl_buffer_create(stream->object.device, to.size, MEMORY_HOST, &staging));
    rl_object_set_bytes(&staging->object, to.size);
    if (rl_is_capturing(stream)) stream->recorder->upload_bytes += to.size;
    return upload_through(stream, staging, to, data);
}

static UNLOCKS reel_status upload_in_pieces(struct stream *stream, struct slice to, const void *data) {
    struct transfer transfer = {stream, to, .from_host = data};
    reel_status status = take_ring(&transfer);
    if (status == REEL_OK) status = rl_stream_admit(stream);
    /* Another thread may have begun a capture meanwhile. */
    if (status == REEL_OK)
        status = rl_is_capturing(stream) ? upload_in_capture(stream, to, data) : queue_pieces(&transfer);
    drop_ring(&transfer);
    return status;
}

static UNLOCKS reel_status upload_staged(struct stream *stream, struct slice to, const void *data) {
    struct buffer *staging;
    if (rl_is_capturing(stream)) return upload_in_capture(stream, to, data);
    if (to.size > STAGING_BLOCK_BYTES) return upload_in_pieces(stream, to, data);
    TRY(rl_staging_take(stream->staging, stream->timeline, to.size, &staging));
    return upload_through(stream, staging, to, data);
}

static reel_status check_transfer(struct stream *stream, reel_buffer buffer, const char *role, const void *data,
                                  size_t size, struct slice *out) {
    TRY(rl_find_slice(stream->object.device, buffer, role, out));
    if (size != out->size)
        return FAIL(REEL_INVALID, "size is %zu, but %s (%s) has %zu bytes", size, role,
                    rl_title(&out->buffer->object).text, out->size);
    return size ? NOT_NULL(data) : REEL_OK;
}

static UNLOCKS reel_status upload(struct stream *stream, reel_buffer buffer, const void *data, size_t size) {
    struct slice to;
    TRY(check_transfer(stream, buffer, "to", data, size, &to));
    if (size == 0) return REEL_OK;
    if (size <= PUT_LONG_BYTES) return rl_put(stream, "reel_upload", to, data, 0);
    HOLD(to.buffer);
    reel_status status = upload_staged(stream, to, data);
    DROP(to.buffer);
    return status;
}

reel_status reel_upload(reel_stream stream, reel_buffer to, const void *data, size_t size) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? upload(self, to, data, size) : call.status);
}

/* ---- Downloads ---- */

static UNLOCKS reel_status download_pieces(struct transfer *transfer) {
    struct stream *stream = transfer->stream;
    TRY(take_ring(transfer));
    TRY(rl_stream_admit(stream));
    TRY(rl_check_not_capturing(stream, "a download"));
    TRY(queue_pieces(transfer));
    TRY(rl_check_step(stream));
    while (transfer->finished < transfer->pieces) TRY(finish_piece(transfer));
    return REEL_OK;
}

static UNLOCKS reel_status download(struct stream *stream, void *data, reel_buffer buffer, size_t size) {
    struct transfer transfer = {stream, .to_host = data};
    TRY(rl_check_not_capturing(stream, "a download; copy to a host buffer instead"));
    TRY(check_transfer(stream, buffer, "from", data, size, &transfer.slice));
    if (size == 0) return REEL_OK;
    HOLD(transfer.slice.buffer);
    reel_status status = download_pieces(&transfer);
    drop_ring(&transfer);
    DROP(transfer.slice.buffer);
    if (status == REEL_OK) rl_reclaim(stream->object.device);
    return status;
}

reel_status reel_download(reel_stream stream, void *data, reel_buffer from, size_t size) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? download(self, data, from, size) : call.status);
}
