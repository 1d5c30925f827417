/* Small modules for the rules of variants: why a kernel gets none, and how one reaches the original's variables. */
#include "toolkit.h"

#include "interpreter/interpreter.h"

#include <stdio.h>

static const char *const kernel_k[] = {"k"};

/* Gives text to free(). The kernel "plain" needs nothing of its module. */
static char *module_with(const char *target, const char *declarations, const char *body) {
    char *text;
    CHECK(asprintf(
              &text,
              ".version 7.8\n.target %s\n.address_size 64\n%s\n.visible .entry plain() { ret; }\n"
              ".visible .entry k() {\n.reg .b64 %%a;\n.reg .b32 %%w;\n.reg .f32 %%f;\n.reg .pred %%p;\n%s\nret;\n}\n",
              target, declarations, body) > 0);
    return text;
}

/* `reason` is NULL if the kernel must get a variant. Frees the text. */
static void check_verdict(char *text, bool forbids_fusing, const char *reason) {
    struct ptx_module module = read_variant(text, (struct ptx_wanted){kernel_k, 1, forbids_fusing});
    CHECK_EQUAL(module.kernel_count, 1);
    const char *declined = module.kernels->declined;
    CHECK_THAT(reason ? declined && strstr(declined, reason) : !declined, "the verdict is \"%s\" for:\n%s",
               declined ? declined : "taken", text);
    CHECK_EQUAL(module.rewritten == NULL, reason != NULL);
    rl_ptx_free(&module);
    free(text);
}

TEST(a_kernel_that_cannot_leave_its_module_is_declined_and_its_neighbour_is_not) {
    static const char *const both[] = {"k", "plain"};
    static const char word[] = ".global .u32 v[2];", constant[] = ".const .u32 c;";
    static const struct {
        const char *declarations, *body, *reason;
    } cases[] = {
        {".func f() { ret; }", "mov.u64 %a, f;", "takes a function's address"},
        {word, "mov.u64 %a, v+4;", "address in an unusual way"},
        {constant, "mov.u32 %w, c;", "address in an unusual way"},
        {constant, "isspacep.const %p, %a;", "tests or converts an address in constant memory"},
        {constant, "cvta.to.const.u64 %a, %a;", "tests or converts an address in constant memory"},
        {constant, "mov.u64 %a, c;\ncvt.u32.u64 %w, %a;", "as a number"},
        {constant, "mov.u64 %a, c;\nadd.u64 %a, %a, 4;\nst.global.u64 [8], %a;", "as a number"},
        {constant, "mov.u64 %a, c;\nmov.b64 {%w, %f}, %a;", "as a number"},
        {constant, "ld.const.u32 %w, [%a];", "as a number"},
        {constant, "cvta.const.u64 %a, %a;", "as a number"},
        {constant, "mov.u64 %a, c;\n@%p ld.global.u64 %a, [8];\nld.const.u32 %w, [%a];", "as a number"},
        {constant, "mov.u64 %a, c;\nselp.u64 %a, %a, 0, %p;\nld.const.u32 %w, [%a];", "as a number"},
        {"", ".const .u32 inner = 1;\nld.const.u32 %w, [inner];", "declares a constant inside a function"},
        {".extern .global .u32 v;", "ld.global.u32 %w, [v];", "a variable that another module defines"},
        {".global .texref t;", "mov.u64 %a, t;", "uses a handle"},
        {".const .u32 c;\n.func f() { .reg .b32 %r;\nmov.u32 %r, c;\nret; }", "call f;", "address in an unusual way"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = module_with("sm_80", cases[i].declarations, cases[i].body);
        struct ptx_module module = read_variant(text, (struct ptx_wanted){both, .count = 2});
        CHECK(module.rewritten && strstr(module.rewritten, "plain" PTX_EARLY_SUFFIX));
        CHECK(!strstr(module.rewritten, "k" PTX_EARLY_SUFFIX) && module.shared.indices.count == 0);
        rl_ptx_free(&module);
        check_verdict(text, false, cases[i].reason);
    }
}

TEST(a_module_for_debugging_gets_no_variant) {
    check_verdict(module_with("sm_80, debug", "", ""), false, "built for debugging");
}

#define PRODUCT "mul.f32 %f, %f, %f;\n"
#define SUM "sub.f32 %f, %f, %f;\n"

TEST(without_fusing_only_a_product_that_could_be_fused_is_declined) {
    check_verdict(module_with("sm_80", "", PRODUCT SUM), true, "--fmad false");
    check_verdict(module_with("sm_80", "", PRODUCT SUM), false, NULL);
    check_verdict(module_with("sm_80", "", "mul.rn.f32 %f, %f, %f;\nmul.lo.u32 %w, %w, %w;\n" SUM), true, NULL);
}

/* ptxas fuses `v[i] -= c[0] * c[1]` in a loop, but takes the product out of the loop once `c` is in global memory. */
TEST(beside_constants_only_a_product_that_could_be_fused_is_declined) {
    static const struct {
        const char *body;
        bool may_fuse;
    } cases[] = {
        {PRODUCT SUM, true},
        {"div.approx.f32 %f, %f, %f;\n" SUM, true},
        {"AGAIN:\nadd.f32 %g, %w, %w;\nmov.b32 %w, %f;\n" PRODUCT "@%p bra AGAIN;", true},
        {PRODUCT "st.local.f32 [0], %f;", true},
        {PRODUCT "st.global.f32 [8], %f;\nadd.f32 %g, %g, %g;", false},
        {PRODUCT "fma.rn.f32 %g, %f, %f, %f;\nadd.rn.f32 %g, %f, %g;\nadd.f32 %g, %g, %g;", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char body[256];
        snprintf(body, sizeof body, ".reg .f32 %%g;\nld.const.f32 %%f, [c];\n%s", cases[i].body);
        check_verdict(module_with("sm_80", ".const .f32 c;", body), false, cases[i].may_fuse ? "might fuse" : NULL);
    }
    check_verdict(module_with("sm_80", ".const .f32 c;", PRODUCT SUM), false, NULL);
    check_verdict(module_with("sm_80", ".const .f32 c;\n.func f() { ret; }", "call f;\n" PRODUCT SUM), false,
                  "might fuse");
}

TEST(an_address_in_constant_memory_may_get_offsets_and_be_chosen_and_compared) {
    check_verdict(module_with("sm_80", ".const .u32 c[4], d[4];",
                              ".reg .b64 %b;\nmov.u64 %a, c;\nmov.u64 %b, d;\nmad.wide.u32 %b, %w, 4, %b;\n"
                              "selp.u64 %a, %a, %b, %p;\nadd.s64 %a, %a, 4;\nsetp.ne.u64 %p, %a, %b;\n"
                              "ld.const.u32 %w, [%a+4];"),
                  false, NULL);
}

TEST(a_module_may_have_as_many_variables_as_constant_memory_has_addresses) {
    enum { MOST = 8192, LINE = 32 };
    static char declarations[(MOST + 1) * LINE];
    size_t length = 0;
    for (int count = 1; count <= MOST + 1; count++) {
        length += (size_t)snprintf(declarations + length, LINE, ".global .u32 v%d;\n", count);
        if (count < MOST) continue;
        check_verdict(module_with("sm_80", declarations, ""), false, count > MOST ? "too many variables" : NULL);
    }
}

TEST(a_name_that_is_no_kernel_of_the_module_is_passed_over) {
    static const char *const symbols[] = {"missing", "f", "v", "k", "k"};
    char *text = module_with("sm_80", ".global .u32 v;\n.func f() { ret; }", "");
    struct ptx_module module = read_variant(text, (struct ptx_wanted){symbols, .count = COUNT_OF(symbols)});
    CHECK(module.kernel_count == 1 && module.rewritten && !strstr(module.rewritten, ".func"));
    rl_ptx_free(&module);
    free(text);
}

/* ---- Running ---- */

/* It names its variables in each way that a variant takes, in the kernel and in a callee. */
static const char WITH_VARIABLES[] = ".version 7.8\n.target sm_80\n.address_size 64\n"
                                     ".global .align 4 .u32 unused = 9;\n"
                                     ".global .align 4 .u32 count = 5;\n"
                                     ".global .align 8 .u64 pointer = generic(count);\n"
                                     ".const .align 4 .u32 weights[3] = {10, 200, 3000};\n"
                                     ".global .align 1 .b8 $str[2] = {70, 0};\n"
                                     ".func raise() {\n"
                                     "    .reg .b32 %w;\n"
                                     "    ld.const.u32 %w, [weights];\n"
                                     "    red.global.add.u32 [count], %w;\n"
                                     "    ret;\n"
                                     "}\n"
                                     ".visible .entry k(.param .u64 out) {\n"
                                     "    .reg .b64 %out, %a, %c, %g;\n"
                                     "    .reg .b32 %w<4>;\n"
                                     "    ld.param.u64 %out, [out];\n"
                                     "    call raise;\n"
                                     "    ld.global.u64 %a, [pointer];\n"
                                     "    ld.u32 %w0, [%a];\n"
                                     "    mov.u64 %c, weights;\n"
                                     "    ld.const.u32 %w1, [%c+4];\n"
                                     "    cvta.const.u64 %g, weights;\n"
                                     "    ld.u32 %w2, [%g+8];\n"
                                     "    ld.global.u8 %w3, [$str];\n"
                                     "    st.global.v4.u32 [%out], {%w0, %w1, %w2, %w3};\n"
                                     "    ret;\n"
                                     "}\n";

enum { OUT_ADDRESS = 1 << 20, MOST_SHARED = 4 };

/* regions[0] is the output, whose first word counts the launches of both modules. */
static void check_launch(struct interpreter_module *module, const char *kernel, size_t parameter_bytes,
                         const struct interpreter_region *regions, size_t region_count, uint32_t count) {
    const uint64_t parameters[] = {OUT_ADDRESS, 0};
    const uint32_t wanted[] = {count, 200, 3000, 70};
    struct interpreter_launch launch = {
        kernel, parameters, parameter_bytes, {1, 1, 1}, {1, 1, 1}, .regions = regions, .region_count = region_count};
    memset(regions->bytes, 0, regions->size);
    CHECK_THAT(interpreter_run(module, &launch), "%s", interpreter_error());
    CHECK(memcmp(regions->bytes, wanted, sizeof wanted) == 0);
}

/* Fills the variant's table as an import does. The two modules' variables would otherwise have the same addresses. */
static void share_variables(const struct ptx_module *module, struct interpreter_module *original,
                            struct interpreter_module *variant, struct interpreter_region *out) {
    for (size_t i = 0; interpreter_variable_at(variant, i); i++)
        interpreter_variable_at(variant, i)->region.address += 1 << 20;
    struct interpreter_variable *table = interpreter_find_variable(variant, PTX_ADDRESS_TABLE);
    CHECK(table && module->shared.indices.count == MOST_SHARED);
    for (size_t i = 0; i < MOST_SHARED; i++) {
        struct ptx_span name = module->outline.variables.items[module->shared.indices.items[i]].name;
        char text[32];
        snprintf(text, sizeof text, "%.*s", (int)rl_span_length(name), name.start);
        out[i] = interpreter_find_variable(original, text)->region;
        memcpy(table->region.bytes + i * sizeof(uint64_t), &out[i].address, sizeof(uint64_t));
    }
}

TEST(a_variant_works_on_the_originals_variables) {
    uint32_t out[4];
    struct interpreter_region regions[1 + MOST_SHARED] = {{OUT_ADDRESS, sizeof out, (unsigned char *)out}};
    struct ptx_module module = read_variant(WITH_VARIABLES, (struct ptx_wanted){kernel_k, .count = 1});
    CHECK_THAT(module.rewritten, "%s", module.kernels->declined);
    struct interpreter_module *original = interpreter_load(WITH_VARIABLES);
    struct interpreter_module *variant = interpreter_load(module.rewritten);
    CHECK_THAT(original && variant, "%s", interpreter_error());
    share_variables(&module, original, variant, regions + 1);
    check_launch(original, "k", 8, regions, 1, 15);
    check_launch(variant, "k" PTX_EARLY_SUFFIX, 12, regions, COUNT_OF(regions), 25);
    check_launch(original, "k", 8, regions, 1, 35);
    interpreter_free(original);
    interpreter_free(variant);
    rl_ptx_free(&module);
}

TEST(each_way_to_name_a_variable_assembles_in_a_variant) {
    need_ptxas();
    struct ptx_module module = read_variant(WITH_VARIABLES, (struct ptx_wanted){kernel_k, .count = 1});
    free(assemble(module.rewritten, NULL).bytes);
    free(assemble(module.rewritten, "--compile-only").bytes);
    rl_ptx_free(&module);
}
