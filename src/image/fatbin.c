/* Unpacks the chosen PTX, once the cubin beside it agrees on how the code was made. */
#include "image/fatbin.h"

#include "image/choice.h"
#include "image/cubin.h"
#include "image/directives.h"
#include "image/image.h"
#include "image/options.h"
#include "image/unpack.h"

#include <elf.h>

#define OTHER_ORIGIN                                                                                                   \
    ((struct obstacle){"its cubin was not assembled from the PTX beside it, or with other options",                    \
                       "let one call of nvcc make both, as with -arch=sm_XX"})

/* Some options, such as nvcc's -Ofc, are noted only in the cubin. */
static reel_status check_origin(struct bytes cubin, struct code_target target, struct found_ptx *found) {
    struct cubin_origin origin;
    struct found_ptx noted = {0};
    TRY(rl_cubin_read_origin(cubin, &origin));
    if (origin.ptx_chip && origin.ptx_chip != (uint32_t)target.ptx_chip)
        return rl_obstruct(&found->obstacle, OTHER_ORIGIN);
    if (!origin.options.size) return REEL_OK;
    if (rl_read_assembler_options(origin.options, &noted) != REEL_OK)
        return rl_obstruct(&found->obstacle, noted.obstacle);
    return noted.forbids_fusing == found->forbids_fusing ? REEL_OK : rl_obstruct(&found->obstacle, OTHER_ORIGIN);
}

static reel_status copy_ptx(struct bytes payload, struct code_target target, struct found_ptx *found) {
    struct bytes text = rl_up_to_nul(payload);
    struct target_directive directive = rl_scan_target(text);
    TRY(rl_require(directive.chip && directive.chip == target.ptx_chip, "an entry's PTX has another target"));
    if (directive.is_for_debugging) return rl_obstruct(&found->obstacle, DEBUG_CODE);
    found->text = rl_copy_text(text.start, text.size);
    return found->text ? REEL_OK : REEL_OUT_OF_MEMORY;
}

static reel_status with_unpacked(const struct fatbin_entry *entry, struct code_target target, struct found_ptx *found,
                                 reel_status (*use)(struct bytes, struct code_target, struct found_ptx *)) {
    struct unpacked unpacked;
    reel_status status = rl_unpack(entry, &unpacked, &found->obstacle);
    if (status == REEL_OK) status = use(unpacked.bytes, target, found);
    free(unpacked.owned);
    return status;
}

static reel_status find_ptx(struct image image, struct code_target target, struct found_ptx *found) {
    struct entry_choice choice;
    struct bytes options;
    TRY(rl_choose_entries(image, target, &choice));
    if (choice.obstacle.cause) return rl_obstruct(&found->obstacle, choice.obstacle);
    if (choice.ptx.is_for_debugging || choice.cubin.is_for_debugging) return rl_obstruct(&found->obstacle, DEBUG_CODE);
    TRY(rl_fatbin_entry_options(&choice.ptx, &options));
    TRY(rl_read_assembler_options(options, found));
    if (choice.cubin.kind) TRY(with_unpacked(&choice.cubin, target, found, check_origin));
    return with_unpacked(&choice.ptx, target, found, copy_ptx);
}

reel_status rl_image_find_ptx(struct image image, struct code_target target, struct found_ptx *out) {
    *out = (struct found_ptx){0};
    reel_status status = find_ptx(image, target, out);
    if (status != REEL_OK) *out = (struct found_ptx){.obstacle = out->obstacle};
    return rl_settle(status, &out->obstacle);
}

/* It stops at a NUL, so it does not read past a short text. */
static bool has_magic(const char *loaded, const char *magic) {
    return strncmp(loaded, magic, strlen(magic)) == 0;
}

static reel_status measure_fatbin(const char *loaded, size_t *out_size, struct obstacle *obstacle) {
    struct fatbin_header header;
    struct bytes rest;
    memcpy(&header, loaded, sizeof header);
    *out_size = header.header_size + header.size;
    TRY(rl_fatbin_entries((struct bytes){loaded, *out_size}, &rest));
    while (rest.size) {
        struct fatbin_entry entry;
        TRY(rl_fatbin_take_entry(&rest, &entry));
        if (entry.kind == ENTRY_PTX) return REEL_OK;
    }
    return rl_obstruct(obstacle, NO_PTX);
}

static reel_status measure(struct image *image, bool *out_is_static, struct obstacle *obstacle) {
    if (has_magic(image->bytes, WRAPPER_MAGIC)) {
        struct fatbin_wrapper wrapper;
        memcpy(&wrapper, image->bytes, sizeof wrapper);
        *out_is_static = true;
        if (wrapper.version != WRAPPER_OF_ONE_FILE) return rl_obstruct(obstacle, RELOCATABLE_CODE);
        TRY(rl_require(wrapper.fatbin != NULL, "its wrapper is empty"));
        image->bytes = wrapper.fatbin;
    }
    if (has_magic(image->bytes, FATBIN_MAGIC)) return measure_fatbin(image->bytes, &image->size, obstacle);
    if (has_magic(image->bytes, ELFMAG)) return rl_obstruct(obstacle, ONLY_A_CUBIN);
    image->size = strlen(image->bytes) + 1;
    return rl_require(rl_image_kind(image->bytes, image->size) == IMAGE_PTX, "it is not PTX, a cubin or a fatbin");
}

struct image rl_image_measure(const void *loaded, bool *out_is_static, struct obstacle *out_obstacle) {
    struct image image = {loaded, 0};
    *out_is_static = false;
    *out_obstacle = (struct obstacle){0};
    reel_status status = loaded ? measure(&image, out_is_static, out_obstacle) : REEL_INVALID;
    if (status != REEL_OK) image.size = 0;
    (void)rl_settle(status, out_obstacle);
    return image;
}
