/* A queue is a thread and two lists of entries: callers fill one while the thread runs the other. */
#include "cpu/queue.h"

#include "cpu/executable.h"
#include "cpu/progress.h"

enum {
    BACKLOG_BYTES = 512 * 1024, /* in each list; some 4,000 small ops */
    MARKER_BYTES = 64 * 1024,   /* more, for the entries that may not wait for room */
};

enum entry_kind { ENTRY_TASK, ENTRY_LAUNCH, ENTRY_WAIT, ENTRY_STAMP };

/* A task's bytes, or a launch's patches, follow it. */
struct entry {
    _Alignas(16) enum entry_kind kind;
    size_t extra_bytes;
    unsigned char *new_work; /* a larger work area, for this entry and the later ones; or NULL */
    union {
        struct task task;
        struct {
            struct cpu_executable *executable;
            size_t work_bytes;
        } launch;
        struct place awaited;    /* held */
        struct cpu_fence *fence; /* held */
    };
};

struct entries {
    ARRAY(unsigned char) bytes;
};

struct cpu_queue {
    struct cpu_device *device;
    struct progress *progress;
    struct pool crew; /* for an executable's lanes. It is the queue's own, since a host call may block a lane */

    pthread_mutex_t lock;
    pthread_cond_t has_work, has_room;
    struct entries filling;
    _Atomic uint64_t queued; /* entries ever; written under the lock */
    size_t work_bytes;       /* of the newest work area */
    bool started, stopping;
    pthread_t thread;

    /* The thread's own. */
    struct entries running;
    unsigned char *work;
};

static size_t entry_bytes(size_t extra_bytes) {
    return sizeof(struct entry) + rl_round_up(extra_bytes, 16);
}

static void run_entry(struct cpu_queue *queue, struct entry *entry, struct place place) {
    const unsigned char *extra = (const unsigned char *)(entry + 1);
    if (entry->new_work) {
        free(queue->work);
        queue->work = entry->new_work;
    }
    switch (entry->kind) {
    case ENTRY_TASK:
        rl_task_run(queue->device, &entry->task, extra, queue->work);
        rl_task_release(&entry->task);
        break;
    case ENTRY_LAUNCH:
        rl_cpu_executable_apply(entry->launch.executable, extra, entry->extra_bytes);
        rl_cpu_executable_run(entry->launch.executable, &queue->crew, queue->work, entry->launch.work_bytes);
        break;
    case ENTRY_WAIT:
        rl_cpu_place_await(entry->awaited);
        rl_progress_drop(entry->awaited.progress);
        break;
    case ENTRY_STAMP:
        rl_cpu_fence_stamp(entry->fence, place);
        rl_cpu_fence_drop(entry->fence);
        break;
    }
}

/* Swaps the lists. False when the queue has run dry for good. */
static bool take_entries(struct cpu_queue *queue, uint64_t done) {
    rl_linger(&queue->queued, done + 1);
    pthread_mutex_lock(&queue->lock);
    while (!queue->filling.bytes.count && !queue->stopping) pthread_cond_wait(&queue->has_work, &queue->lock);
    struct entries emptied = queue->running;
    emptied.bytes.count = 0;
    queue->running = queue->filling;
    queue->filling = emptied;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_broadcast(&queue->has_room);
    return queue->running.bytes.count > 0;
}

static void *serve(void *user) {
    struct cpu_queue *queue = user;
    struct place place = {queue->progress, 0};
    pthread_setname_np(pthread_self(), "reel stream");
    while (take_entries(queue, place.serial)) {
        for (size_t at = 0; at < queue->running.bytes.count;) {
            struct entry *entry = (struct entry *)(queue->running.bytes.items + at);
            at += entry_bytes(entry->extra_bytes);
            place.serial++;
            run_entry(queue, entry, place);
            rl_cpu_place_reach(place);
        }
    }
    return NULL;
}

/* The lists get their whole size at once; pages that are never touched cost nothing. */
static reel_status start(struct cpu_queue *queue) {
    if (queue->started) return REEL_OK;
    TRY(RESERVE(queue->filling.bytes, (size_t)BACKLOG_BYTES + MARKER_BYTES));
    TRY(RESERVE(queue->running.bytes, (size_t)BACKLOG_BYTES + MARKER_BYTES));
    TRY(rl_thread_start(&queue->thread, serve, queue));
    queue->started = true;
    return REEL_OK;
}

/* Appends a copy of `entry`, with room after it for its extra bytes. The lock is held, but is let go while a task or
 * a launch waits for room. */
static reel_status append(struct cpu_queue *queue, const struct entry *entry, size_t work_bytes,
                          unsigned char **out_extra) {
    size_t size = entry_bytes(entry->extra_bytes);
    bool may_signal = entry->kind == ENTRY_TASK || entry->kind == ENTRY_LAUNCH;
    while (may_signal && queue->filling.bytes.count && queue->filling.bytes.count + size > BACKLOG_BYTES)
        pthread_cond_wait(&queue->has_room, &queue->lock);
    TRY(rl_cpu_check(queue->device));
    TRY(start(queue));
    TRY(RESERVE(queue->filling.bytes, queue->filling.bytes.count + size));
    struct entry *copy = (struct entry *)(queue->filling.bytes.items + queue->filling.bytes.count);
    *copy = *entry;
    if (work_bytes > queue->work_bytes) {
        TRY(NEW(copy->new_work, work_bytes));
        queue->work_bytes = work_bytes;
    }
    queue->filling.bytes.count += size;
    atomic_fetch_add(&queue->queued, 1);
    if (out_extra) *out_extra = (unsigned char *)(copy + 1);
    return REEL_OK;
}

static void unlock_and_wake(struct cpu_queue *queue) {
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->has_work);
}

static struct place end_of(struct cpu_queue *queue) {
    return (struct place){queue->progress, atomic_load(&queue->queued)};
}

reel_status rl_cpu_queue_op(struct queue *handle, const struct op *op) {
    struct cpu_queue *queue = (struct cpu_queue *)handle;
    struct entry entry = {.kind = ENTRY_TASK, .extra_bytes = op->byte_count};
    unsigned char *bytes;
    TRY(rl_cpu_check(queue->device));
    TRY(rl_task_prepare(queue->device, op, &entry.task));
    pthread_mutex_lock(&queue->lock);
    reel_status status = append(queue, &entry, entry.task.work_bytes, &bytes);
    if (status == REEL_OK && op->byte_count) memcpy(bytes, op->bytes, op->byte_count);
    unlock_and_wake(queue);
    if (status != REEL_OK) rl_task_release(&entry.task);
    return status;
}

reel_status rl_cpu_queue_upload(struct queue *handle, struct executable *executable_handle) {
    struct cpu_queue *queue = (struct cpu_queue *)handle;
    size_t lanes = ((struct cpu_executable *)executable_handle)->lanes;
    TRY(rl_cpu_check(queue->device));
    return lanes > 1 ? rl_cpu_pool_hire(&queue->crew, lanes - 1) : REEL_OK;
}

reel_status rl_cpu_queue_launch(struct queue *handle, struct executable *executable_handle) {
    struct cpu_queue *queue = (struct cpu_queue *)handle;
    struct cpu_executable *executable = (struct cpu_executable *)executable_handle;
    struct entry entry = {
        .kind = ENTRY_LAUNCH, .extra_bytes = executable->patches.count, .launch = {executable, executable->work_bytes}};
    size_t workers = executable->lanes > 1 ? CPU_LANES : 1; /* any of the crew may take a node */
    unsigned char *patches;
    TRY(rl_cpu_queue_upload(handle, executable_handle));
    pthread_mutex_lock(&queue->lock);
    reel_status status = append(queue, &entry, workers * executable->work_bytes, &patches);
    if (status == REEL_OK) rl_cpu_executable_take_patches(executable, patches);
    unlock_and_wake(queue);
    return status;
}

reel_status rl_cpu_queue_record(struct queue *handle, struct fence *fence_handle) {
    struct cpu_queue *queue = (struct cpu_queue *)handle;
    struct cpu_fence *fence = (struct cpu_fence *)fence_handle;
    TRY(rl_cpu_check(queue->device));
    if (!fence->timed) {
        rl_cpu_fence_move(fence, end_of(queue));
        return REEL_OK;
    }
    pthread_mutex_lock(&queue->lock);
    reel_status status = append(queue, &(struct entry){.kind = ENTRY_STAMP, .fence = fence}, 0, NULL);
    if (status == REEL_OK) {
        atomic_fetch_add(&fence->references, 1);
        rl_cpu_fence_move(fence, end_of(queue));
    }
    unlock_and_wake(queue);
    return status;
}

reel_status rl_cpu_queue_wait(struct queue *handle, struct fence *fence_handle) {
    struct cpu_queue *queue = (struct cpu_queue *)handle;
    struct place place = rl_cpu_fence_place((struct cpu_fence *)fence_handle);
    if (place.progress == queue->progress || rl_cpu_place_is_passed(place)) {
        rl_progress_drop(place.progress);
        return rl_cpu_check(queue->device);
    }
    pthread_mutex_lock(&queue->lock);
    reel_status status = append(queue, &(struct entry){.kind = ENTRY_WAIT, .awaited = place}, 0, NULL);
    unlock_and_wake(queue);
    if (status != REEL_OK) rl_progress_drop(place.progress);
    return status;
}

reel_status rl_cpu_queue_sync(struct queue *handle) {
    struct cpu_queue *queue = (struct cpu_queue *)handle;
    rl_cpu_place_await(end_of(queue));
    return rl_cpu_check(queue->device);
}

reel_status rl_cpu_queue_poll(struct queue *handle, bool *out_idle) {
    struct cpu_queue *queue = (struct cpu_queue *)handle;
    *out_idle = rl_cpu_place_is_passed(end_of(queue));
    return rl_cpu_check(queue->device);
}

void rl_cpu_settle(struct cpu_device *device) {
    if (!rl_cpu_is_lost(device)) return;
    pthread_mutex_lock(&device->queues_lock);
    for (size_t i = 0; i < device->queues.count; i++)
        rl_cpu_place_await(end_of(rl_map_pointer(device->queues.entries[i].key)));
    pthread_mutex_unlock(&device->queues_lock);
}

/* A priority is a hint, and threads have none that an ordinary user may raise. */
reel_status rl_cpu_queue_create(struct backend *backend, int priority, struct queue **out) {
    (void)priority;
    struct cpu_device *device = (struct cpu_device *)backend;
    struct cpu_queue *queue;
    TRY(NEW(queue, 1));
    *queue = (struct cpu_queue){.device = device,
                                .crew = POOL_INITIALIZER,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .has_work = PTHREAD_COND_INITIALIZER,
                                .has_room = PTHREAD_COND_INITIALIZER};
    reel_status status = rl_progress_create(&queue->progress);
    pthread_mutex_lock(&device->queues_lock);
    if (status == REEL_OK) status = rl_map_put(&device->queues, (uintptr_t)queue, 0);
    pthread_mutex_unlock(&device->queues_lock);
    if (status == REEL_OK)
        *out = (struct queue *)queue;
    else
        rl_cpu_queue_destroy((struct queue *)queue);
    return status;
}

reel_status rl_cpu_queue_destroy(struct queue *handle) {
    struct cpu_queue *queue = (struct cpu_queue *)handle;
    struct cpu_device *device = queue->device;
    pthread_mutex_lock(&queue->lock);
    queue->stopping = true;
    unlock_and_wake(queue);
    if (queue->started) pthread_join(queue->thread, NULL);
    rl_cpu_pool_stop(&queue->crew);

    pthread_mutex_lock(&device->queues_lock);
    rl_map_remove(&device->queues, (uintptr_t)queue);
    pthread_mutex_unlock(&device->queues_lock);

    rl_progress_drop(queue->progress);
    pthread_cond_destroy(&queue->has_work);
    pthread_cond_destroy(&queue->has_room);
    pthread_mutex_destroy(&queue->lock);
    free(queue->filling.bytes.items);
    free(queue->running.bytes.items);
    free(queue->work);
    free(queue);
    return REEL_OK;
}
