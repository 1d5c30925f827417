/* A fixed point over the ops. A value that is scaled, or has fewer than 64 bits, is a mere number. */
#include "ptx/footprint/bases.h"

enum { MANY_POINTERS = 3, MAX_ROUNDS = 64 };

/* ---- Listing ---- */

static uint8_t number_base(const struct flow *flow, struct ptx_kernel_facts *facts, struct ptx_base base) {
    uint32_t index = 0;
    while (index < facts->base_count && memcmp(&facts->bases[index], &base, sizeof base) != 0) index++;
    /* The last base stands for all that find no room. As an array it is never taken for a pointer. */
    if (index >= PTX_MAX_BASES - 1) {
        const struct flow_parameter *last = flow->parameter_count ? &flow->parameters[flow->parameter_count - 1] : NULL;
        index = PTX_MAX_BASES - 1;
        base = (struct ptx_base){PTX_BASE_ARRAY, 0, last ? last->offset + last->size : 0};
    }
    facts->bases[index] = base;
    facts->base_count = MAX(facts->base_count, index + 1);
    return (uint8_t)index;
}

void rl_flow_list_bases(struct flow *flow, struct ptx_kernel_facts *facts) {
    for (size_t i = 0; i < flow->ops.count; i++) {
        struct flow_op *op = &flow->ops.items[i];
        if (op->bits != 64) continue;
        if (op->opcode == FLOW_ARGUMENT)
            op->base = number_base(flow, facts, (struct ptx_base){PTX_BASE_WORD, (uint32_t)op->value, 8});
        if (op->opcode == FLOW_VARIABLE_ADDRESS)
            op->base = number_base(flow, facts, (struct ptx_base){PTX_BASE_VARIABLE, (uint32_t)op->value, 0});
        if (op->opcode != FLOW_CHOSEN_ARGUMENT) continue;
        struct flow_parameter parameter = flow->parameters[op->value];
        op->base = number_base(flow, facts, (struct ptx_base){PTX_BASE_ARRAY, parameter.offset, parameter.size});
    }
}

/* ---- Tracing ---- */

static const struct derivation number = {.is_reached = true};

static struct derivation single(uint64_t base, uint64_t pointers) {
    int8_t count = (base & pointers) != 0 ? 1 : 0;
    return (struct derivation){base, count, count, true, NULL};
}

static struct derivation either(struct derivation a, struct derivation b) {
    if (!a.is_reached || !b.is_reached) return a.is_reached ? a : b;
    return (struct derivation){a.bases | b.bases, (int8_t)MIN(a.fewest, b.fewest), (int8_t)MAX(a.most, b.most), true,
                               a.why ? a.why : b.why};
}

static struct derivation sum(struct derivation a, struct derivation b, bool subtracts) {
    if (!a.is_reached || !b.is_reached) return (struct derivation){0};
    struct derivation total = either(a, b);
    int fewest = a.fewest + (subtracts ? -b.most : b.fewest), most = a.most + (subtracts ? -b.fewest : b.most);
    if (fewest < -MANY_POINTERS || most > MANY_POINTERS) {
        total.why = total.why ? total.why : "it adds several pointers";
        return total;
    }
    total.fewest = (int8_t)fewest;
    total.most = (int8_t)most;
    return total;
}

static bool is_zero(const struct flow *flow, uint32_t op) {
    return flow->ops.items[op].opcode == FLOW_CONSTANT && flow->ops.items[op].value == 0;
}

/* Nothing can be accessed through a null pointer, so the other choice is the base. */
static struct derivation choice(const struct flow *flow, const struct derivation *derivations,
                                const uint32_t choices[2]) {
    for (int i = 0; i < 2; i++)
        if (is_zero(flow, choices[i])) return derivations[choices[1 - i]];
    return either(derivations[choices[0]], derivations[choices[1]]);
}

/* A mask that keeps the high bits aligns a pointer, and one that keeps only low bits gives a number. */
static struct derivation masked(const struct flow *flow, const struct flow_op *op,
                                const struct derivation *derivations) {
    for (int i = 0; i < 2; i++) {
        const struct flow_op *mask = &flow->ops.items[op->in[i]];
        if (mask->opcode == FLOW_CONSTANT && mask->value <= UINT32_MAX) return number;
        if (mask->opcode == FLOW_CONSTANT && ~mask->value <= UINT16_MAX) return derivations[op->in[1 - i]];
    }
    return either(number, either(derivations[op->in[0]], derivations[op->in[1]]));
}

static struct derivation derivation_of(const struct flow *flow, const struct flow_op *op, uint64_t pointers,
                                       const struct derivation *derivations) {
    if (op->bits != 64) return number;
    switch (op->opcode) {
    case FLOW_ARGUMENT:
    case FLOW_CHOSEN_ARGUMENT:
    case FLOW_VARIABLE_ADDRESS: return single((uint64_t)1 << op->base, pointers);
    case FLOW_PARAMETER_ADDRESS:
    case FLOW_PRIVATE_ADDRESS: return single(PRIVATE_BASE, PRIVATE_BASE);
    case FLOW_UNKNOWN: return (struct derivation){.is_reached = true, .why = op->why};
    case FLOW_TO_GLOBAL:
    case FLOW_TO_WINDOW: return derivations[op->in[0]];
    case FLOW_ADD:
    case FLOW_SUBTRACT:
    case FLOW_OR:
    case FLOW_XOR: return sum(derivations[op->in[0]], derivations[op->in[1]], op->opcode == FLOW_SUBTRACT);
    case FLOW_AND: return masked(flow, op, derivations);
    case FLOW_MIN:
    case FLOW_MAX: return either(derivations[op->in[0]], derivations[op->in[1]]);
    case FLOW_PHI: return choice(flow, derivations, op->in);
    case FLOW_SELECT: return choice(flow, derivations, op->in + 1);
    default: return number;
    }
}

static bool is_same(struct derivation a, struct derivation b) {
    return a.bases == b.bases && a.fewest == b.fewest && a.most == b.most && a.is_reached == b.is_reached &&
           a.why == b.why;
}

/* A loop's phi that starts from 0 was taken for a null pointer. If nothing else has reached it, it is an offset. */
static bool start_offsets(const struct flow *flow, struct derivation *derivations) {
    bool has_changed = false;
    for (size_t i = 0; i < flow->ops.count; i++) {
        const struct flow_op *op = &flow->ops.items[i];
        bool is_of_loop = op->opcode == FLOW_PHI && flow->blocks.items[op->block].is_header;
        if (derivations[i].is_reached || !is_of_loop || !is_zero(flow, op->in[0])) continue;
        derivations[i] = number;
        has_changed = true;
    }
    return has_changed;
}

void rl_flow_trace(const struct flow *flow, uint64_t pointers, struct derivation *derivations) {
    for (size_t i = 0; i < flow->ops.count; i++) derivations[i] = (struct derivation){0};
    for (int round = 0; round < MAX_ROUNDS; round++) {
        bool has_changed = false;
        for (size_t i = 0; i < flow->ops.count; i++) {
            struct derivation derivation =
                either(derivations[i], derivation_of(flow, &flow->ops.items[i], pointers, derivations));
            has_changed |= !is_same(derivation, derivations[i]);
            derivations[i] = derivation;
        }
        if (!has_changed && !start_offsets(flow, derivations)) return;
    }
    for (size_t i = 0; i < flow->ops.count; i++) derivations[i].why = "it hands pointers on through too many loops";
}
