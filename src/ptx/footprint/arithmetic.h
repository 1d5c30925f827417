/* Translating the instructions that only compute. */
#ifndef REEL_PTX_FOOTPRINT_ARITHMETIC_H
#define REEL_PTX_FOOTPRINT_ARITHMETIC_H

#include "ptx/footprint/emit.h"

/* Those that it does not follow give unknown results. */
void rl_translate_arithmetic(struct flow_builder *builder, const struct ptx_instruction *instruction);

#endif
