/* Kernels as the public interface describes them. */
#ifndef REEL_OBSERVE_DESCRIPTION_H
#define REEL_OBSERVE_DESCRIPTION_H

#include "ir/kernel.h"
#include "runtime/core/lock.h"

#include <reel/inspect.h>

/* Describes the kernels of a GPU's program, in one allocation. It may analyse their PTX, which takes a while. */
WITHOUT_LOCK reel_status rl_describe_program(const struct program *program, reel_file_kind kind,
                                             reel_file_description **out);

#endif
