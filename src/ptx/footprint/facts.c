/* The uses of a kernel's parameters, and whether it may signal. */
#include "ptx/footprint/facts.h"

#include "ptx/footprint/bases.h"

uint64_t rl_bases_of_kind(const struct ptx_kernel_facts *facts, unsigned kind) {
    uint64_t bases = 0;
    for (uint32_t i = 0; i < facts->base_count; i++) bases |= (uint64_t)(facts->bases[i].kind == kind) << i;
    return bases;
}

/* ---- Parameters ---- */

/* Without arguments only the code tells which bases are pointers: those that are used as one by themselves. */
static uint64_t evident_pointers(const struct flow *flow, const struct derivation *derivations) {
    uint64_t pointers = 0;
    for (size_t i = 0; i < flow->ops.count; i++) {
        const struct flow_op *op = &flow->ops.items[i];
        if (op->opcode != FLOW_TO_GLOBAL && op->opcode != FLOW_ACCESS) continue;
        const struct derivation *address = &derivations[op->in[0]];
        if (!address->why && (address->bases & (address->bases - 1)) == 0) pointers |= address->bases;
    }
    return pointers;
}

static void credit_parameters(const struct flow *flow, const uint8_t *base_uses, struct ptx_kernel_facts *facts) {
    for (uint32_t i = 0; i < facts->base_count; i++) {
        const struct ptx_base *base = &facts->bases[i];
        for (uint32_t j = 0; base->kind != PTX_BASE_VARIABLE && j < flow->parameter_count; j++)
            if (base->offset < flow->parameters[j].offset + flow->parameters[j].size &&
                flow->parameters[j].offset < base->offset + base->size)
                facts->parameter_uses[j] |= base_uses[i];
    }
}

/* Where the evident pointers do not explain an address, any base in it may be the pointer. `if_all` has the derivations
 * for that case. */
static void find_uses(const struct flow *flow, const struct derivation *if_all, struct derivation *if_evident,
                      struct ptx_kernel_facts *facts) {
    uint8_t base_uses[PTX_MAX_BASES] = {0};
    uint64_t pointers = evident_pointers(flow, if_all) | rl_bases_of_kind(facts, PTX_BASE_VARIABLE);
    rl_flow_trace(flow, pointers, if_evident);
    for (size_t i = 0; i < flow->ops.count; i++) {
        const struct flow_op *op = &flow->ops.items[i];
        if (op->opcode != FLOW_ACCESS) continue;
        facts->has_side_effects |= (op->value & FLOW_IS_SIDE_EFFECT) != 0;
        if (op->value & (FLOW_IS_SIDE_EFFECT | FLOW_IS_IN_WORKSPACE)) continue;
        const struct derivation *address = &if_evident[op->in[0]];
        uint64_t bases = rl_has_base(address) ? address->bases & pointers : address->bases;
        for (uint32_t j = 0; j < facts->base_count; j++)
            if (bases >> j & 1) base_uses[j] |= (uint8_t)(op->value & (PTX_READS | PTX_WRITES));
        if (facts->untraced || rl_has_base(address)) continue;
        facts->untraced = address->why;
        if (!address->why && if_all[op->in[0]].fewest < 1)
            facts->untraced = "it uses an address that no parameter gives";
    }
    credit_parameters(flow, base_uses, facts);
}

/* ---- Signals ---- */

static bool is_shared_with_others(const struct flow_op *access, const struct derivation *derivations) {
    const struct derivation *address = &derivations[access->in[0]];
    return address->bases != PRIVATE_BASE || !rl_has_base(address);
}

/* Marks the ops of a loop that may follow from what it loads. A phi where two paths meet may, through their branch. */
static bool mark_loaded(const struct flow *flow, uint32_t header, uint32_t begin, uint32_t end, bool *is_loaded) {
    bool has_changed = false;
    for (uint32_t i = begin; i < end; i++) {
        const struct flow_op *op = &flow->ops.items[i];
        bool mark = op->opcode == FLOW_UNKNOWN || (op->opcode == FLOW_PHI && op->block != header);
        for (uint32_t j = 0; j < rl_flow_input_count(op->opcode); j++)
            mark |= op->in[j] >= begin && is_loaded[op->in[j]];
        has_changed |= mark && !is_loaded[i];
        is_loaded[i] |= mark;
    }
    return has_changed;
}

/* Whether the number of its rounds is settled when it begins: every exit is tested in each round, and on nothing that
 * the loop loads. */
static bool is_counted(const struct flow *flow, uint32_t header, uint32_t begin, uint32_t end, bool *is_loaded) {
    enum { MAX_MARKING_ROUNDS = 8 };
    uint32_t latch = rl_flow_latch(flow, header), dominator = latch;
    memset(is_loaded + begin, 0, end - begin);
    for (int round = 0; mark_loaded(flow, header, begin, end, is_loaded); round++)
        if (round == MAX_MARKING_ROUNDS) return false;
    for (uint32_t index = latch + 1; index-- > header;) {
        const struct flow_block *block = &flow->blocks.items[index];
        bool exits = block->successors[1] != PTX_NONE && MAX(block->successors[0], block->successors[1]) > latch;
        if (exits && (index != dominator || is_loaded[block->ops.first + block->ops.count - 1])) return false;
        if (index == dominator) dominator = block->dominator;
    }
    return true;
}

static bool may_wait_for_memory(const struct flow *flow, uint32_t header, const struct derivation *derivations,
                                bool *is_loaded) {
    struct ptx_range last = flow->blocks.items[rl_flow_latch(flow, header)].ops;
    uint32_t begin = flow->blocks.items[header].ops.first, end = last.first + last.count;
    for (uint32_t i = begin; i < end; i++) {
        const struct flow_op *op = &flow->ops.items[i];
        if (op->opcode == FLOW_ACCESS && (op->value & (PTX_READS | FLOW_IS_NON_COHERENT)) == PTX_READS &&
            is_shared_with_others(op, derivations))
            return !is_counted(flow, header, begin, end, is_loaded);
    }
    return false;
}

static bool may_signal(const struct flow *flow, const struct derivation *derivations, bool *is_loaded) {
    for (size_t i = 0; i < flow->ops.count; i++) {
        const struct flow_op *op = &flow->ops.items[i];
        if (op->opcode != FLOW_ACCESS) continue;
        if (op->value & FLOW_IS_IN_WORKSPACE) return true;
        if (op->value & FLOW_IS_VOLATILE && is_shared_with_others(op, derivations)) return true;
    }
    for (uint32_t i = 0; i < flow->blocks.count; i++)
        if (flow->blocks.items[i].is_header && may_wait_for_memory(flow, i, derivations, is_loaded)) return true;
    return flow->has_system_scope;
}

reel_status rl_flow_find_facts(const struct flow *flow, struct ptx_kernel_facts *out) {
    struct derivation *derivations;
    bool *is_loaded = NULL;
    TRY(NEW(derivations, 2 * flow->ops.count));
    reel_status status = NEW(is_loaded, flow->ops.count);
    if (status == REEL_OK) {
        rl_flow_trace(flow, UINT64_MAX, derivations);
        find_uses(flow, derivations, derivations + flow->ops.count, out);
        out->may_signal = may_signal(flow, derivations + flow->ops.count, is_loaded);
    }
    free(is_loaded);
    free(derivations);
    return status;
}
