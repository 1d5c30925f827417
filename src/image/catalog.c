/* Unpacks each image's code once, to hash its kernels' names. */
#include "image/catalog.h"

#include "base/hash.h"
#include "image/choice.h"
#include "image/cubin.h"
#include "image/directives.h"
#include "image/unpack.h"

uint64_t rl_kernel_hash(struct bytes name) {
    return rl_mix(rl_mix_bytes(name.size, name.start, name.size), 0);
}

struct kernel_tally {
    struct catalog *catalog;
    size_t index; /* of the item */
    uint64_t sum;
};

static reel_status tally_cubin_kernel(void *context, struct bytes name) {
    ((struct kernel_tally *)context)->sum += rl_kernel_hash(name);
    return REEL_OK;
}

static reel_status tally_ptx_kernel(void *context, struct bytes name) {
    struct kernel_tally *tally = context;
    uint64_t hash = rl_kernel_hash(name);
    tally->sum += hash;
    return rl_map_put(&tally->catalog->names, hash, tally->index);
}

static reel_status list_entry(struct catalog *catalog, size_t index, const struct fatbin_entry *entry) {
    struct catalog_item *item = &catalog->items.items[index];
    struct kernel_tally tally = {catalog, index, 0};
    struct unpacked code;
    reel_status status = rl_unpack(entry, &code, &item->unreadable);
    if (status == REEL_OK && entry->kind == ENTRY_PTX)
        status = rl_scan_kernels(rl_up_to_nul(code.bytes), (struct kernel_visitor){tally_ptx_kernel, &tally});
    if (status == REEL_OK && entry->kind == ENTRY_CUBIN)
        status = rl_cubin_list(code.bytes, CUBIN_KERNELS, (struct kernel_visitor){tally_cubin_kernel, &tally});
    free(code.owned);
    TRY(rl_settle(status, &item->unreadable));
    item->state = status == REEL_OK ? ITEM_LISTED : ITEM_UNREADABLE;
    item->kernels = tally.sum;
    return REEL_OK;
}

reel_status rl_catalog_add(struct catalog *catalog, struct embedded_fatbin source) {
    struct entry_choice choice;
    struct catalog_item added = {.source = source, .state = ITEM_UNREADABLE};
    reel_status status = rl_choose_entries(source.image, catalog->target, &choice);
    TRY(rl_settle(status, &added.unreadable));
    if (status == REEL_OK && !choice.ptx.kind && !choice.cubin.kind) return REEL_OK;
    size_t index = catalog->items.count;
    TRY(PUSH(catalog->items, added));
    struct catalog_item *item = &catalog->items.items[index];
    if (status == REEL_OK && choice.ptx.kind) TRY(list_entry(catalog, index, &choice.ptx));
    if (item->unreadable.cause) catalog->unreadable_ptx = item->unreadable;
    if (status == REEL_OK && item->state != ITEM_LISTED && choice.cubin.kind) {
        item->state = ITEM_CUBIN_UNREAD;
        catalog->has_unread_cubins = true;
    }
    return REEL_OK;
}

reel_status rl_catalog_read_cubins(struct catalog *catalog) {
    for (size_t i = 0; catalog->has_unread_cubins && i < catalog->items.count; i++) {
        struct entry_choice choice;
        if (catalog->items.items[i].state != ITEM_CUBIN_UNREAD) continue;
        TRY(rl_choose_entries(catalog->items.items[i].source.image, catalog->target, &choice));
        TRY(list_entry(catalog, i, &choice.cubin));
    }
    catalog->has_unread_cubins = false;
    return REEL_OK;
}

void rl_catalog_free(struct catalog *catalog) {
    free(catalog->items.items);
    rl_map_free(&catalog->names);
}
