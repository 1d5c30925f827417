/* The stages of graphs, library calls, conditionals, steps and pipelines. A failure sticks to a capture or a step, so
 * the whole of one is what is tried again; none of them reads what it writes. */
#include "sweep.h"

static void do_nothing(void *user) {
    (void)user;
}

static reel_status many_kinds(reel_stream stream, void *user) {
    static const uint32_t data[8192] = {9};
    const struct scene *scene = user;
    reel_buffer scratch;
    TRY(reel_buffer_scratch(stream, sizeof data, &scratch));
    reel_upload(stream, scratch, data, sizeof data);
    reel_copy(stream, word_of(scene->words, 1), word_of(scratch, 0));
    reel_release(scratch.id);
    scene_add(scene, stream, 2, 1, reel_named("amount", reel_u32(1)));
    scene_add(scene, stream, 3, 2, reel_u32(100));
    scene_add(scene, stream, 4, 0, reel_u32(1));
    return reel_call(stream, do_nothing, NULL, NULL, 0);
}

STAGE(capturing, NEEDS_KERNEL) {
    reel_graph graph;
    reel_graph_info info;
    MAKE(graph, reel_capture(scene->stream, NULL, many_kinds, scene, &graph));
    SURVIVE(reel_graph_upload(scene->stream, graph));
    SURVIVE(reel_graph_launch(scene->stream, graph));
    SURVIVE(reel_graph_get_info(graph, &info));
    SURVIVE(reel_graph_get_tuning(graph, &(reel_tuning){0}));
    EXPECT(info.launches == 1 && word_in(scene, scene->words, 3) == 110);
}

static reel_status two_adds(reel_stream stream, void *user) {
    scene_add(user, stream, 1, 0, reel_named("amount", reel_u32(1)));
    return scene_add(user, stream, 3, 2, reel_u32(10));
}

static reel_status nest(const struct scene *scene, reel_graph inner, reel_graph *out) {
    *out = (reel_graph){0};
    TRY(reel_capture_begin(scene->stream, NULL));
    reel_graph_launch(scene->stream, inner);
    return reel_capture_end(scene->stream, out);
}

static reel_status add_with_named_grid(reel_stream stream, void *user) {
    const struct scene *scene = user;
    return REEL_LAUNCH(stream, scene->add, reel_named_grid("grid", reel_cover(2, 1)),
                       reel_out(word_of(scene->words, 1)), reel_in(word_of(scene->words, 0)), reel_u32(7));
}

STAGE(changing_a_grid, NEEDS_KERNEL) {
    reel_graph graph;
    MAKE(graph, reel_capture(scene->stream, NULL, add_with_named_grid, scene, &graph));
    SURVIVE(reel_graph_set_grid(graph, "grid", 1, 1, 1));
    SURVIVE(reel_graph_launch(scene->stream, graph));
    EXPECT(word_in(scene, scene->words, 1) == 7);
}

STAGE(changing_a_graph, NEEDS_KERNEL) {
    reel_graph inner, graph;
    MAKE(inner, reel_capture(scene->stream, NULL, two_adds, scene, &inner));
    MAKE(graph, nest(scene, inner, &graph));
    SURVIVE(reel_graph_set(graph, "amount", reel_u32(5)));
    SURVIVE(reel_graph_launch(scene->stream, graph));
    EXPECT(word_in(scene, scene->words, 1) == 5);
    /* Now the second op reads what the first writes, which takes a new plan. */
    SURVIVE(reel_graph_bind(graph, word_of(scene->words, 2), word_of(scene->words, 1)));
    SURVIVE(reel_graph_launch(scene->stream, graph));
    EXPECT(word_in(scene, scene->words, 3) == 15);
}

/* The square of the first float, and then its spectrum, which is flat. */
static reel_status library_calls(reel_stream stream, void *user) {
    const struct scene *scene = user;
    reel_buffer from = reel_slice(scene->words, 0, 16), square = reel_slice(scene->words, 64, 16);
    TRY(reel_gemm(stream, &(reel_gemm_layout){2, 2, 2, .type = REEL_F32}, 1, from, from, 0, square));
    TRY(reel_gemm_as_cublas(stream, &(reel_gemm_layout){2, 2, 2, .type = REEL_F32}, 1, from, from, 0, square));
    return reel_fft(stream, &(reel_fft_layout){REEL_FFT_R2C, REEL_F32, .size = {4}}, reel_slice(scene->words, 128, 24),
                    square);
}

static void expect_spectrum(const struct scene *scene, float wanted) {
    uint32_t bits = word_in(scene, scene->words, 32);
    float found;
    memcpy(&found, &bits, sizeof found);
    EXPECT(found == wanted);
}

STAGE(the_first_library_calls, NEEDS_FIRST_USE) {
    SURVIVE(reel_fill(scene->stream, word_of(scene->words, 0), reel_f32(3)));
    SURVIVE(library_calls(scene->stream, scene));
    expect_spectrum(scene, 9);
}

STAGE(recording_library_calls, 0) {
    reel_graph graph;
    SURVIVE(reel_fill(scene->stream, word_of(scene->words, 8), reel_f32(5)));
    MAKE(graph, reel_capture(scene->stream, NULL, library_calls, scene, &graph));
    SURVIVE(reel_graph_bind(graph, reel_slice(scene->words, 0, 16), reel_slice(scene->words, 32, 16)));
    SURVIVE(reel_graph_launch(scene->stream, graph));
    expect_spectrum(scene, 25);
}

struct branches {
    const struct scene *scene;
    reel_graph count_up;
};

static reel_status count_up(reel_stream stream, void *user) {
    return scene_add(user, stream, 1, 1, reel_u32(1));
}

static reel_status branch_and_loop(reel_stream stream, void *user) {
    const struct branches *branches = user;
    reel_buffer selector = word_of(branches->scene->words, 0);
    reel_fill(stream, selector, reel_u32(1));
    reel_if(stream, selector, branches->count_up, (reel_graph){0});
    reel_switch(stream, selector, (reel_graph[]){{0}, branches->count_up}, 2);
    return reel_while(stream, selector, branches->count_up, 3);
}

STAGE(recording_conditionals, NEEDS_KERNEL) {
    reel_graph body, graph;
    MAKE(body, reel_capture(scene->stream, NULL, count_up, scene, &body));
    MAKE(graph, reel_capture(scene->stream, NULL, branch_and_loop, &(struct branches){scene, body}, &graph));
    SURVIVE(reel_graph_launch(scene->stream, graph));
    EXPECT(word_in(scene, scene->words, 1) == 5);
}

STAGE(an_eager_loop, NEEDS_KERNEL) {
    reel_graph body;
    MAKE(body, reel_capture(scene->stream, NULL, count_up, scene, &body));
    SURVIVE(reel_fill(scene->stream, word_of(scene->words, 0), reel_u32(1)));
    SURVIVE(reel_while(scene->stream, word_of(scene->words, 0), body, 3));
    EXPECT(word_in(scene, scene->words, 1) == 3);
}

enum { STEP_OPS = 6 };

static reel_status step(const struct scene *scene, uint32_t amount) {
    TRY(reel_step_begin(scene->stream));
    for (size_t i = 0; i < STEP_OPS; i++) scene_add(scene, scene->stream, i + 1, i, reel_u32(i ? 1 : amount));
    return reel_step_end(scene->stream);
}

STAGE(stepping, NEEDS_KERNEL) {
    for (uint32_t round = 0; round < 4; round++) {
        SURVIVE(step(scene, 10 * round));
        EXPECT(word_in(scene, scene->words, STEP_OPS) == 10 * round + STEP_OPS - 1);
    }
}

static reel_status first_stage(reel_stream stream, void *item) {
    return scene_add(item, stream, 1, 0, reel_u32(1));
}

static reel_status second_stage(reel_stream stream, void *item) {
    return scene_add(item, stream, 2, 1, reel_u32(10));
}

STAGE(a_pipeline, NEEDS_KERNEL) {
    reel_pipeline pipeline;
    MAKE(pipeline, reel_pipeline_create(scene->device, (reel_body[]){first_stage, second_stage}, 2, 2, &pipeline));
    /* A pop that fails either gives its item, whose stage failed, or leaves it for the next. */
    void *item = scene;
    for (int tries = 0;; tries++) {
        if (item) SURVIVE(reel_pipeline_push(pipeline, scene, REEL_FOREVER));
        if (!ONCE(reel_pipeline_pop(pipeline, REEL_FOREVER, &item))) break;
        EXPECT(tries == 0);
    }
    EXPECT(item == scene && word_in(scene, scene->words, 2) == 11);
}
