/* Walks the entries of a fatbin. NVIDIA does not document their layout. */
#ifndef REEL_IMAGE_ENTRIES_H
#define REEL_IMAGE_ENTRIES_H

#include "image/parts.h"

#define FATBIN_MAGIC "\x50\xed\x55\xba"
#define WRAPPER_MAGIC "\xb1\x43\x62\x46"

struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size; /* of the entries */
};

/* What nvcc puts in a program for each fatbin, and the runtime hands to the driver. */
struct fatbin_wrapper {
    uint32_t magic, version;
    const char *fatbin;
    const void *parts;
};

enum { WRAPPER_OF_ONE_FILE = 1 }; /* the version; 2 is for the result of a device link */

enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2, ENTRY_LTO = 8 };
enum packing { PACKED_NOT, PACKED_LZ4, PACKED_ZSTD };
/* As in sm_100, sm_100a and sm_100f. */
enum chip_suffix { SUFFIX_NONE, SUFFIX_A, SUFFIX_F };

struct fatbin_entry {
    uint32_t kind, chip;
    enum chip_suffix suffix;
    enum packing packing;
    bool is_for_debugging;
    struct bytes header, payload;
    uint32_t options_offset;
    uint64_t unpacked_size; /* if it is packed */
};

reel_status rl_fatbin_entries(struct bytes file, struct bytes *out);
/* Takes the first entry off `rest`. It reads no payload. */
reel_status rl_fatbin_take_entry(struct bytes *rest, struct fatbin_entry *out);
/* The options that the driver would assemble a PTX entry with. */
reel_status rl_fatbin_entry_options(const struct fatbin_entry *entry, struct bytes *out);

#endif
