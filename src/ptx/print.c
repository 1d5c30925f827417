/* Prints functions. Every module's load runs this, so the common pieces do without printf. */
#include "ptx/print.h"

#include <inttypes.h>

static void add(struct text *out, const char *text) {
    rl_text_add(out, text, strlen(text));
}

static void print_integer(struct text *out, int64_t value) {
    char digits[24], *end = digits + sizeof digits, *at = end;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0) *--at = '-';
    rl_text_add(out, at, (size_t)(end - at));
}

/* A name from a nested scope is made unique by the letter of its array and its index there. */
static void print_name(struct text *out, struct ptx_span name, bool is_nested, const char *array, size_t index) {
    rl_ptx_print_span(out, name);
    if (!is_nested) return;
    add(out, PTX_RESERVED);
    add(out, array);
    print_integer(out, (int64_t)index);
}

static void print_register(struct text *out, const struct ptx_body *body, size_t index) {
    print_name(out, body->registers.items[index].name, body->registers.items[index].is_nested, "r", index);
}

static void print_variable(struct text *out, const struct ptx_declaration *variables, size_t index) {
    print_name(out, variables[index].name, variables[index].is_nested, "v", index);
}

static void print_label(struct text *out, const struct ptx_body *body, size_t index) {
    print_name(out, body->labels.items[index].name, body->labels.items[index].is_nested, "l", index);
}

/* ---- Instructions ---- */

static void print_offset(struct text *out, const struct ptx_operand *operand) {
    if (!operand->value && !operand->has_offset) return;
    add(out, "+");
    print_integer(out, operand->value);
}

static void print_operand(struct text *out, const struct ptx_body *body, const struct ptx_operand *operand);

static void print_group(struct text *out, const struct ptx_body *body, const struct ptx_operand *group,
                        const char *open, const char *between, const char *close) {
    add(out, open);
    for (uint32_t i = 0; i < group->count; i++) {
        if (i) add(out, between);
        print_operand(out, body, rl_ptx_element(body, group, i));
        if (!i) print_offset(out, group);
    }
    add(out, close);
}

static void print_operand(struct text *out, const struct ptx_body *body, const struct ptx_operand *operand) {
    switch (operand->kind) {
    case PTX_REGISTER:
        if (operand->is_negated) add(out, body->registers.items[operand->index].type == PTX_PRED ? "!" : "-");
        print_register(out, body, operand->index);
        if (rl_span_length(operand->text)) rl_ptx_print_span(out, operand->text);
        return;
    case PTX_SINK: add(out, "_"); return;
    case PTX_INTEGER: print_integer(out, operand->value); return;
    case PTX_FLOAT_32: rl_text_print(out, "0f%08" PRIX32, (uint32_t)operand->value); return;
    case PTX_FLOAT_64: rl_text_print(out, "0d%016" PRIX64, (uint64_t)operand->value); return;
    case PTX_ADDRESS:
    case PTX_INDEXED: print_group(out, body, operand, "[", ", ", "]"); return;
    case PTX_VECTOR: print_group(out, body, operand, "{", ", ", "}"); return;
    case PTX_PAIR: print_group(out, body, operand, "", "|", ""); return;
    case PTX_LIST: print_group(out, body, operand, "(", ", ", ")"); return;
    case PTX_PARAMETER: print_variable(out, body->parameters.items, operand->index); break;
    case PTX_BODY_VARIABLE: print_variable(out, body->variables.items, operand->index); break;
    case PTX_LABEL: print_label(out, body, operand->index); break;
    case PTX_SPECIAL:
    case PTX_MODULE_VARIABLE:
    case PTX_FUNCTION:
    case PTX_TEXT: rl_ptx_print_span(out, operand->text); break;
    }
    print_offset(out, operand);
}

void rl_ptx_print_instruction(struct text *out, const struct ptx_body *body,
                              const struct ptx_instruction *instruction) {
    enum ptx_opcode opcode = instruction->mnemonic.opcode;
    uint32_t first = opcode == PTX_OP_CALL && rl_ptx_operand(body, instruction, 0)->count == 0;
    if ((rl_ptx_opcodes[opcode].effects & PTX_DIRECTIVE) && rl_ptx_operand(body, instruction, 0)->kind == PTX_LABEL) {
        print_label(out, body, rl_ptx_operand(body, instruction, first++)->index);
        add(out, opcode == PTX_OP_LABEL ? ":\n" : ":");
        if (opcode == PTX_OP_LABEL) return;
    }
    add(out, "\t");
    if (instruction->guard != PTX_NONE) {
        add(out, instruction->guard_is_negated ? "@!" : "@");
        print_register(out, body, instruction->guard);
        add(out, " ");
    }
    rl_ptx_print_span(out, instruction->mnemonic.text);
    for (uint32_t i = first; i < instruction->operands.count; i++) {
        add(out, i == first ? " " : opcode == PTX_OP_UNKNOWN ? "" : ", ");
        print_operand(out, body, rl_ptx_operand(body, instruction, i));
    }
    add(out, opcode == PTX_OP_LOC ? "\n" : ";\n");
}

/* ---- Functions ---- */

static void print_declaration(struct text *out, const struct ptx_declaration *declarations, size_t index) {
    rl_ptx_print_span(out, declarations[index].qualifiers);
    add(out, " ");
    print_variable(out, declarations, index);
    rl_ptx_print_span(out, declarations[index].tail);
}

static void print_parameters(struct text *out, const struct ptx_body *body, size_t first, size_t end) {
    add(out, "(");
    for (size_t i = first; i < end; i++) {
        if (i > first) add(out, ", ");
        print_declaration(out, body->parameters.items, i);
    }
    add(out, ")");
}

static void print_signature(struct text *out, const struct ptx_body *body, struct ptx_span directives) {
    const struct ptx_function *function = &body->function;
    size_t results = 0;
    while (results < body->parameters.count && body->parameters.items[results].is_result) results++;
    rl_ptx_print_span(out, function->linkage);
    if (rl_span_length(function->linkage)) add(out, " ");
    add(out, function->is_kernel ? ".entry " : ".func ");
    if (results) {
        print_parameters(out, body, 0, results);
        add(out, " ");
    }
    rl_ptx_print_span(out, function->name);
    print_parameters(out, body, results, body->parameters.count);
    if (rl_span_length(directives)) add(out, " ");
    rl_ptx_print_span(out, directives);
}

void rl_ptx_print_prototype(struct text *out, const struct ptx_body *body) {
    print_signature(out, body, rl_span_of(body->function.never_returns ? ".noreturn" : ""));
    add(out, ";\n");
}

/* Neighbours of one type share a declaration. */
static void print_registers(struct text *out, const struct ptx_body *body) {
    const struct ptx_register *last = NULL;
    for (size_t i = 0; i < body->registers.count; i++) {
        const struct ptx_register *next = &body->registers.items[i];
        if (next->is_parameter) continue;
        if (last && last->type == next->type && last->width == next->width) {
            add(out, ", ");
        } else {
            add(out, last ? ";\n\t.reg " : "\t.reg ");
            if (next->width > 1) rl_text_print(out, ".v%" PRIu32 " ", next->width);
            add(out, rl_ptx_types[next->type].name);
            add(out, " ");
        }
        print_register(out, body, i);
        last = next;
    }
    if (last) add(out, ";\n");
}

void rl_ptx_print_scope(struct text *out, const struct ptx_body *body, const char *prologue) {
    add(out, "{\n");
    for (size_t i = 0; i < body->variables.count; i++) {
        if (!rl_span_length(body->variables.items[i].name)) continue;
        add(out, "\t");
        print_declaration(out, body->variables.items, i);
        add(out, ";\n");
    }
    print_registers(out, body);
    add(out, prologue);
    for (size_t i = 0; i < body->instructions.count; i++)
        rl_ptx_print_instruction(out, body, &body->instructions.items[i]);
    add(out, "}");
}

void rl_ptx_print_function(struct text *out, const struct ptx_body *body, const char *prologue) {
    print_signature(out, body, body->function.directives);
    add(out, "\n");
    rl_ptx_print_scope(out, body, prologue);
}

void rl_ptx_print_variable(struct text *out, const struct ptx_declaration *variable) {
    if (variable->is_extern) add(out, ".extern ");
    print_declaration(out, variable, 0);
    add(out, ";\n");
}
