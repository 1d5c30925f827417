/* Which kernels each of some images has for one target, as hashes. It keeps no unpacked code. */
#ifndef REEL_IMAGE_CATALOG_H
#define REEL_IMAGE_CATALOG_H

#include "base/map.h"
#include "image/objects.h"

struct catalog_item {
    struct embedded_fatbin source;
    enum { ITEM_LISTED, ITEM_CUBIN_UNREAD, ITEM_UNREADABLE } state;
    uint64_t kernels; /* once listed, the sum of its kernels' hashes */
    struct obstacle unreadable;
};

/* Begin with the target, and the rest zeroed. */
struct catalog {
    struct code_target target;
    ARRAY(struct catalog_item) items; /* only the images that the target's code can have come from */
    struct map names;                 /* from the hash of a kernel in some PTX to the index of an item that has it */
    bool has_unread_cubins;
    struct obstacle unreadable_ptx; /* of some item */
};

uint64_t rl_kernel_hash(struct bytes name);

/* Lists the kernels of the image's PTX. Cubins are far larger and seldom matter, so it leaves them for later. */
reel_status rl_catalog_add(struct catalog *catalog, struct embedded_fatbin source);
/* Lists the kernels of the images whose PTX is missing or unreadable. */
reel_status rl_catalog_read_cubins(struct catalog *catalog);
void rl_catalog_free(struct catalog *catalog);

#endif
