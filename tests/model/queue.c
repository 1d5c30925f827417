/* A program's ops as calls to Reel. */
#include "model/runner.h"

reel_buffer runner_slice(const struct runner *runner, struct slice slice) {
    if (slice.buffer >= GENERATOR_SLOT) return (reel_buffer){0};
    return reel_slice(runner->slots[slice.buffer], slice.offset * sizeof(uint32_t), slice.count * sizeof(uint32_t));
}

static reel_status in_place(const struct runner *runner, reel_stream stream, int kernel, struct slice at,
                            uint32_t value) {
    return REEL_LAUNCH(stream, runner->kernels[kernel], reel_cover(at.count, 32), reel_inout(runner_slice(runner, at)),
                       reel_u32(at.count), reel_u32(value));
}

reel_status runner_touch(const struct runner *runner, reel_stream stream, struct slice slice) {
    slice.count = 1;
    return in_place(runner, stream, TOUCH_KERNEL, slice, 0);
}

static reel_arg access_to(const struct runner *runner, const struct statement *op, size_t index,
                          reel_arg (*declare)(reel_buffer buffer)) {
    return (op->automatic >> index & 1 ? reel_auto : declare)(runner_slice(runner, op->at[index]));
}

static reel_status launch(const struct runner *runner, reel_stream stream, const struct statement *op) {
    const struct slice *at = op->at;
    reel_buffer to = runner_slice(runner, at[0]);
    reel_arg args[8] = {access_to(runner, op, 0, op->kind == MAP ? reel_out : reel_inout), reel_u32(at[0].count),
                        reel_u32(op->value), reel_u32(op->slow)};
    size_t count = 4;
    if (op->name) args[2] = reel_named(value_name(op->name), args[2]);
    for (size_t i = 1; op->kind <= MAP && i < kinds[op->kind].slices; i++) {
        args[count++] = access_to(runner, op, i, reel_in);
        args[count++] = reel_u32(at[i].count);
    }
    if (op->kind == INTO_VARIABLE) {
        args[0] = access_to(runner, op, 1, reel_in);
        args[1] = reel_u32(at[1].count);
    } else if (op->kind == STIR_ALSO) {
        void *address;
        TRY_CALL(reel_buffer_get_address(to, &address));
        args[count++] = reel_also(args[0]);
        args[0] = reel_u64((uintptr_t)address);
    }
    return reel_launch(stream, runner->kernels[op->kind], reel_cover(at[0].count, 8U << op->variant), args, count);
}

/* The declared ops around it keep its memory alive, and order it with other streams. */
static reel_status launch_raw(const struct runner *runner, reel_stream stream, const struct statement *op) {
    void *address;
    uint32_t count = op->at[0].count, value = op->value, slow = op->slow;
    TRY_CALL(reel_buffer_get_address(runner_slice(runner, op->at[0]), &address));
    TRY_CALL(runner_touch(runner, stream, op->at[0]));
    TRY_CALL(reel_launch_raw(stream, runner->kernels[STIR], reel_cover(count, 32),
                             (void *[]){(void *)&address, &count, &value, &slow}));
    return runner_touch(runner, stream, op->at[0]);
}

static void stir_on_host(void *user) {
    const struct host_job *job = user;
    for (uint32_t i = 0; i < job->count; i++) job->words[i] = job->words[i] * 33 + job->value + i;
}

static reel_status call_host(struct runner *runner, reel_stream stream, const struct statement *op) {
    struct host_job *job = &runner->jobs[op - runner->program->statements];
    reel_buffer buffer = runner_slice(runner, op->at[0]);
    void *address;
    TRY_CALL(reel_buffer_get_address(buffer, &address));
    *job = (struct host_job){address, op->at[0].count, op->value};
    return reel_call(stream, stir_on_host, job, (reel_arg[]){reel_inout(buffer)}, 1);
}

struct native_job {
    const struct runner *runner;
    size_t size;
};

static reel_status copy_natively(void *stream, void *const *addresses, void *user) {
    const struct native_job *job = user;
    return job->runner->driver_copy(addresses[0], addresses[1], job->size, stream) ? REEL_DRIVER_FAILED : REEL_OK;
}

static reel_status copy(const struct runner *runner, reel_stream stream, const struct statement *op) {
    reel_buffer to = runner_slice(runner, op->at[0]), from = runner_slice(runner, op->at[1]);
    if (op->kind == COPY || !runner->is_gpu) return reel_copy(stream, to, from);
    return reel_native(stream, copy_natively, &(struct native_job){runner, to.size},
                       (reel_arg[]){reel_out(to), reel_in(from)}, 2);
}

static reel_status upload(reel_stream stream, reel_buffer to, uint32_t value) {
    uint32_t words[WORDS];
    for (uint32_t i = 0; i < WORDS; i++) words[i] = uploaded_word(value, i);
    return reel_upload(stream, to, words, to.size);
}

static reel_status multiply(const struct runner *runner, reel_stream stream, const struct statement *op) {
    const struct slice *at = op->at;
    bool adds = op->variant & GEMM_ADDS;
    reel_gemm_layout layout = {GEMM_SIDE, GEMM_SIDE, GEMM_SIDE, REEL_F32, .transpose_a = op->variant & GEMM_TRANSPOSES};
    TRY_CALL(in_place(runner, stream, NARROW_KERNEL, at[1], 0));
    TRY_CALL(in_place(runner, stream, NARROW_KERNEL, at[2], 0));
    if (adds) TRY_CALL(in_place(runner, stream, NARROW_KERNEL, at[0], 0));
    TRY_CALL(reel_gemm(stream, &layout, 2, runner_slice(runner, at[1]), runner_slice(runner, at[2]), adds,
                       runner_slice(runner, at[0])));
    return in_place(runner, stream, WIDEN_KERNEL, at[0], 0);
}

static reel_status transform(const struct runner *runner, reel_stream stream, const struct statement *op) {
    static const reel_fft_kind directions[] = {REEL_FFT_R2C, REEL_FFT_C2R, REEL_FFT_FORWARD, REEL_FFT_INVERSE};
    reel_fft_layout layout = {directions[op->variant], REEL_F32, {FFT_POINTS}, .batch = FFT_BATCH};
    TRY_CALL(in_place(runner, stream, NARROW_KERNEL, op->at[1], op->variant == COMPLEX_TO_REAL));
    TRY_CALL(reel_fft(stream, &layout, runner_slice(runner, op->at[0]), runner_slice(runner, op->at[1])));
    return in_place(runner, stream, WIDEN_KERNEL, op->at[0], 0);
}

reel_status runner_queue(struct runner *runner, const struct statement *op) {
    reel_stream stream = runner->streams[op->stream];
    reel_buffer first = kinds[op->kind].slices ? runner_slice(runner, op->at[0]) : (reel_buffer){0};
    reel_graph graphs[3] = {{0}};
    for (size_t i = 0; i < kinds[op->kind].graphs; i++) graphs[i] = runner->graphs[op->graphs[i]];
    switch (op->kind) {
    case STIR_RAW: return launch_raw(runner, stream, op);
    case STIR_ON_HOST: return call_host(runner, stream, op);
    case LOWER: return in_place(runner, stream, LOWER, op->at[0], op->variant);
    case COPY:
    case COPY_NATIVE: return copy(runner, stream, op);
    case FILL: return reel_fill(stream, first, reel_bytes(&op->value, op->variant ? op->variant : sizeof op->value));
    case UPLOAD: return upload(stream, first, op->value);
    case GEMM: return multiply(runner, stream, op);
    case FFT: return transform(runner, stream, op);
    case BITS: return reel_rng_bits(stream, runner->generators[op->at[1].buffer - GENERATOR_SLOT], first);
    case SEEK:
        return reel_rng_seek(stream, runner->generators[op->at[0].buffer - GENERATOR_SLOT], op->value, op->variant);
    case IF: return reel_if(stream, first, graphs[0], graphs[1]);
    case SWITCH: return reel_switch(stream, first, graphs, 3);
    case WHILE: return reel_while(stream, first, graphs[0], op->variant);
    case LAUNCH: return reel_graph_launch(stream, graphs[0]);
    default: return launch(runner, stream, op);
    }
}
