/* Logic, shifts and bit fields. */
#include "machine.h"

enum { AND, OR, XOR, SHL, SHR, NOT, CNOT, POPC, CLZ, BREV, BFIND };

static void logic(struct thread *thread, const struct step *step) {
    int operation = step->rule->operation;
    uint64_t a = vm_source(thread, 1, step->types[0]), b = vm_source(thread, 2, step->types[0]);
    vm_result(thread, operation == AND ? a & b : operation == OR ? a | b : a ^ b, step->types[0]);
}

/* A count above the type's width shifts everything out. */
static void shift(struct thread *thread, const struct step *step) {
    struct type type = step->types[0];
    uint64_t a = vm_source(thread, 1, type), count = vm_source(thread, 2, U32);
    count = MIN(count, type.bits);
    if (step->rule->operation == SHL)
        vm_result(thread, (uint64_t)((unsigned __int128)a << count), type);
    else
        vm_result(thread, (uint64_t)(vm_number(a, type) >> count), type);
}

static unsigned significant_bits(uint64_t value) {
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static void unary(struct thread *thread, const struct step *step) {
    struct type type = step->types[0];
    uint64_t a = vm_source(thread, 1, type), result = 0;
    switch (step->rule->operation) {
    case NOT: result = ~a; break;
    case CNOT: result = !a; break;
    case POPC: result = (uint64_t)__builtin_popcountll(a); break;
    case CLZ: result = type.bits - significant_bits(a); break;
    case BREV:
        for (unsigned i = 0; i < type.bits; i++) result = result << 1 | (a >> i & 1);
        break;
    default:
        result = significant_bits(vm_number(a, type) < 0 ? ~a : a);
        result = !result ? UINT32_MAX : step->has[MOD_shiftamt] ? type.bits - result : result - 1;
    }
    vm_result(thread, result, type);
}

static void extract_field(struct thread *thread, const struct step *step) {
    struct type type = step->types[0];
    uint64_t a = vm_source(thread, 1, type), start = vm_source(thread, 2, U32) & 0xFF;
    unsigned length = vm_source(thread, 3, U32) & 0xFF;
    uint64_t field = (uint64_t)(vm_number(a, type) >> MIN(start, type.bits));
    vm_result(thread, length ? vm_extend(field, (struct type){MIN(length, 64), 1, type.kind}) : 0, type);
}

static void insert_field(struct thread *thread, const struct step *step) {
    struct type type = step->types[0];
    uint64_t field = vm_source(thread, 1, type), into = vm_source(thread, 2, type);
    uint64_t start = vm_source(thread, 3, U32) & 0xFF, mask = vm_mask(vm_source(thread, 4, U32) & 0xFF);
    vm_result(thread, start < type.bits ? (into & ~(mask << start)) | (field & mask) << start : into, type);
}

/* A count that .clamp holds to 32, and that .wrap takes modulo 32. */
static unsigned bit_count(struct thread *thread, uint32_t which) {
    unsigned count = (unsigned)vm_source(thread, which, U32);
    return thread->step->has[MOD_clamp] ? MIN(count, 32) : count % 32;
}

static uint64_t both_words(struct thread *thread) {
    return vm_source(thread, 2, U32) << 32 | vm_source(thread, 1, U32);
}

static void funnel_shift(struct thread *thread, const struct step *step) {
    unsigned count = bit_count(thread, 3);
    vm_result(thread, both_words(thread) >> (step->has[MOD_l] ? 32 - count : count), U32);
}

static void make_mask(struct thread *thread, const struct step *step) {
    vm_result(thread, vm_mask(bit_count(thread, 2)) << bit_count(thread, 1), step->types[0]);
}

static void extend(struct thread *thread, const struct step *step) {
    struct type narrow = {bit_count(thread, 2), 1, step->types[0].kind};
    vm_result(thread, narrow.bits ? vm_source(thread, 1, narrow) : 0, U32);
}

static void permute(struct thread *thread, const struct step *step) {
    /* What .f4e, .b4e, .rc8, .ecl, .ecr and .rc16 select, as selectors of the plain form. */
    static const uint16_t modes[][4] = {
        {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123}, {0x0000, 0x1111, 0x2222, 0x3333},
        {0x3210, 0x3211, 0x3222, 0x3333}, {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232},
    };
    uint64_t bytes = both_words(thread), selectors = vm_source(thread, 3, U32), result = 0;
    for (size_t mode = 0; mode < COUNT_OF(modes); mode++)
        if (step->has[MOD_f4e + mode]) selectors = modes[mode][selectors & 3];
    for (unsigned i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = bytes >> 8 * (selectors & 7) & 0xFF;
        result |= (selectors & 8 ? (byte >> 7) * 0xFF : byte) << 8 * i;
    }
    vm_result(thread, result, U32);
}

static void look_up(struct thread *thread, const struct step *step) {
    uint64_t a = vm_source(thread, 1, U32), b = vm_source(thread, 2, U32), c = vm_source(thread, 3, U32);
    uint64_t table = vm_source(thread, 4, U32), result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    vm_result(thread, result, step->types[0]);
}

static void find_nth_bit(struct thread *thread, const struct step *step) {
    uint64_t mask = vm_source(thread, 1, U32), at = vm_source(thread, 2, U32), result = UINT32_MAX;
    int64_t offset = (int32_t)vm_source(thread, 3, U32), left = offset < 0 ? -offset : offset;
    if (!offset && at < 32 && (mask >> at & 1)) result = at;
    for (; left && at < 32; at += offset < 0 ? UINT64_MAX : 1)
        if ((mask >> at & 1) && !--left) result = at;
    vm_result(thread, result, step->types[0]);
}

const struct rule vm_bit_rules[] = {
    {"and", "bp", "", logic, AND},
    {"or", "bp", "", logic, OR},
    {"xor", "bp", "", logic, XOR},
    {"shl", "b", "", shift, SHL},
    {"shr", "bus", "", shift, SHR},
    {"not", "bp", "", unary, NOT},
    {"cnot", "b", "", unary, CNOT},
    {"popc", "b", "", unary, POPC},
    {"clz", "b", "", unary, CLZ},
    {"brev", "b", "", unary, BREV},
    {"bfind", "us", ".shiftamt", unary, BFIND},
    {"bfe", "us", "", extract_field, 0},
    {"bfi", "b", "", insert_field, 0},
    {"shf", "b", ".l .r .clamp .wrap", funnel_shift, 0},
    {"bmsk", "b", ".clamp .wrap", make_mask, 0},
    {"szext", "us", ".clamp .wrap", extend, 0},
    {"prmt", "b", ".f4e .b4e .rc8 .ecl .ecr .rc16", permute, 0},
    {"lop3", "b", "", look_up, 0},
    {"fns", "b", "", find_nth_bit, 0},
    {0},
};
