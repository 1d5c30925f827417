/* Real compilers' output without a GPU: what is rewritten, that ptxas takes it, and that cut images are refused. */
#include "toolkit.h"

#include "base/heap.h"
#include "cuda/compile.h"
#include "cuda/nvrtc.h"
#include "image/image.h"

#include <stdio.h>

static const struct ptx_kernel *find_kernel(const struct ptx_module *module, const char *name) {
    for (size_t i = 0; i < module->kernel_count; i++)
        if (strcmp(module->kernels[i].symbol, name) == 0) return &module->kernels[i];
    test_fail(__FILE__, __LINE__, "there is no kernel %s", name);
}

/* The cubin has an early copy of just the kernels that were not declined, and the same view of variables. */
static void check_assembles(const struct ptx_module *module) {
    CHECK(module->rewritten);
    const char *copies = strstr(module->rewritten, PTX_EARLY_SUFFIX);
    CHECK(copies && !strstr(copies, ".nc."));
    struct blob cubin = assemble(module->rewritten, NULL);
    for (size_t i = 0; i < module->kernel_count; i++) {
        char section[256];
        int length = snprintf(section, sizeof section, ".text.%s" PTX_EARLY_SUFFIX, module->kernels[i].symbol);
        CHECK_EQUAL(memmem(cubin.bytes, cubin.size, section, (size_t)length) != NULL, !module->kernels[i].declined);
    }
    struct binary_facts facts;
    CHECK_OK(rl_image_check(cubin.bytes, cubin.size, &facts));
    CHECK_EQUAL(facts.may_have_variables, module->variable_count > 0);
    free(cubin.bytes);
}

static void check_rewritten(struct blob image, const struct corpus_kernel *kernels) {
    struct ptx_module module = read_ptx(image);
    for (; kernels->name; kernels++) {
        const struct ptx_kernel *kernel = find_kernel(&module, kernels->name);
        CHECK_THAT(!kernel->declined, "%s: %s", kernel->symbol, kernel->declined);
        CHECK_EQUAL(kernel->variable_count, strcmp(kernel->symbol, "weighted") == 0);
    }
    check_assembles(&module);
    rl_ptx_free(&module);
}

#define NVCC_TEST(flavour)                                                                                             \
    TEST(nvcc_##flavour##_is_rewritten) {                                                                              \
        need_ptxas();                                                                                                  \
        check_rewritten(read_file(built_by_nvcc("ordinary." #flavour ".ptx")), ordinary_kernels);                      \
        check_rewritten(read_file(built_by_nvcc("primitives." #flavour ".ptx")), primitive_kernels);                   \
    }

NVCC_TEST(O3)
NVCC_TEST(G)
NVCC_TEST(lineinfo)
NVCC_TEST(sm_75)

TEST(clang_is_rewritten) {
    need_ptxas();
    check_rewritten(read_file(KERNEL_SOURCES "/ordinary.clang.ptx"), ordinary_kernels);
}

TEST(triton_is_rewritten) {
    need_ptxas();
    check_rewritten(read_file(built_by_triton("assembled.triton.ptx")), triton_kernels);
}

TEST(nvrtc_is_rewritten) {
    need_ptxas();
    if (rl_library_load(&rl_nvrtc_library) != REEL_OK) test_skip("%s", rl_cause());
    struct blob text = read_file(KERNEL_SOURCES "/ordinary.cu");
    const char *const none[] = {NULL};
    struct source source = {text.bytes, "ordinary.cu", KERNEL_SOURCES, none, none};
    struct compiled compiled;
    CHECK_THAT(rl_compile_to_ptx(&source, 90, 99000, &compiled) == REEL_OK, "%s", rl_cause());
    check_rewritten((struct blob){rl_copy_text(compiled.image.bytes, compiled.image.size), compiled.image.size},
                    ordinary_kernels);
    rl_compiled_free(&compiled);
    free(text.bytes);
}

static void check_all_rewritten(const char *path, size_t least_kernels, size_t variables) {
    need_ptxas();
    struct ptx_module module = read_ptx(read_file(path));
    CHECK(module.kernel_count >= least_kernels);
    CHECK_EQUAL(module.variable_count, variables);
    for (size_t i = 0; i < module.kernel_count; i++)
        CHECK_THAT(!module.kernels[i].declined, "%s: %s", module.kernels[i].symbol, module.kernels[i].declined);
    check_assembles(&module);
    rl_ptx_free(&module);
}

TEST(every_built_in_kernel_is_rewritten) {
    check_all_rewritten(REEL_SOURCE_DIR "/src/kernels/builtin.ptx", 10, 0);
}

TEST(bulk_copies_and_kernels_with_their_own_waits_are_rewritten) {
    check_all_rewritten(built_by_nvcc("hopper.O3.ptx"), 7, 0);
}

TEST(blackwell_and_multicast_kernels_are_rewritten) {
    need_ptxas_for_blackwell();
    check_all_rewritten(KERNEL_SOURCES "/rare.ptx", 5, 2);
}

TEST(special_kernels_are_declined_with_their_reasons) {
    struct ptx_module module = read_ptx(read_file(built_by_nvcc("special.O3.ptx")));
    for (const struct corpus_kernel *wanted = special_kernels; wanted->name; wanted++) {
        const char *reason = find_kernel(&module, wanted->name)->declined;
        CHECK_THAT(reason, "%s was rewritten", wanted->name);
        CHECK_CONTAINS(reason, wanted->reason);
    }
    CHECK(!module.rewritten);
    rl_ptx_free(&module);
}

TEST(a_declined_kernel_leaves_its_neighbours_rewritten) {
    need_ptxas();
    struct ptx_module module = read_ptx(read_file(built_by_nvcc("hazards.O3.ptx")));
    for (size_t i = 0; i < module.kernel_count; i++)
        CHECK_EQUAL(module.kernels[i].declined != NULL,
                    rl_span_among(rl_span_of(module.kernels[i].symbol), "consume_texture consume_unfenced_map"));
    CHECK_EQUAL(find_kernel(&module, "read_tally_through_pointer")->variable_count, 2);
    check_assembles(&module);
    rl_ptx_free(&module);
}

TEST(parameters_that_leave_just_enough_room_assemble) {
    need_ptxas();
    const char *const versions[] = {"8.0", "8.1"};
    const int sizes[] = {4348, 32760};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct blob text;
        text.size = (size_t)asprintf(&text.bytes,
                                     ".version %s\n.target sm_80\n.address_size 64\n"
                                     ".entry fits(.param .b8 p[%d]) { ret; }\n.entry full(.param .b8 p[%d]) { ret; }",
                                     versions[i], sizes[i], sizes[i] + 1);
        struct ptx_module module = read_ptx(text);
        CHECK(!module.kernels[0].declined && module.kernels[1].declined);
        check_assembles(&module);
        rl_ptx_free(&module);
    }
}

/* Each cut lies at the end of its allocation, where a sanitizer sees any read past it. Frees the image. */
static struct binary_facts check_every_cut(struct blob image, enum image_kind kind) {
    struct binary_facts facts;
    char *room = malloc(image.size);
    CHECK(room);
    for (size_t size = 0; size < image.size; size++) {
        char *cut = memcpy(room + image.size - size, image.bytes, size);
        CHECK_EQUAL(rl_image_kind(cut, size), size < 4 ? IMAGE_SOURCE : kind);
        CHECK_THAT(rl_image_check(cut, size, &facts) == REEL_INVALID, "%zu of %zu bytes passed", size, image.size);
    }
    CHECK_OK(rl_image_check(image.bytes, image.size, &facts));
    free(room);
    free(image.bytes);
    return facts;
}

TEST(every_cut_of_a_cubin_is_refused) {
    need_ptxas();
    struct blob text = read_file(built_by_nvcc("hazards.O3.ptx"));
    const char *const options[] = {NULL, "--compile-only"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        struct binary_facts facts = check_every_cut(assemble(text.bytes, options[i]), IMAGE_CUBIN);
        CHECK(facts.chip_count == 1 && facts.chips[0] == 90 && facts.may_have_variables);
    }
    free(text.bytes);
}

TEST(every_cut_of_a_fatbin_is_refused) {
    struct binary_facts facts = check_every_cut(read_file(built_by_nvcc("hazards.fatbin")), IMAGE_FATBIN);
    CHECK(facts.chip_count == 2 && facts.may_have_variables);
    CHECK(MIN(facts.chips[0], facts.chips[1]) == 80 && MAX(facts.chips[0], facts.chips[1]) == 90);
}
