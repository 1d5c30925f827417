/* Fatbins that are put together here, and those that nvcc has built. */
#ifndef REEL_TESTS_FATBINS_H
#define REEL_TESTS_FATBINS_H

#include "base/file.h"
#include "image/entries.h"
#include "image/fatbin.h"
#include "support/test.h"

#include <elf.h>
#include <limits.h>
#include <stdio.h>

#define PTX_FOR(target) ".version 8.0\n.target " target "\n.address_size 64\n"
#define SM_90 ((struct code_target){90, 90})

enum { LZ4 = 0x2000, ZSTD = 0x8000, FOR_A = 0x100000, FOR_F = 0x200000 };

struct made_entry {
    uint16_t kind;
    uint32_t chip;
    const char *text; /* of PTX; for a cubin, the options in its note */
    uint64_t flags;
    const char *options;
    uint64_t stated_size; /* in place of the true unpacked size */
    uint16_t made_from;   /* the architecture in a cubin's note */
};

struct made_header {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t packed_size, options_offset, code_version, chip, name_offset, name_size;
    uint64_t flags, unused, unpacked_size;
    uint32_t options_place, options_size;
    char options[120];
};

struct made_fatbin {
    struct fatbin_header header;
    char entries[4096];
};

#define NOTE_NAMES "\0.note.nv.tkinfo\0.note.nv.cuinfo"

static inline size_t put_cubin(const struct made_entry *entry, char *out) {
    struct noted_cubin {
        Elf64_Ehdr header;
        Elf64_Shdr sections[4];
        uint32_t target_note[4], tool_note[9];
        char options[60], names[40];
    } cubin = {
        .header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, 1, 0x41, 8},
                   .e_machine = 190,
                   .e_shoff = sizeof(Elf64_Ehdr),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = 4,
                   .e_shstrndx = 1},
        .sections =
            {{0},
             {.sh_type = SHT_STRTAB, .sh_offset = offsetof(struct noted_cubin, names), .sh_size = 40},
             {.sh_name = 1, .sh_type = SHT_NOTE, .sh_offset = offsetof(struct noted_cubin, tool_note), .sh_size = 96},
             {.sh_name = 17,
              .sh_type = SHT_NOTE,
              .sh_offset = offsetof(struct noted_cubin, target_note),
              .sh_size = 16}},
        .target_note = {0, 4, 0, (uint32_t)entry->made_from << 16},
        .tool_note = {0, 84},
        .names = NOTE_NAMES,
    };
    snprintf(cubin.options, sizeof cubin.options, "%s", entry->text ? entry->text : "");
    memcpy(out, &cubin, sizeof cubin);
    return sizeof cubin;
}

/* Both formats can hold a short text as it is, behind a few bytes that give its size. */
static inline size_t put_text(const struct made_entry *entry, char *out) {
    size_t size = strlen(entry->text) + 1, used = 0;
    CHECK(size >= 15 && size < 256);
    if (entry->flags & LZ4) {
        const unsigned char start[] = {0xf0, (unsigned char)(size - 15)};
        memcpy(out, start, used = sizeof start);
    } else if (entry->flags & ZSTD) {
        const unsigned char start[] = {0x28,
                                       0xb5,
                                       0x2f,
                                       0xfd,
                                       0x20,
                                       (unsigned char)size,
                                       (unsigned char)(size << 3 | 1),
                                       (unsigned char)(size >> 5),
                                       0};
        memcpy(out, start, used = sizeof start);
    }
    memcpy(out + used, entry->text, size);
    return used + size;
}

static inline struct image make_fatbin(struct made_fatbin *out, const struct made_entry *entries) {
    *out = (struct made_fatbin){.header = {0xba55ed50, 1, sizeof out->header, 0}};
    for (const struct made_entry *entry = entries; entry->kind; entry++) {
        char *at = out->entries + out->header.size;
        struct made_header header = {.kind = entry->kind,
                                     .header_size = sizeof header,
                                     .chip = entry->chip,
                                     .flags = entry->flags,
                                     .options_offset = offsetof(struct made_header, options_place),
                                     .options_place = offsetof(struct made_header, options),
                                     .options_size = sizeof header.options};
        header.size = (entry->kind == ENTRY_CUBIN ? put_cubin : put_text)(entry, at + sizeof header);
        header.packed_size = (uint32_t)header.size;
        if (entry->text) header.unpacked_size = entry->stated_size ? entry->stated_size : strlen(entry->text) + 1;
        snprintf(header.options, sizeof header.options, "%s", entry->options ? entry->options : "");
        memcpy(at, &header, sizeof header);
        out->header.size += sizeof header + header.size;
    }
    return (struct image){out, sizeof out->header + out->header.size};
}

/* It lasts until the end of the block. */
#define FATBIN(...) make_fatbin(&(struct made_fatbin){0}, (const struct made_entry[]){__VA_ARGS__, {0}})
#define PTX(number, ...)                                                                                               \
    { ENTRY_PTX, number, .text = __VA_ARGS__ }
#define CUBIN(...)                                                                                                     \
    { ENTRY_CUBIN, .chip = __VA_ARGS__ }

static inline struct image text_image(const char *text) {
    return (struct image){text, strlen(text)};
}

/* The path is good until the next call. */
static inline const char *built_by_nvcc(const char *name) {
#ifdef FATBINS_DIR
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", FATBINS_DIR, name);
    return path;
#else
    test_skip("%s needs nvcc, which was not found", name);
#endif
}

static inline void check_ptx(struct found_ptx found, const char *part, const char *file, int line) {
    if (!found.text) test_fail(file, line, "there is no PTX, because %s", found.obstacle.cause);
    if (!strstr(found.text, part) || found.obstacle.cause) test_fail(file, line, "no \"%s\" in %s", part, found.text);
    free(found.text);
}

static inline void check_obstacle(struct found_ptx found, const char *part, const char *file, int line) {
    if (found.text || !found.obstacle.cause) test_fail(file, line, "there is no obstacle");
    if (!strstr(found.obstacle.cause, part)) test_fail(file, line, "no \"%s\" in: %s", part, found.obstacle.cause);
}

#define CHECK_PTX(found, part) check_ptx(found, part, __FILE__, __LINE__)
#define CHECK_OBSTACLE(found, part) check_obstacle(found, part, __FILE__, __LINE__)

#endif
