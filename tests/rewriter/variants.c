/* Variants of real compilers' output: what they hold, and that ptxas takes them. */
#include "toolkit.h"

#include "ptx/body.h"

#include <stdio.h>

enum { MOST_KERNELS = 32 };

static void check_variables(const struct ptx_module *module, const struct ptx_outline *variant) {
    size_t addresses = 0;
    for (size_t i = 0; i < variant->variables.count; i++) {
        const struct ptx_declaration *variable = &variant->variables.items[i];
        if (rl_span_is(variable->name, PTX_ADDRESS_TABLE))
            addresses = variable->size / sizeof(uint64_t);
        else
            CHECK_THAT(variable->space == PTX_SHARED, "it declares %.*s", (int)rl_span_length(variable->name),
                       variable->name.start);
    }
    CHECK_EQUAL(addresses, module->shared.indices.count);
}

static void check_constant_reads(const char *text) {
    for (const char *at = text; (at = strstr(at, ".const")); at++) {
        int length = (int)strcspn(at, ";");
        CHECK_THAT(memmem(at, (size_t)length, PTX_ADDRESS_TABLE, strlen(PTX_ADDRESS_TABLE)), "it has %.*s", length, at);
    }
}

static void mark_reached(const struct ptx_outline *variant, uint32_t function, bool *is_reached) {
    struct ptx_body body;
    if (is_reached[function]) return;
    is_reached[function] = true;
    if (!variant->functions.items[function].is_defined) return;
    CHECK_OK(rl_ptx_parse(variant, function, &body));
    CHECK_THAT(!body.declined, "%s", body.declined);
    for (size_t i = 0; i < body.operands.count; i++)
        if (body.operands.items[i].kind == PTX_FUNCTION)
            mark_reached(variant, body.operands.items[i].index, is_reached);
    rl_ptx_body_free(&body);
}

/* It has the early copy of each kernel that was not declined, and no function that those do not reach. */
static void check_functions(const struct ptx_module *module, const struct ptx_outline *variant) {
    bool *is_reached;
    CHECK_OK(NEW(is_reached, variant->functions.count));
    for (const struct ptx_kernel *kernel = module->kernels; kernel < module->kernels + module->kernel_count; kernel++) {
        char name[256];
        snprintf(name, sizeof name, "%s" PTX_EARLY_SUFFIX, kernel->symbol);
        uint32_t copy = rl_ptx_find_function(variant, rl_span_of(name));
        CHECK_EQUAL(copy == PTX_NONE, kernel->declined != NULL);
        if (copy == PTX_NONE) continue;
        CHECK_EQUAL(variant->functions.items[copy].parameters.count, kernel->parameter_count + 1);
        mark_reached(variant, copy, is_reached);
    }
    for (size_t i = 0; i < variant->functions.count; i++) {
        struct ptx_span name = variant->functions.items[i].name;
        CHECK_THAT(is_reached[i], "nothing calls %.*s", (int)rl_span_length(name), name.start);
    }
    free(is_reached);
}

static void check_contents(const struct ptx_module *module) {
    struct ptx_outline variant;
    CHECK_OK(rl_ptx_outline(module->rewritten, &variant));
    CHECK_THAT(!variant.declined, "%s", variant.declined);
    check_variables(module, &variant);
    check_functions(module, &variant);
    check_constant_reads(module->rewritten);
    CHECK(!strstr(module->rewritten, ".nc."));
    rl_ptx_outline_free(&variant);
}

/* The text is the key of the disk cache, so it may depend neither on addresses nor on the order of the graph's nodes.
 */
static void check_text_repeats(const char *text, struct ptx_wanted wanted, const char *first) {
    const char *reversed[MOST_KERNELS];
    for (size_t i = 0; i < wanted.count; i++) reversed[i] = wanted.symbols[wanted.count - 1 - i];
    struct ptx_module again = read_variant(text, (struct ptx_wanted){reversed, .count = wanted.count});
    CHECK(strcmp(again.rewritten, first) == 0);
    rl_ptx_free(&again);
}

/* A variant declines a kernel only where a load of the whole module does. */
static void check_each_alone(const char *text, const struct ptx_module *whole) {
    for (const struct ptx_kernel *kernel = whole->kernels; kernel < whole->kernels + whole->kernel_count; kernel++) {
        struct ptx_module module = read_variant(text, (struct ptx_wanted){&(const char *){kernel->symbol}, .count = 1});
        CHECK(module.kernel_count == 1 && strcmp(module.kernels->symbol, kernel->symbol) == 0);
        CHECK_THAT(!module.kernels->declined == !kernel->declined, "%s: %s", kernel->symbol, module.kernels->declined);
        CHECK_EQUAL(module.kernels->variable_count, kernel->variable_count);
        CHECK_EQUAL(module.rewritten == NULL, kernel->declined != NULL);
        if (module.rewritten) check_contents(&module);
        rl_ptx_free(&module);
    }
}

static void check_all_together(const char *text, const struct ptx_module *whole) {
    const char *symbols[MOST_KERNELS];
    struct ptx_wanted wanted = {symbols, .count = whole->kernel_count};
    CHECK(wanted.count > 0 && wanted.count <= MOST_KERNELS);
    for (size_t i = 0; i < wanted.count; i++) symbols[i] = whole->kernels[i].symbol;
    struct ptx_module module = read_variant(text, wanted);
    CHECK(module.rewritten);
    check_contents(&module);
    check_text_repeats(text, wanted, module.rewritten);
    free(assemble(module.rewritten, NULL).bytes);
    free(assemble(module.rewritten, "--compile-only").bytes); /* as the driver's linker does */
    rl_ptx_free(&module);
}

static void check_variants(const char *path) {
    need_ptxas();
    struct ptx_module whole = read_ptx(read_file(path));
    check_each_alone(whole.outline.text, &whole);
    check_all_together(whole.outline.text, &whole);
    rl_ptx_free(&whole);
}

#define NVCC_TEST(flavour)                                                                                             \
    TEST(variants_of_nvcc_##flavour##_assemble) {                                                                      \
        check_variants(built_by_nvcc("ordinary." #flavour ".ptx"));                                                    \
        check_variants(built_by_nvcc("primitives." #flavour ".ptx"));                                                  \
    }

NVCC_TEST(O3)
NVCC_TEST(lineinfo)
NVCC_TEST(sm_75)

TEST(variants_of_clang_assemble) {
    check_variants(KERNEL_SOURCES "/ordinary.clang.ptx");
}

TEST(variants_with_variables_bulk_copies_and_their_own_waits_assemble) {
    check_variants(built_by_nvcc("hazards.O3.ptx"));
    check_variants(built_by_nvcc("hopper.O3.ptx"));
}

TEST(variants_of_blackwell_and_multicast_kernels_assemble) {
    need_ptxas_for_blackwell();
    check_variants(KERNEL_SOURCES "/rare.ptx");
}

TEST(nvcc_G_gets_no_variant) {
    struct blob text = read_file(built_by_nvcc("ordinary.G.ptx"));
    for (const struct corpus_kernel *kernel = ordinary_kernels; kernel->name; kernel++) {
        struct ptx_module module = read_variant(text.bytes, (struct ptx_wanted){&kernel->name, .count = 1});
        CHECK(module.kernel_count == 1 && module.kernels->declined && !module.rewritten);
        CHECK_CONTAINS(module.kernels->declined, "built for debugging");
        rl_ptx_free(&module);
    }
    free(text.bytes);
}
