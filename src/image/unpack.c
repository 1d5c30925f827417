/* Loads the two decompressors, and calls them. */
#include "image/unpack.h"

static struct {
    size_t (*zstd)(void *out, size_t capacity, const void *packed, size_t packed_size);
    int (*lz4)(const char *packed, char *out, int packed_size, int capacity);
} decompress;

#define INSTALL_ZSTD "install the package libzstd1 or libzstd, or name the file in REEL_LIBZSTD"
#define INSTALL_LZ4 "install the package liblz4-1 or lz4-libs, or name the file in REEL_LIBLZ4"

struct library rl_zstd_library = {
    .title = "zstd",
    .advice = INSTALL_ZSTD,
    .variable = "REEL_LIBZSTD",
    .files = (const char *const[]){"libzstd.so.1", NULL},
    .symbols = &(const struct library_symbol){"ZSTD_decompress", 0, false},
    .symbol_count = 1,
    .table = &decompress.zstd,
};

struct library rl_lz4_library = {
    .title = "LZ4",
    .advice = INSTALL_LZ4,
    .variable = "REEL_LIBLZ4",
    .files = (const char *const[]){"liblz4.so.1", NULL},
    .symbols = &(const struct library_symbol){"LZ4_decompress_safe", 0, false},
    .symbol_count = 1,
    .table = &decompress.lz4,
};

static struct unpacker {
    struct library *library;
    struct obstacle if_missing;
    _Atomic bool is_missing;
} unpackers[] = {
    [PACKED_LZ4] = {&rl_lz4_library,
                    {"a fatbin that may hold its PTX needs liblz4.so.1, which is missing", INSTALL_LZ4},
                    false},
    [PACKED_ZSTD] = {&rl_zstd_library,
                     {"a fatbin that may hold its PTX needs libzstd.so.1, which is missing", INSTALL_ZSTD},
                     false},
};

static bool load(struct unpacker *unpacker) {
    if (!unpacker->is_missing && rl_library_load(unpacker->library) != REEL_OK) unpacker->is_missing = true;
    return !unpacker->is_missing;
}

void rl_unpackers_load(void) {
    load(&unpackers[PACKED_LZ4]);
    load(&unpackers[PACKED_ZSTD]);
}

/* Neither library's error codes can pass for a size within the limit. */
static bool fills(const struct fatbin_entry *entry, char *out, size_t size) {
    struct bytes packed = entry->payload;
    if (entry->packing == PACKED_ZSTD) return decompress.zstd(out, size, packed.start, packed.size) == size;
    return decompress.lz4(packed.start, out, (int)packed.size, (int)size) == (int)size;
}

reel_status rl_unpack(const struct fatbin_entry *entry, struct unpacked *out, struct obstacle *obstacle) {
    *out = (struct unpacked){entry->payload, NULL};
    if (entry->packing == PACKED_NOT) return REEL_OK;
    size_t size = entry->unpacked_size;
    if (size > MAX_UNPACKED_BYTES || entry->payload.size > MAX_UNPACKED_BYTES)
        return rl_obstruct(obstacle, (struct obstacle){"a fatbin that may hold its PTX unpacks to more than 256 MiB",
                                                       "split the source file, or build it with nvcc's --no-compress"});
    if (!load(&unpackers[entry->packing])) return rl_obstruct(obstacle, unpackers[entry->packing].if_missing);
    TRY(NEW(out->owned, size));
    out->bytes = (struct bytes){out->owned, size};
    return rl_require(fills(entry, out->owned, size), "an entry does not unpack to its stated size");
}
