/* Finding the named values of a list of ops. */
#ifndef REEL_IR_NAMES_H
#define REEL_IR_NAMES_H

#include "base/heap.h"
#include "ir/op.h"

struct name_use {
    const struct named *named;
    uint32_t op;
};

/* It points into the ops. Free `items` when done. */
struct name_index {
    ARRAY(struct name_use) uses; /* sorted by name */
};

reel_status rl_index_names(const struct op *ops, size_t count, struct name_index *out);
/* The cause of REEL_NOT_FOUND reads on from the graph's name, as in "has no value ...", where `kind` is "value". */
reel_status rl_find_name(const struct name_index *index, const char *kind, const char *name,
                         const struct name_use **out_uses, size_t *out_count);

#endif
