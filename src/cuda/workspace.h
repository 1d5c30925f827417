/* Work areas for library calls. Calls share one only if they can never run side by side. The context is current. */
#ifndef REEL_CUDA_WORKSPACE_H
#define REEL_CUDA_WORKSPACE_H

#include "base/limits.h"
#include "device.h"

struct gpu;
struct cuda_queue;

/* A queue keeps areas up to this size for its steps too. A larger one goes with the graph that needs it. */
enum { LARGEST_SHARED_WORKSPACE = 32 << 20 };

struct workspace {
    void *address;
    size_t size;
};

/* Ops that run one after another: a lane of a graph, or of the bodies of the conditionals in such a line. */
struct line {
    uint8_t depth, lanes[MAX_NESTING + 1];
};

static inline struct line rl_line_within(struct line outer, uint32_t lane) {
    outer.lanes[outer.depth++] = (uint8_t)lane;
    return outer;
}

struct workspaces {
    /* One that was outgrown stays, for the graphs and the queued work that use it. */
    ARRAY(struct line_workspace) all;
    size_t bytes;
};

reel_status rl_workspace_take(struct gpu *gpu, struct workspaces *workspaces, struct line line, size_t size,
                              struct workspace *out);
void *rl_workspaces_give_up(struct workspaces *workspaces); /* one of them, for the caller to free; NULL if empty */
reel_status rl_workspaces_free(struct gpu *gpu, struct workspaces *workspaces);

/* These take the vendor lock as held. The first is for a graph that runs only on this queue, the second for a call. */
reel_status rl_workspace_share(struct cuda_queue *queue, struct line line, size_t size, struct workspace *out);
reel_status rl_workspace_for_call(struct cuda_queue *queue, size_t size, struct workspace *out);

#endif
