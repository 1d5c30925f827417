/* Makes a program's objects and calls through Reel's public interface. */
#ifndef REEL_TESTS_THREADED_PERFORM_H
#define REEL_TESTS_THREADED_PERFORM_H

#include "threaded/history.h"

#include <reel/reel.h>

/* A handle that is replaced during the program is used by one thread only. */
struct objects {
    reel_device device;
    bool is_gpu;
    reel_kernel mix;
    reel_stream streams[STREAMS];
    reel_buffer buffers[BUFFERS];
    reel_buffer flooded[MAX_THREADS];
    reel_graph graphs[GRAPHS];
    reel_event events[EVENTS], own_events[MAX_THREADS];
    uint32_t *arrays[MAX_THREADS + 1]; /* for each thread's uploads and downloads */
};

#define TRY_CALL(call)                                                                                                 \
    do {                                                                                                               \
        reel_status call_status = (call);                                                                              \
        if (call_status != REEL_OK) return call_status;                                                                \
    } while (0)

/* Opens the device that REEL_DEVICE names, which serves any number of programs. */
reel_status objects_open(struct objects *out);
reel_status objects_create(struct objects *objects, const struct history *history);
/* Releases those that the program's calls have not. */
reel_status objects_release(struct objects *objects);

/* Work on the host that belongs to a call. It is apart, so that the call's interval is no longer than it must be. */
void prepare_call(const struct objects *objects, unsigned thread, const struct call *call);
reel_status perform_call(struct objects *objects, const struct history *history, unsigned thread,
                         const struct call *call);
void note_result(const struct objects *objects, unsigned thread, struct call *call);

#endif
