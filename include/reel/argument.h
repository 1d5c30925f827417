/* Arguments: what an op is given, and which memory it touches.
 * A kernel may touch only the slices declared for it; bytes that it leaves alone survive.
 * These functions only fill in a value: they never block or fail, and mean the same in a capture.
 * The op that takes the argument checks it, and only then reads its `data` or `name`. */
#ifndef REEL_ARGUMENT_H
#define REEL_ARGUMENT_H

#include "handle.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct reel_arg {
    uint64_t opaque[6];
} reel_arg;

reel_arg reel_in(reel_buffer buffer);    /* a pointer that is only read through */
reel_arg reel_out(reel_buffer buffer);   /* only written through */
reel_arg reel_inout(reel_buffer buffer); /* either */
reel_arg reel_null(void);                /* a null pointer */
/* A pointer that stays inside the buffer. Reel reads from the kernel's PTX which of the bytes it reads and writes.
 * Where it cannot, as on the CPU device, this is reel_inout. A kernel's first such launch blocks for that analysis. */
reel_arg reel_auto(reel_buffer buffer);

/* Numbers. Each must have its parameter's size, and be a float only for a float. */
reel_arg reel_i32(int32_t value);
reel_arg reel_u32(uint32_t value);
reel_arg reel_i64(int64_t value);
reel_arg reel_u64(uint64_t value);
reel_arg reel_f32(float value);
reel_arg reel_f64(double value);

/* Any other value, such as a struct or a short. The op copies it. */
reel_arg reel_bytes(const void *data, size_t size);
/* Takes a reel_in, reel_out, reel_inout or reel_auto, and fills no parameter: for memory reached through a stored
 * pointer. */
reel_arg reel_also(reel_arg access);
/* In a capture, a value that reel_graph_set can change; elsewhere just the value. Not for buffers. */
reel_arg reel_named(const char *name, reel_arg value);

#ifdef __cplusplus
}
#endif

#endif
