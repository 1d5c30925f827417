/* Reads off the opcode table which bytes an instruction accesses. */
#include "ptx/body.h"

static void find_extent(const struct ptx_body *body, const struct ptx_instruction *instruction,
                        struct ptx_access *access) {
    const struct ptx_mnemonic *mnemonic = &instruction->mnemonic;
    const struct ptx_opcode_facts *facts = &rl_ptx_opcodes[mnemonic->opcode];
    const char *letter = strchr(facts->operands, 'n');
    if (letter) {
        const struct ptx_operand *count = rl_ptx_operand(body, instruction, (uint32_t)(letter - facts->operands));
        if (count->kind == PTX_REGISTER) access->count = count;
        if (count->kind == PTX_INTEGER && (uint64_t)count->value <= UINT32_MAX) access->bytes = (uint32_t)count->value;
    } else if (facts->bytes != PTX_TYPED_BYTES) {
        access->bytes = (uint32_t)facts->bytes;
    } else if (!(mnemonic->flags & PTX_OTHER_MODIFIER)) {
        /* A modifier of a later PTX could widen the access, as .v8 did. */
        access->bytes = rl_ptx_types[mnemonic->types[0]].bytes * mnemonic->width;
    }
}

size_t rl_ptx_accesses(const struct ptx_body *body, const struct ptx_instruction *instruction,
                       struct ptx_access out[PTX_MAX_ACCESSES]) {
    const struct ptx_opcode_facts *facts = &rl_ptx_opcodes[instruction->mnemonic.opcode];
    size_t count = 0;
    for (uint32_t i = 0; i < instruction->operands.count && facts->operands[i]; i++) {
        char letter = facts->operands[i];
        const struct ptx_operand *operand = rl_ptx_operand(body, instruction, i);
        if (!strchr("LSUb", letter) || (operand->kind != PTX_ADDRESS && operand->kind != PTX_INDEXED)) continue;
        struct ptx_access access = {.address = operand, .reads = letter != 'S', .writes = letter != 'L'};
        /* An mbarrier lies in the space of the destination. */
        access.space = instruction->mnemonic.spaces[letter == 'b' ? 0 : count];
        access.in_shared = access.space == PTX_SHARED || access.space == PTX_SHARED_CLUSTER || letter == 'b' ||
                           (facts->effects & PTX_IN_SHARED);
        access.through_handle = operand->kind == PTX_INDEXED || (facts->effects & (PTX_TEXTURE | PTX_SURFACE));
        if (letter == 'b')
            access.bytes = sizeof(uint64_t);
        else
            find_extent(body, instruction, &access);
        out[count++] = access;
    }
    return count;
}
