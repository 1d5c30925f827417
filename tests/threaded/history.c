/* Printing a history. */
#include "threaded/history.h"

/* The letters are the fields that the kind uses: stream, to, from, graph, event and value. */
static const struct {
    const char *name, *fields;
} kinds[KINDS] = {
    [FILL] = {"fill", "stv"},
    [COPY] = {"copy", "stf"},
    [MIX] = {"mix", "stfv"},
    [UPLOAD] = {"upload", "stv"},
    [DOWNLOAD] = {"download", "sf"},
    [READ_ON_HOST] = {"read on the host", "sfv"},
    [LAUNCH] = {"launch", "sg"},
    [SET] = {"set", "gv"},
    [BIND] = {"bind", "gt"},
    [REPLAY_MIX] = {"replay a mix", "stfv"},
    [CREATE] = {"create", "t"},
    [SCRATCH] = {"scratch", "st"},
    [RELEASE_BUFFER] = {"release a buffer", "t"},
    [RELEASE_GRAPH] = {"release a graph", "g"},
    [REPLACE_STREAM] = {"replace a stream", "s"},
    [STEP_BEGIN] = {"begin a step", "s"},
    [STEP_END] = {"end a step", "s"},
    [RECORD] = {"record", "se"},
    [WAIT] = {"wait", "se"},
    [EVENT_SYNC] = {"sync an event", "e"},
    [STREAM_SYNC] = {"sync a stream", "s"},
    [DEVICE_SYNC] = {"sync the device", ""},
    [HOLD_UP] = {"hold up", "stv"},
    [FLOOD] = {"flood", "s"},
};

const char *kind_name(enum kind kind) {
    return kinds[kind].name;
}

static void print_field(const struct call *call, char field, FILE *file) {
    switch (field) {
    case 's': fprintf(file, " stream=%u", call->stream); break;
    case 't': fprintf(file, " to=%u", call->to); break;
    case 'f': fprintf(file, " from=%u", call->from); break;
    case 'g': fprintf(file, " graph=%u", call->object); break;
    case 'e': fprintf(file, " event=%u", call->object); break;
    default: fprintf(file, " value=%u", call->value); break;
    }
}

static void print_call(const struct call *call, unsigned thread, FILE *file) {
    unsigned returned = call->returned;
    fprintf(file, "    %4u..%-4u thread %u: %s", call->began, returned, thread, kind_name(call->kind));
    for (const char *field = kinds[call->kind].fields; *field; field++) print_field(call, *field, file);
    if (!returned) fprintf(file, " HAS NOT RETURNED");
    if (returned && is_read(call)) fprintf(file, " saw %u", call->seen);
    if (returned && call->also_seen != call->seen) fprintf(file, " AND ALSO %u", call->also_seen);
    fprintf(file, "\n");
}

void history_print(const struct history *history, FILE *file) {
    fprintf(file, "    seed %llu: buffers %d and %d have %zu bytes, and the others %zu\n",
            (unsigned long long)history->seed, FIRST_LARGE, FIRST_LARGE + 1, history->large_bytes,
            history->small_bytes);
    for (unsigned i = 0; i < GRAPHS; i++)
        fprintf(file, "    graph %u mixes %u into %u, and that into %u (or what is bound there) and into %u\n", i,
                history->graphs[i].from, FIRST_INNER + i, FIRST_BOUND + i, history->graphs[i].to);
    for (unsigned printed[MAX_THREADS + 1] = {0};;) {
        const struct call *earliest = NULL;
        unsigned owner = 0;
        for (unsigned thread = 0; thread <= FINAL_THREAD; thread++) {
            if (printed[thread] == history->threads[thread].count) continue;
            const struct call *call = &history->threads[thread].calls[printed[thread]];
            if (call->began && (!earliest || call->began < earliest->began)) earliest = call, owner = thread;
        }
        if (!earliest) return;
        print_call(earliest, owner, file);
        printed[owner]++;
    }
}
