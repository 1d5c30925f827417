/* Adding ops and blocks to a flow graph while one function of PTX is translated.
 *
 * A failure is kept in `status` and makes the later calls do nothing, so that expressions can nest. */
#ifndef REEL_PTX_FOOTPRINT_EMIT_H
#define REEL_PTX_FOOTPRINT_EMIT_H

#include "ptx/footprint/flow.h"

struct flow_builder {
    struct flow *flow;
    const struct ptx_outline *outline;
    reel_status status;
    uint32_t block; /* that gets the next op, or PTX_NONE after a jump */

    /* Of the function that is being translated. */
    const struct ptx_body *body;
    uint32_t first_register;
};

#define WHY_NOT_FOLLOWED "it makes an address in a way that Reel does not follow"

/* The width of a type whose values are followed, or else 0. */
unsigned rl_flow_bits_of(enum ptx_type type);

uint32_t rl_emit_register(struct flow_builder *builder, unsigned bits);
/* These give the register of the result, which is a new one. */
uint32_t rl_emit(struct flow_builder *builder, struct flow_op op);
uint32_t rl_emit_constant(struct flow_builder *builder, unsigned bits, uint64_t value);
uint32_t rl_emit_unknown(struct flow_builder *builder, unsigned bits, const char *why);
uint32_t rl_emit_binary(struct flow_builder *builder, enum flow_opcode opcode, bool is_signed, uint32_t a, uint32_t b);
uint32_t rl_emit_convert(struct flow_builder *builder, uint32_t value, unsigned bits, bool is_signed);
void rl_emit_copy(struct flow_builder *builder, uint32_t to, uint32_t from);

/* An operand of the function's. A register that is wider than `bits` is cut. */
uint32_t rl_emit_read(struct flow_builder *builder, const struct ptx_operand *operand, unsigned bits);
/* A register that is wider than the value gets it extended. */
void rl_emit_write(struct flow_builder *builder, const struct ptx_operand *operand, uint32_t value, bool is_signed);
/* Makes every register that the instruction writes unknown. */
void rl_emit_clobber(struct flow_builder *builder, const struct ptx_instruction *instruction, const char *why);

uint32_t rl_emit_block(struct flow_builder *builder);
void rl_emit_start(struct flow_builder *builder, uint32_t block);
/* Ends the present block, if there is one. A jump to PTX_NONE ends the thread. */
void rl_emit_jump(struct flow_builder *builder, uint32_t target);
/* Ends the present block and starts the one for a condition of 1. Gives the one for 0, which is still to be started. */
uint32_t rl_emit_branch(struct flow_builder *builder, uint32_t condition);

#endif
