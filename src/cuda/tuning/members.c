/* Reads members, finds out how the assembler rounds each (ptx/rewrite/rounding.h), and looks up their variables. */
#include "cuda/tuning/members.h"

#include "cuda/assemble.h"
#include "image/cubin.h"
#include "plan/rewrite/rewriting.h"

static struct cuda_member *member_at(const struct members *members, size_t index) {
    return rl_map_pointer(members->by_kernel.entries[index].value);
}

struct cuda_member *rl_member_of(const struct members *members, const struct op *op) {
    return op->kind == OP_KERNEL ? rl_map_pointer(rl_map_get(&members->by_kernel, (uintptr_t)op->kernel)) : NULL;
}

static void free_forms(struct cuda_member *member) {
    for (size_t i = 0; i < PTX_ROUNDINGS; i++) free(member->forms[i]);
    memset((void *)member->forms, 0, sizeof member->forms);
}

static void free_member(struct cuda_member *member) {
    free_forms(member);
    free(member);
}

void rl_members_free(struct members *members) {
    for (size_t i = 0; i < members->by_kernel.count; i++) free_member(member_at(members, i));
    rl_map_free(&members->by_kernel);
}

/* ---- Reading ---- */

static reel_status read_member(const struct kernel *kernel, struct cuda_member *member) {
    struct ptx_member *base = &member->base;
    const struct ptx_kernel_facts *facts;
    for (uint32_t i = 0; i < kernel->parameter_count; i++) member->offsets[i] = kernel->parameters[i].offset;
    member->function = ((const struct cuda_kernel *)kernel)->plain;
    base->outline = rl_ptx_code_outline(kernel->code, &base->function);
    base->offsets = member->offsets;
    TRY(rl_ptx_member_read(base));
    if (!base->declined) TRY(rl_ptx_facts(kernel->code, &facts));
    if (!base->declined && facts->may_signal) base->declined = "it may signal or wait while it runs";
    for (int i = 0; !base->declined && base->may_contract && i < PTX_ROUNDINGS; i++)
        TRY(rl_ptx_member_print(base, (enum ptx_rounding)i, &member->forms[i]));
    return REEL_OK;
}

reel_status rl_read_members(struct members *members, const struct op *ops, size_t count) {
    for (size_t i = 0; i < count; i = rl_op_after(ops, i)) {
        if (!rl_may_rewrite(&ops[i]) || rl_member_of(members, &ops[i])) continue;
        struct cuda_member *member = rl_allocate(1, sizeof *member + ops[i].kernel->parameter_count * sizeof(uint32_t));
        if (!member) return REEL_OUT_OF_MEMORY;
        reel_status status = read_member(ops[i].kernel, member);
        if (status == REEL_OK) status = rl_map_put(&members->by_kernel, (uintptr_t)ops[i].kernel, (uintptr_t)member);
        if (status != REEL_OK) free_member(member);
        TRY(status);
    }
    return REEL_OK;
}

/* ---- Roundings ---- */

static bool have_same_code(struct blob a, struct blob b) {
    return rl_cubins_have_same_code((struct bytes){a.bytes, a.size}, (struct bytes){b.bytes, b.size});
}

static reel_status find_rounding(struct cuda_member *member, const struct gpu *gpu, const atomic_bool *gives_up) {
    struct blob cubins[PTX_ROUNDINGS];
    reel_status status = rl_assemble_all(gpu, member->forms, PTX_ROUNDINGS, gives_up, cubins);
    for (int i = PTX_CONTRACT_NONE; i < PTX_ROUNDINGS && !member->base.rounding; i++)
        if (have_same_code(cubins[PTX_ROUNDING_AS_GIVEN], cubins[i])) member->base.rounding = (enum ptx_rounding)i;
    if (!member->base.rounding)
        member->base.declined = "Reel cannot tell which of its products and sums the assembler contracts";
    for (int i = 0; i < PTX_ROUNDINGS; i++) free(cubins[i].bytes);
    free_forms(member);
    return status;
}

reel_status rl_prove_members(struct members *members, const struct gpu *gpu, const atomic_bool *gives_up) {
    for (size_t i = 0; i < members->by_kernel.count; i++)
        if (member_at(members, i)->forms[PTX_ROUNDING_AS_GIVEN])
            TRY(find_rounding(member_at(members, i), gpu, gives_up));
    return REEL_OK;
}

/* ---- Variables ---- */

static reel_status find_variables(struct cuda_member *member) {
    CUmodule module = NULL;
    if (member->base.variable_count) TRY(CU(FuncGetModule, &module, member->function));
    for (uint32_t i = 0; i < member->base.variable_count; i++) {
        struct range found;
        TRY(rl_find_named_variable(module, member->base.outline->variables.items[member->base.variables[i]].name,
                                   &found));
        if (!found.size) member->base.declined = "the driver does not tell where one of its module's variables is";
        member->addresses[i] = found.address;
    }
    member->has_addresses = true;
    return REEL_OK;
}

reel_status rl_find_member_variables(struct members *members, bool *out_has_all) {
    *out_has_all = true;
    for (size_t i = 0; i < members->by_kernel.count; i++) {
        struct cuda_member *member = member_at(members, i);
        if (member->base.declined || member->has_addresses) continue;
        TRY(find_variables(member));
        *out_has_all &= !member->base.declined;
    }
    return REEL_OK;
}
