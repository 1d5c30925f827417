/* Decodes a mnemonic from its text. The parser's own reading of it is not used, so that a mistake there shows. */
#include "machine.h"

#include <fenv.h>

static const struct {
    const char *name;
    struct type type;
} types[] = {
    {".pred", {1, 1, 'p'}},  {".b8", {8, 1, 'b'}},      {".b16", {16, 1, 'b'}},   {".b32", {32, 1, 'b'}},
    {".b64", {64, 1, 'b'}},  {".u8", {8, 1, 'u'}},      {".u16", {16, 1, 'u'}},   {".u32", {32, 1, 'u'}},
    {".u64", {64, 1, 'u'}},  {".s8", {8, 1, 's'}},      {".s16", {16, 1, 's'}},   {".s32", {32, 1, 's'}},
    {".s64", {64, 1, 's'}},  {".f16", {16, 1, 'f'}},    {".f32", {32, 1, 'f'}},   {".f64", {64, 1, 'f'}},
    {".bf16", {16, 1, 'h'}}, {".bf16x2", {16, 2, 'h'}}, {".f16x2", {16, 2, 'f'}}, {".tf32", {32, 1, 't'}},
};

/* A cluster has one block here, so all its shared memory is the block's. */
static const char *const spaces[] = {
    [PTX_GLOBAL] = ".global",
    [PTX_CONST] = ".const",
    [PTX_PARAM] = ".param .param::entry .param::func",
    [PTX_LOCAL] = ".local",
    [PTX_SHARED] = ".shared .shared::cta .shared::cluster",
};

#define X(name) "." #name,
static const char *const modifiers[] = {MODIFIERS(X)};
#undef X

static bool take_type(struct ptx_span word, struct step *step) {
    size_t slot = 0;
    while (slot < COUNT_OF(step->types) && step->types[slot].bits) slot++;
    for (size_t i = 0; i < COUNT_OF(types) && slot < COUNT_OF(step->types); i++) {
        if (!rl_span_is(word, types[i].name)) continue;
        step->types[slot] = types[i].type;
        return true;
    }
    return false;
}

static bool take_word(struct ptx_span word, const struct rule *rule, struct step *step) {
    if (take_type(word, step)) return true;
    for (enum ptx_space space = PTX_GLOBAL; space <= PTX_SHARED; space++) {
        if (!rl_span_among(word, spaces[space])) continue;
        step->spaces[step->spaces[0] != PTX_GENERIC] = space;
        return true;
    }
    if (rl_span_among(word, ".v2 .v4 .v8")) {
        step->width = (unsigned)(word.start[2] - '0');
        return true;
    }
    step->has_cache_policy |= rl_span_is(word, ".L2::cache_hint");
    for (size_t i = 0; i < MODIFIER_COUNT; i++) step->has[i] |= rl_span_is(word, modifiers[i]);
    return rl_span_begins(word, ".L1::") || rl_span_begins(word, ".L2::") || rl_span_among(word, rule->modifiers);
}

static bool fits(struct ptx_span text, const struct rule *rule, struct step *step) {
    if (!rl_span_begins(text, rule->name)) return false;
    *step = (struct step){.source = step->source, .types = {{.kind = '-'}}, .width = 1};
    for (const char *at = text.start + strlen(rule->name); at != text.end;) {
        struct ptx_span word = {at, at + 1};
        while (word.end != text.end && *word.end != '.') word.end++;
        if (*at != '.' || !take_word(word, rule, step)) return false;
        at = word.end;
    }
    return strchr(rule->kinds, step->types[0].kind);
}

static int rounding_of(const struct step *step) {
    if (step->has[MOD_rz] || step->has[MOD_rzi]) return FE_TOWARDZERO;
    if (step->has[MOD_rm] || step->has[MOD_rmi]) return FE_DOWNWARD;
    return step->has[MOD_rp] || step->has[MOD_rpi] ? FE_UPWARD : FE_TONEAREST;
}

void vm_decode(const struct ptx_instruction *instruction, struct step *out) {
    static const struct rule *const lists[] = {
        vm_integer_rules, vm_bit_rules,  vm_float_rules,   vm_move_rules,
        vm_memory_rules,  vm_copy_rules, vm_control_rules, vm_collective_rules,
    };
    *out = (struct step){.source = instruction};
    /* The parser leaves the operands of such an instruction as text. */
    if (instruction->mnemonic.opcode == PTX_OP_UNKNOWN) return;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const struct rule *rule = lists[i]; rule->name; rule++) {
            if (!fits(instruction->mnemonic.text, rule, out)) continue;
            out->rule = rule;
            out->rounding = rounding_of(out);
            return;
        }
    }
}
