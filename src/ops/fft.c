/* Fourier transforms. */
#include "ops/draft.h"

static reel_status read_layout(const reel_fft_layout *layout, struct fft_shape *out) {
    TRY(rl_check_reserved(layout->reserved));
    if (layout->kind < REEL_FFT_R2C || layout->kind > REEL_FFT_INVERSE)
        return FAIL(REEL_INVALID, "kind must be from %d to %d, but is %d", REEL_FFT_R2C, REEL_FFT_INVERSE,
                    (int)layout->kind);
    TRY(rl_check_f32_or_f64(layout->type));
    const size_t *size = layout->size;
    if (!size[0] || (!size[1] && size[2]))
        return FAIL(REEL_INVALID, "size must have one to three lengths and then zeros, but is {%zu, %zu, %zu}", size[0],
                    size[1], size[2]);
    *out = (struct fft_shape){size[2]   ? 3
                              : size[1] ? 2
                                        : 1,
                              {size[0], size[1], size[2]},
                              layout->batch ? layout->batch : 1,
                              layout->kind,
                              layout->type};
    return REEL_OK;
}

static reel_status locate(struct device *device, const struct fft_shape *shape, reel_buffer buffer, bool is_output,
                          struct slice *out) {
    const char *role = is_output ? "to" : "from";
    size_t bytes;
    TRY(rl_find_slice(device, buffer, role, out));
    if (!rl_fft_bytes(shape, is_output, &bytes))
        return FAIL(REEL_INVALID, "the bytes of %s overflow, with size {%zu, %zu, %zu} and batch %zu", role,
                    shape->size[0], shape->size[1], shape->size[2], shape->batch);
    return rl_slice_fit(out, bytes, role);
}

static UNLOCKS reel_status fft(struct stream *stream, const reel_fft_layout *layout, reel_buffer to_buffer,
                               reel_buffer from_buffer) {
    TRY(NOT_NULL(layout));
    struct draft draft;
    struct fft_shape *shape =
        &((struct fft_op *)rl_draft_begin(&draft, OP_FFT, "reel_fft", sizeof(struct fft_op)))->shape;
    struct slice to, from;
    TRY(read_layout(layout, shape));
    TRY(locate(stream->object.device, shape, to_buffer, true, &to));
    TRY(locate(stream->object.device, shape, from_buffer, false, &from));
    uint8_t alignment = (uint8_t)rl_type_bytes(shape->type);
    unsigned in_place = shape->kind == REEL_FFT_FORWARD || shape->kind == REEL_FFT_INVERSE ? RANGE_OR_SAME : 0;
    rl_draft_access(&draft, to, RANGE_WRITE | RANGE_APART | in_place, offsetof(struct fft_op, to))->alignment =
        alignment;
    rl_draft_access(&draft, from, RANGE_READ, offsetof(struct fft_op, from))->alignment = alignment;
    return rl_draft_submit(&draft, stream);
}

reel_status reel_fft(reel_stream stream, const reel_fft_layout *layout, reel_buffer to, reel_buffer from) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? fft(self, layout, to, from) : call.status);
}
