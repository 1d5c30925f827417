/* Gives a program's ops to Reel: at once, in a capture that is then set and bound, or in a step. */
#include "worker.h"

enum { VALUES = 4, NAME_BYTES = 32 };

static const char *const value_names[VALUES] = {"count", "trips", "stride", "factor"};

struct queue {
    struct worker *worker;
    const struct program *program;
    bool is_eager;
};

static uint32_t *address_of(const struct worker *worker, const struct program *program, struct place place) {
    place = resolve(program, place);
    return worker->addresses[place.area] + place.first;
}

struct operands operands_of(const struct worker *worker, const struct program *program, const struct action *action) {
    return (struct operands){has(action, NO_TO) ? NULL : address_of(worker, program, action->to),
                             address_of(worker, program, action->from),
                             has(action, HAS_EXTRA | HAS_TABLE) ? address_of(worker, program, action->extra) : NULL,
                             action->count,
                             action->trips,
                             action->stride,
                             action->factor};
}

uint32_t shared_bytes_of(const struct action *action) {
    return has(action, DYNAMIC_TILE) ? 4 * threads_in_block(action) : 0;
}

void change_pinned_area(void *words) {
    for (uint32_t *word = words; word < (uint32_t *)words + PINNED_WORDS; word++) *word ^= *word >> 9 & 0x7FFF;
}

static reel_buffer slice_at(const struct worker *worker, struct place place, uint32_t words) {
    return reel_slice(worker->areas[place.area], 4 * (size_t)place.first, 4 * (size_t)words);
}

static reel_buffer slice_of(const struct queue *queue, const struct action *action, struct place place) {
    uint32_t words = place.area == TABLE_AREA ? TABLE_WORDS - place.first : (uint32_t)action->length;
    return slice_at(queue->worker, resolve(queue->program, place), words);
}

static reel_arg declare(const struct queue *queue, const struct action *action, struct place place,
                        reel_arg (*how)(reel_buffer)) {
    enum way way = queue->program->way;
    bool is_automatic = way == AUTOMATIC || way == INFERRED || (way == STEPS && queue->program->count % 2);
    return (is_automatic && !queue->is_eager ? reel_auto : how)(slice_of(queue, action, place));
}

/* The values that can be set, with their names: the struct, or each number. Gives their number. */
static size_t list_values(const struct action *action, size_t index, const struct operands *job,
                          reel_arg values[VALUES], char names[VALUES][NAME_BYTES]) {
    for (size_t i = 0; i < VALUES; i++) snprintf(names[i], NAME_BYTES, "%s %zu", value_names[i], index + 1);
    values[0] = has(action, ONE_STRUCT) ? reel_bytes(job, sizeof *job) : reel_i32(job->count);
    values[1] = reel_i32(job->trips);
    values[2] = reel_i32(job->stride);
    values[3] = reel_f32(job->factor);
    return has(action, ONE_STRUCT) ? 1 : VALUES;
}

static reel_status launch(const struct queue *queue, size_t index) {
    const struct action *action = &queue->program->actions[index];
    const uint32_t *grid = action->grid, *block = action->block;
    struct operands job = operands_of(queue->worker, queue->program, action);
    reel_kernel kernel = queue->worker->code->kernels[action->kernel];
    reel_shape shape = reel_grid(grid[0], grid[1], grid[2], block[0], block[1], block[2]);
    shape.shared_bytes = shared_bytes_of(action);
    if (is_raw(queue->program, action) && !queue->is_eager) {
        void *apart[] = {&job.to, &job.from, &job.extra, &job.count, &job.trips, &job.stride, &job.factor};
        return reel_launch_raw(queue->worker->stream, kernel, shape, apart); /* the struct begins with `to` */
    }
    reel_arg args[3 + VALUES] = {
        job.to ? declare(queue, action, action->to, has(action, READS_TO) ? reel_inout : reel_out) : reel_null(),
        declare(queue, action, action->from, reel_in),
        job.extra ? declare(queue, action, action->extra, reel_in) : reel_null(),
    };
    char names[VALUES][NAME_BYTES];
    size_t count = list_values(action, index, &job, args + 3, names);
    for (size_t i = 0; i < 3 && has(action, ONE_STRUCT); i++) args[i] = reel_also(args[i]);
    for (size_t i = 0; i < count && action->is_named; i++) args[3 + i] = reel_named(names[i], args[3 + i]);
    return reel_launch(queue->worker->stream, kernel, shape, args, 3 + count);
}

static reel_status queue_action(const struct queue *queue, size_t index) {
    const struct action *action = &queue->program->actions[index];
    reel_stream stream = queue->worker->stream;
    reel_buffer to = slice_of(queue, action, action->to);
    switch (action->kind) {
    case LAUNCH: return launch(queue, index);
    case FILL: return reel_fill(stream, to, reel_i32(action->trips));
    case COPY: return reel_copy(stream, to, slice_of(queue, action, action->from));
    default:
        return reel_call(stream, change_pinned_area, queue->worker->addresses[PINNED_AREA],
                         (reel_arg[]){reel_inout(to)}, 1);
    }
}

static reel_status queue_actions(reel_stream stream, void *user) {
    const struct queue *queue = user;
    (void)stream;
    for (size_t i = 0; i < queue->program->count; i++) TRY(queue_action(queue, i));
    return REEL_OK;
}

bool queue_eagerly(struct worker *worker, const struct program *program) {
    NEED_REEL(queue_actions(worker->stream, &(struct queue){worker, program, true}));
    return true;
}

static bool queue_step(struct worker *worker, const struct program *program) {
    NEED_REEL(reel_step_begin(worker->stream));
    NEED_REEL(queue_actions(worker->stream, &(struct queue){worker, program, false}));
    NEED_REEL(reel_step_end(worker->stream));
    return true;
}

static bool set_values(struct worker *worker, const struct program *program, const struct action *old, size_t index,
                       reel_graph graph) {
    const struct action *action = &program->actions[index];
    const bool differs[VALUES] = {action->count != old->count, action->trips != old->trips,
                                  action->stride != old->stride, action->factor != old->factor};
    struct operands job = operands_of(worker, program, action);
    reel_arg values[VALUES];
    char names[VALUES][NAME_BYTES];
    size_t count = list_values(action, index, &job, values, names);
    for (size_t i = 0; i < VALUES; i++)
        if (differs[i]) NEED_REEL(reel_graph_set(graph, names[i % count], values[i % count]));
    return true;
}

static bool set_and_bind(struct worker *worker, const struct program *program, const struct program *before,
                         reel_graph graph) {
    for (size_t i = 0; i < program->count; i++) NEED(set_values(worker, program, &before->actions[i], i, graph));
    for (uint32_t area = 0; area < PLAIN_AREAS; area++) {
        if (!memcmp(&program->bound[area], &before->bound[area], sizeof(struct place))) continue;
        NEED_REEL(reel_graph_bind(graph, slice_at(worker, (struct place){area, 0}, WINDOW_WORDS),
                                  slice_at(worker, program->bound[area], WINDOW_WORDS)));
    }
    return true;
}

bool queue_planned(struct worker *worker, const struct program *program, const struct program *before,
                   reel_graph *graph) {
    if (program->way == STEPS) return queue_step(worker, program);
    if (program->way == IMPORTED) {
        NEED(import_or_update(worker, program, graph));
    } else if (graph->id) {
        NEED(set_and_bind(worker, program, before, *graph));
        if (program->count % 2) NEED_REEL(reel_graph_upload(worker->stream, *graph)); /* which then does the patching */
    } else {
        NEED_REEL(reel_capture(worker->stream, &(reel_capture_options){.plan = program->plan}, queue_actions,
                               &(struct queue){worker, program, false}, graph));
    }
    NEED_REEL(reel_graph_launch(worker->stream, *graph));
    return true;
}
