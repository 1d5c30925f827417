/* Gathers edits, and makes them. */
#include "cpu/edits.h"

static struct text *edit(struct edits *edits, const char *start, size_t length) {
    rl_text_add(&edits->pool, "", 1);
    struct source_edit made = {start, length, edits->pool.bytes.count, edits->all.count};
    if (PUSH(edits->all, made) != REEL_OK) edits->pool.failed = true;
    return &edits->pool;
}

struct text *rl_replace(struct edits *edits, const struct cxx_token *token) {
    return edit(edits, token->start, token->length);
}

struct text *rl_after(struct edits *edits, const struct cxx_token *token) {
    return edit(edits, token->start + token->length, 0);
}

/* By place; an insertion comes before the replacement of what follows it. */
static int compare_edits(const void *left, const void *right) {
    const struct source_edit *a = left, *b = right;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    if (a->length != b->length) return a->length < b->length ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static void apply(struct edits *edits, const char *rest, struct text *result) {
    if (edits->all.count) qsort(edits->all.items, edits->all.count, sizeof(struct source_edit), compare_edits);
    for (size_t i = 0; i < edits->all.count; i++) {
        const struct source_edit *next = &edits->all.items[i];
        if (next->start < rest) continue; /* only in a source that the compiler will refuse */
        rl_text_add(result, rest, (size_t)(next->start - rest));
        rl_text_print(result, "%s", edits->pool.bytes.items + next->text);
        rest = next->start + next->length;
    }
    rl_text_add(result, rest, strlen(rest));
}

reel_status rl_edits_apply(struct edits *edits, const char *source, char **out) {
    struct text result = {.failed = edits->pool.failed};
    if (!result.failed) apply(edits, source, &result);
    free(edits->all.items);
    free(edits->pool.bytes.items);
    return rl_text_finish(&result, out);
}
