/* A condition is taken apart into the comparisons that it implies, and each of those becomes a constraint. */
#include "ptx/footprint/conditions.h"

enum { MAX_PARTS_OF_A_CONDITION = 32, MAX_OPS_IN_A_STEP = 128 };

struct assumption {
    struct evaluation *evaluation;
    uint32_t header; /* of the loop whose latch the condition leads to, or PTX_NONE where it holds now */
    uint32_t parts_left;
    void (*compare)(const struct assumption *self, const struct flow_op *comparison, bool truth);
};

/* The ops of a loop have no values yet when it is entered. */
static bool is_constant(const struct assumption *self, uint32_t op, bool *out_truth) {
    const struct evaluation *evaluation = self->evaluation;
    if (evaluation->flow->ops.items[op].block >= self->header || evaluation->values[op].count) return false;
    *out_truth = evaluation->values[op].constant & 1;
    return true;
}

static void take_apart(struct assumption *self, uint32_t condition, bool truth) {
    const struct flow_op *op = &self->evaluation->flow->ops.items[condition];
    bool known;
    if (self->parts_left == 0) return;
    self->parts_left--;
    if (op->opcode == FLOW_EQUAL || op->opcode == FLOW_LESS) self->compare(self, op, truth);
    if (op->opcode != FLOW_AND && op->opcode != FLOW_OR && op->opcode != FLOW_XOR) return;
    for (int i = 0; i < 2; i++) {
        bool is_other_known = is_constant(self, op->in[1 - i], &known), is_and = op->opcode == FLOW_AND;
        if (op->opcode == FLOW_XOR && is_other_known) take_apart(self, op->in[i], truth != known);
        if (op->opcode != FLOW_XOR && (truth == is_and || (is_other_known && known == is_and)))
            take_apart(self, op->in[i], truth);
    }
}

/* ---- Below a branch ---- */

static void assume_equal(struct context *context, const struct form *a, const struct form *b, unsigned bits,
                         bool truth) {
    struct form difference;
    struct exact exact;
    if (!rl_add_multiple(a, -1, b, bits, &difference) || !rl_read_exactly(context, &difference, bits, true, &exact))
        return;
    if (truth) rl_constrain_within(context, &exact.form, (struct bounds){0, 0});
    if (!truth && exact.bounds.low == 0) rl_constrain_within(context, &exact.form, (struct bounds){1, INT64_MAX});
    if (!truth && exact.bounds.high == 0) rl_constrain_within(context, &exact.form, (struct bounds){INT64_MIN, -1});
}

/* Compilers test 0 <= i && i < n with one unsigned comparison. Below a small bound, the sign bit must be clear. */
static bool read_lower_side(struct context *context, const struct form *lower, const struct exact *upper, unsigned bits,
                            bool is_signed, struct exact *out) {
    if (rl_read_exactly(context, lower, bits, is_signed, out)) return true;
    if (is_signed || upper->bounds.high > rl_type_bounds(bits, true).high) return false;
    if (!rl_read_exactly(context, lower, bits, true, out)) return false;
    rl_constrain_within(context, &out->form, (struct bounds){0, INT64_MAX});
    return true;
}

static void assume_comparison(const struct assumption *self, const struct flow_op *op, bool truth) {
    struct context *context = &self->evaluation->context;
    const struct form *values = self->evaluation->values;
    const struct form *lower = &values[op->in[!truth]], *upper = &values[op->in[truth]];
    unsigned bits = self->evaluation->flow->ops.items[op->in[0]].bits;
    struct exact low, high;
    if (op->opcode == FLOW_EQUAL)
        assume_equal(context, lower, upper, bits, truth);
    else if (rl_read_exactly(context, upper, bits, op->is_signed, &high) &&
             read_lower_side(context, lower, &high, bits, op->is_signed, &low))
        rl_constrain(context, &low.form, &high.form, truth ? -1 : 0);
}

void rl_assume(struct evaluation *evaluation, uint32_t condition, bool truth) {
    struct assumption self = {evaluation, PTX_NONE, MAX_PARTS_OF_A_CONDITION, assume_comparison};
    bool known;
    if (is_constant(&self, condition, &known))
        evaluation->context.is_impossible |= known != truth;
    else
        take_apart(&self, condition, truth);
}

/* ---- Loops ---- */

/* The value of an op that is a sum of the header's phis and of ops before the loop. */
static bool look_ahead(const struct evaluation *evaluation, uint32_t header, uint32_t index, uint32_t *ops_left,
                       struct form *out) {
    const struct flow_op *op = &evaluation->flow->ops.items[index];
    struct form a, b = {0};
    if (op->block < header || (op->block == header && op->opcode == FLOW_PHI)) {
        *out = evaluation->values[index];
        return true;
    }
    bool is_sum = op->opcode == FLOW_ADD || op->opcode == FLOW_SUBTRACT;
    bool is_cut = op->opcode == FLOW_CONVERT && op->bits < evaluation->flow->ops.items[op->in[0]].bits;
    if (!(is_sum || is_cut) || *ops_left == 0) return false;
    --*ops_left;
    return look_ahead(evaluation, header, op->in[0], ops_left, &a) &&
           (is_cut || look_ahead(evaluation, header, op->in[1], ops_left, &b)) &&
           rl_add_multiple(&a, op->opcode == FLOW_SUBTRACT ? -1 : 1, &b, op->bits, out);
}

/* An op in round k, as start + k * step. */
struct progression {
    struct form start;
    int64_t step;
};

/* A phi that has no constant step has kept its own symbol, and its value is no function of the round. */
static bool find_progression(const struct assumption *self, uint32_t op, struct progression *out) {
    const struct flow *flow = self->evaluation->flow;
    uint32_t rounds = rl_rounds_symbol(flow, self->header), ops_left = MAX_OPS_IN_A_STEP;
    if (!look_ahead(self->evaluation, self->header, op, &ops_left, &out->start)) return false;
    out->step = rl_factor_of(&out->start, rounds);
    out->start = rl_without_symbol(out->start, rounds);
    for (uint32_t i = 0; i < out->start.count; i++) {
        uint32_t symbol = out->start.symbols[i];
        bool is_of_op = symbol >= FIRST_OP_SYMBOL && symbol < rl_rounds_symbol(flow, 0);
        if (is_of_op && flow->ops.items[symbol - FIRST_OP_SYMBOL].block >= self->header) return false;
    }
    return out->step != INT64_MIN;
}

/* Adds that start + k * step is at most `most` in every round k. The step is positive. */
static void bound_rounds(const struct assumption *self, const struct progression *rising, int64_t most) {
    struct context *context = &self->evaluation->context;
    uint32_t symbol = rl_rounds_symbol(self->evaluation->flow, self->header);
    struct form rounds = rl_symbol_form(symbol), value;
    int64_t low = rl_bounds_of(context, &rising->start).low, room;
    if (low == INT64_MIN || __builtin_sub_overflow(most, low, &room) || room < 0) return;
    context->symbols[symbol].high = MIN(context->symbols[symbol].high, room / rising->step);
    if (rl_add_multiple(&rising->start, rising->step, &rounds, 0, &value))
        rl_constrain_within(context, &value, (struct bounds){INT64_MIN, most});
}

/* The loop goes on while a difference is not 0. If that rises to 0 in whole steps, it never gets past. */
static void end_at_equal(const struct assumption *self, const struct flow_op *op) {
    unsigned bits = self->evaluation->flow->ops.items[op->in[0]].bits;
    struct progression a, b;
    struct exact start;
    if (!find_progression(self, op->in[0], &a) || !find_progression(self, op->in[1], &b) || !a.step == !b.step) return;
    struct progression moving = a.step ? a : b, fixed = a.step ? b : a;
    bool rises = moving.step > 0;
    struct form difference;
    if (!rl_add_multiple(rises ? &moving.start : &fixed.start, -1, rises ? &fixed.start : &moving.start, bits,
                         &difference) ||
        !rl_read_exactly(&self->evaluation->context, &difference, bits, true, &start))
        return;
    struct progression rising = {start.form, rises ? moving.step : -moving.step};
    if (start.bounds.high <= 0 && rl_is_multiple_of(&rising.start, rising.step)) bound_rounds(self, &rising, 0);
}

/* One side of a comparison, which is right as long as it stays within `room`. */
struct tested {
    struct exact start;
    int64_t step;
    struct bounds room;
};

/* A counter of 32 bits is often extended to be compared with a bound of 64. */
static bool find_tested(const struct assumption *self, uint32_t op, bool is_signed, struct tested *out) {
    const struct flow_op *ops = self->evaluation->flow->ops.items;
    struct bounds compared = rl_type_bounds(ops[op].bits, is_signed);
    struct progression progression;
    if (ops[op].block >= self->header && ops[op].opcode == FLOW_CONVERT && ops[op].bits > ops[ops[op].in[0]].bits) {
        is_signed = ops[op].is_signed;
        op = ops[op].in[0];
    }
    if (!find_progression(self, op, &progression) ||
        !rl_read_exactly(&self->evaluation->context, &progression.start, ops[op].bits, is_signed, &out->start))
        return false;
    struct bounds held = rl_type_bounds(ops[op].bits, is_signed);
    out->room = (struct bounds){MAX(compared.low, held.low), MIN(compared.high, held.high)};
    out->step = progression.step;
    return out->start.bounds.low >= out->room.low && out->start.bounds.high <= out->room.high;
}

/* The loop goes on while lower - upper <= most. A round after the first begins at most one step past that, provided
 * that such a step cannot wrap. The first round may begin anywhere. */
static void end_at_bound(const struct assumption *self, const struct tested *lower, const struct tested *upper,
                         int64_t most) {
    bool lower_rises = lower->step > 0 && upper->step == 0, upper_falls = upper->step < 0 && lower->step == 0;
    struct progression rising = {.step = lower_rises ? lower->step : -upper->step};
    if (!lower_rises && !upper_falls) return;
    int64_t past = most + rising.step, furthest;
    if (lower_rises &&
        (__builtin_add_overflow(upper->start.bounds.high, past, &furthest) || furthest > lower->room.high))
        return;
    if (upper_falls && (__builtin_sub_overflow(lower->start.bounds.low, past, &furthest) || furthest < upper->room.low))
        return;
    if (!rl_add_multiple(&lower->start.form, -1, &upper->start.form, 0, &rising.start)) return;
    int64_t first = rl_bounds_of(&self->evaluation->context, &rising.start).high;
    if (first != INT64_MAX) bound_rounds(self, &rising, MAX(past, first));
}

static void end_at_comparison(const struct assumption *self, const struct flow_op *op, bool truth) {
    struct tested lower, upper;
    if (op->opcode == FLOW_EQUAL && !truth) end_at_equal(self, op);
    if (op->opcode == FLOW_LESS && find_tested(self, op->in[!truth], op->is_signed, &lower) &&
        find_tested(self, op->in[truth], op->is_signed, &upper))
        end_at_bound(self, &lower, &upper, truth ? -1 : 0);
}

/* Each phi has its own symbol until it is shown to grow by a constant in each round. */
static void find_inductions(struct evaluation *evaluation, uint32_t header) {
    const struct flow_op *ops = evaluation->flow->ops.items;
    struct ptx_range range = evaluation->flow->blocks.items[header].ops;
    struct form rounds = rl_symbol_form(rl_rounds_symbol(evaluation->flow, header)), next, step;
    uint32_t end = range.first;
    for (; end < range.first + range.count && ops[end].opcode == FLOW_PHI; end++)
        evaluation->values[end] = rl_any_value(evaluation, end);
    for (uint32_t i = range.first; i < end; i++) {
        uint32_t ops_left = MAX_OPS_IN_A_STEP;
        if (look_ahead(evaluation, header, ops[i].in[1], &ops_left, &next) &&
            rl_add_multiple(&next, -1, &evaluation->values[i], ops[i].bits, &step) && !step.count)
            (void)rl_add_multiple(&evaluation->values[ops[i].in[0]], step.constant, &rounds, ops[i].bits,
                                  &evaluation->values[i]);
    }
}

void rl_enter_loop(struct evaluation *evaluation, uint32_t header) {
    const struct flow *flow = evaluation->flow;
    evaluation->context.symbols[rl_rounds_symbol(flow, header)] = (struct bounds){0, INT64_MAX};
    find_inductions(evaluation, header);
    for (uint32_t block = rl_flow_latch(flow, header); block != header; block = flow->blocks.items[block].dominator) {
        struct assumption self = {evaluation, header, MAX_PARTS_OF_A_CONDITION, end_at_comparison};
        uint32_t condition;
        bool truth;
        if (rl_flow_guard(flow, block, &condition, &truth)) take_apart(&self, condition, truth);
    }
}
