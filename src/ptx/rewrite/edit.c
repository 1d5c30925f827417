/* Walking over operands, and writing instructions. */
#include "ptx/rewrite/edit.h"

bool rl_ptx_next_leaf(struct ptx_cursor *cursor) {
    for (; cursor->operands.count; cursor->operands.first++, cursor->operands.count--, cursor->element = 0) {
        struct ptx_operand *operand = &cursor->body->operands.items[cursor->operands.first];
        if (cursor->element == (rl_ptx_has_elements(operand) ? operand->count : 1)) continue;
        cursor->leaf = rl_ptx_has_elements(operand) ? rl_ptx_element(cursor->body, operand, cursor->element) : operand;
        cursor->address = operand->kind == PTX_ADDRESS ? operand : NULL;
        cursor->element++;
        return true;
    }
    return false;
}

/* ---- Marks ---- */

bool rl_ptx_reads_marked(const struct ptx_body *body, const struct ptx_instruction *instruction, const bool *marks) {
    FOR_EACH_LEAF (at, body, instruction)
        if (rl_ptx_reads_register(at.leaf) && marks[at.leaf->index]) return true;
    return false;
}

bool rl_ptx_writes_marked(const struct ptx_body *body, const struct ptx_instruction *instruction, const bool *marks) {
    FOR_EACH_LEAF (at, body, instruction)
        if (rl_ptx_writes_register(at.leaf) && marks[at.leaf->index]) return true;
    return false;
}

static bool mark(bool *place) {
    bool was_marked = *place;
    *place = true;
    return !was_marked;
}

bool rl_ptx_mark_results(const struct ptx_body *body, const struct ptx_instruction *instruction, bool *marks) {
    bool has_changed = false;
    FOR_EACH_LEAF (at, body, instruction)
        if (rl_ptx_writes_register(at.leaf)) has_changed |= mark(&marks[at.leaf->index]);
    return has_changed;
}

/* An address only says where a value comes from or goes to, so it is no input. */
bool rl_ptx_mark_inputs(const struct ptx_body *body, const struct ptx_instruction *instruction, bool *marks) {
    bool has_changed = false;
    FOR_EACH_LEAF (at, body, instruction)
        if (rl_ptx_reads_register(at.leaf) && !at.address) has_changed |= mark(&marks[at.leaf->index]);
    return has_changed;
}

reel_status rl_ptx_find_definitions(const struct ptx_body *body, uint32_t **out) {
    uint32_t *found; /* the instruction plus 1 at first, so that 0 stands for none yet */
    TRY(NEW(found, body->registers.count));
    FOR_EACH_INSTRUCTION (instruction, body)
        FOR_EACH_LEAF (at, body, instruction) {
            if (!rl_ptx_writes_register(at.leaf)) continue;
            bool is_only = !found[at.leaf->index] && instruction->guard == PTX_NONE && !at.leaf->is_read;
            found[at.leaf->index] = is_only ? (uint32_t)(instruction - body->instructions.items) + 1 : PTX_NONE;
        }
    for (size_t i = 0; i < body->registers.count; i++) found[i] -= found[i] != PTX_NONE;
    *out = found;
    return REEL_OK;
}

/* ---- Editing ---- */

struct ptx_operand rl_ptx_new_register(struct ptx_editor *editor, enum ptx_type type) {
    struct ptx_register added = {rl_span_of("%new"), type, 1, .is_nested = true};
    rl_keep_last(&editor->status, PUSH(editor->body->registers, added));
    return (struct ptx_operand){PTX_REGISTER, .index = (uint32_t)editor->body->registers.count - 1};
}

struct ptx_operand rl_ptx_new_label(struct ptx_editor *editor) {
    struct ptx_label added = {rl_span_of("NEW"), .is_nested = true};
    rl_keep_last(&editor->status, PUSH(editor->body->labels, added));
    return (struct ptx_operand){PTX_LABEL, .index = (uint32_t)editor->body->labels.count - 1};
}

void rl_ptx_keep(struct ptx_editor *editor, struct ptx_instruction instruction) {
    rl_keep_last(&editor->status, PUSH(editor->written, instruction));
}

/* Gives the place of the first of them, or none after a failure. */
static struct ptx_range reserve_operands(struct ptx_editor *editor, uint32_t count) {
    struct ptx_body *body = editor->body;
    struct ptx_range range = {(uint32_t)body->operands.count, count};
    rl_keep_last(&editor->status, RESERVE(body->operands, body->operands.count + count));
    if (editor->status != REEL_OK) return (struct ptx_range){0};
    body->operands.count += count;
    return range;
}

struct ptx_instruction rl_ptx_make(struct ptx_editor *editor, struct ptx_span mnemonic, uint32_t results,
                                   const struct ptx_operand *operands, uint32_t count) {
    struct ptx_instruction made = {rl_ptx_decode(mnemonic), PTX_NONE, .operands = reserve_operands(editor, count)};
    for (uint32_t i = 0; i < made.operands.count; i++) {
        struct ptx_operand *operand = rl_ptx_operand(editor->body, &made, i);
        *operand = operands[i];
        operand->is_written = i < results;
        operand->is_read = i >= results;
    }
    return made;
}

static struct ptx_range copy_operands(struct ptx_editor *editor, struct ptx_range from) {
    struct ptx_range to = reserve_operands(editor, from.count);
    for (uint32_t i = 0; i < to.count; i++) {
        struct ptx_operand operand = editor->body->operands.items[from.first + i];
        if (rl_ptx_has_elements(&operand)) {
            struct ptx_range elements = copy_operands(editor, (struct ptx_range){operand.index, operand.count});
            operand.index = elements.first;
            operand.count = elements.count;
        }
        editor->body->operands.items[to.first + i] = operand;
    }
    return to;
}

struct ptx_instruction rl_ptx_copy(struct ptx_editor *editor, struct ptx_instruction instruction) {
    instruction.operands = copy_operands(editor, instruction.operands);
    return instruction;
}

struct ptx_span rl_ptx_joined(struct ptx_editor *editor, struct ptx_span first, struct ptx_span second) {
    struct ptx_span joined = first;
    rl_keep_last(&editor->status, rl_ptx_join(editor->body, first, second, &joined));
    return joined;
}

reel_status rl_ptx_finish_edit(struct ptx_editor *editor) {
    struct ptx_body *body = editor->body;
    if (editor->status != REEL_OK) {
        free(editor->written.items);
        return editor->status;
    }
    free(body->instructions.items);
    body->instructions.items = editor->written.items;
    body->instructions.count = editor->written.count;
    body->instructions.capacity = editor->written.capacity;
    return rl_ptx_find_blocks(body);
}
