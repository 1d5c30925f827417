/* Devices, the objects made on them, and how a public call gets in and out.
 *
 * One lock for each device guards all of its runtime state. Every function of this layer is called with it held. One
 * that "lets go" releases it for a while, so whatever the caller does not hold a reference to may have changed. */
#ifndef REEL_RUNTIME_CORE_H
#define REEL_RUNTIME_CORE_H

#include "base/heap.h"
#include "base/lock.h"
#include "device.h"

#include <pthread.h>
#include <reel/reel.h>
#include <stdalign.h>

struct object;
struct stream;

struct object_class {
    const char *name;
    /* Optional: its handle is gone. May let go. */
    reel_status (*released)(struct object *object);
    /* Optional: nothing refers to it. True if a pool took it. */
    bool (*recycle)(struct object *object);
    /* Frees what it owns, but not the object itself. No queued work uses it. May let go. */
    reel_status (*destroy)(struct object *object);
};

/* The first member of everything that a handle names or that queued work may use. */
struct object {
    struct resource resource;
    const struct object_class *class;
    struct device *device;
    uint64_t id;         /* 0 without a handle */
    bool borrowed;       /* its handle belongs to another object */
    bool counted;        /* in live_objects */
    bool stalls;         /* destroying it may wait for the whole device */
    uint64_t retired_at; /* the clock when the last reference went */
    struct object *next_retired;
};

struct retired {
    struct object *first, *last;
    size_t count;
};

/* A failure that a later call reports. */
struct failure {
    reel_status status;
    char cause[1024];
};

/* A user's callback that waits for the end of a call. `run` lets go, and may free it. */
struct deferred {
    struct deferred *next;
    void (*run)(struct device *device, struct deferred *deferred);
};

/* Runs single ops in place of the device's queue_op. It lets go. */
struct runner {
    reel_status (*run)(struct runner *runner, struct stream *stream, const struct op *op);
};

/* How the layer that observes is told of things, since includes point down only. */
struct observer {
    /* The stream's next stamp, in order. `time` is 0 if it was lost. */
    void (*stamped)(struct stream *stream, uint32_t what, uint64_t time);
    /* While tracing: the stamp to put before the launch of a graph with this label, or 0 for none. */
    uint32_t (*launch_stamp)(struct device *device, const char *kind, const char *label);
    void (*abandon_spans)(struct stream *stream); /* nobody will end those that its latest step left open */
    void (*synced)(struct device *device);        /* at the end of a stream's or the device's sync. May let go */
    void (*failed)(const struct device *device, reel_status status); /* a public call did; reel_error() says why */
    reel_status (*closing)(struct device *device);
};

struct counters {
    uint64_t eager_ops, launches, builds, patches, rebuilds, step_hits, step_misses, step_evictions;
};

struct device {
    struct object object;
    struct slot *slot;
    struct backend *backend;
    const struct backend_calls *calls;
    /* Every op writes these, so they lie together. */
    size_t active_calls;
    uint64_t clock; /* every submission takes the next number */
    struct counters counters;
    bool closing;
    struct failure lost, failed_free;

    ARRAY(struct handle) handles;
    uint32_t free_handle; /* an index plus 1 */

    uint64_t numbers;               /* names streams, captures and allocations for good */
    ARRAY(struct stream *) streams; /* with holes */
    ARRAY(struct mark *) spare_marks;
    struct memory *memories; /* a list of all */
    struct retired retired, retired_stalling;
    struct deferred *deferred;

    size_t live_objects, memory_used, memory_peak;
    uint32_t plan_switches; /* from REEL_PLAN */

    const struct observer *observer;
    struct observations *observations;
    struct runner *checker; /* in check mode */
    bool tracing;
};

extern const struct object_class rl_device_class;

/* ---- The lock (slot.c) ---- */

enum { SLOT_BITS = 8, SLOTS = 1 << SLOT_BITS, INDEX_BITS = 24 };

extern struct slot {
    alignas(64) struct lock lock;
    struct device *device;
    uint32_t generation;        /* of the newest handle; it runs on from one device to the next */
    _Atomic uint32_t opened_at; /* the generation of the open device's own handle, or 0 */
} rl_slots[SLOTS];

static inline void rl_lock(struct device *device) {
    rl_lock_take(&device->slot->lock);
}

static inline void rl_unlock(struct device *device) {
    rl_lock_give(&device->slot->lock);
}

/* Lets go until rl_announce or the deadline. False once that has passed. */
static inline bool rl_wait_until(struct device *device, uint64_t deadline) {
    return rl_lock_listen(&device->slot->lock, deadline);
}

static inline void rl_announce(struct device *device) {
    rl_lock_signal(&device->slot->lock);
}

/* Gives a status from `work`, done without the lock. */
#define UNLOCKED(device, work) (rl_unlock(device), rl_relock(device, work))

static inline reel_status rl_relock(struct device *device, reel_status status) {
    rl_lock(device);
    return status;
}

/* Makes the device reachable by handles, and locks it. */
reel_status rl_slot_claim(struct device *device);
/* Makes all its handles stale, and unlocks it. */
void rl_slot_vacate(struct device *device);
bool rl_slot_has(uint64_t id); /* whether the handle is of an open device; needs no lock */
uint64_t rl_slot_new_id(struct device *device, uint32_t index);

/* Locks the device that a handle names, if that is open. */
static inline struct device *rl_slot_enter(uint64_t id) {
    struct slot *slot = &rl_slots[id % SLOTS];
    rl_lock_take(&slot->lock);
    if (slot->device && !slot->device->closing) return slot->device;
    rl_lock_give(&slot->lock);
    return NULL;
}

static inline uint32_t rl_handle_index(uint64_t id) {
    return (uint32_t)id >> SLOT_BITS;
}

/* ---- Handles (handle.c) ---- */

struct handle {
    uint64_t id; /* 0 if free */
    struct object *object;
    uint64_t count; /* of the user's references; if free, the next free index plus 1 */
};

/* Hands the caller's reference over to a new handle, or drops it on failure. */
reel_status rl_handle_create(struct object *object, uint64_t *out);
reel_status rl_handle_revoke(struct object *object); /* may let go */
COLD reel_status rl_not_found(struct device *device, uint64_t id, const struct object_class *class, const char *role);

static inline struct object *rl_lookup(const struct device *device, uint64_t id) {
    uint32_t index = rl_handle_index(id);
    return id && index < device->handles.count && device->handles.items[index].id == id
               ? device->handles.items[index].object
               : NULL;
}

/* Points `out` at the object, without a reference. `role` names the argument. */
#define FIND(device, handle, wanted, role, out)                                                                        \
    (((out) = (void *)rl_lookup(device, (handle).id)) && ((struct object *)(out))->class == (wanted)                   \
         ? REEL_OK                                                                                                     \
         : rl_failed(rl_not_found(device, (handle).id, wanted, role)))

/* Tells the analyser what it cannot see in another file. */
static inline reel_status rl_failed(reel_status status) {
    return status == REEL_OK ? REEL_INVALID : status;
}

/* As in: buffer "weights" */
struct title {
    char text[160];
};
struct title rl_title(const struct object *object);

/* ---- Lifetimes (lifetime.c) ---- */

/* Zeroed, with one reference. `size` is that of the struct which begins with the object. */
void *rl_object_create(struct device *device, const struct object_class *class, size_t size);
#define CREATE(device, class, pointer)                                                                                 \
    (((pointer) = rl_object_create(device, class, sizeof *(pointer))) ? REEL_OK : REEL_OUT_OF_MEMORY)
#define HOLD(thing) rl_hold((struct resource *)(thing))
#define DROP(thing) rl_drop((struct resource *)(thing))

void rl_count_object(struct object *object, bool counted);
void rl_count_memory(struct device *device, size_t added, size_t removed);
/* Queues an object without references, to be destroyed once every stream has passed this point. */
void rl_retire(struct object *object);
/* Destroys what is ready. It waits for nothing, unless `stalling` lets it destroy what may. Lets go. */
void rl_reap(struct device *device, bool stalling);
/* Waits for queued work, and destroys all that is retired and all that only that held. Lets go. */
reel_status rl_drain_and_reap(struct device *device);
/* After an allocation has failed: waits for queued work, and frees all that it can. False if there was nothing. */
bool rl_make_room(struct device *device);

/* ---- Public calls (call.c) ---- */

struct call {
    const char *name;
    reel_status status;
    struct device *device; /* NULL if it did not get in */
    union {                /* what the handle names, held for the call */
        struct object *object;
        struct stream *stream;
        void *thing;
    };
    bool sticks; /* a failure breaks the stream's capture or step */
    bool relays; /* its status is that of a user's function, and says nothing of this device */
};

enum { ENTER_LOST = 1, ENTER_STICKS = 2 }; /* the call works on a lost device; it is an op on a stream */

/* A NULL class takes any handle. */
bool rl_enter(struct call *call, const char *name, uint64_t id, const struct object_class *class, uint32_t flags);
reel_status rl_leave(struct call *call, reel_status status);

/* The body of a public function: gets in, does `work`, which may use `call`, and gets out. */
#define RETURN_CALL(id, class, flags, work)                                                                            \
    struct call call;                                                                                                  \
    return rl_leave(&call, rl_enter(&call, __func__, id, class, flags) ? (work) : call.status)

/* Keeps the first. */
void rl_keep_failure(struct failure *failure, reel_status status);
/* Gives its status, and makes its cause the current one. */
reel_status rl_report(const struct failure *failure);
void rl_run_deferred(struct device *device);

/* Brackets a user's callback that may call Reel while one of Reel's calls waits for it. They let go and lock again. */
struct callback {
    struct device *device;
    struct callback *outer;
};
void rl_callback_begin(struct callback *callback, struct device *device);
void rl_callback_end(struct callback *callback);
bool rl_in_callback_of(const struct device *device);

#define CLEAR(out)                                                                                                     \
    if (out) memset(out, 0, sizeof *(out))
#define NEED(pointer)                                                                                                  \
    if (!(pointer)) return FAIL(REEL_INVALID, "%s is NULL", #pointer)

reel_status rl_need_native(const struct device *device);
reel_status rl_check_reserved(const uint64_t reserved[4]);
reel_status rl_check_flags(const char *what, uint64_t flags, uint64_t known);
reel_status rl_check_name(const char *what, const char *name);

/* ---- Opening (devices.c) ---- */

/* Takes the backend over, also on failure. `prepare` runs before the handle exists. */
reel_status rl_device_create(struct backend *backend, reel_status (*prepare)(struct device *device, const void *user),
                             const void *user, reel_device *out);
reel_status rl_device_describe(struct device *device, reel_device_info *out);

#endif
