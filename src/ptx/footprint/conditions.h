/* What branches tell of the values below them, and what a loop's tests tell of its rounds. */
#ifndef REEL_PTX_FOOTPRINT_CONDITIONS_H
#define REEL_PTX_FOOTPRINT_CONDITIONS_H

#include "ptx/footprint/values.h"

/* Adds the constraints that follow from the truth of an op of one bit. */
void rl_assume(struct evaluation *evaluation, uint32_t condition, bool truth);
/* Gives a header's phis their values, and adds the constraints that hold in every round. */
void rl_enter_loop(struct evaluation *evaluation, uint32_t header);

#endif
