/* A program of several threads, with what happened to each call once it has run.
 *
 * Every op writes a whole buffer and gives all its words one value. So one number stands for a buffer of any size, and
 * a buffer that holds two different words shows that an op was torn. */
#ifndef REEL_TESTS_THREADED_HISTORY_H
#define REEL_TESTS_THREADED_HISTORY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { MAX_THREADS = 4, MAX_CALLS = 64, GRAPHS = 2, EVENTS = 2, SHARED_STREAMS = 2, TEMPORARIES_PER_THREAD = 2 };

/* Thread t has stream SHARED_STREAMS + t to itself. One more thread reads the buffers when the others have ended. */
enum { FINAL_THREAD = MAX_THREADS, STREAMS = SHARED_STREAMS + MAX_THREADS + 1 };

/* The numbers of the buffers. All are small but the two large ones. */
enum {
    SMALL_BUFFERS = 4,                  /* from 0; any thread uses them */
    COUNTED_BUFFER = SMALL_BUFFERS - 1, /* each thread releases a reference, so the last frees it under its ops */
    FIRST_LARGE = SMALL_BUFFERS,        /* any thread uses these two as well */
    FIRST_INNER = FIRST_LARGE + 2,      /* one for each graph, which only that graph uses */
    FIRST_BOUND = FIRST_INNER + GRAPHS, /* one for each graph, in whose place others are bound */
    FIRST_HOST = FIRST_BOUND + GRAPHS,  /* a host buffer for each thread */
    FIRST_TEMPORARY = FIRST_HOST + MAX_THREADS,
    BUFFERS = FIRST_TEMPORARY + MAX_THREADS * TEMPORARIES_PER_THREAD,
};

enum kind {
    FILL,
    COPY,
    MIX,
    UPLOAD,
    DOWNLOAD,
    READ_ON_HOST, /* waits for the thread's copy to its host buffer, in a way that `value` picks, and reads it */
    LAUNCH,
    SET,
    BIND,
    REPLAY_MIX, /* captures a MIX, launches the graph and releases it */
    /* The rest change no value, so they fit anywhere in an order. */
    CREATE,
    SCRATCH,
    RELEASE_BUFFER,
    RELEASE_GRAPH,
    REPLACE_STREAM,
    STEP_BEGIN,
    STEP_END,
    RECORD,
    WAIT,
    EVENT_SYNC,
    STREAM_SYNC,
    DEVICE_SYNC,
    HOLD_UP, /* a host call that sleeps for `value` microseconds and declares a write to `to` */
    FLOOD,   /* holds the stream up, and queues more ops than its backlog has room for */
    KINDS,
    FIRST_WITHOUT_EFFECT = CREATE,
};

struct call {
    enum kind kind;
    unsigned stream, to, from;
    unsigned object; /* a graph or an event */
    uint32_t value;
    /* Ticks of a counter that all threads share, or 0 until then. They are atomic so that a hang can be printed. */
    atomic_uint began, returned;
    /* What a read found: its first word, and the first that differs from it, or the same again. */
    uint32_t seen, also_seen;
};

struct thread_calls {
    struct call calls[MAX_CALLS];
    unsigned count;
};

/* A graph mixes `from` into its inner buffer, and that into its bound buffer and into `to`, all with one named value.
 */
struct graph_layout {
    unsigned to, from;
};

struct history {
    uint64_t seed;
    unsigned thread_count;
    size_t small_bytes, large_bytes;
    struct graph_layout graphs[GRAPHS];
    struct thread_calls threads[MAX_THREADS + 1];
};

/* Gives the same program for a seed on every machine. Its calls have not begun. */
void history_generate(uint64_t seed, struct history *out);
/* Prints the calls that have begun, in the order in which they did. */
void history_print(const struct history *history, FILE *file);
const char *kind_name(enum kind kind);

static inline bool is_read(const struct call *call) {
    return call->kind == DOWNLOAD || call->kind == READ_ON_HOST;
}

#endif
