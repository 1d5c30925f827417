/* Bounds come from those of the symbols, after subtracting multiples of constraints. Any such multiple gives a true
 * bound, so a greedy choice is safe. */
#include "ptx/footprint/linear.h"

/* Past these, further constraints are dropped or not tried, which only widens bounds. */
enum { MAX_CONSTRAINTS_IN_A_LIST = 48, MAX_CONSTRAINTS_IN_A_BOUND = 6 };

struct bounds rl_type_bounds(unsigned bits, bool is_signed) {
    if (bits == 64) return (struct bounds){is_signed ? INT64_MIN : 0, INT64_MAX};
    int64_t high = (int64_t)rl_low_bits(UINT64_MAX, bits - is_signed);
    return (struct bounds){is_signed ? -high - 1 : 0, high};
}

int64_t rl_factor_of(const struct form *form, uint32_t symbol) {
    for (uint32_t i = 0; i < form->count; i++)
        if (form->symbols[i] == symbol) return form->factors[i];
    return 0;
}

struct form rl_without_symbol(struct form form, uint32_t symbol) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < form.count; i++) {
        form.symbols[kept] = form.symbols[i];
        form.factors[kept] = form.factors[i];
        kept += form.symbols[i] != symbol;
    }
    form.count = kept;
    return form;
}

bool rl_is_multiple_of(const struct form *form, int64_t divisor) {
    for (uint32_t i = 0; i < form->count; i++)
        if (form->factors[i] % divisor) return false;
    return form->constant % divisor == 0;
}

static bool multiply_and_add(int64_t a, int64_t factor, int64_t b, unsigned bits, int64_t *out) {
    if (!bits) return !__builtin_mul_overflow(factor, b, out) && !__builtin_add_overflow(a, *out, out);
    *out = rl_sign_extend((uint64_t)a + (uint64_t)factor * (uint64_t)b, bits);
    return true;
}

bool rl_add_multiple(const struct form *a, int64_t factor, const struct form *b, unsigned bits, struct form *out) {
    struct form sum = {0};
    if (!multiply_and_add(a->constant, factor, b->constant, bits, &sum.constant)) return false;
    for (uint32_t i = 0, j = 0; i < a->count || j < b->count;) {
        uint32_t symbol = MIN(i < a->count ? a->symbols[i] : UINT32_MAX, j < b->count ? b->symbols[j] : UINT32_MAX);
        int64_t of_a = i < a->count && a->symbols[i] == symbol ? a->factors[i++] : 0;
        int64_t of_b = j < b->count && b->symbols[j] == symbol ? b->factors[j++] : 0, total;
        if (!multiply_and_add(of_a, factor, of_b, bits, &total) || (total && sum.count == MAX_TERMS)) return false;
        if (!total) continue;
        sum.symbols[sum.count] = symbol;
        sum.factors[sum.count++] = total;
    }
    *out = sum;
    return true;
}

/* ---- Bounds ---- */

static int64_t highest_by_symbols(const struct context *context, const struct form *form) {
    int64_t highest = form->constant;
    for (uint32_t i = 0; i < form->count; i++) {
        struct bounds bounds = context->symbols[form->symbols[i]];
        int64_t end = form->factors[i] > 0 ? bounds.high : bounds.low;
        if (end == INT64_MIN || end == INT64_MAX || !multiply_and_add(highest, form->factors[i], end, 0, &highest))
            return INT64_MAX;
    }
    return highest;
}

struct estimate {
    struct form form; /* at least the form whose bound is wanted */
    int64_t highest;
};

/* Tries the multiples that take out one of the symbols which the two have in common. */
static void try_constraint(const struct context *context, const struct form *form, const struct form *constraint,
                           struct estimate *best) {
    int64_t tried = 0;
    for (uint32_t i = 0; i < constraint->count; i++) {
        int64_t factor = rl_factor_of(form, constraint->symbols[i]);
        int64_t multiple = factor == 0 || factor == INT64_MIN ? 0 : factor / constraint->factors[i];
        struct form rest;
        if (multiple <= 0 || multiple == tried || !rl_add_multiple(form, -multiple, constraint, 0, &rest)) continue;
        int64_t highest = highest_by_symbols(context, &rest);
        if (highest < best->highest) *best = (struct estimate){rest, highest};
        tried = multiple;
    }
}

static int64_t highest_of(const struct context *context, const struct form *form) {
    struct estimate best = {*form, highest_by_symbols(context, form)};
    for (int round = 0; round < MAX_CONSTRAINTS_IN_A_BOUND && best.form.count && context->list; round++) {
        struct estimate before = best;
        for (uint32_t at = context->list; at && *context->work_left; at = context->constraints.items[at - 1].next) {
            try_constraint(context, &before.form, &context->constraints.items[at - 1].form, &best);
            --*context->work_left;
        }
        if (best.highest == before.highest) break;
    }
    return best.highest;
}

static int64_t lowest_of(const struct context *context, const struct form *form) {
    struct form negated;
    int64_t highest =
        rl_add_multiple(&(struct form){0}, -1, form, 0, &negated) ? highest_of(context, &negated) : INT64_MAX;
    return highest == INT64_MAX || highest == INT64_MIN ? INT64_MIN : -highest;
}

/* Where no thread comes, the bounds may cross. They are then made equal, so that callers need not think of it. */
struct bounds rl_bounds_of(const struct context *context, const struct form *form) {
    if (!form->count) return (struct bounds){form->constant, form->constant};
    int64_t low = lowest_of(context, form), high = highest_of(context, form);
    return (struct bounds){low, MAX(low, high)};
}

void rl_constrain(struct context *context, const struct form *a, const struct form *b, int64_t most) {
    struct constraint added = {.next = context->list, .length = 1};
    if (!rl_add_multiple(a, -1, b, 0, &added.form)) return;
    if (__builtin_sub_overflow(added.form.constant, most, &added.form.constant)) return;
    if (highest_by_symbols(context, &added.form) <= 0) return;
    context->is_impossible |= lowest_of(context, &added.form) > 0;
    if (context->list) added.length += context->constraints.items[context->list - 1].length;
    if (added.length > MAX_CONSTRAINTS_IN_A_LIST) return;
    if (PUSH(context->constraints, added) == REEL_OK)
        context->list = (uint32_t)context->constraints.count;
    else
        context->is_out_of_memory = true;
}

void rl_constrain_within(struct context *context, const struct form *form, struct bounds bounds) {
    const struct form zero = {0};
    if (bounds.high != INT64_MAX) rl_constrain(context, form, &zero, bounds.high);
    if (bounds.low != INT64_MIN) rl_constrain(context, &zero, form, -bounds.low);
}

bool rl_read_exactly(const struct context *context, const struct form *form, unsigned bits, bool is_signed,
                     struct exact *out) {
    struct bounds type = rl_type_bounds(bits, is_signed);
    (void)rl_add_multiple(&(struct form){0}, 1, form, bits, &out->form);
    out->bounds = rl_bounds_of(context, &out->form);
    if (!rl_is_bounded(out->bounds)) return false;
    /* The values may all lie in another period, which a multiple of 2^bits mends. */
    int64_t low = is_signed ? rl_sign_extend((uint64_t)out->bounds.low, bits)
                            : (int64_t)rl_low_bits((uint64_t)out->bounds.low, bits),
            shift;
    if (__builtin_sub_overflow(low, out->bounds.low, &shift) ||
        __builtin_add_overflow(out->bounds.high, shift, &out->bounds.high) ||
        __builtin_add_overflow(out->form.constant, shift, &out->form.constant))
        return false;
    out->bounds.low = low;
    return low >= type.low && out->bounds.high <= type.high;
}
