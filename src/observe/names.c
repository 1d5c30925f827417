/* Gives each span's name and each launch's label the number that its stamps carry. */
#include "base/hash.h"
#include "base/utf8.h"
#include "observe/state.h"

static size_t bucket_of(const char *text) {
    return rl_mix_bytes(0, text, strlen(text)) % NAME_BUCKETS;
}

static bool same_kind(const char *a, const char *b) {
    return a && b ? !strcmp(a, b) : a == b;
}

struct name *rl_name_find(const struct names *names, const char *launch_kind, const char *text) {
    struct name *name = names->buckets[bucket_of(text)];
    while (name && !(same_kind(name->launch_kind, launch_kind) && !strcmp(name->text, text))) name = name->next;
    return name;
}

reel_status rl_name_intern(struct names *names, const char *launch_kind, const char *text, struct name **out) {
    *out = rl_name_find(names, launch_kind, text);
    if (*out) return REEL_OK;
    size_t *count = launch_kind ? &names->launches : &names->spans, bytes = strlen(text) + 1;
    if (*count == MAX_NAMES)
        return FAIL(REEL_INVALID, "a device may have %d names of spans, and \"%.*s\" is one more", MAX_NAMES,
                    rl_utf8_cut(text, 64), text);
    TRY(RESERVE(names->all, names->all.count + 1));
    struct name *name = rl_allocate(1, sizeof *name + bytes), **bucket = &names->buckets[bucket_of(text)];
    if (!name) return REEL_OUT_OF_MEMORY;
    name->next = *bucket;
    name->stamp = FIRST_NAME_STAMP + (uint32_t)names->all.count;
    name->launch_kind = launch_kind;
    memcpy(name->text, text, bytes);
    *out = *bucket = names->all.items[names->all.count++] = name;
    ++*count;
    return REEL_OK;
}

struct name *rl_name_of(const struct names *names, uint32_t stamp) {
    return stamp < FIRST_NAME_STAMP ? NULL : names->all.items[stamp - FIRST_NAME_STAMP];
}

void rl_names_free(struct names *names) {
    for (size_t i = 0; i < names->all.count; i++) free(names->all.items[i]);
    free(names->all.items);
}
