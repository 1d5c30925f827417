/* Notes what each function and variable uses, and follows that from a kernel. */
#include "ptx/uses.h"

enum { FREE_STEPS = 1 << 22, STEPS_PER_BYTE = 4 };

static reel_status give_up(struct ptx_uses *uses, const char *why) {
    uses->declined = why;
    return REEL_UNSUPPORTED;
}

/* A copy of the function would not share it, and the driver gives no address by which to order its users. */
static reel_status give_up_on_hidden_variable(struct ptx_uses *uses) {
    return give_up(uses, "its module declares a global variable inside a function");
}

reel_status rl_ptx_uses_begin(const struct ptx_outline *outline, struct ptx_uses *out) {
    *out = (struct ptx_uses){.outline = outline,
                             .pointed_to = (uint32_t)(outline->functions.count + outline->variables.count),
                             .steps_left = FREE_STEPS + STEPS_PER_BYTE * outline->length};
    TRY(NEW(out->symbols, out->pointed_to + 1));
    return NEW(out->reached, out->pointed_to + 1);
}

/* A symbol's uses are added in one run. */
static reel_status add_use(struct ptx_uses *uses, uint32_t user, uint32_t used) {
    struct ptx_range *range = &uses->symbols[user].uses;
    if (!range->count++) range->first = (uint32_t)uses->used.count;
    return PUSH(uses->used, used);
}

static reel_status use_variable(struct ptx_uses *uses, uint32_t user, uint32_t variable) {
    return add_use(uses, user, (uint32_t)uses->outline->functions.count + variable);
}

static void take_address(struct ptx_uses *uses, uint32_t function) {
    uses->symbols[function].address_taken = !uses->outline->functions.items[function].is_kernel;
}

/* For an initialiser, or a body that was not parsed. A name that hides a symbol counts as that, which is safe. */
static reel_status add_text(struct ptx_uses *uses, uint32_t user, struct ptx_span text) {
    bool follows_word = false;
    for (struct ptx_scanner in = rl_scan(text); !rl_at_end(&in); rl_take(&in)) {
        if (!follows_word && rl_span_is(in.token, ".global")) return give_up_on_hidden_variable(uses);
        follows_word = in.kind == PTX_TOKEN_NAME || in.kind == PTX_TOKEN_DOTTED;
        if (in.kind != PTX_TOKEN_NAME) continue;
        uint32_t function = rl_ptx_find_function(uses->outline, in.token);
        uint32_t variable = rl_ptx_find_variable(uses->outline, in.token);
        if (function != PTX_NONE) take_address(uses, function);
        if (variable != PTX_NONE) TRY(use_variable(uses, user, variable));
    }
    return REEL_OK;
}

static reel_status add_operand(struct ptx_uses *uses, uint32_t user, const struct ptx_body *body,
                               const struct ptx_operand *operand) {
    for (uint32_t i = 0; i < operand->count; i++) TRY(add_operand(uses, user, body, rl_ptx_element(body, operand, i)));
    if (operand->kind == PTX_FUNCTION) take_address(uses, operand->index);
    return operand->kind == PTX_MODULE_VARIABLE ? use_variable(uses, user, operand->index) : REEL_OK;
}

static reel_status add_callee(struct ptx_uses *uses, uint32_t caller, const struct ptx_operand *callee) {
    if (callee->kind != PTX_FUNCTION || uses->outline->functions.items[callee->index].is_kernel)
        return add_use(uses, caller, uses->pointed_to);
    TRY(PUSH(uses->calls, (struct ptx_call){caller, uses->symbols[callee->index].last_call}));
    uses->symbols[callee->index].last_call = (uint32_t)uses->calls.count;
    return add_use(uses, caller, callee->index);
}

reel_status rl_ptx_uses_add(struct ptx_uses *uses, uint32_t function, const struct ptx_body *body) {
    uses->symbols[function].doubt = body->declined;
    if (body->declined) return add_text(uses, function, uses->outline->functions.items[function].body);
    for (size_t i = 0; i < body->variables.count; i++)
        if (body->variables.items[i].space == PTX_GLOBAL) return give_up_on_hidden_variable(uses);
    for (size_t i = 0; i < body->instructions.count; i++) {
        const struct ptx_instruction *instruction = &body->instructions.items[i];
        if (instruction->mnemonic.opcode == PTX_OP_UNKNOWN)
            uses->symbols[function].doubt = "it has an instruction that Reel does not know";
        for (uint32_t which = 0; which < instruction->operands.count; which++) {
            const struct ptx_operand *operand = rl_ptx_operand(body, instruction, which);
            bool is_callee = instruction->mnemonic.opcode == PTX_OP_CALL && which == 1;
            TRY(is_callee ? add_callee(uses, function, operand) : add_operand(uses, function, body, operand));
        }
    }
    return REEL_OK;
}

/* An alias has no body either, so it counts as a function from outside. */
static const char *doubt_of_undefined(struct ptx_span name) {
    if (rl_span_among(name, "vprintf __assertfail malloc free")) return NULL;
    bool launches = rl_span_begins(name, "cudaLaunchDevice") || rl_span_begins(name, "cudaGetParameterBuffer") ||
                    rl_span_begins(name, "__cudaCDP");
    return launches ? "it launches kernels from the device" : "it calls a function from outside its module";
}

reel_status rl_ptx_uses_finish(struct ptx_uses *uses) {
    const struct ptx_outline *outline = uses->outline;
    for (size_t i = 0; i < outline->variables.count; i++)
        if (outline->variables.items[i].initialiser.start)
            TRY(add_text(uses, (uint32_t)(outline->functions.count + i), outline->variables.items[i].initialiser));
    for (uint32_t i = 0; i < outline->functions.count; i++) {
        const struct ptx_function *function = &outline->functions.items[i];
        if (!function->is_defined) uses->symbols[i].doubt = doubt_of_undefined(function->name);
        /* A pointer may come from anywhere. */
        if (uses->symbols[i].address_taken) TRY(add_use(uses, uses->pointed_to, i));
    }
    return REEL_OK;
}

void rl_ptx_uses_free(struct ptx_uses *uses) {
    free(uses->symbols);
    free(uses->used.items);
    free(uses->calls.items);
    free(uses->reached);
}

reel_status rl_ptx_spend(struct ptx_uses *uses, size_t steps) {
    if (steps > uses->steps_left) return give_up(uses, "its module is too tangled to follow");
    uses->steps_left -= steps;
    return REEL_OK;
}

reel_status rl_ptx_reach(struct ptx_uses *uses, uint32_t kernel) {
    uses->reached[0] = kernel;
    uses->reached_count = 1;
    for (size_t i = 0; i < uses->reached_count; i++) {
        struct ptx_range range = uses->symbols[uses->reached[i]].uses;
        TRY(rl_ptx_spend(uses, range.count));
        for (uint32_t use = range.first; use < range.first + range.count; use++) {
            uint32_t used = uses->used.items[use];
            if (uses->symbols[used].visitor != kernel + 1) uses->reached[uses->reached_count++] = used;
            uses->symbols[used].visitor = kernel + 1;
        }
    }
    return REEL_OK;
}

reel_status rl_ptx_mark_callers(const struct ptx_uses *uses, bool *marks) {
    uint32_t *pending;
    size_t count = 0;
    TRY(NEW(pending, uses->outline->functions.count));
    for (uint32_t i = 0; i < uses->outline->functions.count; i++)
        if (marks[i]) pending[count++] = i;
    while (count) {
        for (uint32_t index = uses->symbols[pending[--count]].last_call; index;) {
            struct ptx_call call = uses->calls.items[index - 1];
            if (!marks[call.caller]) pending[count++] = call.caller;
            marks[call.caller] = true;
            index = call.previous;
        }
    }
    free(pending);
    return REEL_OK;
}
