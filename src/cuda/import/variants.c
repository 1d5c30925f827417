/* Compiles the kernels of one module at a time: finds their PTX, analyses it, and assembles a variant with their early
 * copies. A kernel for which any of that cannot be done is only declined. */
#include "cuda/import/variants.h"

#include "base/hash.h"
#include "cuda/assemble.h"
#include "cuda/shape.h"
#include "image/search.h"
#include "ptx/footprint.h"

/* The pending kernels of one module. */
struct kernel_group {
    struct wanted_module wanted;
    struct gpu *gpu;
    CUmodule module;
    ARRAY(struct foreign_kernel *) kernels;
    ARRAY(const char *) symbols, module_symbols; /* of those; of all that the module has */
    const struct module_origin *origin;          /* or NULL, if its PTX must be searched for */
    struct found_ptx found;
    uint64_t ptx_hash;
    const char *why_no_copies;
};

void rl_variant_free(struct gpu *gpu, struct variant *variant) {
    if (variant->program) (void)rl_gpu_unload(&gpu->backend, variant->program);
    rl_ptx_free(&variant->ptx);
    free(variant->cubin.bytes);
    free(variant);
}

/* ---- Finding the PTX ---- */

static reel_status name_functions(struct kernel_group *group, CUfunction *functions, unsigned count) {
    if (count) TRY(CU(ModuleEnumerateFunctions, functions, count, group->module));
    group->module_symbols.count = 0;
    for (unsigned i = 0; i < count; i++) {
        const char *symbol = NULL;
        TRY(CU(FuncGetName, &symbol, functions[i]));
        TRY(PUSH(group->module_symbols, symbol));
    }
    return REEL_OK;
}

static reel_status list_kernels(struct wanted_module *wanted, const char *const **out, size_t *out_count) {
    struct kernel_group *group = (struct kernel_group *)wanted;
    CUfunction *functions;
    unsigned count = 0;
    TRY(CU(ModuleGetFunctionCount, &count, group->module));
    TRY(NEW(functions, count));
    reel_status status = name_functions(group, functions, count);
    free(functions);
    *out = group->module_symbols.items;
    *out_count = group->module_symbols.count;
    return status;
}

static reel_status find_ptx(const struct kernel_set *set, struct kernel_group *group) {
    const struct foreign_kernel *first = group->kernels.items[0];
    size_t at = 0;
    while (at < group->kernels.count && !set->find_origin && !group->kernels.items[at]->origin.handle) at++;
    if (at == group->kernels.count)
        return rl_search_ptx(&group->wanted, set->images.items, first->may_use_images ? set->images.count : 0,
                             &group->found);
    group->origin = &group->kernels.items[at]->origin;
    group->found.obstacle = group->origin->obstacle;
    return group->origin->image.size ? rl_image_find_ptx(group->origin->image, first->target, &group->found) : REEL_OK;
}

static reel_status read_ptx(const struct kernel_group *group, struct ptx_module *out) {
    struct ptx_wanted wanted = {group->symbols.items, group->symbols.count, group->found.forbids_fusing};
    char *text;
    TRY(rl_ptx_clean(group->found.text, strlen(group->found.text), &text));
    reel_status status = rl_ptx_read_kernels(text, &wanted, out);
    free(text);
    return status;
}

/* ---- Compiling ---- */

static const struct ptx_kernel *find_in_ptx(const struct ptx_module *ptx, const struct kernel *kernel) {
    const struct ptx_kernel *found = ptx->kernels;
    while (found < ptx->kernels + ptx->kernel_count && strcmp(found->symbol, kernel->symbol) != 0) found++;
    if (found == ptx->kernels + ptx->kernel_count || found->parameter_count != kernel->parameter_count) return NULL;
    for (uint32_t i = 0; i < found->parameter_count; i++)
        if (found->parameters[i].size != kernel->parameters[i].size) return NULL;
    return found;
}

static reel_status analyse_kernel(const struct kernel_group *group, const struct variant *variant,
                                  struct foreign_kernel *kernel) {
    struct kernel *base = &kernel->own.base;
    const struct ptx_kernel_facts *facts = NULL;
    kernel->ptx = variant->ptx.kernel_count ? find_in_ptx(&variant->ptx, base) : NULL;
    if (!kernel->ptx) {
        base->declined = variant->ptx.declined ? variant->ptx.declined : "its module's PTX has no such kernel";
        return REEL_OK;
    }
    base->declined = kernel->ptx->declined ? kernel->ptx->declined : group->why_no_copies;
    TRY(rl_kernel_attach_code(&variant->ptx.outline, kernel->ptx, base));
    base->required = rl_shape_in_ptx(&variant->ptx.outline.functions.items[kernel->ptx->function]);
    if (base->code) TRY(rl_ptx_facts(base->code, &facts));
    kernel->may_signal = !facts || facts->may_signal;
    /* A copy may need more registers, and then blocks that wait for each other might not all fit on the GPU. */
    if (kernel->may_signal && !base->declined) base->declined = "it may signal or wait while it runs";
    if (kernel->cluster_width && !base->required.grid_counts_clusters) base->declined = "it uses clusters";
    return REEL_OK;
}

static reel_status assemble(struct kernel_group *group, struct variant *variant) {
    if (!group->gpu->backend.traits.early_start) group->why_no_copies = "the GPU is older than sm_90";
    if (group->why_no_copies || !variant->ptx.rewritten) return REEL_OK;
    TRY(rl_assemble(group->gpu, variant->ptx.rewritten, group->found.max_registers, &variant->cubin));
    if (!variant->cubin.bytes) group->why_no_copies = "the driver's assembler refused its early copy";
    free(variant->ptx.rewritten);
    variant->ptx.rewritten = NULL;
    return REEL_OK;
}

static reel_status compile_from_ptx(struct kernel_group *group) {
    struct variant *variant;
    TRY(NEW(variant, 1));
    variant->original = group->module;
    group->kernels.items[0]->owns_variant = true;
    for (size_t i = 0; i < group->kernels.count; i++) group->kernels.items[i]->variant = variant;
    TRY(read_ptx(group, &variant->ptx));
    TRY(assemble(group, variant));
    for (size_t i = 0; i < group->kernels.count; i++) TRY(analyse_kernel(group, variant, group->kernels.items[i]));
    return REEL_OK;
}

/* ---- Groups ---- */

static reel_status compile_group(const struct kernel_set *set, struct kernel_group *group) {
    if (group->found.text && !group->origin &&
        rl_map_get(&set->ptx_users, group->ptx_hash) != (uintptr_t)group->module) {
        free(group->found.text);
        group->found = (struct found_ptx){.obstacle = {"several modules have the kernels of the PTX that Reel found",
                                                       "give the image of each, or give their kernels other names"}};
    }
    for (size_t i = 0; i < group->kernels.count; i++) {
        struct foreign_kernel *kernel = group->kernels.items[i];
        kernel->may_signal = true;
        kernel->own.base.declined = group->found.obstacle.cause;
        kernel->own.base.remedy = group->found.text ? NULL : group->found.obstacle.remedy;
    }
    return group->found.text ? compile_from_ptx(group) : REEL_OK;
}

/* PTX that a search finds for two modules may be that of only one, so neither gets it. */
static reel_status note_user(struct kernel_set *set, struct kernel_group *group) {
    if (!group->found.text || group->origin) return REEL_OK;
    group->ptx_hash = rl_mix_bytes(0, group->found.text, strlen(group->found.text));
    const struct map_entry *user = rl_map_find(&set->ptx_users, group->ptx_hash);
    uintptr_t module = (uintptr_t)group->module;
    return rl_map_put(&set->ptx_users, group->ptx_hash, !user || user->value == module ? module : 0);
}

struct kernel_groups {
    ARRAY(struct kernel_group) all;
};

static reel_status add_to_group(struct gpu *gpu, struct foreign_kernel *kernel, struct kernel_groups *groups) {
    size_t at = 0;
    while (at < groups->all.count && (groups->all.items[at].module != kernel->module ||
                                      groups->all.items[at].wanted.target.ptx_chip != kernel->target.ptx_chip))
        at++;
    struct wanted_module wanted = {kernel->target, kernel->own.base.symbol, list_kernels, !kernel->handle};
    if (at == groups->all.count) TRY(PUSH(groups->all, (struct kernel_group){wanted, gpu, .module = kernel->module}));
    TRY(PUSH(groups->all.items[at].symbols, kernel->own.base.symbol));
    return PUSH(groups->all.items[at].kernels, kernel);
}

static reel_status compile_all(struct kernel_set *set, struct foreign_kernel *list, struct kernel_groups *groups) {
    for (; list; list = list->next_pending) TRY(add_to_group(set->gpu, list, groups));
    for (size_t i = 0; i < groups->all.count; i++) {
        TRY(find_ptx(set, &groups->all.items[i]));
        TRY(note_user(set, &groups->all.items[i]));
    }
    for (size_t i = 0; i < groups->all.count; i++) TRY(compile_group(set, &groups->all.items[i]));
    return REEL_OK;
}

reel_status rl_compile_kernels(struct kernel_set *set, struct foreign_kernel *list) {
    struct kernel_groups groups = {0};
    reel_status status = compile_all(set, list, &groups);
    for (size_t i = 0; i < groups.all.count; i++) {
        free(groups.all.items[i].kernels.items);
        free(groups.all.items[i].symbols.items);
        free(groups.all.items[i].module_symbols.items);
        free(groups.all.items[i].found.text);
    }
    free(groups.all.items);
    return status;
}
