/* Turns PTX into a cubin through the disk cache: with the driver's assembler, or with the toolkit's if the PTX is newer
 * than the driver. Unlike loading PTX, this stops no other thread's launches. The context is current. */
#ifndef REEL_CUDA_ASSEMBLE_H
#define REEL_CUDA_ASSEMBLE_H

#include "base/file.h"
#include "cuda/context.h"

/* `max_registers` is 0 for no bound. `out` has no bytes if the assembler refuses the text. */
reel_status rl_assemble(const struct gpu *gpu, const char *text, unsigned max_registers, struct blob *out);
/* The same for several texts, side by side on up to four threads. A NULL text gives no bytes. It fails soon after
 * `gives_up` is set. Free the cubins also on failure. */
reel_status rl_assemble_all(const struct gpu *gpu, char *const *texts, size_t count, const atomic_bool *gives_up,
                            struct blob *out);

/* Whether the version of `text` may be why the driver answered it with `result`. */
bool rl_is_too_new(const struct gpu *gpu, const char *text, CUresult result);
/* REEL_UNSUPPORTED if no toolkit is found for its version. After REEL_COMPILE_FAILED the cause is the log. */
reel_status rl_assemble_in_toolkit(const struct gpu *gpu, const char *text, unsigned max_registers, struct blob *out);

#endif
