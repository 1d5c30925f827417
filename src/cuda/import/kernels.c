/* Keeps what is known of other people's kernels, by their handles. */
#include "cuda/import/kernels.h"

#include "cuda/tuning/threads.h"

#include "image/search.h"

static void free_kernel(struct foreign_kernel *kernel) {
    rl_kernel_free(&kernel->own.base);
    free(kernel->variables.items);
    free(kernel);
}

/* A kernel's code points into its variant's PTX, so the variants go last. */
void rl_kernel_set_drop(struct kernel_set *set) {
    if (!set || atomic_fetch_sub(&set->references, 1) > 1) return;
    rl_end_code_epoch(set->gpu);
    for (struct foreign_kernel *kernel = set->all; kernel; kernel = kernel->next) {
        rl_ptx_code_free(kernel->own.base.code);
        kernel->own.base.code = NULL;
    }
    for (struct foreign_kernel *kernel = set->all, *next; kernel; kernel = next) {
        next = kernel->next;
        if (kernel->owns_variant) rl_variant_free(set->gpu, kernel->variant);
        free_kernel(kernel);
    }
    for (size_t i = 0; i < set->images.count; i++) free((void *)set->images.items[i].bytes);
    for (size_t i = 0; i < set->function_images.count; i++) free((void *)set->function_images.items[i].image.bytes);
    free(set->images.items);
    free(set->function_images.items);
    rl_map_free(&set->by_function);
    rl_map_free(&set->image_modules);
    rl_map_free(&set->ptx_users);
    pthread_mutex_destroy(&set->lock);
    free(set);
}

struct kernel_set *rl_kernel_set_hold(struct kernel_set *set) {
    if (set) set->references++;
    return set;
}

static reel_status copy_images(struct kernel_set *set, const reel_image *images, size_t count) {
    TRY(RESERVE(set->images, count));
    TRY(RESERVE(set->function_images, count));
    for (size_t i = 0; i < count; i++) {
        struct image copy = {rl_copy_text(images[i].bytes, images[i].size), images[i].size};
        if (!copy.bytes) return REEL_OUT_OF_MEMORY;
        if (images[i].native_function)
            set->function_images.items[set->function_images.count++] =
                (struct module_origin){images[i].native_function, .image = copy};
        else
            set->images.items[set->images.count++] = copy;
    }
    return REEL_OK;
}

reel_status rl_kernel_set_create(struct gpu *gpu, const reel_image *images, size_t image_count,
                                 struct kernel_set **out) {
    struct kernel_set *set;
    TRY(NEW(set, 1));
    *set = (struct kernel_set){gpu, .references = 1};
    pthread_mutex_init(&set->lock, NULL);
    reel_status status = copy_images(set, images, image_count);
    if (status == REEL_OK)
        *out = set;
    else
        rl_kernel_set_drop(set);
    return status;
}

void rl_kernel_set_begin_import(struct kernel_set *set) {
    uint64_t unloads = rl_library_unloads();
    if (unloads != set->library_unloads) {
        rl_map_free(&set->by_function);
        rl_map_free(&set->ptx_users);
    }
    set->library_unloads = unloads;
    set->imports++;
}

static reel_status check_module(struct kernel_set *set, struct foreign_kernel *kernel) {
    kernel->may_use_images = (set->images.count || set->function_images.count) &&
                             rl_map_get(&set->image_modules, (uintptr_t)kernel->module) >= set->current_import;
    return kernel->may_use_images ? rl_map_put(&set->image_modules, (uintptr_t)kernel->module, set->imports) : REEL_OK;
}

static reel_status describe(struct kernel_set *set, struct foreign_kernel *kernel) {
    CUfunction function = kernel->own.plain;
    int shared_bytes = 0;
    TRY(rl_kernel_read_signature(&kernel->own, NULL));
    TRY(CU(FuncGetModule, &kernel->module, function));
    TRY(CU(FuncGetAttribute, &kernel->target.ptx_chip, CU_FUNC_ATTRIBUTE_PTX_VERSION, function));
    TRY(CU(FuncGetAttribute, &kernel->target.binary_chip, CU_FUNC_ATTRIBUTE_BINARY_VERSION, function));
    TRY(CU(FuncGetAttribute, &kernel->carveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, function));
    TRY(CU(FuncGetAttribute, &shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function));
    kernel->own.base.static_shared_bytes = (uint32_t)shared_bytes;
    if (set->gpu->compute_capability >= FIRST_CLUSTER_CHIP)
        TRY(CU(FuncGetAttribute, &kernel->cluster_width, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, function));
    return check_module(set, kernel);
}

static bool is_same_kernel(const struct foreign_kernel *a, const struct foreign_kernel *b) {
    const struct kernel *x = &a->own.base, *y = &b->own.base;
    return a->module == b->module && a->handle == b->handle && a->may_use_images == b->may_use_images &&
           a->cluster_width == b->cluster_width && a->target.ptx_chip == b->target.ptx_chip &&
           strcmp(x->symbol, y->symbol) == 0 && x->parameter_count == y->parameter_count &&
           (!x->parameter_count ||
            memcmp(x->parameters, y->parameters, x->parameter_count * sizeof *x->parameters) == 0);
}

static void find_function_image(const struct kernel_set *set, struct foreign_kernel *kernel) {
    for (size_t i = 0; kernel->may_use_images && i < set->function_images.count; i++)
        if (set->function_images.items[i].handle == kernel->own.plain) kernel->origin = set->function_images.items[i];
}

static reel_status add_pending(struct kernel_set *set, struct foreign_kernel *kernel) {
    TRY(rl_map_put(&set->by_function, (uintptr_t)kernel->own.plain, (uintptr_t)kernel));
    if (set->find_origin) set->find_origin(kernel, &kernel->origin);
    find_function_image(set, kernel);
    kernel->next = set->all;
    kernel->next_pending = set->pending;
    set->all = set->pending = kernel;
    return REEL_OK;
}

reel_status rl_kernel_set_add(struct kernel_set *set, CUfunction function, CUkernel handle,
                              struct foreign_kernel **out) {
    struct foreign_kernel *known = rl_map_pointer(rl_map_get(&set->by_function, (uintptr_t)function)), *fresh;
    *out = known;
    if (known && known->checked_in == set->imports) return REEL_OK;
    TRY(NEW(fresh, 1));
    *fresh = (struct foreign_kernel){.own.plain = function, .handle = handle};
    reel_status status = describe(set, fresh);
    bool is_known = status == REEL_OK && known && is_same_kernel(known, fresh);
    if (is_known) status = rl_variables_are_in_place(known, &is_known);
    bool is_new = status == REEL_OK && !is_known;
    if (is_new) status = add_pending(set, fresh);
    if (is_new && status == REEL_OK)
        *out = fresh;
    else
        free_kernel(fresh);
    if (status == REEL_OK) (*out)->checked_in = set->imports;
    return status;
}

struct foreign_kernel *rl_kernel_set_take_pending(struct kernel_set *set) {
    struct foreign_kernel *list = set->pending;
    set->pending = NULL;
    return list;
}

void rl_kernel_set_forget(struct kernel_set *set, struct foreign_kernel *list) {
    for (struct foreign_kernel *kernel = list; kernel; kernel = kernel->next_pending)
        if (!kernel->is_ready) rl_map_remove(&set->by_function, (uintptr_t)kernel->own.plain);
}
