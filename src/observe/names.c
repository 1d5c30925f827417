/* Gives each span's name and each launch's label the number that its stamps carry. */
#include "base/hash.h"
#include "base/utf8.h"
#include "observe/state.h"

static uint64_t hash_of(const char *text) {
    return rl_mix_bytes(0, text, strlen(text));
}

static bool same_kind(const char *a, const char *b) {
    return a && b ? !strcmp(a, b) : a == b;
}

struct name *rl_name_find(const struct names *names, const char *launch_kind, const char *text) {
    struct name *name = rl_map_pointer(rl_map_get(&names->by_hash, hash_of(text)));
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
    TRY(rl_map_reserve(&names->by_hash, names->by_hash.count + 1));
    struct name *name = rl_allocate(1, sizeof *name + bytes);
    if (!name) return REEL_OUT_OF_MEMORY;
    name->next = rl_map_pointer(rl_map_get(&names->by_hash, hash_of(text)));
    name->stamp = FIRST_NAME_STAMP + (uint32_t)names->all.count;
    name->launch_kind = launch_kind;
    memcpy(name->text, text, bytes);
    *out = names->all.items[names->all.count++] = name;
    ++*count;
    return rl_map_put(&names->by_hash, hash_of(text), (uintptr_t)name);
}

struct name *rl_name_of(const struct names *names, uint32_t stamp) {
    return stamp < FIRST_NAME_STAMP ? NULL : names->all.items[stamp - FIRST_NAME_STAMP];
}

void rl_names_free(struct names *names) {
    for (size_t i = 0; i < names->all.count; i++) free(names->all.items[i]);
    free(names->all.items);
    rl_map_free(&names->by_hash);
}
