/* A kernel past a limit gets a footprint of everything, and no error. */
#include "base/text.h"
#include "judge.h"
#include "ptx/body.h"
#include "support/test.h"

static struct text begin_module(void) {
    struct text text = {0};
    rl_text_print(&text, ".version 8.0\n.target sm_90\n.address_size 64\n");
    return text;
}

static void begin_kernel(struct text *text) {
    rl_text_print(text, ".visible .entry k(.param .u64 a) {\n.reg .b64 %%a; .reg .pred %%q;\nld.param.u64 %%a, [a];\n");
}

static void check_fallback(struct text *text, const char *why) {
    struct analysed kernel;
    struct ptx_footprint footprint = {0};
    struct ptx_witness witness;
    struct ptx_launch launch = {&(uint64_t){1 << 20}, {1, 1, 1}, {1, 1, 1}, .pointers = 1};
    char *ptx;
    rl_text_print(text, "st.u32 [%%a], 1;\nret;\n}\n");
    CHECK_OK(rl_text_finish(text, &ptx));
    analyse_kernel(ptx, "k", &kernel);
    CHECK_CONTAINS(kernel.facts->untraced ? kernel.facts->untraced : "", why);
    CHECK_OK(rl_ptx_footprint(kernel.code, &launch, &footprint));
    uint32_t anywhere = 0;
    for (const struct ptx_extent *at = footprint.extents.items; at < footprint.extents.items + footprint.extents.count;
         at++)
        if (at->base == PTX_NO_BASE && at->begin == 0 && at->end == UINT64_MAX) anywhere |= at->use;
    CHECK_EQUAL(anywhere, PTX_READS | PTX_WRITES);
    CHECK_OK(rl_ptx_find_witness(kernel.code, &launch, NULL, 0, &witness));
    CHECK(!witness.found);
    free(footprint.extents.items);
    analysed_free(&kernel);
    free(ptx);
}

TEST(too_many_instructions_give_the_fallback) {
    struct text text = begin_module();
    begin_kernel(&text);
    for (int i = 0; i < PTX_MAX_ANALYSED_INSTRUCTIONS; i++) rl_text_print(&text, "add.s64 %%a, %%a, 4;\n");
    check_fallback(&text, "too large");
}

TEST(too_many_branches_give_the_fallback) {
    struct text text = begin_module();
    begin_kernel(&text);
    for (int i = 0; i < PTX_MAX_ANALYSED_BLOCKS / 2; i++) rl_text_print(&text, "@%%q add.s64 %%a, %%a, 4;\n");
    check_fallback(&text, "too many branches");
}

TEST(loops_that_nest_too_deeply_give_the_fallback) {
    struct text text = begin_module();
    begin_kernel(&text);
    for (int i = 0; i <= PTX_MAX_LOOP_DEPTH; i++) rl_text_print(&text, "loop%d:\n", i);
    for (int i = PTX_MAX_LOOP_DEPTH; i >= 0; i--) rl_text_print(&text, "@%%q bra loop%d;\n", i);
    check_fallback(&text, "nest too deeply");
}

/* Inlined in full it would have 8 to the 15th calls. */
TEST(calls_that_multiply_give_the_fallback) {
    struct text text = begin_module();
    for (int level = 0; level < PTX_MAX_CALL_DEPTH; level++) {
        rl_text_print(&text, ".func f%d() {\n", level);
        for (int i = 0; level && i < 8; i++) rl_text_print(&text, "call f%d;\n", level - 1);
        rl_text_print(&text, "ret;\n}\n");
    }
    begin_kernel(&text);
    rl_text_print(&text, "call f%d;\n", PTX_MAX_CALL_DEPTH - 1);
    check_fallback(&text, "to analyse");
}

/* The end of the one extent of a kernel that tests its index after `count` ops that each try many constraints. */
static uint64_t end_after_costly_ops(int count) {
    struct text text = begin_module();
    struct analysed kernel;
    struct ptx_footprint footprint = {0};
    struct ptx_launch launch = {&(uint64_t){1 << 20}, {1, 1, 1}, {1024, 1, 1}, .pointers = 1};
    char *ptx;
    begin_kernel(&text);
    rl_text_print(&text, ".reg .b32 %%t, %%r;\nmov.u32 %%t, %%tid.x;\n");
    for (int i = 0; i < 40; i++) rl_text_print(&text, "setp.ge.s32 %%q, %%t, %d;\n@%%q ret;\n", 1000 - i);
    for (int i = 0; i < count; i++) rl_text_print(&text, "min.s32 %%r, %%r, %%t;\n");
    rl_text_print(&text, "setp.eq.s32 %%q, %%r, 0;\n@%%q ret;\n");
    rl_text_print(&text, "mad.wide.u32 %%a, %%t, 1, %%a;\nst.u8 [%%a], 1;\nret;\n}\n");
    CHECK_OK(rl_text_finish(&text, &ptx));
    analyse_kernel(ptx, "k", &kernel);
    CHECK_OK(rl_ptx_footprint(kernel.code, &launch, &footprint));
    CHECK_EQUAL(footprint.extents.count, 1);
    uint64_t end = footprint.extents.items[0].end - (1 << 20);
    free(footprint.extents.items);
    analysed_free(&kernel);
    free(ptx);
    return end;
}

TEST(conditions_stop_narrowing_once_the_work_is_used_up) {
    CHECK_EQUAL(end_after_costly_ops(10), 961);
    CHECK_EQUAL(end_after_costly_ops(30000), 1024);
}

TEST(many_calls_of_a_long_function_that_is_declined_give_the_fallback) {
    struct text text = begin_module();
    rl_text_print(&text, ".func f() {\n.reg .b32 %%r;\n");
    for (int i = 0; i < 200; i++) rl_text_print(&text, "add.s32 %%r, %%r, %*d;\n", 1000, i);
    for (int i = 0; i < 2 * (PTX_MAX_SCOPE_DEPTH + 1); i++) rl_text_print(&text, i <= PTX_MAX_SCOPE_DEPTH ? "{" : "}");
    rl_text_print(&text, "ret;\n}\n");
    begin_kernel(&text);
    for (int i = 0; i < 1000; i++) rl_text_print(&text, "call f;\n");
    check_fallback(&text, "too large");
}
