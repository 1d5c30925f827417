/* Unpacks a fatbin's entries, with the system's zstd and LZ4. */
#ifndef REEL_IMAGE_UNPACK_H
#define REEL_IMAGE_UNPACK_H

#include "base/library.h"
#include "image/entries.h"
#include "image/obstacles.h"

enum { MAX_UNPACKED_BYTES = 256 << 20 };

extern struct library rl_zstd_library, rl_lz4_library;

struct unpacked {
    struct bytes bytes;
    char *owned; /* free() it, also after a failure. NULL if the entry was not packed */
};

reel_status rl_unpack(const struct fatbin_entry *entry, struct unpacked *out, struct obstacle *obstacle);

/* Each library is looked for only once. So after this call rl_unpack never enters the dynamic loader, and may be called
 * under a lock that a library's constructor could want. */
void rl_unpackers_load(void);

#endif
