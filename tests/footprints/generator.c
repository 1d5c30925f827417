/* Registers are named by their width, as in %r32_0. %p0 and on are predicates, and %a0 and on hold the pointers. */
#include "generator.h"

#include "base/hash.h"
#include "base/text.h"
#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>

enum { REGISTERS = 4, MAX_DEPTH = 3, MAX_JUMP_TARGETS = 3 };

struct generator {
    struct text text;
    uint64_t *state;
    uint32_t accesses, labels, depth, jump_targets;
    uint32_t loop; /* the innermost one's label, or 0 */
    bool is_callee;
};

struct operand {
    char text[24];
};

#define EMIT(self, ...) rl_text_print(&(self)->text, __VA_ARGS__)
#define PICK(self, ...) pick(self, (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})))

uint32_t draw_below(uint64_t *state, uint32_t limit) {
    *state = rl_mix(*state, 1);
    return (uint32_t)(*state >> 32) % limit;
}

uint64_t draw_edge_value(uint64_t *state) {
    static const unsigned powers[] = {7, 8, 15, 16, 31, 31, 32, 32, 62, 63};
    uint64_t small = draw_below(state, 9), power = (uint64_t)1 << powers[draw_below(state, COUNT_OF(powers))];
    switch (draw_below(state, 10)) {
    case 0: return -small;
    case 1: return power + small - 4;
    case 2: return -power + small - 4;
    case 3: return power - 1;
    case 4: return (uint64_t)1 << draw_below(state, 64);
    case 5: return draw_below(state, 70);
    default: return small;
    }
}

static uint32_t below(struct generator *self, uint32_t limit) {
    return draw_below(self->state, limit);
}

static const char *pick(struct generator *self, const char *const *words, size_t count) {
    return words[below(self, (uint32_t)count)];
}

/* ---- Operands ---- */

static unsigned any_width(struct generator *self) {
    static const unsigned widths[] = {16, 32, 32, 32, 64, 64};
    return widths[below(self, COUNT_OF(widths))];
}

static struct operand any_register(struct generator *self, unsigned bits) {
    struct operand operand;
    snprintf(operand.text, sizeof operand.text, "%%r%u_%u", bits, below(self, REGISTERS));
    return operand;
}

static struct operand any_source(struct generator *self, unsigned bits) {
    struct operand operand;
    if (below(self, 2)) return any_register(self, bits);
    uint64_t value = draw_edge_value(self->state);
    snprintf(operand.text, sizeof operand.text, "0x%" PRIx64, value << (64 - bits) >> (64 - bits));
    return operand;
}

/* Each letter is an operand: r a register, s a register or a constant, and p a predicate. A capital has twice the
 * width, and n has 32 bits. They are drawn one after another, since C leaves the order of arguments open. */
static void emit_operands(struct generator *self, const char *letters, unsigned bits) {
    for (const char *letter = letters; *letter; letter++) {
        unsigned width = *letter == 'n' ? 32 : *letter == 'R' || *letter == 'S' ? 2 * bits : bits;
        if (*letter == 'p')
            EMIT(self, " %%p%u", below(self, REGISTERS));
        else
            EMIT(self, " %s", (strchr("rR", *letter) ? any_register : any_source)(self, width).text);
        EMIT(self, letter[1] ? "," : ";\n");
    }
}

static void emit_guard(struct generator *self) {
    EMIT(self, "@%s", PICK(self, "", "!"));
    EMIT(self, "%%p%u ", below(self, REGISTERS));
}

/* ---- Instructions ---- */

static void emit_arithmetic(struct generator *self) {
    static const struct {
        const char *name, *kinds, *operands;
        unsigned least_bits, most_bits;
    } rows[] = {
        {"add", "us", "rrs", 16, 64},     {"add", "us", "rrs", 16, 64},      {"sub", "us", "rss", 16, 64},
        {"mul.lo", "us", "rrs", 16, 64},  {"mul.hi", "us", "rrs", 16, 64},   {"mul.wide", "us", "Rrs", 16, 32},
        {"mad.lo", "us", "rrss", 16, 64}, {"mad.hi", "us", "rrss", 16, 64},  {"mad.wide", "us", "RrsS", 16, 32},
        {"div", "us", "rrs", 16, 64},     {"rem", "us", "rrs", 16, 64},      {"min", "us", "rrs", 16, 64},
        {"max", "us", "rrs", 16, 64},     {"abs", "s", "rr", 16, 64},        {"neg", "s", "rr", 16, 64},
        {"and", "b", "rrs", 16, 64},      {"or", "b", "rrs", 16, 64},        {"xor", "b", "rrs", 16, 64},
        {"not", "b", "rr", 16, 64},       {"shl", "b", "rrn", 16, 64},       {"shr", "usb", "rrn", 16, 64},
        {"bfe", "us", "rrnn", 32, 64},    {"bfi", "b", "rrsnn", 32, 64},     {"popc", "b", "rr", 32, 32},
        {"clz", "b", "rr", 32, 32},       {"selp", "usb", "rssp", 16, 64},   {"mov", "usb", "rs", 16, 64},
        {"add.sat", "s", "rrs", 32, 32},  {"mul24.lo", "us", "rrs", 32, 32}, {"min.relu", "s", "rrs", 32, 32},
    };
    uint32_t row = below(self, COUNT_OF(rows));
    unsigned bits = any_width(self);
    bits = MIN(MAX(bits, rows[row].least_bits), rows[row].most_bits);
    EMIT(self, "%s.%c%u", rows[row].name, rows[row].kinds[below(self, (uint32_t)strlen(rows[row].kinds))], bits);
    emit_operands(self, rows[row].operands, bits);
}

/* A register may be wider than its type. */
static void emit_conversion(struct generator *self) {
    unsigned bits[2];
    EMIT(self, "cvt");
    for (int i = 0; i < 2; i++) {
        bits[i] = any_width(self);
        EMIT(self, ".%s", PICK(self, "u", "s"));
        EMIT(self, "%u", below(self, 4) ? bits[i] : bits[i] / 2);
    }
    EMIT(self, " %s,", any_register(self, bits[0]).text);
    emit_operands(self, "r", bits[1]);
}

static void emit_comparison_type(struct generator *self, const char *combination, unsigned bits) {
    EMIT(self, "setp.%s%s", PICK(self, "eq", "ne", "lt", "le", "gt", "ge"), combination);
    EMIT(self, ".%s%u", PICK(self, "u", "s"), bits);
}

static void emit_predicate(struct generator *self) {
    const char *combination = PICK(self, "", "", "", ".and", ".or", ".xor");
    unsigned bits = any_width(self);
    if (*combination && below(self, 2)) {
        EMIT(self, "%s.pred", combination + 1);
        emit_operands(self, "ppp", 1);
    } else {
        emit_comparison_type(self, combination, bits);
        emit_operands(self, *combination ? "prsp" : "prs", bits);
    }
}

static void emit_special(struct generator *self) {
    const char *name = PICK(self, "tid.x", "tid.x", "tid.y", "ctaid.x", "ctaid.x", "ctaid.y", "ntid.x", "nctaid.x");
    EMIT(self, "mov.u32 %s, %%%s;\n", any_register(self, 32).text, name);
}

/* Sets %at to the next pointer, plus a register. */
static void emit_address(struct generator *self) {
    uint32_t pointer = self->accesses++ % GENERATED_POINTERS;
    unsigned bits = any_width(self);
    struct operand index = any_register(self, bits);
    if (bits == 64)
        EMIT(self, "add.s64 %%at, %%a%u, %s;\n", pointer, index.text);
    else if (bits == 32)
        EMIT(self, "mad.wide.%s32 %%at, %s, 3, %%a%u;\n", PICK(self, "u", "s"), index.text, pointer);
    else
        EMIT(self, "cvt.u64.%s16 %%at, %s;\nsub.s64 %%at, %%a%u, %%at;\n", PICK(self, "u", "s"), index.text, pointer);
}

/* Single bytes are never misaligned. */
static void emit_access(struct generator *self) {
    emit_address(self);
    if (!below(self, 6)) {
        emit_guard(self);
        EMIT(self, "mov.u64 %%at, %%a%u;\n", self->accesses++ % GENERATED_POINTERS);
    }
    if (!below(self, 3)) emit_guard(self);
    if (below(self, 4)) {
        EMIT(self, "st.global.u8 [%%at + %u], 1;\n", below(self, 3));
    } else {
        EMIT(self, "ld.global.%s8", PICK(self, "u", "s"));
        EMIT(self, " %s, [%%at];\n", any_register(self, any_width(self)).text);
    }
}

static void emit_call(struct generator *self) {
    EMIT(self, "{\n.param .b64 given;\n.param .b32 got;\nst.param.b64 [given], %s;\n", any_register(self, 64).text);
    EMIT(self, "call (got), f, (given);\nld.param.b32 %s, [got];\n}\n", any_register(self, 32).text);
}

/* ---- Branches and loops ---- */

static void emit_statements(struct generator *self, uint32_t most);

static void emit_branch(struct generator *self) {
    uint32_t label = ++self->labels;
    emit_predicate(self);
    emit_guard(self);
    EMIT(self, "bra else%u;\n", label);
    emit_statements(self, 5);
    EMIT(self, "bra end%u;\nelse%u:\n", label, label);
    emit_statements(self, 3);
    EMIT(self, "end%u:\n", label);
}

/* The counter is a register like any other, so the body may read it or change it. The test stands before the body or
 * after it, and before the step or after it. */
static void emit_loop(struct generator *self) {
    uint32_t outer = self->loop, label = self->loop = ++self->labels, test_place = below(self, 3);
    unsigned bits = any_width(self);
    struct operand counter = any_register(self, bits), bound = any_source(self, bits);
    const char *step = PICK(self, "1", "1", "2", "3", "4", "-1", "-2", "0x4000");
    if (below(self, 3)) EMIT(self, "mov.b%u %s, %s;\n", bits, counter.text, any_source(self, bits).text);
    EMIT(self, "loop%u:\n", label);
    for (uint32_t place = 0; place < 3; place++) {
        if (place == 1) emit_statements(self, 5);
        if (place == 1) EMIT(self, "next%u:\n", label);
        if (place == 2) EMIT(self, "add.s%u %s, %s, %s;\n", bits, counter.text, counter.text, step);
        if (place != test_place) continue;
        emit_comparison_type(self, "", bits);
        EMIT(self, " %%done, %s, %s;\n@%%done bra end%u;\n", counter.text, bound.text, label);
    }
    EMIT(self, "bra loop%u;\nend%u:\n", label, label);
    self->loop = outer;
}

/* A jump to an earlier target makes loops of any shape, also ones with several entries. */
static void emit_jump(struct generator *self) {
    uint32_t kind = below(self, 6);
    if (kind == 0 && self->jump_targets < MAX_JUMP_TARGETS) {
        EMIT(self, "target%u:\n", self->jump_targets++);
        return;
    }
    emit_guard(self);
    if (kind == 1)
        EMIT(self, "bra target%u;\n", below(self, MAX_JUMP_TARGETS));
    else if (self->loop)
        EMIT(self, "bra %s%u;\n", PICK(self, "next", "end"), self->loop);
    else
        EMIT(self, "%s;\n", self->is_callee ? "exit" : "ret");
}

static void emit_statement(struct generator *self) {
    uint32_t kind = below(self, 32);
    if (kind < 17 && !below(self, 8)) emit_guard(self);
    if (kind < 11)
        emit_arithmetic(self);
    else if (kind < 13)
        emit_conversion(self);
    else if (kind < 14)
        emit_special(self);
    else if (kind < 17)
        emit_predicate(self);
    else if (kind < 18)
        emit_jump(self);
    else if (kind < 22 && self->depth <= MAX_DEPTH)
        (kind < 20 ? emit_branch : emit_loop)(self);
    else if (!self->is_callee)
        (kind == 22 ? emit_call : emit_access)(self);
}

static void emit_statements(struct generator *self, uint32_t most) {
    self->depth++;
    for (uint32_t count = most / 2 + below(self, most / 2 + 2); count; count--) emit_statement(self);
    self->depth--;
}

/* ---- Functions ---- */

/* Every register starts from an argument, a thread's place or both. `numbers` is a parameter with `count` of them. */
static void emit_body(struct generator *self, uint32_t count, uint32_t most) {
    static const char *const places[REGISTERS] = {"0", "%tid.x", "%ctaid.x", "%tid.y"};
    EMIT(self, ".reg .b16 %%r16_<4>;\n.reg .b32 %%r32_<4>;\n.reg .b64 %%r64_<4>;\n.reg .pred %%p<4>, %%done;\n");
    for (uint32_t i = 0; i < REGISTERS; i++) {
        EMIT(self, "ld.param.u64 %%r64_%u, [numbers + %u];\n", i, 8 * (i % count));
        EMIT(self, "mov.u32 %%r32_%u, %s;\ncvt.u16.u32 %%r16_%u, %%r32_%u;\n", i, places[i], i, i);
        EMIT(self, "setp.lt.u32 %%p%u, %%r32_%u, %u;\n", i, i, below(self, 4));
        if (i == 0) EMIT(self, "cvt.u32.u64 %%r32_0, %%r64_0;\ncvt.u16.u64 %%r16_0, %%r64_0;\n");
    }
    EMIT(self, "mad.lo.s32 %%r32_3, %%r32_2, %u, %%r32_1;\n", 1 + below(self, 8));
    EMIT(self, "cvt.u64.u32 %%r64_2, %%r32_1;\nmad.wide.u32 %%r64_3, %%r32_3, 1, %%r64_3;\n");
    self->jump_targets = 0;
    emit_statements(self, most);
    while (self->jump_targets < MAX_JUMP_TARGETS) EMIT(self, "target%u:\n", self->jump_targets++);
}

char *generate_kernel(uint64_t *state) {
    struct generator self = {.is_callee = true};
    char *text;
    self.state = state;
    EMIT(&self, ".version 8.0\n.target sm_90\n.address_size 64\n.func (.param .b32 result) f(.param .b64 numbers) {\n");
    emit_body(&self, 1, 2);
    EMIT(&self, "st.param.b32 [result], %s;\nret;\n}\n", any_register(&self, 32).text);
    self.is_callee = false;
    EMIT(&self, ".visible .entry k(.param .align 8 .b8 pointers[%d], .param .align 8 .b8 numbers[%d]) {\n",
         8 * GENERATED_POINTERS, 8 * GENERATED_NUMBERS);
    EMIT(&self, ".reg .b64 %%at, %%a<%d>;\n", GENERATED_POINTERS);
    for (int i = 0; i < GENERATED_POINTERS; i++) EMIT(&self, "ld.param.u64 %%a%d, [pointers + %d];\n", i, 8 * i);
    emit_body(&self, GENERATED_NUMBERS, 24);
    EMIT(&self, "ret;\n}\n");
    CHECK_OK(rl_text_finish(&self.text, &text));
    return text;
}
