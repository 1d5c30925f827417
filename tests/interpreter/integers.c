/* Integer arithmetic. It is done in 128 bits, where nothing overflows, and cut to the type when it is written. */
#include "machine.h"

enum { ADD, ADDC, SUB, SUBC, MUL, MAD, MADC, MUL24, MAD24, DIV, REM, MINIMUM, MAXIMUM, SAD, ABS, NEG, DP4A, DP2A };

static __int128 source(struct thread *thread, uint32_t which, struct type type) {
    return vm_number(vm_source(thread, which, type), type);
}

/* Gives a + b or a - b, with the carry and the saturation that the step asks for. */
static void finish_sum(struct thread *thread, struct type type, uint64_t a, uint64_t b) {
    const struct step *step = thread->step;
    int operation = step->rule->operation;
    int sign = operation == SUB || operation == SUBC ? -1 : 1;
    bool carry = (operation == ADDC || operation == SUBC || operation == MADC) && thread->carry;
    __int128 sum = (a & vm_mask(type.bits)) + sign * ((__int128)(b & vm_mask(type.bits)) + carry);
    if (step->has[MOD_cc]) thread->carry = sum < 0 || sum > vm_mask(type.bits);
    if (step->has[MOD_sat]) {
        sum = (int32_t)a + sign * (__int128)(int32_t)b;
        sum = MAX(MIN(sum, INT32_MAX), INT32_MIN);
    }
    vm_result(thread, (uint64_t)sum, type);
}

static void add(struct thread *thread, const struct step *step) {
    struct type type = step->types[0];
    finish_sum(thread, type, vm_source(thread, 1, type), vm_source(thread, 2, type));
}

static void multiply(struct thread *thread, const struct step *step) {
    int operation = step->rule->operation;
    bool has_24_bits = operation == MUL24 || operation == MAD24;
    struct type type = step->types[0], factor = {has_24_bits ? 24 : type.bits, 1, type.kind};
    unsigned __int128 product = (unsigned __int128)source(thread, 1, factor) * source(thread, 2, factor);
    if (step->has[MOD_hi]) product >>= has_24_bits ? 16 : type.bits;
    if (step->has[MOD_wide]) type.bits *= 2;
    finish_sum(thread, type, (uint64_t)product,
               operation == MUL || operation == MUL24 ? 0 : vm_source(thread, 3, type));
}

/* The manual leaves a division by zero open. Here it gives all ones. */
static void binary(struct thread *thread, const struct step *step) {
    struct type type = step->types[0];
    __int128 a = source(thread, 1, type), b = source(thread, 2, type), result;
    switch (step->rule->operation) {
    case DIV: result = b ? a / b : -1; break;
    case REM: result = b ? a % b : -1; break;
    case MINIMUM: result = MIN(a, b); break;
    case MAXIMUM: result = MAX(a, b); break;
    default: result = MAX(a, b) - MIN(a, b) + source(thread, 3, type); break;
    }
    vm_result(thread, step->has[MOD_relu] && result < 0 ? 0 : (uint64_t)result, type);
}

static void negate(struct thread *thread, const struct step *step) {
    __int128 a = source(thread, 1, step->types[0]);
    vm_result(thread, (uint64_t)(step->rule->operation == NEG || a < 0 ? -a : a), step->types[0]);
}

static void dot_product(struct thread *thread, const struct step *step) {
    unsigned count = step->rule->operation == DP4A ? 4 : 2;
    struct type left = {32 / count, 1, step->types[0].kind}, right = {8, 1, step->types[1].kind};
    uint64_t a = vm_source(thread, 1, U32), b = vm_source(thread, 2, U32), sum = vm_source(thread, 3, U32);
    if (step->has[MOD_hi]) b >>= 16;
    for (unsigned i = 0; i < count; i++) sum += vm_extend(a >> i * left.bits, left) * vm_extend(b >> i * 8, right);
    vm_result(thread, sum, U32);
}

const struct rule vm_integer_rules[] = {
    {"add", "us", ".cc .sat", add, ADD},
    {"addc", "us", ".cc", add, ADDC},
    {"sub", "us", ".cc .sat", add, SUB},
    {"subc", "us", ".cc", add, SUBC},
    {"mul", "us", ".lo .hi .wide", multiply, MUL},
    {"mad", "us", ".lo .hi .wide .cc .sat", multiply, MAD},
    {"madc", "us", ".lo .hi .cc", multiply, MADC},
    {"mul24", "us", ".lo .hi", multiply, MUL24},
    {"mad24", "us", ".lo .hi .sat", multiply, MAD24},
    {"div", "us", "", binary, DIV},
    {"rem", "us", "", binary, REM},
    {"min", "us", ".relu", binary, MINIMUM},
    {"max", "us", ".relu", binary, MAXIMUM},
    {"sad", "us", "", binary, SAD},
    {"abs", "s", "", negate, ABS},
    {"neg", "s", "", negate, NEG},
    {"dp4a", "us", "", dot_product, DP4A},
    {"dp2a", "us", ".lo .hi", dot_product, DP2A},
    {0},
};
