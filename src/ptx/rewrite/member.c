/* Judges a kernel for the rewrites. It takes only what it knows to behave alike in another kernel's blocks. */
#include "ptx/rewrite/member.h"

#include "ptx/early.h"
#include "ptx/print.h"
#include "ptx/rewrite/convergence.h"
#include "ptx/rewrite/edit.h"
#include "ptx/rewrite/unroll.h"
#include "ptx/sensitivity.h"

enum { MOST_UNROLLED = 16, MOST_SHARED_BYTES = 48 << 10, MOST_SHARED_VARIABLES = 64 };

/* ---- Shared memory ---- */

const struct ptx_declaration *rl_ptx_shared_variable(const struct ptx_outline *outline, const struct ptx_body *body,
                                                     const struct ptx_operand *operand) {
    const struct ptx_declaration *variable = NULL;
    if (operand->kind == PTX_MODULE_VARIABLE) variable = &outline->variables.items[operand->index];
    if (operand->kind == PTX_BODY_VARIABLE) variable = &body->variables.items[operand->index];
    return variable && variable->space == PTX_SHARED ? variable : NULL;
}

struct shared_layout {
    const struct ptx_declaration *variables[MOST_SHARED_VARIABLES];
    uint64_t offsets[MOST_SHARED_VARIABLES], end;
    uint32_t count, alignment;
    bool is_full;
};

/* The variables lie in the order of their first uses. All the extern ones are the dynamic memory, at the end. */
static void lay_out_shared(const struct ptx_outline *outline, const struct ptx_body *body, struct shared_layout *out) {
    *out = (struct shared_layout){.alignment = 16};
    for (size_t i = 0; i < body->operands.count; i++) {
        const struct ptx_declaration *variable = rl_ptx_shared_variable(outline, body, &body->operands.items[i]);
        uint32_t at = 0;
        while (at < out->count && out->variables[at] != variable) at++;
        if (!variable || at < out->count) continue;
        out->is_full = at == MOST_SHARED_VARIABLES;
        if (out->is_full) return;
        out->alignment = MAX(out->alignment, variable->alignment);
        out->variables[out->count++] = variable;
        out->offsets[at] = rl_round_up(out->end, MAX(variable->alignment, 16U));
        if (!variable->is_extern) out->end = out->offsets[at] + (variable->size ? variable->size : UINT32_MAX);
    }
    out->end = rl_round_up(out->end, out->alignment);
}

uint32_t rl_ptx_shared_offset(const struct ptx_member *member, const struct ptx_body *body,
                              const struct ptx_declaration *variable) {
    struct shared_layout layout;
    lay_out_shared(member->outline, body, &layout);
    for (uint32_t i = 0; i < layout.count && !variable->is_extern; i++)
        if (layout.variables[i] == variable) return (uint32_t)layout.offsets[i];
    return (uint32_t)layout.end;
}

/* ---- Deciding ---- */

static bool is_harmless_special(struct ptx_span name) {
    return rl_span_begins(name, "%lanemask_") || rl_span_among(name, "%clock %clock64 %globaltimer");
}

/* A register with the address takes the name's place, so the instruction must take that as it takes the name. */
static bool names_plainly(const struct ptx_instruction *instruction, const struct ptx_cursor *at,
                          enum ptx_space space) {
    const struct ptx_mnemonic *mnemonic = &instruction->mnemonic;
    uint32_t bytes = rl_ptx_types[mnemonic->types[0]].bytes;
    if (at->address) return space == PTX_GLOBAL || mnemonic->spaces[0] == space || mnemonic->spaces[1] == space;
    return (mnemonic->opcode == PTX_OP_MOV || mnemonic->opcode == PTX_OP_CVTA) && !at->leaf->has_offset &&
           !at->leaf->value && (bytes == 8 || (bytes == 4 && space == PTX_SHARED));
}

static const char *note_variable(struct ptx_member *member, uint32_t index) {
    const struct ptx_declaration *variable = &member->outline->variables.items[index];
    if (variable->is_handle || variable->is_extern) return "it uses a handle or a variable that another module defines";
    for (uint32_t i = 0; i < member->variable_count; i++)
        if (member->variables[i] == index) return NULL;
    if (member->variable_count == PTX_MAX_MEMBER_VARIABLES) return "it names more than 8 variables";
    member->variables[member->variable_count++] = index;
    return NULL;
}

static const char *judge_leaf(struct ptx_member *member, const struct ptx_instruction *instruction,
                              const struct ptx_cursor *at) {
    const struct ptx_operand *leaf = at->leaf;
    enum ptx_space space = PTX_PARAM;
    switch (leaf->kind) {
    case PTX_SPECIAL:
        if (leaf->index == PTX_OTHER_SPECIAL && !is_harmless_special(leaf->text))
            return "it reads a special register that depends on how it is launched";
        bool is_replaced = leaf->index < PTX_LANEID;
        return is_replaced && rl_ptx_types[instruction->mnemonic.types[0]].bytes < 4 &&
                       instruction->mnemonic.opcode != PTX_OP_CVT
                   ? "it reads an index as 16 bits"
                   : NULL;
    case PTX_FUNCTION: return "it takes a function's address";
    case PTX_PARAMETER: break;
    case PTX_BODY_VARIABLE: space = at->body->variables.items[leaf->index].space; break;
    case PTX_MODULE_VARIABLE: space = member->outline->variables.items[leaf->index].space; break;
    default: return NULL;
    }
    if (leaf->kind == PTX_BODY_VARIABLE && space == PTX_LOCAL) return NULL;
    if (leaf->kind == PTX_BODY_VARIABLE && space != PTX_SHARED) return "it declares a constant inside a function";
    if (!names_plainly(instruction, at, space)) return "it takes a variable's address in an unusual way";
    return leaf->kind == PTX_MODULE_VARIABLE && space != PTX_SHARED ? note_variable(member, leaf->index) : NULL;
}

static bool is_block_barrier(enum ptx_opcode opcode) {
    return opcode == PTX_OP_BAR_SYNC || opcode == PTX_OP_BARRIER_SYNC || opcode == PTX_OP_BAR_RED ||
           opcode == PTX_OP_BARRIER_RED;
}

static const char *judge_opcode(const struct ptx_instruction *instruction) {
    const struct ptx_mnemonic *mnemonic = &instruction->mnemonic;
    enum ptx_opcode opcode = mnemonic->opcode;
    if (rl_ptx_has_effect(instruction, PTX_CALLS)) return "it calls a function";
    if (rl_ptx_has_effect(instruction, PTX_TOUCHES_ANYTHING)) return "it has an instruction that Reel does not know";
    if (opcode == PTX_OP_ACTIVEMASK) return "it asks which threads of a warp run together";
    bool only_reads = opcode == PTX_OP_LD || (opcode == PTX_OP_CVTA && !(mnemonic->flags & PTX_TO));
    if (rl_ptx_is_constant_access(mnemonic) && !only_reads) return "it tests or converts an address in constant memory";
    if (mnemonic->spaces[0] == PTX_PARAM && (!only_reads || !rl_span_length(rl_ptx_find_modifier(mnemonic, ".param"))))
        return "it uses its parameters in an unusual way";
    bool is_special = rl_ptx_has_effect(instruction, PTX_BULK | PTX_TENSOR_MAP | PTX_MULTICAST | PTX_TEXTURE |
                                                         PTX_SURFACE | PTX_READS_SHARED | PTX_VARIES) ||
                      (rl_ptx_has_effect(instruction, PTX_BARRIER) && !is_block_barrier(opcode)) ||
                      opcode == PTX_OP_SETMAXNREG || opcode == PTX_OP_MAPA || opcode == PTX_OP_GETCTARANK ||
                      mnemonic->spaces[0] == PTX_SHARED_CLUSTER || rl_span_begins(mnemonic->text, "tcgen05") ||
                      rl_span_begins(mnemonic->text, "wgmma") || rl_span_begins(mnemonic->text, "mbarrier") ||
                      rl_span_begins(mnemonic->text, "cluster");
    return is_special ? "it uses bulk copies, split barriers, warpgroups, clusters, textures or a dynamic stack" : NULL;
}

/* A barrier with a count of its own is for a part of the block, and a copy may still be under way at the end. */
static bool needs_own_end(const struct ptx_instruction *instruction) {
    enum ptx_opcode opcode = instruction->mnemonic.opcode;
    uint32_t plain_operands = opcode == PTX_OP_BAR_RED || opcode == PTX_OP_BARRIER_RED ? 3 : 1;
    return rl_ptx_has_effect(instruction, PTX_ASYNC) ||
           (is_block_barrier(opcode) && instruction->operands.count != plain_operands);
}

static const char *judge_instructions(struct ptx_member *member, const struct ptx_body *body) {
    const char *why = NULL;
    FOR_EACH_INSTRUCTION (instruction, body) {
        if ((why = judge_opcode(instruction))) return why;
        FOR_EACH_LEAF (at, body, instruction)
            if ((why = judge_leaf(member, instruction, &at))) return why;
        member->synchronises |= rl_ptx_has_effect(instruction, PTX_BARRIER | PTX_COLLECTIVE);
        member->can_go_on &= !needs_own_end(instruction);
    }
    for (uint32_t block = 0; block < body->blocks.count; block++) {
        struct ptx_range successors = body->blocks.items[block].successors;
        for (uint32_t i = successors.first; i < successors.first + successors.count; i++)
            member->has_loops |= body->edges.items[i] <= block;
    }
    return NULL;
}

static const char *judge_memory(struct ptx_member *member, const struct ptx_body *body) {
    struct shared_layout layout;
    lay_out_shared(member->outline, body, &layout);
    if (layout.is_full || layout.end > MOST_SHARED_BYTES || layout.alignment > 1024)
        return "its shared memory is too large or in too many parts";
    member->uses_shared = layout.count > 0;
    member->shared_bytes = (uint32_t)layout.end;
    member->shared_alignment = layout.alignment;
    for (size_t i = 0; i < body->parameters.count; i++) {
        if (body->parameters.items[i].alignment > 16) return "it has a parameter that is aligned to over 16 bytes";
        member->argument_bytes = MAX(member->argument_bytes, member->offsets[i] + body->parameters.items[i].size);
    }
    return NULL;
}

static reel_status judge(struct ptx_member *member, struct ptx_body *body) {
    bool exposes_address = false, converges = false;
    member->can_go_on = true;
    member->declined = body->declined;
    if (member->outline->is_for_debugging) member->declined = "it was built for debugging";
    if (body->instructions.count > PTX_MAX_MEMBER_INSTRUCTIONS) member->declined = "it has over 8192 instructions";
    if (!member->declined) member->declined = judge_instructions(member, body);
    if (!member->declined) member->declined = judge_memory(member, body);
    if (member->declined) return REEL_OK;
    TRY(rl_ptx_may_expose_constant_address(member->outline, body, &exposes_address));
    TRY(rl_ptx_may_contract(member->outline, body, &member->may_contract));
    TRY(rl_ptx_find_folding(body, &member->folding));
    TRY(rl_ptx_converges(body, &converges));
    member->can_go_on &= converges;
    if (exposes_address) member->declined = "it uses an address in constant memory as a number";
    if (member->folding == PTX_FOLDS_BY_CHANCE)
        member->declined = "it gives constants to an approximate function, which the assembler might work out";
    if (member->declined) return REEL_OK;
    TRY(rl_ptx_find_words(body, member->offsets, &member->words));
    return rl_ptx_unroll(body, MOST_UNROLLED, &member->most_unrolled);
}

reel_status rl_ptx_member_read(struct ptx_member *member) {
    struct ptx_body body;
    reel_status status = rl_ptx_member_parse(member, PTX_ROUNDING_AS_GIVEN, &body);
    if (status == REEL_OK) status = judge(member, &body);
    rl_ptx_body_free(&body);
    return status;
}

/* ---- Its text ---- */

reel_status rl_ptx_member_parse(const struct ptx_member *member, enum ptx_rounding rounding, struct ptx_body *out) {
    struct ptx_editor editor = {.body = out};
    *out = (struct ptx_body){0};
    TRY(rl_ptx_parse(member->outline, member->function, out));
    if (out->declined) return REEL_OK;
    FOR_EACH_INSTRUCTION (instruction, out)
        if (instruction->mnemonic.opcode != PTX_OP_LOC) rl_ptx_keep(&editor, *instruction);
    TRY(rl_ptx_finish_edit(&editor));
    return rl_ptx_make_rounding_explicit(member->outline, out, rounding);
}

static reel_status print_variables(const struct ptx_outline *outline, const struct ptx_body *body, struct text *out) {
    bool *is_named;
    TRY(NEW(is_named, outline->variables.count));
    for (size_t i = 0; i < body->operands.count; i++)
        if (body->operands.items[i].kind == PTX_MODULE_VARIABLE) is_named[body->operands.items[i].index] = true;
    for (size_t i = 0; i < outline->variables.count; i++)
        if (is_named[i]) rl_ptx_print_variable(out, &outline->variables.items[i]);
    free(is_named);
    return REEL_OK;
}

reel_status rl_ptx_member_print(const struct ptx_member *member, enum ptx_rounding rounding, char **out) {
    struct text text = {0};
    struct ptx_body body;
    rl_text_print(&text, ".version ");
    rl_ptx_early_add_raised(&text, member->outline, member->outline->target_text.end);
    rl_text_print(&text, ".address_size 64\n");
    text.failed |= rl_ptx_member_parse(member, rounding, &body) != REEL_OK ||
                   print_variables(member->outline, &body, &text) != REEL_OK;
    if (!text.failed) rl_ptx_print_function(&text, &body, "");
    rl_ptx_body_free(&body);
    return rl_text_finish(&text, out);
}
