/* What is told of a kernel as a whole: the uses of its parameters, why it is untraced, and whether it may signal. */
#include "judge.h"
#include "support/test.h"

#include <stdio.h>

/* The kernel has two pointers, in %a and %b, and a number of 64 bits, in %n. */
static struct analysed *kernel_of(const char *before, const char *body) {
    static struct analysed kernel;
    char text[2048];
    if (kernel.code) analysed_free(&kernel);
    snprintf(text, sizeof text,
             ".version 8.0\n.target sm_90\n.address_size 64\n%s\n"
             ".visible .entry k(.param .u64 a, .param .u64 b, .param .u64 n) {\n"
             ".reg .b64 %%a, %%b, %%n, %%p; .reg .b32 %%r, %%i; .reg .pred %%q; .reg .f32 %%f; .shared .b32 s;\n"
             "ld.param.u64 %%a, [a]; ld.param.u64 %%b, [b]; ld.param.u64 %%n, [n];\n"
             "cvta.to.global.u64 %%a, %%a; cvta.to.global.u64 %%b, %%b; mov.u32 %%i, 0;\n%s\nret;\n}\n",
             before, body);
    analyse_kernel(text, "k", &kernel);
    return &kernel;
}

static void check_uses(const char *body, int of_a, int of_b) {
    const struct ptx_kernel_facts *facts = kernel_of("", body)->facts;
    CHECK_THAT(!facts->untraced, "%s: %s", body, facts->untraced);
    CHECK_THAT(facts->parameter_uses[0] == of_a && facts->parameter_uses[1] == of_b && !facts->parameter_uses[2],
               "%s: the uses are %d, %d and %d", body, facts->parameter_uses[0], facts->parameter_uses[1],
               facts->parameter_uses[2]);
}

TEST(each_parameter_gets_the_uses_made_through_it) {
    check_uses("", 0, 0);
    check_uses("ld.global.u32 %r, [%a]; st.global.u32 [%b], %r;", PTX_READS, PTX_WRITES);
    check_uses("red.global.add.u32 [%b + 4], 1;", 0, PTX_READS | PTX_WRITES);
    check_uses("add.s64 %p, %n, %a; st.u32 [%p], 1;", PTX_WRITES, 0);
    check_uses("setp.eq.u64 %q, %n, 0; selp.b64 %p, %a, %b, %q; st.u32 [%p], 1;", PTX_WRITES, PTX_WRITES);
    check_uses("prefetch.global.L2 [%a]; st.shared.u32 [s], 1; cvta.shared.u64 %p, s; st.u32 [%p], 1;", 0, 0);
    check_uses("cp.async.ca.shared.global [s], [%a], 4;", PTX_READS, 0);
    check_uses("ld.global.u32 %r, [%a]; mad.wide.s32 %p, %r, 4, %b; st.global.u32 [%p], 1;", PTX_READS, PTX_WRITES);
}

TEST(an_offset_that_counts_from_zero_keeps_its_base) {
    check_uses("mov.u64 %p, 0; again: add.s64 %n, %a, %p; st.u8 [%n], 1;"
               "add.s64 %p, %p, 1; setp.lt.u64 %q, %p, 9; @%q bra again;",
               PTX_WRITES, 0);
    check_uses("mov.u64 %p, 0; again: add.s64 %n, %a, %p; @%q mov.u64 %n, %b; st.u8 [%n], 1;"
               "add.s64 %p, %p, 1; setp.lt.u64 %q, %p, 9; @%q bra again;",
               PTX_WRITES, PTX_WRITES);
}

static void check_untraced(const char *before, const char *body, const char *why) {
    const char *untraced = kernel_of(before, body)->facts->untraced;
    CHECK_THAT(untraced && strstr(untraced, why), "%s: %s", body, untraced ? untraced : "it is traced");
}

TEST(an_access_without_a_base_says_why) {
    check_untraced("", "ld.global.u64 %p, [%a]; st.u32 [%p], 1;", "loads an address");
    check_untraced("", "ld.global.u64 %p, [%a]; add.s64 %p, %p, %b; st.u32 [%p], 1;", "loads an address");
    check_untraced("", "st.global.u32 [4096], 1;", "no parameter");
    check_untraced("", "shr.u64 %p, %a, 4; shl.b64 %p, %p, 4; st.u32 [%p], 1;", "no parameter");
    check_untraced("", "tex.1d.v4.f32.s32 {%f, %f, %f, %f}, [%a, {%i}];", "texture");
    check_untraced("", "newer.global.b32 [%a], %r;", "does not know");
    check_untraced(".extern .func other();", "call other;", "outside its module");
    check_untraced(".func again() { call again; ret; }", "call again;", "recursive");
    check_untraced("", "setp.eq.u64 %q, %n, 0; @%q bra two; one: add.u32 %i, %i, 1; two: @%q bra one;",
                   "several entries");
}

static void check_signal(const char *body, bool may_signal) {
    CHECK_THAT(kernel_of("", body)->facts->may_signal == may_signal, "%s", body);
}

TEST(a_kernel_that_may_talk_to_another_is_known) {
    check_signal("st.volatile.global.u32 [%a], 1;", true);
    check_signal("st.release.sys.global.u32 [%a], 1;", true);
    check_signal("membar.sys;", true);
    check_signal("again: atom.global.add.u32 %r, [%a], 0; setp.eq.u32 %q, %r, 0; @%q bra again;", true);
    check_signal("again: ld.global.cg.u32 %r, [%a]; st.shared.u32 [s], %r; bar.sync 0; ld.shared.u32 %r, [s];"
                 "setp.eq.u32 %q, %r, 0; @%q bra again;",
                 true);
    check_signal("again: ld.global.u32 %r, [%a]; setp.eq.u32 %q, %r, 0; @!%q add.u32 %i, %i, 1;"
                 "setp.lt.u32 %q, %i, 1; @%q bra again;",
                 true);
    check_signal("again: atom.global.add.u32 %r, [%a], 1; add.u32 %i, %i, 1; setp.lt.u32 %q, %i, 9; @%q bra again;",
                 false);
    check_signal("st.volatile.shared.u32 [s], 1; cvta.shared.u64 %p, s; st.volatile.u32 [%p], 1; membar.gl;", false);
}

TEST(a_managed_variable_may_be_watched_by_the_host) {
    CHECK(kernel_of(".global .attribute(.managed) .align 4 .u32 v;", "st.global.u32 [v], 1;")->facts->may_signal);
    CHECK(!kernel_of(".global .align 4 .u32 v;", "st.global.u32 [v], 1;")->facts->may_signal);
}

static uint32_t uses_before_wait(const char *body) {
    const struct analysed *kernel = kernel_of("", body);
    struct ptx_footprint footprint = {0};
    uint32_t uses = 0;
    CHECK_OK(rl_ptx_footprint(kernel->code, &(struct ptx_launch){.pointers = UINT64_MAX}, &footprint));
    for (size_t i = 0; i < footprint.extents.count; i++)
        if (footprint.extents.items[i].use & PTX_BEFORE_WAIT)
            uses |= footprint.extents.items[i].use & (PTX_READS | PTX_WRITES);
    free(footprint.extents.items);
    return uses;
}

TEST(an_access_is_before_the_wait_unless_every_path_has_one) {
    CHECK_EQUAL(uses_before_wait("griddepcontrol.wait; ld.u32 %r, [%a]; st.u32 [%b], %r;"), 0);
    CHECK_EQUAL(uses_before_wait("ld.u32 %r, [%a]; griddepcontrol.wait; st.u32 [%b], %r;"), PTX_READS);
    CHECK_EQUAL(uses_before_wait("setp.eq.u64 %q, %n, 0; @%q griddepcontrol.wait; st.u32 [%b], 1;"), PTX_WRITES);
    CHECK_EQUAL(uses_before_wait("again: st.u32 [%b], 1; griddepcontrol.wait; setp.eq.u64 %q, %n, 0; @%q bra again;"),
                PTX_WRITES);
}
