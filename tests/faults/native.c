/* The stages of living with other CUDA code. That code's own calls go round the shim, and never fail. */
#include "sweep.h"

static reel_status copy_word(void *stream, void *const *addresses, void *user) {
    (void)user;
    CUresult result = shim->real.MemcpyAsync((uintptr_t)addresses[0], (uintptr_t)addresses[1], 4, stream);
    return result == CUDA_SUCCESS ? REEL_OK : REEL_DRIVER_FAILED;
}

static reel_status native_op(reel_stream stream, void *user) {
    const struct scene *scene = user;
    reel_arg accesses[] = {reel_out(word_of(scene->words, 1)), reel_in(word_of(scene->words, 0))};
    return reel_native(stream, copy_word, NULL, accesses, COUNT_OF(accesses));
}

static reel_status fill_then_native_op(reel_stream stream, void *user) {
    reel_fill(stream, word_of(((struct scene *)user)->words, 0), reel_u32(8));
    return native_op(stream, user);
}

STAGE(native_ops, NEEDS_CUDA) {
    reel_graph alone, mixed;
    void *graph, *exec;
    MAKE(mixed, reel_capture(scene->stream, NULL, fill_then_native_op, scene, &mixed));
    MAKE(alone, reel_capture(scene->stream, NULL, native_op, scene, &alone));
    SURVIVE(reel_graph_get_native(mixed, &graph, &exec));
    SURVIVE(reel_graph_launch(scene->stream, mixed));
    EXPECT(graph && exec && word_in(scene, scene->words, 1) == 8);
    SURVIVE(reel_fill(scene->stream, word_of(scene->words, 0), reel_u32(9)));
    SURVIVE(reel_graph_launch(scene->stream, alone));
    EXPECT(word_in(scene, scene->words, 1) == 9);
    SURVIVE(reel_fill(scene->stream, word_of(scene->words, 0), reel_u32(10)));
    SURVIVE(native_op(scene->stream, scene));
    EXPECT(word_in(scene, scene->words, 1) == 10);
}

/* Puts `value` in word 0, and copies it to word 1 and from there to word 2. */
static reel_status pure_ops(const struct scene *scene, uint32_t value) {
    TRY(reel_fill(scene->stream, word_of(scene->words, 0), reel_u32(value)));
    for (size_t i = 0; i < 2; i++) {
        reel_arg accesses[] = {reel_out(word_of(scene->words, i + 1)), reel_in(word_of(scene->words, i))};
        TRY(reel_native_pure(scene->stream, copy_word, NULL, accesses, COUNT_OF(accesses)));
    }
    return REEL_OK;
}

static reel_status pure_ops_of_six(reel_stream stream, void *scene) {
    (void)stream;
    return pure_ops(scene, 6);
}

STAGE(pure_native_ops, NEEDS_CUDA) {
    reel_graph graph;
    MAKE(graph, reel_capture(scene->stream, NULL, pure_ops_of_six, scene, &graph));
    SURVIVE(reel_graph_launch(scene->stream, graph));
    EXPECT(word_in(scene, scene->words, 2) == 6);
}

/* The end of a step gives its first failure. */
static reel_status round_of_pure_ops(const struct scene *scene, uint32_t value) {
    TRY(reel_step_begin(scene->stream));
    (void)pure_ops(scene, value);
    return reel_step_end(scene->stream);
}

STAGE(pure_native_ops_in_steps, NEEDS_CUDA) {
    for (uint32_t round = 1; round <= 3; round++) {
        SURVIVE(round_of_pure_ops(scene, round));
        EXPECT(word_in(scene, scene->words, 2) == round);
    }
}

struct raw_work {
    const struct scene *scene;
    void *stream;
    uint32_t *words;
};

static reel_status raw_between_ops(reel_stream stream, void *user) {
    const struct raw_work *work = user;
    TRY(scene_add(work->scene, stream, 1, 0, reel_u32(1)));
    TRY(copy_word(work->stream, (void *[]){&work->words[2], &work->words[1]}, NULL));
    return scene_add(work->scene, stream, 3, 2, reel_u32(10));
}

static reel_status capture_in_context(const struct scene *scene, reel_stream stream, struct raw_work *work,
                                      reel_graph *out) {
    *out = (reel_graph){0};
    TRY(reel_device_make_current(scene->device));
    reel_status status = reel_capture(stream, NULL, raw_between_ops, work, out);
    EXPECT(shim->real.CtxSetCurrent(NULL) == CUDA_SUCCESS);
    return status;
}

STAGE(a_shared_stream, NEEDS_CUDA | NEEDS_KERNEL) {
    struct raw_work work = {.scene = scene};
    reel_stream shared;
    reel_graph graph;
    MAKE(shared, reel_stream_create(scene->device, &(reel_stream_options){.shared = true}, &shared));
    SURVIVE(reel_get_native(shared.id, &work.stream));
    SURVIVE(reel_buffer_get_address(scene->words, (void **)&work.words));
    MAKE(graph, capture_in_context(scene, shared, &work, &graph));
    SURVIVE(reel_graph_launch(shared, graph));
    EXPECT(word_in(scene, scene->words, 3) == 11);
}

STAGE(wrapping, NEEDS_CUDA | NEEDS_KERNEL) {
    struct scene wrapped = *scene;
    reel_event event, wrapped_event;
    void *native_event, *function;
    MAKE(event, reel_event_create(scene->device, 0, &event));
    SURVIVE(reel_get_native(event.id, &native_event));
    SURVIVE(reel_get_native(scene->add.id, &function));
    MAKE(wrapped.stream, reel_stream_wrap(scene->device, NULL, &wrapped.stream));
    MAKE(wrapped_event, reel_event_wrap(scene->device, native_event, &wrapped_event));
    MAKE(wrapped.add, reel_kernel_wrap(scene->device, function, &wrapped.add));
    SURVIVE(scene_add(&wrapped, wrapped.stream, 1, 0, reel_u32(7)));
    SURVIVE(reel_stream_record(wrapped.stream, wrapped_event));
    SURVIVE(reel_event_sync(wrapped_event));
    EXPECT(word_in(scene, scene->words, 1) == 7);
}
