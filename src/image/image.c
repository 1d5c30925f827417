/* Tells images apart, and checks the cubins in them. */
#include "image/image.h"

#include "base/text.h"
#include "image/blanks.h"
#include "image/cubin.h"
#include "image/entries.h"

#include <ar.h>
#include <elf.h>

#define LTO_MAGIC "\xed\x43\x4e\x7f"

enum image_kind rl_image_kind(const void *image, size_t size) {
    struct bytes bytes = {size ? image : "", size};
    if (rl_opens_with(bytes, ELFMAG)) return IMAGE_CUBIN;
    if (rl_opens_with(bytes, FATBIN_MAGIC)) return IMAGE_FATBIN;
    /* PTX opens with a directive, and no C++ opens with a dot. */
    const char *end = bytes.start + size, *first = rl_skip_blanks(rl_skip_byte_order_mark(bytes.start, size), end);
    return first < end && *first == '.' ? IMAGE_PTX : IMAGE_SOURCE;
}

static void add_chip(struct binary_facts *facts, uint32_t chip) {
    for (size_t i = 0; i < facts->chip_count; i++)
        if (facts->chips[i] == (int)chip) return;
    if (facts->chip_count < COUNT_OF(facts->chips)) facts->chips[facts->chip_count++] = (int)chip;
}

static reel_status check_cubin(struct bytes file, struct binary_facts *facts) {
    uint32_t chip;
    TRY(rl_cubin_check(file, &chip, &facts->may_have_variables));
    add_chip(facts, chip);
    return REEL_OK;
}

static reel_status check_entry(const struct fatbin_entry *entry, struct binary_facts *facts) {
    if (entry->kind == ENTRY_CUBIN && entry->packing == PACKED_NOT) return check_cubin(entry->payload, facts);
    facts->has_lto |= entry->kind == ENTRY_LTO;
    if (entry->kind != ENTRY_LTO) add_chip(facts, entry->chip);
    facts->may_have_variables = true;
    return REEL_OK;
}

static reel_status check_fatbin(struct bytes file, struct binary_facts *facts) {
    struct bytes rest;
    TRY(rl_fatbin_entries(file, &rest));
    while (rest.size) {
        struct fatbin_entry entry;
        TRY(rl_fatbin_take_entry(&rest, &entry));
        TRY(check_entry(&entry, facts));
    }
    return REEL_OK;
}

reel_status rl_image_check(const void *image, size_t size, struct binary_facts *out) {
    struct bytes file = {image, size};
    *out = (struct binary_facts){0};
    reel_status status = rl_opens_with(file, FATBIN_MAGIC) ? check_fatbin(file, out) : check_cubin(file, out);
    if (status != REEL_OK) *out = (struct binary_facts){0};
    return status;
}

reel_status rl_image_check_linked(const void *image, size_t size) {
    struct bytes bytes = {size ? image : "", size};
    if (rl_opens_with(bytes, ARMAG)) return FAIL(REEL_INVALID, "the image is a static library; " HOW_TO_LINK);
    if (rl_opens_with(bytes, "\xff\xfe") || rl_opens_with(bytes, "\xfe\xff"))
        return FAIL(REEL_INVALID, "the text is in UTF-16 or UTF-32, which no compiler here reads; save it as UTF-8");
    if (!rl_opens_with(bytes, LTO_MAGIC)) return REEL_OK;
    return FAIL(REEL_INVALID,
                "the image is LTO code, which must be linked; link it into a cubin with nvJitLink, or build "
                "it without -dlto");
}

reel_status rl_image_check_source(const char *path, const char *text, size_t size) {
    size_t length = strlen(text);
    TRY(rl_image_check_linked(text, size));
    if (length + 1 >= size) return REEL_OK;
    return FAIL(REEL_INVALID, "\"%s\" is not PTX, a cubin or a fatbin, nor text: byte %zu is a NUL", path, length);
}
