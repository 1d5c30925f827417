/* Hands samples to the user's sink: in order, on one thread at a time, and without the lock.
 *
 * A call that has collected samples waits for its turn, and serves those that had come when it began to wait. So a
 * slow sink holds back every thread that feeds it, and no thread has to serve the others for ever. */
#include "observe/state.h"

enum { MAX_BACKLOG = 1 << 20 };

static UNLOCKS void serve_next(struct device *device, struct sink *sink) {
    struct sample sample = sink->backlog.items[sink->next++];
    void (*function)(const char *, double, void *) = sink->function;
    void *user = sink->user;
    struct callback_frame frame;
    /* Moving the rest down once it is the smaller half costs little, and bounds a backlog that never empties. */
    if (2 * sink->next >= sink->backlog.count) {
        sink->backlog.count -= sink->next;
        memmove(sink->backlog.items, sink->backlog.items + sink->next, sink->backlog.count * sizeof sample);
        sink->next = 0;
    }
    rl_callback_begin(&frame, device, CALLBACK_NOTIFICATION);
    if (function) function(sample.name->text, rl_seconds(sample.end - sample.begin), user);
    rl_callback_end(&frame);
    sink->served++;
}

static bool is_inside_sink(const struct sink *sink) {
    return sink->running && pthread_equal(sink->thread, pthread_self());
}

/* Returns with the turn. */
static UNLOCKS void take_turn_and_serve(struct device *device, struct sink *sink) {
    uint64_t offered = sink->offered;
    rl_fifo_lock(device, &sink->turn);
    sink->running = true;
    sink->thread = pthread_self();
    while (sink->served < offered) serve_next(device, sink);
    sink->running = false;
}

void rl_sink_catch_up(struct device *device) {
    struct sink *sink = &device->observations->sink;
    if (sink->served == sink->offered || is_inside_sink(sink)) return;
    /* The thread that has the turn may be waiting for this one's, in the sink of another device. */
    if (sink->running && rl_in_notification()) {
        rl_defer(device, &sink->deferred);
        return;
    }
    take_turn_and_serve(device, sink);
    rl_fifo_unlock(device, &sink->turn);
}

static UNLOCKS void serve_deferred(struct device *device, struct deferred *deferred) {
    (void)deferred;
    rl_sink_catch_up(device);
}

bool rl_sink_offer(struct device *device, const struct sample *sample) {
    struct sink *sink = &device->observations->sink;
    if (!sink->function) return true;
    if (sink->offered - sink->served >= MAX_BACKLOG || PUSH(sink->backlog, *sample) != REEL_OK) return false;
    sink->offered++;
    sink->deferred.run = serve_deferred;
    rl_defer(device, &sink->deferred);
    return true;
}

/* It takes a turn, so that the old sink is not running when this returns, and its data may be freed. */
static UNLOCKS reel_status set_sink(struct device *device, void (*function)(const char *, double, void *), void *user) {
    struct sink *sink = &device->observations->sink;
    bool takes_turn = !is_inside_sink(sink);
    if (takes_turn) take_turn_and_serve(device, sink);
    sink->function = function;
    sink->user = user;
    if (takes_turn) rl_fifo_unlock(device, &sink->turn);
    return REEL_OK;
}

reel_status reel_span_set_sink(reel_device device, void (*sink)(const char *name, double seconds, void *user),
                               void *user) {
    struct call call;
    struct device *self = rl_enter_even_if_lost(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? set_sink(self, sink, user) : call.status);
}
