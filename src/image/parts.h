/* Reads parts of an image, and holds each against the image's size. REEL_INVALID means that the image is damaged. */
#ifndef REEL_IMAGE_PARTS_H
#define REEL_IMAGE_PARTS_H

#include "base/heap.h"

struct bytes {
    const char *start;
    size_t size;
};

static inline bool rl_opens_with(struct bytes bytes, const char *magic) {
    return bytes.size >= strlen(magic) && memcmp(bytes.start, magic, strlen(magic)) == 0;
}

static inline bool rl_spells(struct bytes bytes, const char *word) {
    return bytes.size == strlen(word) && rl_opens_with(bytes, word);
}

/* The bytes before the first NUL, or all of them. */
static inline struct bytes rl_up_to_nul(struct bytes bytes) {
    return (struct bytes){bytes.start, bytes.size ? strnlen(bytes.start, bytes.size) : 0};
}

static inline reel_status rl_part(struct bytes whole, uint64_t offset, uint64_t size, const char *what,
                                  struct bytes *out) {
    if (offset > whole.size || size > whole.size - offset)
        return FAIL(REEL_INVALID, "the image is cut off or damaged: %s needs %llu bytes at %llu, but there are %zu",
                    what, (unsigned long long)size, (unsigned long long)offset, whole.size);
    *out = (struct bytes){whole.start + offset, size};
    return REEL_OK;
}

static inline reel_status rl_copy_part(struct bytes whole, uint64_t offset, size_t size, const char *what, void *out) {
    struct bytes found;
    TRY(rl_part(whole, offset, size, what, &found));
    memcpy(out, found.start, size);
    return REEL_OK;
}

static inline reel_status rl_require(bool holds, const char *what) {
    return holds ? REEL_OK : FAIL(REEL_INVALID, "the image is damaged: %s", what);
}

/* Is given the name of each kernel of some code. A failure ends the listing. */
struct kernel_visitor {
    reel_status (*visit)(void *context, struct bytes name);
    void *context;
};

#endif
