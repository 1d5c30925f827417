/* A sorted array, searched by halves. */
#include "ir/names.h"

#include "base/text.h"

enum { NAMES_IN_A_MESSAGE = 16 };

static int by_name(const void *left, const void *right) {
    return strcmp(((const struct name_use *)left)->named->name, ((const struct name_use *)right)->named->name);
}

reel_status rl_index_names(const struct op *ops, size_t count, struct name_index *out) {
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < ops[i].name_count; j++) TRY(PUSH(out->uses, (struct name_use){&ops[i].names[j], i}));
    if (out->uses.count) qsort(out->uses.items, out->uses.count, sizeof *out->uses.items, by_name);
    return REEL_OK;
}

static reel_status no_such_name(const struct name_index *index, const char *kind, const char *name) {
    struct text known = {0};
    const struct name_use *uses = index->uses.items;
    for (size_t i = 0, listed = 0; i < index->uses.count && listed < NAMES_IN_A_MESSAGE; i++)
        if (i == 0 || by_name(&uses[i - 1], &uses[i]))
            rl_text_print(&known, "%s\"%s\"", listed++ ? ", " : "", uses[i].named->name);
    rl_set_cause("has no %s named \"%s\"; it has %s", kind, name, known.bytes.count ? known.bytes.items : "none");
    free(known.bytes.items);
    return REEL_NOT_FOUND;
}

reel_status rl_find_name(const struct name_index *index, const char *kind, const char *name,
                         const struct name_use **out_uses, size_t *out_count) {
    const struct name_use *uses = index->uses.items;
    size_t first = 0, end = index->uses.count;
    while (first < end) {
        size_t middle = (first + end) / 2;
        if (strcmp(uses[middle].named->name, name) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    while (end < index->uses.count && strcmp(uses[end].named->name, name) == 0) end++;
    if (end == first) return no_such_name(index, kind, name);
    *out_uses = uses + first;
    *out_count = end - first;
    return REEL_OK;
}
