/* The header of a fatbin's entry. */
#include "image/entries.h"

struct entry_header {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t packed_size, options_offset, code_version, chip, name_offset, name_size;
    uint64_t flags;
};

enum { UNPACKED_SIZE_OFFSET = 56 };
enum { FLAG_DEBUG = 0x2, FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_SUFFIX_A = 0x100000, FLAG_SUFFIX_F = 0x200000 };

reel_status rl_fatbin_entries(struct bytes file, struct bytes *out) {
    struct fatbin_header header;
    TRY(rl_copy_part(file, 0, sizeof header, "the fatbin's header", &header));
    TRY(rl_require(header.header_size >= sizeof header && header.size, "the fatbin has no entries"));
    return rl_part(file, header.header_size, header.size, "the fatbin's content", out);
}

static void read_flags(uint64_t flags, struct fatbin_entry *entry) {
    if (flags & FLAG_SUFFIX_F) entry->suffix = SUFFIX_F;
    if (flags & FLAG_SUFFIX_A) entry->suffix = SUFFIX_A;
    if (flags & FLAG_LZ4) entry->packing = PACKED_LZ4;
    if (flags & FLAG_ZSTD) entry->packing = PACKED_ZSTD;
    entry->is_for_debugging = flags & FLAG_DEBUG;
}

reel_status rl_fatbin_take_entry(struct bytes *rest, struct fatbin_entry *out) {
    struct entry_header header;
    struct bytes name;
    TRY(rl_copy_part(*rest, 0, sizeof header, "an entry's header", &header));
    TRY(rl_require(header.header_size >= sizeof header, "an entry's header is too short"));
    *out = (struct fatbin_entry){.kind = header.kind, .chip = header.chip, .options_offset = header.options_offset};
    read_flags(header.flags, out);
    TRY(rl_part(*rest, 0, header.header_size, "an entry's header", &out->header));
    TRY(rl_part(*rest, header.header_size, header.size, "an entry", &out->payload));
    struct bytes whole = {rest->start, out->header.size + out->payload.size};
    TRY(rl_part(whole, header.name_offset, header.name_size, "an entry's name", &name));
    *rest = (struct bytes){rest->start + whole.size, rest->size - whole.size};
    if (out->packing == PACKED_NOT) return REEL_OK;
    if (out->header.size >= UNPACKED_SIZE_OFFSET + sizeof out->unpacked_size)
        memcpy(&out->unpacked_size, out->header.start + UNPACKED_SIZE_OFFSET, sizeof out->unpacked_size);
    return rl_part(out->payload, 0, header.packed_size, "compressed code", &out->payload);
}

reel_status rl_fatbin_entry_options(const struct fatbin_entry *entry, struct bytes *out) {
    struct {
        uint32_t offset, size;
    } place = {0};
    if (entry->options_offset)
        TRY(rl_copy_part(entry->header, entry->options_offset, sizeof place, "an entry's options", &place));
    TRY(rl_part(entry->header, place.offset, place.size, "an entry's options", out));
    *out = rl_up_to_nul(*out);
    return REEL_OK;
}
