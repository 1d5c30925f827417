/* The stages of ops that are planned from their footprints. A kernel is analysed once, so each N needs a new one. */
#include "sweep.h"

/* `add`, with a wait of its own. The stand-in knows it by the start of its name. */
static const char WAITING_PTX[] = ".version 7.8\n.target sm_90\n.address_size 64\n"
                                  ".visible .entry add_late(.param .u64 to, .param .u64 from, .param .u32 amount) {\n"
                                  "    .reg .b64 %to, %from;\n"
                                  "    .reg .b32 %word, %amount;\n"
                                  "    ld.param.u64 %to, [to];\n"
                                  "    ld.param.u64 %from, [from];\n"
                                  "    ld.param.u32 %amount, [amount];\n"
                                  "    ld.global.u32 %word, [%from];\n"
                                  "    griddepcontrol.wait;\n"
                                  "    add.u32 %word, %word, %amount;\n"
                                  "    st.global.u32 [%to], %word;\n"
                                  "    ret;\n"
                                  "}\n";

/* Each pointer has four words, of which the kernel touches the first. */
static reel_buffer row(const struct scene *scene, size_t index) {
    return reel_slice(scene->words, 16 * index, 16);
}

static uint32_t first_of_row(const struct scene *scene, size_t index) {
    return word_in(scene, row(scene, index), 0);
}

static reel_status add_rows(const struct scene *scene, size_t to, size_t from, reel_arg amount) {
    return REEL_LAUNCH(scene->stream, scene->add, ONE_THREAD, reel_auto(row(scene, to)), reel_auto(row(scene, from)),
                       amount);
}

static reel_status two_automatic_adds(reel_stream stream, void *scene) {
    (void)stream;
    TRY(add_rows(scene, 1, 0, reel_named("amount", reel_u32(1))));
    return add_rows(scene, 3, 2, reel_u32(10));
}

/* Launches a graph of `body`, which leaves 1 in row 1, and then makes its last op read that row. */
static void launch_and_bind(struct scene *scene, reel_body body, reel_graph *graph) {
    MAKE(*graph, reel_capture(scene->stream, &(reel_capture_options){.plan = REEL_PLAN_INFER}, body, scene, graph));
    SURVIVE(reel_graph_launch(scene->stream, *graph));
    EXPECT(first_of_row(scene, 1) == 1 && first_of_row(scene, 3) == 10);
    SURVIVE(reel_graph_bind(*graph, row(scene, 2), row(scene, 1)));
    SURVIVE(reel_graph_launch(scene->stream, *graph));
    EXPECT(first_of_row(scene, 3) == 11);
}

static void change_automatic_adds(struct scene *scene) {
    reel_graph graph;
    launch_and_bind(scene, two_automatic_adds, &graph);
    SURVIVE(reel_graph_set(graph, "amount", reel_u32(5)));
    SURVIVE(reel_graph_launch(scene->stream, graph));
    EXPECT(first_of_row(scene, 3) == 15);
}

STAGE(automatic_arguments, NEEDS_KERNEL | NEEDS_FIRST_USE) {
    SURVIVE(add_rows(scene, 5, 4, reel_u32(7)));
    EXPECT(first_of_row(scene, 5) == 7);
    change_automatic_adds(scene);
}

static reel_status raw_then_automatic_add(reel_stream stream, void *user) {
    const struct scene *scene = user;
    void *to, *from;
    uint32_t amount = 1;
    TRY(reel_buffer_get_address(row(scene, 1), &to));
    TRY(reel_buffer_get_address(row(scene, 0), &from));
    TRY(reel_launch_raw(stream, scene->add, ONE_THREAD, (void *[]){(void *)&to, (void *)&from, &amount}));
    return add_rows(scene, 3, 2, reel_u32(10));
}

STAGE(inferring, NEEDS_KERNEL | NEEDS_FIRST_USE) {
    reel_graph graph;
    launch_and_bind(scene, raw_then_automatic_add, &graph);
}

STAGE(own_waits, NEEDS_CUDA) {
    reel_device_info info;
    reel_module module;
    SURVIVE(reel_device_get_info(scene->device, &info));
    if (info.compute_capability < 90) test_skip("for GPUs of compute capability 9.0 and later");
    MAKE(module, reel_module_load(scene->device, WAITING_PTX, sizeof WAITING_PTX - 1, &module));
    SURVIVE(reel_module_get_kernel(module, "add_late", &scene->add));
    change_automatic_adds(scene);
}
