/* Ops: each is queued at once, or recorded while its stream captures. Only reel_download blocks,
 * and only it cannot be captured. An empty op is checked, and then left out. In check mode every op
 * blocks. */
#ifndef REEL_OP_H
#define REEL_OP_H

#include "argument.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    REEL_LAUNCH_COOPERATIVE = 1,
    /* Your word that the kernel runs griddepcontrol.wait before it touches memory that earlier ops use, other than to
     * read what none of them writes, and before it ends. Then it may start early in a graph though Reel has no PTX. */
    REEL_LAUNCH_DEPENDENT = 2,
};
typedef struct reel_shape {
    uint32_t grid[3], block[3];                /* grid[0] of 0 is an empty launch; any other 0 is an error */
    uint32_t cluster[3];                       /* all 0 for none, or for the kernel's own */
    uint32_t shared_bytes, flags, reserved[3]; /* dynamic shared memory; REEL_LAUNCH flags */
} reel_shape;

/* A row of blocks with at least `items` threads. Shapes are plain values, not ops; a launch checks them. */
reel_shape reel_cover(size_t items, uint32_t block_threads);
/* A grid of blocks, in three dimensions. */
reel_shape reel_grid(uint32_t grid_x, uint32_t grid_y, uint32_t grid_z, uint32_t block_x, uint32_t block_y,
                     uint32_t block_z);
/* In a capture, a shape whose grid reel_graph_set_grid can change, and which must have blocks; elsewhere just the
 * shape. The launch reads `name`. */
reel_shape reel_named_grid(const char *name, reel_shape shape);
/* Launches a kernel. `args` are checked against its parameters, and declare what it touches.
 * REEL_LAUNCH(stream, kernel, shape, arg, ...) makes the list. */
reel_status reel_launch(reel_stream stream, reel_kernel kernel, reel_shape shape, const reel_arg *args, size_t count);
/* The same in cuLaunchKernel's form, a pointer to each value. The values are copied now. It declares
 * nothing: on its stream nothing moves past it, and its memory is yours to keep alive. */
reel_status reel_launch_raw(reel_stream stream, reel_kernel kernel, reel_shape shape, void *const *parameters);

/* Copies between buffers of equal size that do not overlap. Either may be a host buffer. */
reel_status reel_copy(reel_stream stream, reel_buffer to, reel_buffer from);
/* Repeats a value of 1, 2, 4 or 8 bytes, whose size must divide the buffer's. */
reel_status reel_fill(reel_stream stream, reel_buffer to, reel_arg value);
/* Copies from the host; `size` must be the buffer's. It takes the bytes now, and a graph replays
 * those: to feed it fresh ones, copy from a host buffer. */
reel_status reel_upload(reel_stream stream, reel_buffer to, const void *data, size_t size);
/* Copies to the host, and blocks until the bytes are there; `size` must be the buffer's. In a capture
 * it is REEL_CAPTURE_FAILED: copy to a host buffer instead. In a step it launches the ops so far. */
reel_status reel_download(reel_stream stream, void *data, reel_buffer from, size_t size);
/* Runs `function` on another thread of the host, in order; in a graph, at every launch. It may not
 * call Reel or CUDA. `accesses` declare what it touches, and with none nothing moves past it. */
reel_status reel_call(reel_stream stream, void (*function)(void *user), void *user, const reel_arg *accesses,
                      size_t count);

#ifdef __cplusplus
}
template <size_t N>
reel_status reel_launch_list(reel_stream stream, reel_kernel kernel, reel_shape shape, const reel_arg (&args)[N]) {
    return reel_launch(stream, kernel, shape, args, N);
}
#define REEL_LAUNCH(stream, kernel, shape, ...) reel_launch_list(stream, kernel, shape, {__VA_ARGS__})
#else
#define REEL_LAUNCH(stream, kernel, shape, ...)                                                                        \
    reel_launch(stream, kernel, shape, (reel_arg[]){__VA_ARGS__}, sizeof((reel_arg[]){__VA_ARGS__}) / sizeof(reel_arg))
#endif

#endif
