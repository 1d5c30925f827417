/* Work areas for library calls. */
#include "cuda/workspace.h"

#include "cuda/memory.h"
#include "cuda/queue.h"

enum { SMALLEST_SHARED_WORKSPACE = 64 << 10 };

struct line_workspace {
    struct line line;
    struct workspace workspace;
};

reel_status rl_workspace_take(struct gpu *gpu, struct workspaces *workspaces, struct line line, size_t size,
                              struct workspace *out) {
    *out = (struct workspace){.size = size};
    if (!size) return REEL_OK;
    for (size_t i = workspaces->all.count; i-- > 0;) {
        const struct line_workspace *known = &workspaces->all.items[i];
        if (known->workspace.size < size || memcmp(&known->line, &line, sizeof line) != 0) continue;
        *out = known->workspace;
        return REEL_OK;
    }
    TRY(RESERVE(workspaces->all, workspaces->all.count + 1));
    TRY(rl_gpu_allocate(&gpu->backend, size, 0, &out->address));
    workspaces->all.items[workspaces->all.count++] = (struct line_workspace){line, *out};
    workspaces->bytes += size;
    return REEL_OK;
}

void *rl_workspaces_give_up(struct workspaces *workspaces) {
    if (!workspaces->all.count) return NULL;
    struct workspace newest = workspaces->all.items[--workspaces->all.count].workspace;
    workspaces->bytes -= newest.size;
    return newest.address;
}

reel_status rl_workspaces_free(struct gpu *gpu, struct workspaces *workspaces) {
    reel_status status = REEL_OK;
    for (size_t i = 0; i < workspaces->all.count; i++)
        rl_keep_last(&status, rl_gpu_free(&gpu->backend, workspaces->all.items[i].workspace.address, 0));
    free(workspaces->all.items);
    return status;
}

/* Sizes double, so all that a line has outgrown is less than what it has now. */
reel_status rl_workspace_share(struct cuda_queue *queue, struct line line, size_t size, struct workspace *out) {
    size_t rounded = size ? SMALLEST_SHARED_WORKSPACE : 0;
    while (rounded < size) rounded *= 2;
    return rl_workspace_take(queue->gpu, &queue->workspaces, line, rounded, out);
}

static reel_status grow_large(struct cuda_queue *queue, size_t size) {
    CUdeviceptr old = rl_device_pointer(queue->large.address);
    queue->large = (struct workspace){0};
    if (old) TRY(queue->gpu->pool ? CU(MemFreeAsync, old, queue->stream) : CU(MemFree, old));
    TRY(rl_gpu_allocate(&queue->gpu->backend, size, 0, &queue->large.address));
    queue->large.size = size;
    return REEL_OK;
}

reel_status rl_workspace_for_call(struct cuda_queue *queue, size_t size, struct workspace *out) {
    if (size <= LARGEST_SHARED_WORKSPACE)
        return rl_workspace_share(queue, rl_line_within((struct line){0}, 0), size, out);
    if (size > queue->large.size) TRY(grow_large(queue, size));
    *out = queue->large;
    return REEL_OK;
}
