/* Makes a program from a seed. Every call of it must succeed, however the threads interleave. */
#include "threaded/history.h"

#include <string.h>

enum { MIB = 1 << 20, CALLS_PER_THREAD = 20, STEP_ROUNDS = 3, ONE_LARGE_PROGRAM_IN = 8 };

struct generator {
    uint64_t random;
    uint32_t last_value;
    bool favours_large;
    unsigned thread, temporaries;
    struct thread_calls *out;
};

static unsigned below(struct generator *g, unsigned limit) {
    g->random = g->random * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(g->random >> 33) % limit;
}

/* No two calls have the same value, so a read tells which one it saw. */
static struct call *add(struct generator *g, enum kind kind, unsigned stream) {
    struct call *call = &g->out->calls[g->out->count++];
    call->kind = kind;
    call->stream = stream;
    call->value = ++g->last_value;
    return call;
}

static struct call *add_on(struct generator *g, enum kind kind, unsigned stream, unsigned to, unsigned from) {
    struct call *call = add(g, kind, stream);
    call->to = to;
    call->from = from;
    return call;
}

static void add_with_object(struct generator *g, enum kind kind, unsigned stream, unsigned objects) {
    add(g, kind, stream)->object = below(g, objects);
}

static unsigned own_stream(const struct generator *g) {
    return SHARED_STREAMS + g->thread;
}

static unsigned any_stream(struct generator *g) {
    return below(g, 2) ? own_stream(g) : below(g, SHARED_STREAMS);
}

static unsigned any_buffer(struct generator *g) {
    return below(g, 4) < (g->favours_large ? 2 : 1) ? FIRST_LARGE + below(g, 2) : below(g, SMALL_BUFFERS);
}

static unsigned another_buffer(struct generator *g, unsigned buffer) {
    unsigned other = any_buffer(g);
    while (other == buffer) other = any_buffer(g);
    return other;
}

static unsigned another_of_its_size(struct generator *g, unsigned buffer) {
    if (buffer >= FIRST_LARGE) return FIRST_LARGE + (buffer == FIRST_LARGE);
    return (buffer + 1 + below(g, SMALL_BUFFERS - 1)) % SMALL_BUFFERS;
}

static void add_write(struct generator *g, unsigned stream) {
    static const enum kind kinds[] = {FILL, COPY, MIX, MIX, UPLOAD, UPLOAD, LAUNCH, LAUNCH};
    enum kind kind = kinds[below(g, sizeof kinds / sizeof *kinds)];
    unsigned to = any_buffer(g), from = kind == COPY ? another_of_its_size(g, to) : another_buffer(g, to);
    unsigned graph = below(g, GRAPHS);
    add_on(g, kind, stream, to, from)->object = graph;
}

static void add_read(struct generator *g, unsigned stream) {
    if (below(g, 4)) {
        add_on(g, DOWNLOAD, stream, 0, any_buffer(g));
        return;
    }
    add_on(g, COPY, stream, FIRST_HOST + g->thread, below(g, SMALL_BUFFERS));
    add_on(g, READ_ON_HOST, stream, 0, FIRST_HOST + g->thread);
}

static void add_bind(struct generator *g, unsigned stream, unsigned replacement) {
    unsigned graph = below(g, GRAPHS);
    add_on(g, BIND, 0, replacement, 0)->object = graph;
    add(g, LAUNCH, stream)->object = graph;
}

/* Steps do not nest, so only one thread opens them on a shared stream; they take in the other threads' ops as well.
 * The body is repeated with new values, since a step becomes a graph only when its structure comes again. */
static void add_steps(struct generator *g) {
    unsigned stream = g->thread < SHARED_STREAMS && below(g, 2) ? g->thread : own_stream(g);
    uint64_t body = g->random;
    for (int round = 0; round < STEP_ROUNDS; round++) {
        g->random = body;
        add(g, STEP_BEGIN, stream);
        for (unsigned ops = 1 + below(g, 2); ops > 0; ops--) add_write(g, stream);
        if (!below(g, 3)) add_read(g, any_stream(g));
        bool ends_by_release = !below(g, 4) && stream == own_stream(g) && round == STEP_ROUNDS - 1;
        add(g, ends_by_release ? REPLACE_STREAM : STEP_END, stream);
    }
}

/* The buffer is released while ops on several streams, and perhaps a graph, still use it. */
static void add_temporary(struct generator *g) {
    if (g->temporaries == TEMPORARIES_PER_THREAD) return;
    unsigned buffer = FIRST_TEMPORARY + g->thread * TEMPORARIES_PER_THREAD + g->temporaries++;
    bool is_scratch = below(g, 2);
    add_on(g, is_scratch ? SCRATCH : CREATE, own_stream(g), buffer, 0);
    unsigned stream = any_stream(g);
    add_on(g, is_scratch ? COPY : MIX, stream, buffer, below(g, SMALL_BUFFERS));
    if (!below(g, 3)) add_bind(g, any_stream(g), buffer);
    stream = any_stream(g);
    add_on(g, MIX, stream, any_buffer(g), buffer);
    add_on(g, RELEASE_BUFFER, 0, buffer, 0);
}

static void add_hold_up(struct generator *g, unsigned stream) {
    if (!below(g, 24)) {
        add(g, FLOOD, stream);
        return;
    }
    struct call *call = add_on(g, HOLD_UP, stream, any_buffer(g), 0);
    call->value = 200 + below(g, 3000);
}

static void add_rare_call(struct generator *g, unsigned stream) {
    unsigned to = any_buffer(g);
    switch (below(g, 6)) {
    case 0: add(g, STREAM_SYNC, stream); break;
    case 1: add(g, DEVICE_SYNC, 0); break;
    case 2: add_with_object(g, EVENT_SYNC, 0, EVENTS); break;
    case 3: add(g, REPLACE_STREAM, own_stream(g)); break;
    default: add_on(g, REPLAY_MIX, own_stream(g), to, another_buffer(g, to)); break;
    }
}

static void add_any(struct generator *g) {
    unsigned stream = any_stream(g), choice = below(g, 100);
    if (choice < 32)
        add_write(g, stream);
    else if (choice < 56)
        add_read(g, stream);
    else if (choice < 62)
        add_with_object(g, SET, 0, GRAPHS);
    else if (choice < 67)
        add_bind(g, stream, below(g, SMALL_BUFFERS));
    else if (choice < 71)
        add_steps(g);
    else if (choice < 76)
        add_temporary(g);
    else if (choice < 84)
        add_with_object(g, choice % 2 ? RECORD : WAIT, stream, EVENTS);
    else if (choice < 93)
        add_hold_up(g, stream);
    else
        add_rare_call(g, stream);
}

static void generate_thread(struct generator *g, struct history *history, unsigned thread) {
    g->thread = thread;
    g->temporaries = 0;
    g->out = &history->threads[thread];
    while (g->out->count < CALLS_PER_THREAD) add_any(g);
    add_on(g, RELEASE_BUFFER, 0, COUNTED_BUFFER, 0);
    for (unsigned graph = 0; graph < GRAPHS; graph++) add(g, RELEASE_GRAPH, 0)->object = graph;
}

void history_generate(uint64_t seed, struct history *out) {
    /* These lie on both sides of the sizes at which an upload or a copy stops being a kernel. */
    static const size_t small_sizes[] = {4, 200, 3000, 20000};
    struct generator g = {.random = seed * 0x9E3779B97F4A7C15U, .favours_large = seed % ONE_LARGE_PROGRAM_IN == 0};
    memset(out, 0, sizeof *out);
    out->seed = seed;
    out->thread_count = 2 + below(&g, MAX_THREADS - 1);
    out->small_bytes = small_sizes[below(&g, sizeof small_sizes / sizeof *small_sizes)];
    out->large_bytes = g.favours_large ? 9 * MIB + 4 * below(&g, 31 * MIB / 4) : 4 + 4 * below(&g, MIB / 8);
    for (unsigned graph = 0; graph < GRAPHS; graph++) {
        out->graphs[graph].from = any_buffer(&g);
        out->graphs[graph].to = below(&g, SMALL_BUFFERS);
    }
    for (unsigned thread = 0; thread < out->thread_count; thread++) generate_thread(&g, out, thread);
    g.out = &out->threads[FINAL_THREAD];
    for (unsigned buffer = 0; buffer < FIRST_HOST; buffer++)
        if (buffer != COUNTED_BUFFER) add_on(&g, DOWNLOAD, STREAMS - 1, 0, buffer);
}
