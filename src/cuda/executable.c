/* An executable's life: built, launched and destroyed. */
#include "cuda/executable.h"

static struct cuda_executable *own(struct executable *executable) {
    return (struct cuda_executable *)executable;
}

static reel_status destroy(struct cuda_executable *executable) {
    reel_status status = REEL_OK;
    rl_tuner_destroy(executable->tuner);
    for (size_t i = 0; i < executable->parts.count; i++) {
        const struct part *part = &executable->parts.items[i];
        if (part->owner) continue;
        if (part->exec) rl_keep_last(&status, CU(GraphExecDestroy, part->exec));
        rl_keep_last(&status, CU(GraphDestroy, part->graph));
    }
    for (size_t i = 0; i < executable->allocations.count; i++)
        rl_keep_last(&status, rl_gpu_free(&executable->gpu->backend, executable->allocations.items[i], 0));
    rl_keep_last(&status, rl_workspaces_free(executable->gpu, &executable->workspaces));
    for (struct node_state *state = executable->states; state && state < executable->states + executable->node_count;
         state++) {
        rl_vendor_finish(executable->gpu, &state->call);
        if (state->captured) rl_keep_last(&status, CU(GraphDestroy, state->captured));
        free(state->nodes.items);
        free(state->condition);
    }
    for (size_t i = 0; i < executable->calls.count; i++) free(executable->calls.items[i]);
    free(executable->parts.items);
    free(executable->calls.items);
    free(executable->allocations.items);
    free(executable->states);
    free(executable);
    return status;
}

reel_status rl_executable_destroy(struct executable *executable) {
    RETURN_FREED_IN_CONTEXT(own(executable)->gpu, destroy(own(executable)));
}

/* ---- Launching ---- */

enum action { LAUNCH, UPLOAD };

static reel_status queue_exec(CUgraphExec exec, CUstream stream, enum action action) {
    return action == LAUNCH ? CU(GraphLaunch, exec, stream) : CU(GraphUpload, exec, stream);
}

static reel_status queue_parts(const struct cuda_executable *executable, CUstream stream, enum action action) {
    for (size_t i = 0; i < executable->parts.count; i++) {
        const struct part *part = &executable->parts.items[i];
        TRY(part->owner ? WITH_FOREIGN(part->owner, queue_exec(part->owner->exec, stream, action))
                        : queue_exec(part->exec, stream, action));
    }
    return REEL_OK;
}

static reel_status launch_own_exec(CUstream stream, const void *part) {
    return CU(GraphLaunch, ((const struct part *)part)->exec, stream);
}

static reel_status wait_for_room(struct cuda_queue *queue, struct cuda_executable *executable) {
    size_t entries = executable->parts.count + executable->node_entries +
                     (executable->patches + PATCHES_IN_AN_ENTRY / 2) / PATCHES_IN_AN_ENTRY;
    TRY(rl_backlog_add(queue->gpu, queue->stream, &queue->backlog, entries));
    executable->patches = 0;
    return REEL_OK;
}

static reel_status submit(struct cuda_queue *queue, struct cuda_executable *executable, enum action action) {
    const struct part *first = executable->parts.items;
    TRY(wait_for_room(queue, executable));
    if (action == LAUNCH && executable->parts.count == 1 && !first->owner)
        return rl_gpu_launch(queue, launch_own_exec, first);
    RETURN_IN_CONTEXT(queue->gpu, action == LAUNCH ? QUEUES_ONLY : RELAXED,
                      queue_parts(executable, queue->stream, action));
}

reel_status rl_executable_launch(struct queue *queue, struct executable *executable) {
    return submit((struct cuda_queue *)queue, own(executable), LAUNCH);
}

reel_status rl_executable_upload(struct queue *queue, struct executable *executable) {
    return submit((struct cuda_queue *)queue, own(executable), UPLOAD);
}

/* ---- Building ---- */

/* A step's executable outlives the graphs of its native ops, so it cannot borrow theirs. */
static bool stands_alone(const struct builder *builder, size_t index) {
    const struct op *op = &builder->ops[index];
    return op->kind == OP_NATIVE && !builder->only_on &&
           (builder->plan->count == 1 || rl_foreign_of(op)->stands_alone.cause);
}

static reel_status borrow_part(const struct builder *builder, size_t index, uint64_t flags) {
    struct foreign *foreign = rl_foreign_of(&builder->ops[index]);
    reel_status status = rl_foreign_instantiate(foreign, flags);
    if (status != REEL_OK) return rl_name_failed_op(builder, index, status);
    return PUSH(builder->executable->parts, (struct part){.owner = foreign});
}

static reel_status build_part(const struct builder *builder, size_t begin, size_t end, uint64_t flags) {
    struct cuda_executable *executable = builder->executable;
    struct insertion_point entry = {0};
    CUgraphExec exec = NULL;
    TRY(RESERVE(executable->parts, executable->parts.count + 1));
    TRY(CU(GraphCreate, &entry.graph, 0));
    struct part *part = &executable->parts.items[executable->parts.count++];
    *part = (struct part){.graph = entry.graph};
    TRY(rl_add_start(builder, begin, end, &entry));
    TRY(rl_add_body(builder, begin, end, &entry));
    TRY(CU(GraphInstantiateWithFlags, &exec, part->graph, flags));
    part->exec = exec;
    for (size_t i = begin; i < end; i++) executable->states[i].exec = exec;
    return REEL_OK;
}

static reel_status fill(const struct builder *builder, uint64_t native_flags) {
    struct cuda_executable *executable = builder->executable;
    size_t count = builder->plan->count;
    uint64_t flags = native_flags & ~(uint64_t)CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    TRY(NEW(executable->states, count));
    executable->node_count = count;
    executable->bytes = count * BYTES_FOR_A_NODE;
    for (size_t i = 0; i < count; i++) executable->node_entries += rl_entries_of_node(&builder->ops[i]);
    for (size_t begin = 0, end = 0; begin < count; begin = ++end) {
        while (end < count && !stands_alone(builder, end)) end = rl_op_after(builder->ops, end);
        if (end > begin) TRY(build_part(builder, begin, end, flags));
        if (end < count) TRY(borrow_part(builder, end, flags));
    }
    return flags == native_flags ? REEL_OK : queue_parts(executable, executable->gpu->service_stream, UPLOAD);
}

static reel_status build(struct gpu *gpu, struct builder builder, uint64_t native_flags, struct cuda_executable **out) {
    TRY(NEW(builder.executable, 1));
    *builder.executable = (struct cuda_executable){gpu, .native_flags = native_flags, .only_on = builder.only_on};
    reel_status status = fill(&builder, native_flags);
    if (status == REEL_OK)
        *out = builder.executable;
    else
        (void)destroy(builder.executable);
    return status;
}

static size_t bytes_of(const struct cuda_executable *executable) {
    return executable->bytes + executable->workspaces.bytes;
}

static reel_status patch(struct cuda_executable *executable, size_t index, const struct op *op,
                         const struct node *node) {
    executable->patches++;
    RETURN_IN_CONTEXT(executable->gpu, op->kind == OP_KERNEL ? QUEUES_ONLY : RELAXED,
                      rl_patch_node(executable, index, op, node));
}

/* ---- Tuning, in which a rewritten plan is one more executable ---- */

static reel_status build_rewritten(void *owner, const struct rewriting *rewriting, const struct lowered *lowered,
                                   void **out_built, size_t *out_bytes) {
    const struct cuda_executable *first = owner;
    struct builder builder = {.ops = lowered->recording.ops.items,
                              .plan = &lowered->plan,
                              .only_on = first->only_on,
                              .first = first,
                              .rewriting = rewriting};
    struct cuda_executable *built;
    TRY(build(first->gpu, builder, first->native_flags, &built));
    *out_built = built;
    *out_bytes = bytes_of(built);
    return REEL_OK;
}

static reel_status patch_either(void *owner, void *built, size_t index, const struct op *op, const struct node *node) {
    return patch(built ? built : owner, index, op, node);
}

static void destroy_rewritten(void *built) {
    (void)destroy(built);
}

static reel_status build_first(struct gpu *gpu, const struct build_input *input, struct executable **out,
                               size_t *out_bytes) {
    static const struct tuned_calls calls = {build_rewritten, patch_either, destroy_rewritten};
    struct cuda_executable *built;
    struct builder builder = {.ops = input->ops, .plan = input->plan, .only_on = (struct cuda_queue *)input->only_on};
    TRY(build(gpu, builder, input->native_flags, &built));
    bool tunes = input->plan->policy.tunes && built->parts.count == 1 && !built->parts.items[0].owner &&
                 !(input->native_flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH);
    if (tunes && rl_tuner_create(gpu, &calls, built, &built->tuner) != REEL_OK) {
        (void)destroy(built);
        return REEL_OUT_OF_MEMORY;
    }
    *out = (struct executable *)built;
    *out_bytes = bytes_of(built);
    return REEL_OK;
}

reel_status rl_executable_build(struct backend *backend, const struct build_input *input, struct executable **out,
                                size_t *out_bytes) {
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, build_first((struct gpu *)backend, input, out, out_bytes));
}

reel_status rl_executable_patch(struct executable *executable, size_t index, const struct op *op,
                                const struct node *node) {
    struct tuner *tuner = own(executable)->tuner;
    return tuner ? rl_tuner_patch(tuner, index, op, node) : patch(own(executable), index, op, node);
}

struct queue_target {
    struct launch_target base;
    struct cuda_queue *queue;
    struct cuda_executable *first;
    enum action action;
};

static reel_status launch_on_queue(struct launch_target *base, void *built) {
    const struct queue_target *target = (struct queue_target *)base;
    return submit(target->queue, built ? built : target->first, target->action);
}

/* Native work that was captured may be shared by several graphs, so only an imported graph's is tuned. */
static struct foreign *imported_of(const struct cuda_executable *executable) {
    struct foreign *owner = executable->parts.count == 1 ? executable->parts.items[0].owner : NULL;
    return owner && owner->is_imported ? owner : NULL;
}

reel_status rl_executable_launch_tuned(struct queue *queue, struct executable *executable,
                                       struct tuned_launch *launch) {
    struct queue_target target = {{((struct cuda_queue *)queue)->stream, launch_on_queue},
                                  (struct cuda_queue *)queue,
                                  own(executable),
                                  launch->only_uploads ? UPLOAD : LAUNCH};
    struct foreign *imported = imported_of(target.first);
    if (target.first->tuner) return rl_tuner_launch(target.first->tuner, launch, &target.base);
    if (!imported) return launch_on_queue(&target.base, NULL);
    TRY(wait_for_room(target.queue, target.first));
    RETURN_IN_CONTEXT(target.queue->gpu, launch->only_uploads ? RELAXED : QUEUES_ONLY,
                      rl_foreign_launch(imported, target.base.stream, launch));
}

reel_status rl_executable_report(struct executable *executable, bool with_outcomes, struct tuning_report *out) {
    struct foreign *imported = imported_of(own(executable));
    *out = (struct tuning_report){.tuning.state = REEL_TUNING_SETTLED};
    if (own(executable)->tuner) return rl_tuner_report(own(executable)->tuner, with_outcomes, out);
    return imported ? rl_foreign_report(imported, with_outcomes, out) : REEL_OK;
}

/* ---- Handles ---- */

static reel_status give_handles(CUgraph graph, CUgraphExec exec, void **out_graph, void **out_exec) {
    *out_graph = graph;
    *out_exec = exec;
    return REEL_OK;
}

reel_status rl_executable_get_native(struct executable *executable, void **out_graph, void **out_exec) {
    if (own(executable)->parts.count > 1)
        return FAIL(REEL_UNSUPPORTED,
                    "it runs as %zu graphs of the driver, since native work that allocates or has conditional nodes "
                    "cannot share one with other ops",
                    own(executable)->parts.count);
    const struct part *part = own(executable)->parts.items;
    if (own(executable)->tuner) rl_tuner_stop(own(executable)->tuner, WHY_EXPORTED);
    if (part->owner) rl_foreign_note_export(part->owner);
    return part->owner
               ? WITH_FOREIGN(part->owner, give_handles(part->owner->graph, part->owner->exec, out_graph, out_exec))
               : give_handles(part->graph, part->exec, out_graph, out_exec);
}
