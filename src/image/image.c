/* Walks cubins and fatbins. Every read goes through part(), which holds it against the size. */
#include "image/image.h"

#include "base/text.h"
#include "image/blanks.h"
#include "image/tables.h"

#include <elf.h>

#define FATBIN_MAGIC "\x50\xed\x55\xba"

enum {
    CUDA_MACHINE = 190,
    CUDA_OBJECT = 13,       /* the symbol type of variables in relocatable cubins */
    CHIP_IN_SECOND_BYTE = 8 /* of the flags, from this ABI version on; before it, in the first */
};

/* Section types that take no room in the file, like SHT_NOBITS. */
enum { CUDA_GLOBAL = 0x70000007, CUDA_LOCAL = 0x70000009, CUDA_SHARED = 0x7000000a, CUDA_RESERVED = 0x70000015 };

struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

struct fatbin_entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t compressed_size, options_offset, code_version, chip, name_offset, name_size;
    uint64_t flags;
};

enum { ENTRY_CUBIN = 2, ENTRY_COMPRESSED = 0x2000 | 0x8000 };

struct bytes {
    const char *start;
    size_t size;
};

struct cubin {
    struct bytes file, sections;
    Elf64_Ehdr header;
    uint32_t section_names;
};

static bool begins(struct bytes bytes, const char *magic) {
    return bytes.size >= strlen(magic) && memcmp(bytes.start, magic, strlen(magic)) == 0;
}

enum image_kind rl_image_kind(const void *image, size_t size) {
    struct bytes bytes = {size ? image : "", size};
    if (begins(bytes, ELFMAG)) return IMAGE_CUBIN;
    if (begins(bytes, FATBIN_MAGIC)) return IMAGE_FATBIN;
    /* PTX opens with a directive, and no C++ opens with a dot. */
    const char *end = bytes.start + size, *first = rl_skip_blanks(rl_skip_byte_order_mark(bytes.start, size), end);
    return first < end && *first == '.' ? IMAGE_PTX : IMAGE_SOURCE;
}

static reel_status part(struct bytes whole, uint64_t offset, uint64_t size, const char *what, struct bytes *out) {
    if (offset > whole.size || size > whole.size - offset)
        return FAIL(REEL_INVALID, "the image is cut off or damaged: %s needs %llu bytes at %llu, but there are %zu",
                    what, (unsigned long long)size, (unsigned long long)offset, whole.size);
    *out = (struct bytes){whole.start + offset, size};
    return REEL_OK;
}

static reel_status copy_part(struct bytes whole, uint64_t offset, size_t size, const char *what, void *out) {
    struct bytes found;
    TRY(part(whole, offset, size, what, &found));
    memcpy(out, found.start, size);
    return REEL_OK;
}

static reel_status require(bool holds, const char *what) {
    return holds ? REEL_OK : FAIL(REEL_INVALID, "the image is damaged: %s", what);
}

static void add_chip(struct binary_facts *facts, uint32_t chip) {
    for (size_t i = 0; i < facts->chip_count; i++)
        if (facts->chips[i] == (int)chip) return;
    if (facts->chip_count < COUNT_OF(facts->chips)) facts->chips[facts->chip_count++] = (int)chip;
}

static reel_status read_section(const struct cubin *cubin, uint64_t index, Elf64_Shdr *header, struct bytes *content) {
    TRY(copy_part(cubin->sections, index * sizeof *header, sizeof *header, "a section's header", header));
    *content = (struct bytes){cubin->file.start, 0};
    switch (header->sh_type) {
    case SHT_NULL:
    case SHT_NOBITS:
    case CUDA_GLOBAL:
    case CUDA_LOCAL:
    case CUDA_SHARED:
    case CUDA_RESERVED: return REEL_OK;
    default: return part(cubin->file, header->sh_offset, header->sh_size, "a section", content);
    }
}

static bool name_begins(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static reel_status read_name(const struct cubin *cubin, uint32_t table, uint32_t offset, const char **out) {
    Elf64_Shdr header;
    struct bytes names;
    TRY(read_section(cubin, table, &header, &names));
    TRY(require(offset < names.size && !names.start[names.size - 1], "a name lies outside its table"));
    *out = names.start + offset;
    return REEL_OK;
}

static reel_status read_symbol(const struct cubin *cubin, uint32_t names, const Elf64_Sym *symbol, bool *is_variable) {
    const char *name, *place;
    TRY(read_name(cubin, names, symbol->st_name, &name));
    int type = ELF64_ST_TYPE(symbol->st_info);
    *is_variable = (type == STT_OBJECT || type == CUDA_OBJECT) && symbol->st_shndx != SHN_UNDEF &&
                   !rl_is_compiler_table(name, symbol->st_size == 1);
    if (!*is_variable || symbol->st_shndx >= SHN_LORESERVE) return REEL_OK;
    Elf64_Shdr section;
    struct bytes content;
    TRY(read_section(cubin, symbol->st_shndx, &section, &content));
    TRY(read_name(cubin, cubin->section_names, section.sh_name, &place));
    /* Constant bank 0 holds a kernel's parameters. */
    *is_variable =
        !name_begins(place, ".nv.shared") && !name_begins(place, ".nv.local") && !name_begins(place, ".nv.constant0");
    return REEL_OK;
}

static reel_status check_symbols(const struct cubin *cubin, uint32_t names, struct bytes table, bool *has_variables) {
    for (size_t offset = 0; offset < table.size; offset += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        bool is_variable;
        TRY(copy_part(table, offset, sizeof symbol, "a symbol", &symbol));
        TRY(read_symbol(cubin, names, &symbol, &is_variable));
        *has_variables |= is_variable;
    }
    return REEL_OK;
}

static reel_status check_sections(const struct cubin *cubin, struct binary_facts *facts) {
    bool has_symbols = false;
    for (size_t i = 0; i < cubin->sections.size / sizeof(Elf64_Shdr); i++) {
        Elf64_Shdr header;
        struct bytes content;
        const char *name;
        TRY(read_section(cubin, i, &header, &content));
        TRY(read_name(cubin, cubin->section_names, header.sh_name, &name));
        if (header.sh_type != SHT_SYMTAB) continue;
        TRY(require(!has_symbols, "it has two symbol tables"));
        has_symbols = true;
        TRY(check_symbols(cubin, header.sh_link, content, &facts->may_have_variables));
    }
    facts->may_have_variables |= !has_symbols;
    return REEL_OK;
}

/* Numbers too large for the file's header stand in that of section 0. */
static reel_status find_sections(struct cubin *cubin) {
    const Elf64_Ehdr *header = &cubin->header;
    Elf64_Shdr first;
    TRY(require(header->e_shoff && header->e_shentsize == sizeof first, "it has no table of sections"));
    TRY(copy_part(cubin->file, header->e_shoff, sizeof first, "the table of sections", &first));
    uint64_t count = header->e_shnum ? header->e_shnum : MIN(first.sh_size, UINT32_MAX);
    cubin->section_names = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    return part(cubin->file, header->e_shoff, count * sizeof first, "the table of sections", &cubin->sections);
}

static reel_status check_segments(const struct cubin *cubin) {
    const Elf64_Ehdr *header = &cubin->header;
    Elf64_Phdr segment;
    struct bytes table, content;
    if (!header->e_phnum) return REEL_OK;
    TRY(require(header->e_phentsize == sizeof segment, "its segments have headers of the wrong size"));
    TRY(part(cubin->file, header->e_phoff, header->e_phnum * sizeof segment, "the table of segments", &table));
    for (size_t offset = 0; offset < table.size; offset += sizeof segment) {
        memcpy(&segment, table.start + offset, sizeof segment);
        TRY(part(cubin->file, segment.p_offset, segment.p_filesz, "a segment", &content));
    }
    return REEL_OK;
}

static reel_status check_cubin(struct bytes file, struct binary_facts *facts) {
    struct cubin cubin = {.file = file};
    const Elf64_Ehdr *header = &cubin.header;
    TRY(copy_part(file, 0, sizeof *header, "the cubin's header", &cubin.header));
    if (!begins(file, ELFMAG) || header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        header->e_machine != CUDA_MACHINE)
        return FAIL(REEL_INVALID, "the image is not a 64-bit ELF file for a CUDA chip");
    add_chip(facts, (header->e_flags >> (header->e_ident[EI_ABIVERSION] >= CHIP_IN_SECOND_BYTE ? 8 : 0)) & 0xff);
    TRY(find_sections(&cubin));
    TRY(check_segments(&cubin));
    return check_sections(&cubin, facts);
}

/* Moves `offset` to the next entry. */
static reel_status check_entry(struct bytes entries, size_t *offset, struct binary_facts *facts) {
    struct fatbin_entry entry;
    struct bytes header, payload, inner;
    TRY(copy_part(entries, *offset, sizeof entry, "an entry's header", &entry));
    TRY(require(entry.header_size >= sizeof entry, "an entry's header is too short"));
    TRY(part(entries, *offset, entry.header_size, "an entry's header", &header));
    TRY(part(entries, *offset + header.size, entry.size, "an entry", &payload));
    TRY(part((struct bytes){header.start, header.size + payload.size}, entry.name_offset, entry.name_size,
             "an entry's name", &inner));
    *offset += header.size + payload.size;
    if (entry.flags & ENTRY_COMPRESSED) {
        TRY(part(payload, 0, entry.compressed_size, "compressed code", &inner));
    } else if (entry.kind == ENTRY_CUBIN) {
        return check_cubin(payload, facts);
    }
    add_chip(facts, entry.chip);
    facts->may_have_variables = true;
    return REEL_OK;
}

static reel_status check_fatbin(struct bytes file, struct binary_facts *facts) {
    struct fatbin_header header;
    struct bytes entries;
    TRY(copy_part(file, 0, sizeof header, "the fatbin's header", &header));
    TRY(require(header.header_size >= sizeof header && header.size, "the fatbin has no entries"));
    TRY(part(file, header.header_size, header.size, "the fatbin's content", &entries));
    for (size_t offset = 0; offset < entries.size;) TRY(check_entry(entries, &offset, facts));
    return REEL_OK;
}

reel_status rl_image_check(const void *image, size_t size, struct binary_facts *out) {
    struct bytes file = {image, size};
    *out = (struct binary_facts){0};
    reel_status status = begins(file, FATBIN_MAGIC) ? check_fatbin(file, out) : check_cubin(file, out);
    if (status != REEL_OK) *out = (struct binary_facts){0};
    return status;
}

reel_status rl_image_check_source(const char *path, const char *text, size_t size) {
    size_t length = strlen(text);
    if (length + 1 >= size) return REEL_OK;
    return FAIL(REEL_INVALID, "\"%s\" is not PTX, a cubin or a fatbin, nor text: byte %zu is a NUL", path, length);
}
