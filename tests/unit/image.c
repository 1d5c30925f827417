/* Image kinds and bounds on images made here. tests/rewriter has those that nvcc makes. */
#include "image/image.h"
#include "support/test.h"

#include <elf.h>

#define NAMES "\0.nv.global\0.nv.shared.k\0counter\0$str"
enum { GLOBAL = 1, SHARED = 12, COUNTER = 25, STRING = 33 };

struct cubin {
    Elf64_Ehdr header;
    char names[40];
    Elf64_Sym symbol;
    Elf64_Shdr sections[4];
    Elf64_Phdr segment;
};

struct fatbin {
    uint32_t magic, version_and_header_size;
    uint64_t size;
    uint32_t kind, entry_header_size;
    uint64_t entry_size;
    uint32_t compressed_size, unused[2], chip, name_offset, name_size;
    uint64_t flags;
    struct cubin cubin;
};

static struct cubin make_cubin(void) {
    return (struct cubin){
        .header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, 1, 0x41, 8},
                   .e_machine = 190,
                   .e_flags = 0x6006402,
                   .e_shoff = offsetof(struct cubin, sections),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = 4,
                   .e_shstrndx = 1,
                   .e_phoff = offsetof(struct cubin, segment),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = 1},
        .names = NAMES,
        .symbol = {.st_name = COUNTER, .st_info = STT_OBJECT, .st_shndx = 3, .st_size = 4},
        .sections = {{0},
                     {.sh_type = SHT_STRTAB, .sh_offset = offsetof(struct cubin, names), .sh_size = sizeof NAMES},
                     {.sh_type = SHT_SYMTAB,
                      .sh_offset = offsetof(struct cubin, symbol),
                      .sh_size = sizeof(Elf64_Sym),
                      .sh_link = 1},
                     {.sh_name = GLOBAL, .sh_type = SHT_NOBITS, .sh_size = 1 << 30}},
        .segment = {.p_filesz = sizeof(struct cubin)},
    };
}

static struct fatbin make_fatbin(void) {
    return (struct fatbin){0xba55ed50,           0x100001,    sizeof(struct fatbin) - 16, 2, 48,
                           sizeof(struct cubin), .chip = 100, .cubin = make_cubin()};
}

static struct binary_facts facts;

/* Applies `change` to a fresh `image`, and checks it at an odd address. */
#define CHECK_CHANGED(kind, change, wanted)                                                                            \
    do {                                                                                                               \
        struct kind image = make_##kind();                                                                             \
        _Alignas(8) char bytes[sizeof image + 1];                                                                      \
        (change);                                                                                                      \
        CHECK_STATUS(rl_image_check(memcpy(bytes + 1, &image, sizeof image), sizeof image, &facts), wanted);           \
    } while (0)

static enum image_kind kind_of(const char *text) {
    return rl_image_kind(text, strlen(text));
}

TEST(kinds_are_told_by_content) {
    CHECK_EQUAL(kind_of("\xef\xbb\xbf// caf\xc3\xa9\r\n/* x */ .version 8.0"), IMAGE_PTX);
    CHECK_EQUAL(kind_of("// .version 8.0\n__global__ void k() {}"), IMAGE_SOURCE);
    CHECK_EQUAL(kind_of("/* .version"), IMAGE_SOURCE);
    CHECK_EQUAL(kind_of("\177ELF"), IMAGE_CUBIN);
    CHECK_EQUAL(kind_of("\x50\xed\x55\xba"), IMAGE_FATBIN);
    CHECK_EQUAL(rl_image_kind(NULL, 0), IMAGE_SOURCE);
}

TEST(the_chip_is_read_from_both_layouts_of_the_flags) {
    CHECK_CHANGED(cubin, (void)0, REEL_OK);
    CHECK(facts.chip_count == 1 && facts.chips[0] == 100);
    CHECK_CHANGED(cubin, (image.header.e_ident[EI_ABIVERSION] = 7, image.header.e_flags = 0x500556), REEL_OK);
    CHECK(facts.chip_count == 1 && facts.chips[0] == 86);
}

TEST(variables_are_ruled_out_only_where_they_can_be_seen) {
    CHECK_CHANGED(cubin, (void)0, REEL_OK);
    CHECK(facts.may_have_variables);
    CHECK_CHANGED(cubin, image.sections[3].sh_name = SHARED, REEL_OK);
    CHECK(!facts.may_have_variables);
    CHECK_CHANGED(cubin, image.sections[2].sh_type = SHT_PROGBITS, REEL_OK);
    CHECK(facts.may_have_variables);
    CHECK_CHANGED(fatbin, image.cubin.symbol.st_name = STRING, REEL_OK);
    CHECK(!facts.may_have_variables);
    CHECK_CHANGED(fatbin, (image.cubin.symbol.st_name = STRING, image.flags = 0x8000), REEL_OK);
    CHECK(facts.may_have_variables && facts.chips[0] == 100);
}

TEST(section_counts_may_stand_in_the_first_section) {
    CHECK_CHANGED(cubin, (image.header.e_shnum = 0, image.sections[0].sh_size = 4), REEL_OK);
    CHECK_CHANGED(cubin, (image.header.e_shnum = 0, image.sections[0].sh_size = 1ULL << 58), REEL_INVALID);
    CHECK_CHANGED(cubin, (image.header.e_shstrndx = SHN_XINDEX, image.sections[0].sh_link = 1), REEL_OK);
}

TEST(a_cubin_with_a_part_outside_it_is_refused) {
    CHECK_CHANGED(cubin, image.header.e_machine = EM_X86_64, REEL_INVALID);
    CHECK_CHANGED(cubin, image.header.e_shoff = UINT64_MAX - 8, REEL_INVALID);
    CHECK_CHANGED(cubin, image.header.e_shstrndx = 4, REEL_INVALID);
    CHECK_CHANGED(cubin, image.header.e_phnum = 2, REEL_INVALID);
    CHECK_CHANGED(cubin, image.segment.p_offset = 1, REEL_INVALID);
    CHECK_CHANGED(cubin, image.sections[1].sh_size--, REEL_INVALID);
    CHECK_CHANGED(cubin, image.symbol.st_name = sizeof NAMES, REEL_INVALID);
    CHECK_CHANGED(cubin, image.symbol.st_shndx = 4, REEL_INVALID);
    CHECK_CHANGED(cubin, image.sections[3].sh_type = SHT_PROGBITS, REEL_INVALID);
    CHECK_CONTAINS(rl_cause(), "a section needs 1073741824 bytes");
}

TEST(a_fatbin_with_a_part_outside_it_is_refused) {
    CHECK_CHANGED(fatbin, image.size++, REEL_INVALID);
    CHECK_CHANGED(fatbin, image.entry_header_size = 0, REEL_INVALID);
    CHECK_CHANGED(fatbin, image.entry_size = UINT64_MAX - 47, REEL_INVALID);
    CHECK_CHANGED(fatbin, image.name_size = 1 << 20, REEL_INVALID);
    CHECK_CHANGED(fatbin, (image.flags = 0x2000, image.compressed_size = 1 << 20), REEL_INVALID);
    CHECK_CHANGED(fatbin, image.cubin.segment.p_filesz++, REEL_INVALID);
}
