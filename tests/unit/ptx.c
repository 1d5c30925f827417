/* The PTX reader and rewriter on small texts. tests/rewriter has real compilers' output. */
#include "ptx/ptx.h"
#include "base/text.h"
#include "support/test.h"

#include <stdio.h>

#define HEADER ".version 7.0\n.target sm_80\n.address_size 64\n"
#define REGISTERS ".reg .b32 a, b, c, d; .reg .b64 x, t, %r; .reg .pred q;\n"
#define KERNEL(body) ".visible .entry k(.param .u64 p) {\n" REGISTERS body "\nret;\n}\n"
#define SHAPE "shape: .callprototype _ ();"
#define EARLY PTX_EARLY_SUFFIX

static struct ptx_module module;

static void read_text(const char *text) {
    rl_ptx_free(&module);
    CHECK_OK(rl_ptx_read(text, &module));
}

/* Gives the last kernel. */
static const struct ptx_kernel *understand(const char *text) {
    read_text(text);
    CHECK_THAT(!module.declined && module.kernel_count, "not understood: %s", text);
    return &module.kernels[module.kernel_count - 1];
}

/* Gives the text from the first copy's name on. */
static const char *rewrite(const char *text) {
    const struct ptx_kernel *kernel = understand(text);
    CHECK_THAT(!kernel->declined, "%s: %s", kernel->declined, text);
    return strstr(module.rewritten, EARLY);
}

static void check_declined(const char *text, const char *reason) {
    const struct ptx_kernel *kernel = understand(text);
    CHECK_THAT(kernel->declined, "rewritten: %s", text);
    CHECK_CONTAINS(kernel->declined, reason);
}

static void check_touches(const char *text, const char *wanted) {
    const struct ptx_kernel *kernel = understand(text);
    struct text list = {0};
    char *names;
    for (uint32_t i = 0; i < kernel->variable_count; i++)
        rl_text_print(&list, "%s%s", i ? " " : "", module.variables[kernel->variables[i]].symbol);
    CHECK_OK(rl_text_finish(&list, &names));
    CHECK_THAT(strcmp(names, wanted) == 0, "it touches \"%s\", not \"%s\": %s", names, wanted, text);
    free(names);
}

TEST(a_copy_triggers_and_waits_before_its_first_instruction) {
    const char *copy = rewrite(HEADER ".entry k(.param .u64 p // last\n) .maxntid 64, 1, 1 { top: st.u32 [p], 1; }");
    const char *const parts[] = {
        "p, .param .u32 trigger", ".maxntid 64, 1, 1", "griddepcontrol.launch_dependents",
        "griddepcontrol.wait",    "top:\n\tst.u32",
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        CHECK_CONTAINS(copy, parts[i]);
        copy = strstr(copy, parts[i]);
    }
}

TEST(a_kernel_without_parameters_gets_one) {
    CHECK_CONTAINS(rewrite(HEADER ".entry k() { ret; }"), EARLY "(.param .u32 ");
    CHECK_CONTAINS(rewrite(HEADER ".entry k { ret; } // no end of line"), EARLY "(.param .u32 ");
    CHECK_CONTAINS(module.rewritten, "line\n");
}

TEST(the_header_is_raised_but_never_lowered) {
    const char *const cases[][2] = {
        {".version 6.0\n.target sm_70, debug\n", ".version 7.8\n.target sm_90, debug\n"},
        {".version 8.0\n.target sm_90a\n", ".version 8.0\n.target sm_90a\n"},
        {".version 8.8\n.target sm_100f\n", ".version 8.8\n.target sm_100f\n"},
        {"// .target sm_10\n.version 8.2 .target compute_89\n", "// .target sm_10\n.version 8.2 .target sm_90\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[256];
        snprintf(text, sizeof text, "%s.address_size 64\n%s", cases[i][0], KERNEL(""));
        rewrite(text);
        CHECK_CONTAINS(module.rewritten, cases[i][1]);
        CHECK_CONTAINS(module.rewritten, KERNEL(""));
    }
    CHECK(module.version == 82 && module.target == 89);
}

TEST(non_coherent_loads_become_ordinary_only_in_the_copy) {
#define LOADS(nc, u)                                                                                                   \
    "ld.global" nc ".f32 a, [p];\n\t@!q ld.global.cg" nc ".L2::128B.v2.u32 {a, b}, [p];\n\t"                           \
    "ld.global" nc ".u8 a, [p];\n\tld" u ".global.f32 a, [p];"
    CHECK_CONTAINS(rewrite(HEADER KERNEL(LOADS(".nc", "u"))), LOADS("", ""));
    CHECK_CONTAINS(module.rewritten, LOADS(".nc", "u"));
    CHECK_CONTAINS(rewrite(HEADER KERNEL("ld .global /**/ .nc .u8 a, [p];")), "ld.global.u8 a, [p];");
}

TEST(only_callees_that_lead_to_non_coherent_loads_are_copied) {
    const char *copies = rewrite(HEADER ".func outer();\n"
                                        ".weak .func (.param .b32 r) inner() { ld.global.nc.u32 _, [8]; call outer; }\n"
                                        ".func outer() { .param .b32 x; call.uni (x), inner, (); }\n"
                                        ".func plain() { ret; }\n"
                                        ".func unused() { ldu.u32 _, [8]; }\n" KERNEL("call outer; call plain, ();"));
    CHECK_CONTAINS(copies, "inner" EARLY "()\n{\n\tld.global.u32 _, [8];\n\tcall outer" EARLY ", ();");
    CHECK_CONTAINS(copies, "call.uni (x), inner" EARLY ", ();");
    CHECK_CONTAINS(copies, "call outer" EARLY ", ();\n\tcall plain, ();");
    CHECK(!strstr(copies, "unused"));
}

TEST(a_call_through_a_pointer_is_declined_only_if_it_may_reach_non_coherent_loads) {
#define CALLEES HEADER ".func load() { ldu.u32 _, [8]; } .func far() { call load; } .func plain() { ret; }"
    rewrite(CALLEES ".global .u64 t = plain;" KERNEL(SHAPE "call %r, (), shape; call far;"));
    check_declined(CALLEES ".global .u64 t = far;" KERNEL(SHAPE "call %r, (), shape;"), "function pointer");
    check_declined(CALLEES KERNEL("list: .calltargets far; call %r, list;"), "function pointer");
    check_declined(CALLEES KERNEL(SHAPE ".reg .u64 plain; mov.u64 plain, far; call plain, (), shape;"),
                   "function pointer");
}

TEST(each_reason_to_decline_is_given) {
    const char *const cases[][2] = {
        {HEADER ".func f() {" REGISTERS "tex.1d.v4.u32.s32 {a,b,c,d}, [t, {x}]; }" KERNEL("call f;"), "texture"},
        {HEADER KERNEL("sust.b.1d.b32.trap [t, {x}], {a};"), "surface"},
        {HEADER ".entry k() .reqnctapercluster 2 { ret; }", "cluster"},
        {HEADER KERNEL("mov.u32 a, %envreg2;"), "cooperative"},
        {HEADER ".extern .func cudaLaunchDeviceV2();" KERNEL("call cudaLaunchDeviceV2;"), "launches kernels"},
        {HEADER ".extern .func other();" KERNEL("call other;"), "outside its module"},
        {HEADER ".func f() { ret; } .func g(); .alias g, f;" KERNEL("call g;"), "outside its module"},
        {HEADER KERNEL("novel.u32 a;"), "instruction"},
        {HEADER KERNEL(".novel 1;"), "directive"},
        {HEADER ".entry k() .novel 1 { ret; }", "directive"},
        {HEADER KERNEL("[a];"), "syntax"},
        {HEADER ".func f() {" REGISTERS "shfl.up.b32 a, b, 1, 0; }" KERNEL(""), "warp instruction"},
        {HEADER KERNEL("vote.any.pred a, b;"), "warp instruction"},
        {HEADER ".func k" EARLY "();" KERNEL(""), "keeps for itself"},
        {HEADER ".entry k(.param .u8 a, .param .align 8 .b8 b[4344]) { ret; }", "no room"},
        {".version 6.0 .target sm_61 .address_size 64" KERNEL(""), "lockstep"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check_declined(cases[i][0], cases[i][1]);
        CHECK(!module.rewritten);
    }
}

TEST(a_body_that_is_declined_still_counts_for_the_addresses_that_it_takes) {
    check_declined(CALLEES ".entry odd() { .novel; mov.u64 x, far; }" KERNEL(SHAPE "call x, (), shape;"), "pointer");
}

TEST(a_kernel_with_its_own_wait_can_skip_the_added_one_but_still_waits_before_it_ends) {
    const char *copy = rewrite(HEADER KERNEL("@!q ret; griddepcontrol.wait; st.u32 [x], a;"));
    CHECK_CONTAINS(copy, "\t@%waits_first" EARLY " griddepcontrol.wait;\n\t@!q griddepcontrol.wait;\n\t@!q ret;\n"
                         "\tgriddepcontrol.wait;\n\t@%triggers" EARLY " griddepcontrol.launch_dependents;\n");
    CHECK_CONTAINS(copy, "\tst.u32 [x], a;\n\tret;\n}");
    CHECK(module.kernels[0].may_keep_wait);
    CHECK_CONTAINS(rewrite(HEADER KERNEL("@q bra end; griddepcontrol.wait; end: st.u32 [x], a;")),
                   "\tst.u32 [x], a;\n\tgriddepcontrol.wait;\n\tret;");
}

TEST(a_kernel_with_its_own_wait_that_calls_always_gets_the_added_one) {
    CHECK_CONTAINS(rewrite(HEADER ".func f() { exit; }" KERNEL("call f; griddepcontrol.wait;")),
                   "\tgriddepcontrol.wait;\n\tcall");
    CHECK(!module.kernels[0].may_keep_wait);
}

TEST(each_proxy_that_a_kernel_or_its_callee_uses_is_fenced_after_the_wait) {
#define BULK "cp.async.bulk.shared::cluster.global [a], [x], 16, [b];"
    CHECK_CONTAINS(rewrite(HEADER KERNEL(BULK)), "\tgriddepcontrol.wait;\n\tfence.proxy.async.global;\n\tcp.async");
    CHECK_CONTAINS(rewrite(HEADER ".func f() {" REGISTERS BULK "}" KERNEL("call f;")), "fence.proxy.async.global;");
    CHECK_CONTAINS(rewrite(HEADER KERNEL("multimem.st.u32 [x], a;")), "\tgriddepcontrol.wait;\n\tfence.proxy.alias;");
    CHECK(!strstr(rewrite(HEADER KERNEL("cp.async.ca.shared.global [a], [x], 4; barrier.cluster.wait;")), "fence"));
}

TEST(a_tensor_map_must_be_a_parameter_or_a_constant_or_be_fenced) {
#define MAPS HEADER ".const .b8 fixed[128]; .global .b8 loose[128];"
#define BOX "cp.async.bulk.tensor.1d.shared::cluster.global [a], [t, {b}], [c];"
    rewrite(MAPS KERNEL("mov.b64 x, p; cvta.param.u64 %r, x; add.s64 t, %r, 128;" BOX));
    rewrite(MAPS KERNEL("cvta.const.u64 t, fixed;" BOX));
    rewrite(MAPS KERNEL("ld.param.u64 t, [p]; fence.proxy.tensormap::generic.acquire.gpu [t], 128;" BOX));
    check_declined(MAPS KERNEL("ld.param.u64 t, [p]; fence.proxy.tensormap::generic.release.gpu;" BOX), "tensor map");
    check_declined(MAPS KERNEL("cvta.global.u64 t, loose;" BOX), "tensor map");
    check_declined(MAPS KERNEL("@q cvta.global.u64 t, loose; @!q cvta.const.u64 t, fixed;" BOX), "tensor map");
    check_declined(MAPS KERNEL("add.s64 t, t, 128;" BOX), "tensor map");
}

TEST(labels_comments_strings_and_debug_data_are_not_code) {
    rewrite(HEADER ".file 1 \"a//{.cu\", 1, 2\n.extern .func vprintf();" KERNEL(
        ".loc 1 2 3, function_name $L__info + 4, inlined_at 1 2 3\ntex: // tex.1d }\n.pragma \"}; tex\";\n"
        "{ .reg.pred q; shfl.sync.up.b32 a|q, b, 1, 0, -1; }\ncall vprintf;") ".section .debug_info { x: .b64 tex }");
    check_declined(HEADER KERNEL(".loc 1 2 3\ntex.1d.v4.u32.s32 {a,b,c,d}, [t, {x}];"), "texture");
}

TEST(text_that_is_not_understood_is_left_to_the_driver) {
    const char *const texts[] = {
        "",
        ".version 7.0 .target sm_80" KERNEL(""),
        HEADER "#include \"x\"\n" KERNEL(""),
        HEADER KERNEL("{"),
        HEADER KERNEL("") "/* open",
        HEADER KERNEL("") KERNEL(""),
        HEADER KERNEL(".global .u32 hidden;"),
        HEADER KERNEL(".novel; .global .u32 hidden;"),
        HEADER KERNEL("\n#define END }\n"),
        HEADER ".entry k(.param .b8 p[65536][65536]) { ret; }",
        HEADER ".entry k(.param .texref p) { ret; }",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        read_text(texts[i]);
        CHECK_THAT(module.declined, "understood: %s", texts[i]);
        CHECK(!module.kernel_count && !module.variable_count && !module.rewritten);
    }
    CHECK(module.version == 70 && module.target == 80);
}

TEST(parameters_have_a_type_only_where_the_text_shows_it) {
    const struct ptx_kernel *kernel =
        understand(HEADER ".entry k(.param .u64 .ptr .global .align 1 a, .param.f32 b, .param .b32 c, .param .s8 d,"
                          ".param .align 16 .b8 e[0x20], .param .f64 f[2][3]) { ret; }");
    const uint32_t wanted[][3] = {
        {8, 8, PTX_U64}, {4, 4, PTX_F32}, {4, 4, PTX_B32}, {1, 1, PTX_S8}, {32, 16, PTX_NO_TYPE}, {48, 8, PTX_NO_TYPE},
    };
    CHECK_EQUAL(kernel->parameter_count, COUNT_OF(wanted));
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        const struct ptx_declaration *found = &kernel->parameters[i];
        CHECK(found->size == wanted[i][0] && found->alignment == wanted[i][1] && found->type == wanted[i][2]);
    }
}

/* Its registers hide none of the variables. */
#define USER(body) ".entry k() { .reg .b64 x;\n" body "\n}"
#define VARIABLES                                                                                                      \
    HEADER ".global .u32 a, b = 1; .visible .const .b8 c[] = {1, 2}; .global .attribute(.managed) .u32 d;"             \
           ".global .u64 to_a = generic(a), far[2] = {0, generic(to_a) + 4}; .extern .shared .b8 s[];"                 \
           ".func f() { st.u32 [b], 1; call f; } .func g() { st.u32 [d], 1; } .global .u64 _ZTV1B[1] = {g};"

TEST(variables_are_followed_through_calls_and_pointers) {
    check_touches(VARIABLES USER("mov.u64 x, s; // a"), "");
    check_touches(VARIABLES USER("ld.const.u8 x, [c+1]; call f;"), "b c");
    check_touches(VARIABLES USER("ld.u64 x, [far];"), "a to_a far");
    check_touches(VARIABLES USER(SHAPE "call x, (), shape;"), "d");
    CHECK_EQUAL(module.variable_count, 6);
    for (size_t i = 0; i < module.variable_count; i++) CHECK_EQUAL(module.variables[i].constant, i == 2);
}

TEST(a_declined_kernel_lists_its_variables_and_in_doubt_all) {
    check_touches(VARIABLES USER("mov.u64 x, %envreg1; call f;"), "b");
    check_touches(VARIABLES USER("{ .reg .b32 a; mov.u32 a, 1; }"), "");
    check_touches(VARIABLES USER(".novel;"), "a b c d to_a far");
    check_touches(VARIABLES USER("novel;"), "a b c d to_a far");
    check_touches(VARIABLES ".extern .func other();" USER("call other;"), "a b c d to_a far");
}

TEST(compiler_tables_are_not_variables_but_their_lookalikes_are) {
    understand(HEADER ".global .b8 $str[2], $str$1[2], _$_str2[2], __unnamed_1[2], __cudart_i2opi_f[24],"
                      "printfFormat_0[2], _ZN12_INTERNAL_ab4cuda3std3__48in_placeE[1], _ZN3cub1xE[1];" KERNEL(""));
    CHECK_EQUAL(module.variable_count, 0);
    understand(HEADER ".global .b8 $stride[2], printfFormat_x[2], flag[1], _ZN3cub1xE[2], _ZN4cuda4flagE[1],"
                      "_ZN12_INTERNAL_ab4flagE[1]; .global .u32 _ZN3cub1yE;" KERNEL(""));
    CHECK_EQUAL(module.variable_count, 7);
}

static char *long_call_chain(int functions, int kernels) {
    struct text text = {0};
    char *out;
    rl_text_print(&text, HEADER ".func f0() { ldu.u32 _, [8]; }");
    for (int i = 1; i <= functions; i++) rl_text_print(&text, ".func f%d() { call f%d; }", i, i - 1);
    for (int i = 0; i < kernels; i++) rl_text_print(&text, ".entry k%d() { call f%d; }", i, functions);
    CHECK_OK(rl_text_finish(&text, &out));
    return out;
}

TEST(depth_costs_no_stack_and_work_is_bounded) {
    char *text = long_call_chain(100000, 1);
    CHECK(strstr(rewrite(text), "call f0" EARLY ", ();"));
    free(text);
    read_text(text = long_call_chain(5000, 5000));
    CHECK(module.declined && strstr(module.declined, "tangled"));
    free(text);
}

static void check_cleaned(const char *image, size_t size, const char *wanted) {
    char *text;
    CHECK_OK(rl_ptx_clean(image, size, &text));
    CHECK_THAT(strcmp(text, wanted) == 0, "cleaned to %s", text);
    free(text);
}

TEST(text_is_cleaned_for_the_driver) {
    check_cleaned("abc", 2, "ab");
    check_cleaned("ab\0\0", 4, "ab");
    check_cleaned(NULL, 0, "");
    check_cleaned("\xef\xbb\xbf// \xc3\xa9\r\nx", 11, "// ??\r\nx");
    char *text;
    CHECK_STATUS(rl_ptx_clean("ab\0c", 4, &text), REEL_INVALID);
    CHECK_CONTAINS(rl_cause(), "NUL at byte 2");
}
