/* Chooses and unpacks a cubin, to list its symbols. */
#include "image/symbols.h"

#include "image/choice.h"
#include "image/image.h"
#include "image/unpack.h"

reel_status rl_image_list(struct image image, int chip, enum cubin_symbols which, struct kernel_visitor visitor) {
    struct entry_choice choice;
    struct unpacked cubin = {0};
    enum image_kind kind = rl_image_kind(image.bytes, image.size);
    if (kind != IMAGE_CUBIN && kind != IMAGE_FATBIN) return REEL_OK;
    reel_status status = rl_choose_entries(image, (struct code_target){chip, chip}, &choice);
    if (status == REEL_OK && choice.cubin.kind) status = rl_unpack(&choice.cubin, &cubin, &choice.obstacle);
    if (status == REEL_OK && choice.cubin.kind) status = rl_cubin_list(cubin.bytes, which, visitor);
    free(cubin.owned);
    return rl_settle(status, &choice.obstacle);
}
