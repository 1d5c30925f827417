/* Follows the address of each tensor map back through registers that are written only once. */
#include "ptx/tensor_maps.h"

enum { MOST_STEPS = 16 };

/* `writers` gets 1 + the instruction that writes each register, 0 for none, or PTX_NONE for several. */
static void note_writer(const struct ptx_body *body, const struct ptx_operand *operand, uint32_t instruction,
                        uint32_t *writers) {
    if (!operand->is_written) return;
    for (uint32_t i = 0; i < operand->count; i++)
        note_writer(body, rl_ptx_element(body, operand, i), instruction, writers);
    if (operand->kind == PTX_REGISTER) writers[operand->index] = writers[operand->index] ? PTX_NONE : instruction + 1;
}

static bool is_parameter_or_constant(const struct ptx_outline *outline, const struct ptx_body *body,
                                     const uint32_t *writers, const struct ptx_operand *address) {
    for (int step = 0; step < MOST_STEPS && address->kind == PTX_REGISTER; step++) {
        uint32_t index = writers[address->index];
        if (!index || index == PTX_NONE || body->registers.items[address->index].is_parameter) return false;
        const struct ptx_instruction *writer = &body->instructions.items[index - 1];
        enum ptx_opcode opcode = writer->mnemonic.opcode;
        if (opcode != PTX_OP_MOV && opcode != PTX_OP_CVTA && opcode != PTX_OP_ADD) return false;
        address = rl_ptx_operand(body, writer, 1);
    }
    if (address->kind == PTX_PARAMETER) return body->function.is_kernel;
    return address->kind == PTX_MODULE_VARIABLE && outline->variables.items[address->index].space == PTX_CONST;
}

reel_status rl_ptx_may_use_global_maps(const struct ptx_outline *outline, const struct ptx_body *body, bool *out) {
    uint32_t *writers;
    TRY(NEW(writers, body->registers.count));
    for (uint32_t i = 0; i < body->instructions.count; i++)
        for (uint32_t which = 0; which < body->instructions.items[i].operands.count; which++)
            note_writer(body, rl_ptx_operand(body, &body->instructions.items[i], which), i, writers);
    *out = false;
    for (size_t i = 0; i < body->operands.count; i++) {
        const struct ptx_operand *operand = &body->operands.items[i];
        if (operand->kind == PTX_INDEXED)
            *out |= !is_parameter_or_constant(outline, body, writers, rl_ptx_element(body, operand, 0));
    }
    free(writers);
    return REEL_OK;
}
