/* A module that is parsed and printed assembles to the machine code of the original. */
#include "toolkit.h"

#include "support/reprint.h"

#include <elf.h>

/* Gives the name and the bytes of each function's code, one after another. */
static struct text code_of(const char *ptx) {
    struct blob cubin = assemble(ptx, NULL);
    const Elf64_Ehdr *header = (const void *)cubin.bytes;
    const Elf64_Shdr *sections = (const void *)(cubin.bytes + header->e_shoff);
    struct text code = {0};
    for (size_t i = 0; i < header->e_shnum; i++) {
        const char *name = cubin.bytes + sections[header->e_shstrndx].sh_offset + sections[i].sh_name;
        if (!(sections[i].sh_flags & SHF_EXECINSTR)) continue;
        rl_text_add(&code, name, strlen(name));
        rl_text_add(&code, cubin.bytes + sections[i].sh_offset, sections[i].sh_size);
    }
    CHECK(!code.failed && code.bytes.count);
    free(cubin.bytes);
    return code;
}

static bool have_same_code(const char *first, const char *second) {
    struct text a = code_of(first), b = code_of(second);
    bool same = a.bytes.count == b.bytes.count && memcmp(a.bytes.items, b.bytes.items, a.bytes.count) == 0;
    free(a.bytes.items);
    free(b.bytes.items);
    return same;
}

/* What is declined or unknown is printed as it was read, which would prove nothing. */
static void check_all_is_known(const struct ptx_outline *outline) {
    for (size_t i = 0; i < outline->definitions.count; i++) {
        struct ptx_body body;
        CHECK_OK(rl_ptx_parse(outline, outline->definitions.items[i], &body));
        CHECK_THAT(!body.declined, "definition %zu: %s", i, body.declined);
        for (size_t at = 0; at < body.instructions.count; at++) {
            struct ptx_mnemonic mnemonic = body.instructions.items[at].mnemonic;
            CHECK_THAT(mnemonic.opcode != PTX_OP_UNKNOWN, "%.*s is unknown", (int)rl_span_length(mnemonic.text),
                       mnemonic.text.start);
        }
        rl_ptx_body_free(&body);
    }
}

static void check_printed(const char *path) {
    need_ptxas();
    struct ptx_module module = read_ptx(read_file(path));
    char *printed;
    check_all_is_known(&module.outline);
    CHECK_OK(reprint_module(&module.outline, &printed));
    CHECK(strcmp(printed, module.outline.text) != 0);
    CHECK_THAT(have_same_code(module.outline.text, printed), "%s changed when it was printed", path);
    free(printed);
    rl_ptx_free(&module);
}

#define NVCC_TEST(source, flavour)                                                                                     \
    TEST(printed_##source##_##flavour##_has_the_same_code) {                                                           \
        check_printed(built_by_nvcc(#source "." #flavour ".ptx"));                                                     \
    }

NVCC_TEST(ordinary, O3)
NVCC_TEST(ordinary, G)
NVCC_TEST(ordinary, lineinfo)
NVCC_TEST(ordinary, sm_75)
NVCC_TEST(primitives, O3)
NVCC_TEST(primitives, G)
NVCC_TEST(special, O3)
NVCC_TEST(hazards, O3)
NVCC_TEST(hopper, O3)

TEST(printed_clang_has_the_same_code) {
    check_printed(KERNEL_SOURCES "/ordinary.clang.ptx");
}

TEST(printed_triton_has_the_same_code) {
    check_printed(built_by_triton("printed.triton.ptx"));
}

TEST(printed_built_in_kernels_have_the_same_code) {
    check_printed(REEL_SOURCE_DIR "/src/kernels/builtin.ptx");
}

TEST(printed_rare_syntax_has_the_same_code) {
    need_ptxas_for_blackwell();
    check_printed(KERNEL_SOURCES "/rare.ptx");
}

TEST(a_changed_constant_shows_in_the_code) {
#define STORES(value)                                                                                                  \
    ".version 7.8\n.target sm_90\n.address_size 64\n.global .u32 g; .entry k() { st.u32 [g], " value "; }"
    need_ptxas();
    CHECK(!have_same_code(STORES("1"), STORES("2")));
}
