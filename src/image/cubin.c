/* Walks a cubin's sections. Every read goes through rl_part(), which holds it against the size. */
#include "image/cubin.h"

#include "image/image.h"
#include "image/tables.h"

#include <elf.h>

enum {
    CUDA_MACHINE = 190,
    CUDA_OBJECT = 13,       /* the symbol type of variables in relocatable cubins */
    CUDA_KERNEL = 0x10,     /* in a symbol's st_other */
    CHIP_IN_SECOND_BYTE = 8 /* of the flags, from this ABI version on; before it, in the first */
};

/* Section types that take no room in the file, like SHT_NOBITS. */
enum { CUDA_GLOBAL = 0x70000007, CUDA_LOCAL = 0x70000009, CUDA_SHARED = 0x7000000a, CUDA_RESERVED = 0x70000015 };

struct cubin {
    struct bytes file, sections;
    Elf64_Ehdr header;
    uint32_t section_names;
};

static reel_status read_section(const struct cubin *cubin, uint64_t index, Elf64_Shdr *header, struct bytes *content) {
    TRY(rl_copy_part(cubin->sections, index * sizeof *header, sizeof *header, "a section's header", header));
    *content = (struct bytes){cubin->file.start, 0};
    switch (header->sh_type) {
    case SHT_NULL:
    case SHT_NOBITS:
    case CUDA_GLOBAL:
    case CUDA_LOCAL:
    case CUDA_SHARED:
    case CUDA_RESERVED: return REEL_OK;
    default: return rl_part(cubin->file, header->sh_offset, header->sh_size, "a section", content);
    }
}

static bool name_begins(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static reel_status read_name(const struct cubin *cubin, uint32_t table, uint32_t offset, const char **out) {
    Elf64_Shdr header;
    struct bytes names;
    TRY(read_section(cubin, table, &header, &names));
    TRY(rl_require(offset < names.size && !names.start[names.size - 1], "a name lies outside its table"));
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
        TRY(rl_copy_part(table, offset, sizeof symbol, "a symbol", &symbol));
        TRY(read_symbol(cubin, names, &symbol, &is_variable));
        *has_variables |= is_variable;
    }
    return REEL_OK;
}

static reel_status check_sections(const struct cubin *cubin, bool *may_have_variables) {
    bool has_symbols = false;
    for (size_t i = 0; i < cubin->sections.size / sizeof(Elf64_Shdr); i++) {
        Elf64_Shdr header;
        struct bytes content;
        const char *name;
        TRY(read_section(cubin, i, &header, &content));
        TRY(read_name(cubin, cubin->section_names, header.sh_name, &name));
        if (header.sh_type != SHT_SYMTAB) continue;
        TRY(rl_require(!has_symbols, "it has two symbol tables"));
        has_symbols = true;
        TRY(check_symbols(cubin, header.sh_link, content, may_have_variables));
    }
    *may_have_variables |= !has_symbols;
    return REEL_OK;
}

/* Numbers too large for the file's header stand in that of section 0. */
static reel_status find_sections(struct cubin *cubin) {
    const Elf64_Ehdr *header = &cubin->header;
    Elf64_Shdr first;
    TRY(rl_require(header->e_shoff && header->e_shentsize == sizeof first, "it has no table of sections"));
    TRY(rl_copy_part(cubin->file, header->e_shoff, sizeof first, "the table of sections", &first));
    uint64_t count = header->e_shnum ? header->e_shnum : MIN(first.sh_size, UINT32_MAX);
    cubin->section_names = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    return rl_part(cubin->file, header->e_shoff, count * sizeof first, "the table of sections", &cubin->sections);
}

static reel_status check_segments(const struct cubin *cubin) {
    const Elf64_Ehdr *header = &cubin->header;
    Elf64_Phdr segment;
    struct bytes table, content;
    if (!header->e_phnum) return REEL_OK;
    TRY(rl_require(header->e_phentsize == sizeof segment, "its segments have headers of the wrong size"));
    TRY(rl_part(cubin->file, header->e_phoff, header->e_phnum * sizeof segment, "the table of segments", &table));
    for (size_t offset = 0; offset < table.size; offset += sizeof segment) {
        memcpy(&segment, table.start + offset, sizeof segment);
        TRY(rl_part(cubin->file, segment.p_offset, segment.p_filesz, "a segment", &content));
    }
    return REEL_OK;
}

static reel_status open_cubin(struct bytes file, struct cubin *out) {
    *out = (struct cubin){.file = file};
    const Elf64_Ehdr *header = &out->header;
    TRY(rl_copy_part(file, 0, sizeof *header, "the cubin's header", &out->header));
    if (!rl_opens_with(file, ELFMAG) || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_ident[EI_DATA] != ELFDATA2LSB || header->e_machine != CUDA_MACHINE)
        return FAIL(REEL_INVALID,
                    "the image is not a 64-bit ELF file for a CUDA chip; for an object file or a library of "
                    "the host's, " HOW_TO_LINK);
    return find_sections(out);
}

static bool has_old_flags(const struct cubin *cubin) {
    return cubin->header.e_ident[EI_ABIVERSION] < CHIP_IN_SECOND_BYTE;
}

static uint32_t chip_of(const struct cubin *cubin) {
    return (cubin->header.e_flags >> (has_old_flags(cubin) ? 0 : 8)) & 0xff;
}

reel_status rl_cubin_check(struct bytes file, uint32_t *out_chip, bool *may_have_variables) {
    struct cubin cubin;
    TRY(open_cubin(file, &cubin));
    *out_chip = chip_of(&cubin);
    TRY(check_segments(&cubin));
    return check_sections(&cubin, may_have_variables);
}

/* The driver defines these for every module. */
static bool is_system_call(const char *name) {
    static const char *const calls[] = {"vprintf", "malloc", "free", "__assertfail"};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strcmp(name, calls[i]) == 0) return true;
    return name_begins(name, "__cuda_syscall") || name_begins(name, "cudaGraph") || name_begins(name, ".nv.");
}

/* A function that was not inlined is a symbol "$kernel$function". The assembler's own routines do not recurse. */
static size_t length_of_caller(const char *name) {
    const char *callee = name[0] == '$' ? strchr(name + 1, '$') : NULL;
    return callee && !name_begins(callee, "$__") ? (size_t)(callee - name - 1) : 0;
}

/* Empty if the symbol is not of that kind. */
static struct bytes name_to_list(enum cubin_symbols which, const Elf64_Sym *symbol, const char *name) {
    bool is_defined = symbol->st_shndx != SHN_UNDEF, is_function = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
    if (which == CUBIN_CALLERS) return (struct bytes){name + 1, is_function ? length_of_caller(name) : 0};
    bool is_listed = which == CUBIN_KERNELS
                         ? is_defined && is_function && symbol->st_other & CUDA_KERNEL
                         : !is_defined && ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL && !is_system_call(name);
    return (struct bytes){name, is_listed ? strlen(name) : 0};
}

static reel_status visit_symbols(const struct cubin *cubin, uint32_t names, struct bytes table,
                                 enum cubin_symbols which, struct kernel_visitor visitor) {
    for (size_t offset = 0; offset < table.size; offset += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        const char *name;
        TRY(rl_copy_part(table, offset, sizeof symbol, "a symbol", &symbol));
        TRY(read_name(cubin, names, symbol.st_name, &name));
        struct bytes listed = name_to_list(which, &symbol, name);
        if (listed.size) TRY(visitor.visit(visitor.context, listed));
    }
    return REEL_OK;
}

reel_status rl_cubin_list(struct bytes file, enum cubin_symbols which, struct kernel_visitor visitor) {
    struct cubin cubin;
    TRY(open_cubin(file, &cubin));
    for (size_t i = 0; i < cubin.sections.size / sizeof(Elf64_Shdr); i++) {
        Elf64_Shdr header;
        struct bytes content;
        TRY(read_section(&cubin, i, &header, &content));
        if (header.sh_type == SHT_SYMTAB) return visit_symbols(&cubin, header.sh_link, content, which, visitor);
    }
    return REEL_OK;
}

/* Gives no bytes after the last. */
static reel_status next_code_section(const struct cubin *cubin, size_t *index, struct bytes *out) {
    while (*index < cubin->sections.size / sizeof(Elf64_Shdr)) {
        Elf64_Shdr header;
        const char *name;
        TRY(read_section(cubin, (*index)++, &header, out));
        TRY(read_name(cubin, cubin->section_names, header.sh_name, &name));
        if (out->size && (name_begins(name, ".text.") || name_begins(name, ".nv.constant2"))) return REEL_OK;
    }
    out->size = 0;
    return REEL_OK;
}

bool rl_cubins_have_same_code(struct bytes a, struct bytes b) {
    struct cubin cubins[2];
    size_t indices[2] = {0};
    if (open_cubin(a, &cubins[0]) != REEL_OK || open_cubin(b, &cubins[1]) != REEL_OK) return false;
    for (bool has_code = false;; has_code = true) {
        struct bytes x, y;
        if (next_code_section(&cubins[0], &indices[0], &x) != REEL_OK ||
            next_code_section(&cubins[1], &indices[1], &y) != REEL_OK || x.size != y.size)
            return false;
        if (!x.size) return has_code;
        if (memcmp(x.start, y.start, x.size) != 0) return false;
    }
}

static reel_status read_note(struct bytes section, struct bytes *out) {
    Elf64_Nhdr header;
    TRY(rl_copy_part(section, 0, sizeof header, "a note's header", &header));
    return rl_part(section, sizeof header + rl_round_up(header.n_namesz, 4), header.n_descsz, "a note", out);
}

/* The note begins with a version and five offsets into the strings that follow. */
static reel_status read_tool_note(struct bytes section, struct bytes *out_options) {
    struct {
        uint32_t version, object, tool, release, branch, options;
    } fields;
    struct bytes note, options;
    TRY(read_note(section, &note));
    TRY(rl_copy_part(note, 0, sizeof fields, "the tool's note", &fields));
    uint64_t offset = sizeof fields + (uint64_t)fields.options;
    TRY(rl_part(note, offset, note.size - MIN(offset, note.size), "the tool's options", &options));
    *out_options = rl_up_to_nul(options);
    return REEL_OK;
}

static reel_status read_target_note(struct bytes section, uint32_t *out_ptx_chip) {
    struct {
        uint16_t version, ptx_chip;
    } fields;
    struct bytes note;
    TRY(read_note(section, &note));
    TRY(rl_copy_part(note, 0, sizeof fields, "the target's note", &fields));
    *out_ptx_chip = fields.ptx_chip;
    return REEL_OK;
}

reel_status rl_cubin_read_origin(struct bytes file, struct cubin_origin *out) {
    struct cubin cubin;
    TRY(open_cubin(file, &cubin));
    *out = (struct cubin_origin){.ptx_chip = has_old_flags(&cubin) ? (cubin.header.e_flags >> 16) & 0xff : 0};
    for (size_t i = 0; i < cubin.sections.size / sizeof(Elf64_Shdr); i++) {
        Elf64_Shdr header;
        struct bytes content;
        const char *name;
        TRY(read_section(&cubin, i, &header, &content));
        if (header.sh_type != SHT_NOTE) continue;
        TRY(read_name(&cubin, cubin.section_names, header.sh_name, &name));
        if (strcmp(name, ".note.nv.tkinfo") == 0) TRY(read_tool_note(content, &out->options));
        if (strcmp(name, ".note.nv.cuinfo") == 0) TRY(read_target_note(content, &out->ptx_chip));
    }
    return REEL_OK;
}
