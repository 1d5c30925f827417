/* Objects: everything that a handle names or that queued work may use.
 *
 * References come from handles, recordings and calls in progress. Queued work holds none. An object that loses its
 * last reference goes on the device's list of unused objects, and stream/reclaim.h destroys it when its work is done.
 */
#ifndef REEL_RUNTIME_CORE_OBJECT_H
#define REEL_RUNTIME_CORE_OBJECT_H

#include "base/intervals.h"
#include "base/map.h"
#include "base/resource.h"
#include "runtime/core/lock.h"

/* Objects of the first kind have no handles. As an argument, it stands for a handle of any kind. */
enum object_kind {
    KIND_ANY,
    KIND_DEVICE,
    KIND_STREAM,
    KIND_EVENT,
    KIND_BUFFER,
    KIND_MODULE,
    KIND_KERNEL,
    KIND_GRAPH,
    KIND_GENERATOR,
    KIND_PIPELINE,
};

struct object;

/* Each function may be NULL. */
struct object_class {
    enum object_kind kind;
    /* Its handle has gone. */
    UNLOCKS reel_status (*released)(struct object *object);
    /* Its last reference has gone. False keeps it from being destroyed, as for a block that goes back to its pool. */
    bool (*unused)(struct object *object);
    /* Frees what it owns, but not the object itself. No queued work uses it. */
    UNLOCKS reel_status (*destroy)(struct object *object);
    bool is_needed_by_ops; /* it may be an op's `keeps` */
};

/* The first member of the struct of each class. */
struct object {
    struct resource resource;
    const struct object_class *class;
    struct device *device;
    uint64_t id;             /* of its handle, or 0 */
    bool borrowed;           /* its handle belongs to another object */
    bool counted;            /* in live_objects */
    size_t bytes;            /* that it counts for in memory_used */
    struct tracker *tracker; /* the queued work that uses it; NULL until there has been some */

    struct {
        struct object *next;   /* in the device's list */
        struct map uses;       /* the timepoints that it has yet to wait for */
        bool has_uses;         /* they have been taken from the tracker */
        struct interval place; /* among the objects that wait for one timeline */
    } reclaiming;
};

struct object_list {
    struct object *first, *last;
};

/* Zeroed, with one reference. `size` is that of the struct which begins with the object. */
void *rl_object_create(struct device *device, const struct object_class *class, size_t size);
#define CREATE(device, class, pointer)                                                                                 \
    (((pointer) = rl_object_create(device, class, sizeof *(pointer))) ? REEL_OK : REEL_OUT_OF_MEMORY)

/* These take a pointer to the struct of any class, or NULL. */
#define HOLD(object) rl_hold((struct resource *)(object))
#define DROP(object) rl_drop((struct resource *)(object))

/* Every resource that an op names is an object. */
static inline struct object *rl_object_of(struct resource *resource) {
    return (struct object *)resource;
}

void rl_object_set_counted(struct object *object, bool counted);
void rl_object_set_bytes(struct object *object, size_t bytes);
reel_status rl_object_set_label(struct object *object, const char *label);
/* Puts an object without references at the end of its device's list. */
void rl_object_list_unused(struct object *object);

/* As in: buffer "weights" */
struct title {
    char text[160];
};
struct title rl_title(const struct object *object);
const char *rl_kind_name(enum object_kind kind);

#endif
