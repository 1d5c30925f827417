/* One function for each kind of op. Each gives false where it knows nothing of the result. */
#include "ptx/footprint/values.h"

/* Gives the op's symbol these bounds. */
static struct form own_symbol(struct evaluation *evaluation, uint32_t op, struct bounds bounds) {
    if (bounds.low == bounds.high && rl_is_bounded(bounds)) return rl_constant_form(bounds.low);
    evaluation->context.symbols[FIRST_OP_SYMBOL + op] = bounds;
    return rl_symbol_form(FIRST_OP_SYMBOL + op);
}

struct form rl_any_value(struct evaluation *evaluation, uint32_t op) {
    return own_symbol(evaluation, op, rl_type_bounds(evaluation->flow->ops.items[op].bits, true));
}

/* The op that is being evaluated. */
struct valued {
    struct evaluation *evaluation;
    struct context *context;
    const struct flow_op *op;
    uint32_t index;
    const struct form *a, *b; /* its first two inputs; a constant is the second if their order does not matter */
    unsigned bits;            /* of the first */
};

static bool is_within(const struct valued *at, int64_t low, int64_t high, struct form *out) {
    *out = own_symbol(at->evaluation, at->index, (struct bounds){low, high});
    return true;
}

static bool read_input(const struct valued *at, const struct form *input, bool is_signed, struct exact *out) {
    return rl_read_exactly(at->context, input, at->bits, is_signed, out);
}

/* One that may wrap still lies within its type. Then only the bounds are set. */
static struct bounds input_bounds(const struct valued *at, const struct form *input, bool is_signed) {
    struct exact exact;
    if (read_input(at, input, is_signed, &exact)) return exact.bounds;
    return at->bits < 64 ? rl_type_bounds(at->bits, is_signed) : NO_BOUNDS;
}

static bool scale(const struct valued *at, int64_t factor, struct form *out) {
    return rl_add_multiple(&(struct form){0}, factor, at->a, at->bits, out);
}

static bool add(const struct valued *at, int64_t sign, struct form *out) {
    if (rl_add_multiple(at->a, sign, at->b, at->bits, out)) return true;
    struct bounds a = rl_bounds_of(at->context, at->a), b = rl_bounds_of(at->context, at->b), sum;
    if (!rl_is_bounded(a) || !rl_is_bounded(b)) return false;
    if (sign < 0) b = (struct bounds){-b.high, -b.low};
    return !__builtin_add_overflow(a.low, b.low, &sum.low) && !__builtin_add_overflow(a.high, b.high, &sum.high) &&
           is_within(at, sum.low, sum.high, out);
}

static bool multiply(const struct valued *at, struct form *out) {
    if (!at->b->count) return scale(at, at->b->constant, out);
    struct bounds a = rl_bounds_of(at->context, at->a), b = rl_bounds_of(at->context, at->b);
    struct bounds product = {INT64_MAX, INT64_MIN};
    if (!rl_is_bounded(a) || !rl_is_bounded(b)) return false;
    for (int corner = 0; corner < 4; corner++) {
        int64_t value;
        if (__builtin_mul_overflow(corner & 1 ? a.high : a.low, corner & 2 ? b.high : b.low, &value)) return false;
        product = rl_hull(product, (struct bounds){value, value});
    }
    return is_within(at, product.low, product.high, out);
}

/* For an op that only rises or only falls with its first input, and whose second is constant. */
static bool fold_ends(const struct valued *at, struct form *out) {
    struct bounds a = input_bounds(at, at->a, at->op->is_signed);
    uint64_t b = rl_low_bits((uint64_t)at->b->constant, at->bits), ends[2];
    if (at->b->count || !rl_is_bounded(a)) return false;
    for (int i = 0; i < 2; i++) {
        uint64_t in[3] = {rl_low_bits((uint64_t)(i ? a.high : a.low), at->bits), b};
        if (!rl_flow_fold(at->evaluation->flow, at->op, in, &ends[i])) return false;
        if (at->op->is_signed) ends[i] = (uint64_t)rl_sign_extend(ends[i], at->bits);
    }
    return is_within(at, MIN((int64_t)ends[0], (int64_t)ends[1]), MAX((int64_t)ends[0], (int64_t)ends[1]), out);
}

/* ---- Quotients and remainders ---- */

static struct bounds floor_bounds(struct bounds bounds, int64_t divisor) {
    if (!rl_is_bounded(bounds)) return NO_BOUNDS;
    return (struct bounds){bounds.low / divisor - (bounds.low % divisor < 0),
                           bounds.high / divisor - (bounds.high % divisor < 0)};
}

/* The terms that the divisor divides stay linear, so a warp's number keeps its block's index. */
static bool floor_quotient(const struct valued *at, const struct exact *dividend, int64_t divisor, struct form *out) {
    struct form whole = {0}, rest = dividend->form;
    for (uint32_t i = 0; i < dividend->form.count; i++) {
        if (dividend->form.factors[i] % divisor) continue;
        whole.symbols[whole.count] = dividend->form.symbols[i];
        whole.factors[whole.count++] = dividend->form.factors[i] / divisor;
        rest = rl_without_symbol(rest, dividend->form.symbols[i]);
    }
    struct form part = own_symbol(at->evaluation, at->index, floor_bounds(rl_bounds_of(at->context, &rest), divisor));
    if (!rl_add_multiple(&whole, 1, &part, 0, out)) return false;
    rl_constrain_within(at->context, out, floor_bounds(dividend->bounds, divisor));
    return true;
}

/* Shifts the low `bits` of the first input. */
static bool shift_low_bits(const struct valued *at, unsigned bits, bool is_signed, uint64_t amount, struct form *out) {
    struct exact value;
    if (amount >= MIN(bits, 63U)) return false;
    if (rl_read_exactly(at->context, at->a, bits, is_signed, &value))
        return floor_quotient(at, &value, (int64_t)1 << amount, out);
    if (bits - amount == 64) return false;
    struct bounds type = rl_type_bounds(bits - (unsigned)amount, is_signed);
    return is_within(at, type.low, type.high, out);
}

static bool shift_right(const struct valued *at, struct form *out) {
    if (!at->b->count) return shift_low_bits(at, at->bits, at->op->is_signed, (uint32_t)at->b->constant, out);
    struct bounds a = input_bounds(at, at->a, at->op->is_signed);
    return rl_is_bounded(a) && is_within(at, MIN(a.low, 0), MAX(a.high, 0), out);
}

static bool divide(const struct valued *at, struct form *out) {
    struct bounds b = input_bounds(at, at->b, at->op->is_signed);
    struct exact a;
    if (b.low <= 0) return false;
    if (!read_input(at, at->a, at->op->is_signed, &a) || a.bounds.low < 0) return fold_ends(at, out);
    if (b.low == b.high) return floor_quotient(at, &a, b.low, out);
    return is_within(at, 0, a.bounds.high / b.low, out);
}

static bool take_remainder(const struct valued *at, struct form *out) {
    struct bounds b = input_bounds(at, at->b, at->op->is_signed);
    struct exact a;
    if (b.low <= 0) return false;
    if (!read_input(at, at->a, at->op->is_signed, &a) || a.bounds.low < 0)
        return is_within(at, at->op->is_signed ? 1 - b.high : 0, b.high - 1, out);
    *out = a.form;
    return a.bounds.high < b.low || is_within(at, 0, MIN(a.bounds.high, b.high - 1), out);
}

/* ---- Bits ---- */

/* A mask of one run of bits is a remainder, a quotient and a product. */
static bool mask_by_run(const struct valued *at, uint64_t mask, struct form *out) {
    unsigned low = (unsigned)__builtin_ctzll(mask), top = 64 - (unsigned)__builtin_clzll(mask);
    struct form field;
    return mask == rl_low_bits(UINT64_MAX, top) >> low << low &&
           shift_low_bits(at, top, top == at->bits, low, &field) &&
           rl_add_multiple(&(struct form){0}, (int64_t)((uint64_t)1 << low), &field, at->bits, out);
}

static bool and_bits(const struct valued *at, struct form *out) {
    uint64_t mask = rl_low_bits((uint64_t)at->b->constant, at->bits);
    if (!at->b->count && !mask) return is_within(at, 0, 0, out);
    if (!at->b->count && mask_by_run(at, mask, out)) return true;
    struct bounds a = input_bounds(at, at->a, false), b = input_bounds(at, at->b, false);
    int64_t high = MIN(a.high, b.high);
    return high != INT64_MAX && is_within(at, 0, high, out);
}

/* Whether all the bits of `small` lie below those of `large`. */
static bool fills_low_bits(const struct form *large, struct bounds small) {
    if (small.low < 0 || small.high >> 62) return false;
    return rl_is_multiple_of(large, (int64_t)1 << (small.high ? 64 - __builtin_clzll((uint64_t)small.high) : 0));
}

static bool merge_bits(const struct valued *at, struct form *out) {
    if (!at->b->count && rl_sign_extend((uint64_t)at->b->constant, at->bits) == -1)
        return at->op->opcode == FLOW_OR ? is_within(at, -1, -1, out)
                                         : rl_add_multiple(at->b, -1, at->a, at->bits, out);
    struct bounds a = input_bounds(at, at->a, false), b = input_bounds(at, at->b, false);
    int64_t high;
    if (fills_low_bits(at->a, b) || fills_low_bits(at->b, a)) return add(at, 1, out);
    return rl_is_bounded(a) && rl_is_bounded(b) && !__builtin_add_overflow(a.high, b.high, &high) &&
           is_within(at, 0, high, out);
}

/* ---- Comparisons ---- */

static bool difference_of(const struct valued *at, struct exact *a, struct exact *b, struct bounds *out) {
    struct form difference;
    if (!read_input(at, at->a, at->op->is_signed, a) || !read_input(at, at->b, at->op->is_signed, b)) return false;
    if (!rl_add_multiple(&a->form, -1, &b->form, 0, &difference)) return false;
    *out = rl_bounds_of(at->context, &difference);
    return true;
}

static bool take_extreme(const struct valued *at, struct form *out) {
    bool is_min = at->op->opcode == FLOW_MIN;
    struct exact a, b;
    struct bounds difference;
    bool are_exact = difference_of(at, &a, &b, &difference);
    if (are_exact && (difference.high <= 0 || difference.low >= 0)) {
        *out = (difference.high <= 0) == is_min ? a.form : b.form;
        return true;
    }
    struct bounds x = input_bounds(at, at->a, at->op->is_signed), y = input_bounds(at, at->b, at->op->is_signed);
    if (!rl_is_bounded(x) || !rl_is_bounded(y)) return false;
    is_within(at, is_min ? MIN(x.low, y.low) : MAX(x.low, y.low), is_min ? MIN(x.high, y.high) : MAX(x.high, y.high),
              out);
    for (int i = 0; are_exact && i < 2; i++) {
        const struct form *input = i ? &b.form : &a.form;
        rl_constrain(at->context, is_min ? out : input, is_min ? input : out, 0);
    }
    return true;
}

/* One bit that is set reads as -1. */
static bool decide(bool is_true, bool is_false, struct form *out) {
    *out = rl_constant_form(is_true ? -1 : 0);
    return is_true || is_false;
}

static bool is_less(const struct valued *at, struct form *out) {
    struct exact a, b;
    struct bounds difference;
    return difference_of(at, &a, &b, &difference) && decide(difference.high < 0, difference.low >= 0, out);
}

static bool is_equal(const struct valued *at, struct form *out) {
    struct form difference;
    struct exact exact;
    if (!rl_add_multiple(at->a, -1, at->b, at->bits, &difference) || !read_input(at, &difference, true, &exact))
        return false;
    return decide(exact.bounds.low == 0 && exact.bounds.high == 0, exact.bounds.low > 0 || exact.bounds.high < 0, out);
}

/* ---- Choices ---- */

struct form rl_join_values(struct evaluation *evaluation, uint32_t op, const uint32_t inputs[2],
                           const uint32_t lists[2]) {
    const struct form *a = &evaluation->values[inputs[0]], *b = &evaluation->values[inputs[1]];
    struct form common = *a, joined;
    for (uint32_t i = 0; i < a->count; i++)
        if (rl_factor_of(b, a->symbols[i]) != a->factors[i]) common = rl_without_symbol(common, a->symbols[i]);
    struct bounds rests[2], wholes[2];
    for (int i = 0; i < 2; i++) {
        struct context there = evaluation->context;
        struct form rest;
        there.list = lists[i];
        rests[i] = rl_add_multiple(i ? b : a, -1, &common, 0, &rest) ? rl_bounds_of(&there, &rest) : NO_BOUNDS;
        wholes[i] = rl_bounds_of(&there, i ? b : a);
    }
    struct form rest = own_symbol(evaluation, op, rl_hull(rests[0], rests[1]));
    if (!rl_add_multiple(&common, 1, &rest, 0, &joined))
        return own_symbol(evaluation, op, rl_hull(wholes[0], wholes[1]));
    rl_constrain_within(&evaluation->context, &joined, rl_hull(wholes[0], wholes[1]));
    return joined;
}

static struct form select_value(const struct valued *at) {
    if (!at->a->count) return at->evaluation->values[at->op->in[at->a->constant & 1 ? 1 : 2]];
    return rl_join_values(at->evaluation, at->index, at->op->in + 1,
                          (uint32_t[]){at->context->list, at->context->list});
}

/* ---- Any op ---- */

static bool convert(const struct valued *at, struct form *out) {
    struct exact exact;
    if (at->op->bits < at->bits) return rl_add_multiple(&(struct form){0}, 1, at->a, at->op->bits, out);
    struct bounds type = rl_type_bounds(at->bits, at->op->is_signed);
    if (!read_input(at, at->a, at->op->is_signed, &exact)) return is_within(at, type.low, type.high, out);
    *out = exact.form;
    return true;
}

static bool shift_left(const struct valued *at, struct form *out) {
    uint32_t amount = (uint32_t)at->b->constant;
    return !at->b->count && scale(at, amount < 64 ? (int64_t)((uint64_t)1 << amount) : 0, out);
}

static bool evaluate(const struct valued *at, struct form *out) {
    switch (at->op->opcode) {
    case FLOW_TO_GLOBAL: return scale(at, 1, out);
    case FLOW_CONVERT: return convert(at, out);
    case FLOW_ADD: return add(at, 1, out);
    case FLOW_SUBTRACT: return add(at, -1, out);
    case FLOW_MULTIPLY: return multiply(at, out);
    case FLOW_MULTIPLY_HIGH: return fold_ends(at, out);
    case FLOW_DIVIDE: return divide(at, out);
    case FLOW_REMAINDER: return take_remainder(at, out);
    case FLOW_SHIFT_LEFT: return shift_left(at, out);
    case FLOW_SHIFT_RIGHT: return shift_right(at, out);
    case FLOW_AND: return and_bits(at, out);
    case FLOW_OR:
    case FLOW_XOR: return merge_bits(at, out);
    case FLOW_MIN:
    case FLOW_MAX: return take_extreme(at, out);
    case FLOW_EQUAL: return is_equal(at, out);
    case FLOW_LESS: return is_less(at, out);
    case FLOW_SELECT: *out = select_value(at); return true;
    default: return false;
    }
}

static bool fold(const struct evaluation *evaluation, const struct flow_op *op, uint64_t *out) {
    uint64_t in[3] = {0};
    uint32_t count = rl_flow_input_count(op->opcode);
    for (uint32_t i = 0; i < count; i++) {
        const struct form *input = &evaluation->values[op->in[i]];
        if (input->count) return false;
        in[i] = rl_low_bits((uint64_t)input->constant, evaluation->flow->ops.items[op->in[i]].bits);
    }
    return count ? rl_flow_fold(evaluation->flow, op, in, out) : rl_flow_fold_leaf(op, evaluation->launch, out);
}

static bool is_commutative(enum flow_opcode opcode) {
    return opcode == FLOW_MULTIPLY || opcode == FLOW_MULTIPLY_HIGH || opcode == FLOW_AND || opcode == FLOW_OR ||
           opcode == FLOW_XOR;
}

struct form rl_value_of(struct evaluation *evaluation, uint32_t op) {
    const struct flow_op *own = &evaluation->flow->ops.items[op];
    uint32_t count = rl_flow_input_count(own->opcode);
    uint64_t known;
    if (fold(evaluation, own, &known)) return rl_constant_form(rl_sign_extend(known, own->bits));
    if (own->opcode == FLOW_SPECIAL) {
        struct bounds index = evaluation->context.symbols[own->value];
        return index.low == index.high ? rl_constant_form(index.low) : rl_symbol_form((uint32_t)own->value);
    }
    if (!count) return rl_any_value(evaluation, op);
    const struct form *a = &evaluation->values[own->in[0]], *b = &evaluation->values[own->in[count > 1]];
    bool swaps = is_commutative(own->opcode) && !a->count;
    struct valued at = {evaluation,
                        &evaluation->context,
                        own,
                        op,
                        swaps ? b : a,
                        swaps ? a : b,
                        evaluation->flow->ops.items[own->in[0]].bits};
    struct form value;
    return evaluate(&at, &value) ? value : rl_any_value(evaluation, op);
}
