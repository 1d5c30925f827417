/* Fuzzes the bounds check of cubins and fatbins, and the search for PTX and kernels in any image. */
#include "image/image.h"
#include "base/heap.h"
#include "image/catalog.h"
#include "image/directives.h"

static void check_bounds(struct image image) {
    struct binary_facts facts;
    enum image_kind kind = rl_image_kind(image.bytes, image.size);
    if (rl_image_check(image.bytes, image.size, &facts) != REEL_OK) return;
    if (kind != IMAGE_CUBIN && kind != IMAGE_FATBIN) abort();
    if (facts.chip_count == 0 || facts.chip_count > COUNT_OF(facts.chips)) abort();
}

/* Usable PTX must also be in the catalog, or the search would pass it by. */
static void find_ptx(struct image image, struct code_target target) {
    struct found_ptx found;
    struct catalog catalog = {.target = target};
    if (rl_image_find_ptx(image, target, &found) != REEL_OK || !found.text == !found.obstacle.cause) abort();
    if (rl_catalog_add(&catalog, (struct embedded_fatbin){image, false}) != REEL_OK) abort();
    if (found.text) {
        if (rl_scan_target((struct bytes){found.text, strlen(found.text)}).chip != target.ptx_chip) abort();
        if (catalog.items.count != 1 || catalog.items.items[0].state != ITEM_LISTED) abort();
    }
    if (rl_catalog_read_cubins(&catalog) != REEL_OK) abort();
    rl_catalog_free(&catalog);
    free(found.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct image image = {data, size};
    check_bounds(image);
    find_ptx(image, (struct code_target){90, 90});
    find_ptx(image, (struct code_target){80, 90});
    return 0;
}
