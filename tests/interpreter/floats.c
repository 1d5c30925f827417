/* Floating-point arithmetic and conversions. Narrower types are worked out in double and rounded again, which for one
 * operation gives the same bits as rounding once, since a double has more than twice their digits. */
#include "machine.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

enum { ADD, SUB, MUL, DIV, MINIMUM, MAXIMUM, COPYSIGN, FMA, ABS, NEG, RCP, SQRT, RSQRT, SIN, COS, LG2, EX2, TANH };

union single {
    float value;
    uint32_t bits;
};

union twofold {
    double value;
    uint64_t bits;
};

static bool is_half(struct type type) {
    return type.kind == 'f' && type.bits == 16;
}

static double least_normal(struct type type) {
    return type.bits == 64 ? DBL_MIN : is_half(type) ? 0x1p-14 : FLT_MIN;
}

static double half_to_double(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31) size = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -size : size;
}

double vm_to_double(uint64_t bits, struct type type, bool flushes) {
    if (type.bits == 64) return (union twofold){.bits = bits}.value;
    double value = is_half(type) ? half_to_double(bits) : (union single){.bits = bits << (32 - type.bits)}.value;
    return flushes && fabs(value) < least_normal(type) ? copysign(0, value) : value;
}

/* Gives the 16 bits of a half or a bfloat. A fraction that rounds up to 2 carries into the exponent by itself. */
static uint64_t to_16_bits(long double value, struct type type) {
    int digits = is_half(type) ? 10 : 7, least = is_half(type) ? -14 : -126, rounding = fegetround();
    uint64_t sign = signbit(value) ? 0x8000 : 0, infinity = 0x7FFF & ~vm_mask((unsigned)digits);
    if (isinf(value)) return sign | infinity;
    int exponent = value == 0 ? least : MAX(ilogbl(value), least);
    uint64_t size = ((uint64_t)(exponent - least) << digits) + (uint64_t)fabsl(rintl(ldexpl(value, digits - exponent)));
    bool may_overflow = rounding == FE_TONEAREST || rounding == (sign ? FE_DOWNWARD : FE_UPWARD);
    return sign | MIN(size, may_overflow ? infinity : infinity - 1);
}

uint64_t vm_from_double(long double value, struct type type, bool flushes) {
    if (type.bits == 64) return (union twofold){(double)value}.bits;
    if (isnan(value)) return vm_mask(type.bits - 1);
    uint64_t bits = type.bits == 32 ? (union single){(float)value}.bits : to_16_bits(value, type);
    return flushes && vm_to_double(bits, type, true) == 0 ? bits & ~vm_mask(type.bits - 1) : bits;
}

static uint64_t finish(const struct step *step, long double value, bool flushes) {
    if (step->has[MOD_sat]) value = value > 0 ? MIN(value, 1) : 0;
    if (step->has[MOD_relu] && value <= 0) value = 0;
    return vm_from_double(value, step->types[0], flushes);
}

/* The product of narrow numbers is exact, but the sum may round to a tie of the narrow type. So an inexact sum is made
 * odd, which is never a tie. */
static double narrow_fma(double a, double b, double c) {
    double product = a * b, sum = product + c, part = sum - product, lost = (product - (sum - part)) + (c - part);
    if (!isfinite(sum) || lost == 0 || ((union twofold){sum}.bits & 1)) return sum;
    return nextafter(sum, lost > 0 ? INFINITY : -INFINITY);
}

/* -0 is below +0, and a NaN loses unless the step says otherwise. */
static double extreme(const struct step *step, double a, double b) {
    if (isnan(a) || isnan(b)) return step->has[MOD_NaN] ? NAN : isnan(a) ? b : a;
    bool is_less = a < b || (a == b && signbit(a));
    return is_less == (step->rule->operation == MINIMUM) ? a : b;
}

static double compute(const struct step *step, double a, double b, double c) {
    switch (step->rule->operation) {
    case ADD: return a + b;
    case SUB: return a - b;
    case MUL: return a * b;
    case DIV: return a / b;
    case MINIMUM:
    case MAXIMUM: return extreme(step, a, b);
    case COPYSIGN: return copysign(b, a);
    case FMA: return step->types[0].bits < 64 && step->rounding == FE_TONEAREST ? narrow_fma(a, b, c) : fma(a, b, c);
    case ABS: return fabs(a);
    case NEG: return -a;
    case RCP: return 1 / a;
    case SQRT: return sqrt(a);
    case RSQRT: return 1 / sqrt(a);
    case SIN: return sin(a);
    case COS: return cos(a);
    case LG2: return log2(a);
    case EX2: return exp2(a);
    default: return tanh(a);
    }
}

static void arithmetic(struct thread *thread, const struct step *step) {
    struct type type = step->types[0];
    uint32_t count = step->rule->operation < FMA ? 2 : step->rule->operation == FMA ? 3 : 1;
    if (vm_operand_count(thread) != 1 + count) vm_stop(thread, "this number of operands is not known");
    uint64_t result = 0;
    for (unsigned shift = 0; shift < type.bits * type.lanes; shift += type.bits) {
        double in[3] = {0};
        for (uint32_t i = 0; i < count; i++)
            in[i] = vm_to_double(vm_source(thread, 1 + i, type) >> shift, type, step->has[MOD_ftz]);
        result |= finish(step, compute(step, in[0], in[1], in[2]), step->has[MOD_ftz]) << shift;
    }
    vm_result(thread, result, type);
}

static void classify(struct thread *thread, const struct step *step) {
    double a = vm_to_double(vm_source(thread, 1, step->types[0]), step->types[0], false);
    bool is_subnormal = a != 0 && fabs(a) < least_normal(step->types[0]);
    bool holds = step->has[MOD_finite]       ? isfinite(a)
                 : step->has[MOD_infinite]   ? isinf(a)
                 : step->has[MOD_number]     ? !isnan(a)
                 : step->has[MOD_notanumber] ? isnan(a)
                 : step->has[MOD_normal]     ? isfinite(a) && !is_subnormal
                                             : is_subnormal;
    vm_result(thread, holds, PREDICATE);
}

/* ---- Conversions ---- */

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every integer");

static bool is_integer(struct type type) {
    return type.kind == 'u' || type.kind == 's';
}

static long double convert_source(struct thread *thread, uint32_t which) {
    const struct step *step = thread->step;
    struct type from = step->types[1];
    uint64_t bits = vm_source(thread, which, from);
    if (is_integer(from)) return (long double)vm_number(bits, from);
    double value = vm_to_double(bits, from, step->has[MOD_ftz] && from.bits == 32);
    return step->has[MOD_rni] || step->has[MOD_rzi] || step->has[MOD_rmi] || step->has[MOD_rpi] ? rint(value) : value;
}

static void convert_to_integer(struct thread *thread, const struct step *step) {
    struct type to = step->types[0], from = step->types[1];
    if (is_integer(from) && !step->has[MOD_sat]) {
        vm_result(thread, vm_source(thread, 1, from), to);
        return;
    }
    long double value = convert_source(thread, 1), most = vm_mask(to.bits - (to.kind == 's'));
    long double least = to.kind == 's' ? -most - 1 : 0;
    if (isnan(value))
        vm_result(thread, from.bits == 64 || to.bits == 64 ? 1ULL << (to.bits - 1) : 0, to);
    else
        vm_result(thread, (uint64_t)(__int128)MAX(least, MIN(value, most)), to);
}

/* Of two sources, the first goes to the upper lane. */
static void convert_to_float(struct thread *thread, const struct step *step) {
    struct type to = step->types[0];
    bool flushes = step->has[MOD_ftz] && to.bits == 32;
    uint64_t result = finish(step, convert_source(thread, 1), flushes);
    if (to.lanes == 2) result = result << to.bits | finish(step, convert_source(thread, 2), flushes);
    vm_result(thread, result, to);
}

static void convert_to_tf32(struct thread *thread, const struct step *step) {
    uint64_t bits = vm_source(thread, 1, step->types[1]);
    bool is_nan = isnan(vm_to_double(bits, step->types[1], false));
    vm_result(thread, (is_nan ? INT32_MAX : bits + 0x1000) & ~0x1FFFULL, U32);
}

#define ROUNDED ".rn .rz .rm .rp .ftz .sat"
#define TO_WHOLE ".rni .rzi .rmi .rpi"

const struct rule vm_float_rules[] = {
    {"add", "fh", ROUNDED, arithmetic, ADD},
    {"sub", "fh", ROUNDED, arithmetic, SUB},
    {"mul", "fh", ROUNDED, arithmetic, MUL},
    {"div", "f", ROUNDED " .approx .full", arithmetic, DIV},
    {"min", "fh", ".ftz .NaN", arithmetic, MINIMUM},
    {"max", "fh", ".ftz .NaN", arithmetic, MAXIMUM},
    {"copysign", "f", "", arithmetic, COPYSIGN},
    {"fma", "fh", ROUNDED " .relu", arithmetic, FMA},
    {"mad", "f", ROUNDED, arithmetic, FMA},
    {"abs", "fh", ".ftz", arithmetic, ABS},
    {"neg", "fh", ".ftz", arithmetic, NEG},
    {"rcp", "f", ROUNDED " .approx", arithmetic, RCP},
    {"sqrt", "f", ROUNDED " .approx", arithmetic, SQRT},
    {"rsqrt", "f", ".ftz .approx", arithmetic, RSQRT},
    {"sin", "f", ".ftz .approx", arithmetic, SIN},
    {"cos", "f", ".ftz .approx", arithmetic, COS},
    {"lg2", "f", ".ftz .approx", arithmetic, LG2},
    {"ex2", "fh", ".ftz .approx", arithmetic, EX2},
    {"tanh", "fh", ".approx", arithmetic, TANH},
    {"testp", "f", ".finite .infinite .number .notanumber .normal .subnormal", classify, 0},
    {"cvt", "us", TO_WHOLE " .ftz .sat", convert_to_integer, 0},
    {"cvt", "fh", TO_WHOLE " " ROUNDED " .relu", convert_to_float, 0},
    {"cvt.rna", "t", "", convert_to_tf32, 0},
    {0},
};
