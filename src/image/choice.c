/* The driver runs a cubin if one fits the GPU, and otherwise assembles PTX. It says which architecture the code was
 * compiled for, but not whether that had a suffix, and code for sm_90a may differ from that for sm_90 in any way. */
#include "image/choice.h"

#include "image/directives.h"
#include "image/image.h"

#define SEVERAL_FIT                                                                                                    \
    ((struct obstacle){"its fatbin has several builds for this GPU, and the driver does not say which one runs",       \
                       "build it for only one of sm_XX, sm_XXa and sm_XXf"})
#define OTHER_SUFFIX                                                                                                   \
    ((struct obstacle){"its cubin and its PTX are for different targets, such as sm_90a and sm_90",                    \
                       "embed the PTX of the cubin's own target, as nvcc's -arch=sm_90a does"})

static bool same_family(uint32_t chip, int other) {
    return (int)(chip / 10) == other / 10;
}

static bool runs_on(const struct fatbin_entry *entry, int chip) {
    if (entry->suffix == SUFFIX_A) return entry->chip == (uint32_t)chip;
    bool is_portable = entry->kind == ENTRY_PTX && entry->suffix == SUFFIX_NONE;
    return is_portable || (entry->chip <= (uint32_t)chip && same_family(entry->chip, chip));
}

/* Of the cubins that fit, the driver takes the newest. */
static reel_status choose_cubin(struct bytes rest, int chip, struct entry_choice *choice) {
    size_t count = 0;
    bool has_lto = false;
    while (rest.size) {
        struct fatbin_entry entry;
        TRY(rl_fatbin_take_entry(&rest, &entry));
        has_lto |= entry.kind == ENTRY_LTO;
        if (entry.kind != ENTRY_CUBIN || !runs_on(&entry, chip) || entry.chip < choice->cubin.chip) continue;
        count = entry.chip == choice->cubin.chip ? count + 1 : 1;
        choice->cubin = entry;
    }
    if (count > 1) choice->obstacle = SEVERAL_FIT;
    if (!count && has_lto) choice->obstacle = RELOCATABLE_CODE;
    return REEL_OK;
}

static reel_status choose_ptx(struct bytes rest, struct code_target target, struct entry_choice *choice) {
    size_t count = 0;
    while (rest.size) {
        struct fatbin_entry entry;
        TRY(rl_fatbin_take_entry(&rest, &entry));
        if (entry.kind != ENTRY_PTX || entry.chip != (uint32_t)target.ptx_chip) continue;
        if (!runs_on(&entry, target.binary_chip)) continue;
        bool fits = !choice->cubin.kind || entry.suffix == choice->cubin.suffix;
        if (fits || !count) choice->ptx = entry;
        count += fits;
    }
    if (!choice->ptx.kind) {
        choice->obstacle = NO_PTX;
    } else if (count != 1 && !choice->obstacle.cause) {
        choice->obstacle = count ? SEVERAL_FIT : OTHER_SUFFIX;
    }
    return REEL_OK;
}

static reel_status choose_text(struct bytes text, struct code_target target, struct entry_choice *choice) {
    int chip = rl_scan_target(text).chip;
    TRY(rl_require(chip != 0, "it has no .target"));
    if (chip == target.ptx_chip) {
        choice->ptx = (struct fatbin_entry){.kind = ENTRY_PTX, .header = {"", 0}, .payload = text};
    } else {
        choice->obstacle = (struct obstacle){"its PTX is for another architecture than its code was compiled for",
                                             "give the PTX that it was loaded from"};
    }
    return REEL_OK;
}

reel_status rl_choose_entries(struct image image, struct code_target target, struct entry_choice *out) {
    struct bytes file = {image.bytes, image.size}, entries;
    *out = (struct entry_choice){0};
    switch (rl_image_kind(image.bytes, image.size)) {
    case IMAGE_PTX: return choose_text(rl_up_to_nul(file), target, out);
    case IMAGE_CUBIN:
        out->cubin = (struct fatbin_entry){.kind = ENTRY_CUBIN, .payload = file};
        out->obstacle = ONLY_A_CUBIN;
        return REEL_OK;
    case IMAGE_FATBIN:
        TRY(rl_fatbin_entries(file, &entries));
        TRY(choose_cubin(entries, target.binary_chip, out));
        return choose_ptx(entries, target, out);
    default: return rl_require(false, "it is not PTX, a cubin or a fatbin");
    }
}
