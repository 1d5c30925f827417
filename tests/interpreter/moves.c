/* Moves, comparisons and selections. */
#include "machine.h"

#include <math.h>

/* It may pack a vector into a word, or unpack one. */
static void move(struct thread *thread, const struct step *step) {
    const struct ptx_operand *to = vm_operand(thread, 0), *from = vm_operand(thread, 1);
    struct type type = step->types[0], part = {type.bits / MAX(1, MAX(to->count, from->count)), 1, 'b'};
    if (step->width != 1) vm_stop(thread, "a move of vectors is not known");
    uint64_t value = from->count ? 0 : vm_read(thread, from, type);
    for (uint32_t i = 0; i < from->count; i++)
        value |= vm_read(thread, vm_element(thread, from, i), part) << i * part.bits;
    for (uint32_t i = 0; i < to->count; i++) vm_write(thread, vm_element(thread, to, i), value >> i * part.bits, part);
    if (!to->count) vm_write(thread, to, value, type);
}

/* Gives a number that compares as the value does. A long double holds all 64 bits of an integer. */
static long double comparable(struct thread *thread, uint32_t which, struct type type, unsigned lane) {
    uint64_t bits = vm_source(thread, which, type) >> lane * type.bits;
    if (type.kind == 'f' || type.kind == 'h') return vm_to_double(bits, type, thread->step->has[MOD_ftz]);
    return type.kind == 's' ? (long double)(int64_t)bits : (long double)bits;
}

static bool compare(struct thread *thread, struct type type, unsigned lane) {
    const bool *has = thread->step->has;
    if (has[MOD_lo] || has[MOD_ls] || has[MOD_hi] || has[MOD_hs]) type.kind = 'u';
    long double a = comparable(thread, 1, type, lane), b = comparable(thread, 2, type, lane);
    if (isnan(a) || isnan(b))
        return has[MOD_equ] || has[MOD_neu] || has[MOD_ltu] || has[MOD_leu] || has[MOD_gtu] || has[MOD_geu] ||
               has[MOD_nan];
    if (has[MOD_eq] || has[MOD_equ]) return a == b;
    if (has[MOD_ne] || has[MOD_neu]) return a != b;
    if (has[MOD_lt] || has[MOD_ltu] || has[MOD_lo]) return a < b;
    if (has[MOD_le] || has[MOD_leu] || has[MOD_ls]) return a <= b;
    if (has[MOD_gt] || has[MOD_gtu] || has[MOD_hi]) return a > b;
    if (has[MOD_ge] || has[MOD_geu] || has[MOD_hs]) return a >= b;
    return has[MOD_num];
}

/* Applies the boolean operator, if there is one. */
static bool join(struct thread *thread, bool holds) {
    const bool *has = thread->step->has;
    if (!has[MOD_and] && !has[MOD_or] && !has[MOD_xor]) return holds;
    bool other = vm_source(thread, 3, PREDICATE);
    return has[MOD_and] ? holds && other : has[MOD_or] ? holds || other : holds != other;
}

/* The second result is for the opposite outcome, or for the upper lane. */
static void set_predicate(struct thread *thread, const struct step *step) {
    struct type type = step->types[0];
    bool holds = compare(thread, type, 0);
    bool first = join(thread, holds), second = join(thread, type.lanes == 2 ? compare(thread, type, 1) : !holds);
    vm_result(thread, first, PREDICATE);
    vm_second_result(thread, second);
}

static void set_value(struct thread *thread, const struct step *step) {
    struct type to = step->types[0], from = step->types[1];
    unsigned bits = to.bits * to.lanes / from.lanes;
    uint64_t truth = to.kind == 'u' || to.kind == 's' ? vm_mask(bits) : vm_from_double(1, to, false), result = 0;
    for (unsigned lane = 0; lane < from.lanes; lane++)
        if (join(thread, compare(thread, from, lane))) result |= truth << lane * bits;
    vm_result(thread, result, to);
}

static void select_by_predicate(struct thread *thread, const struct step *step) {
    vm_result(thread, vm_source(thread, vm_source(thread, 3, PREDICATE) ? 1 : 2, step->types[0]), step->types[0]);
}

static void select_by_sign(struct thread *thread, const struct step *step) {
    uint32_t chosen = comparable(thread, 3, step->types[1], 0) >= 0 ? 1 : 2;
    vm_result(thread, vm_source(thread, chosen, step->types[0]), step->types[0]);
}

#define COMPARISONS ".eq .ne .lt .le .gt .ge .lo .ls .hi .hs .equ .neu .ltu .leu .gtu .geu .num .nan .and .or .xor .ftz"

const struct rule vm_move_rules[] = {
    {"mov", "busfp", "", move, 0},
    {"setp", "busfh", COMPARISONS, set_predicate, 0},
    {"set", "usfh", COMPARISONS, set_value, 0},
    {"selp", "busf", "", select_by_predicate, 0},
    {"slct", "busf", ".ftz", select_by_sign, 0},
    {0},
};
