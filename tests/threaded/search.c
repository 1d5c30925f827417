/* A depth-first search over the orders of the calls, which never visits a state twice. */
#include "threaded/search.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct model model_at_start(void) {
    struct model model = {0};
    for (unsigned graph = 0; graph < GRAPHS; graph++) model.bound[graph] = FIRST_BOUND + graph;
    return model;
}

static void mix(struct model *model, unsigned to, unsigned from, uint32_t value) {
    model->buffers[to] = 5 * model->buffers[to] + 3 * model->buffers[from] + value;
}

static void launch(struct model *model, struct graph_layout layout, unsigned graph) {
    uint32_t value = model->graph_values[graph];
    mix(model, FIRST_INNER + graph, layout.from, value);
    mix(model, model->bound[graph], FIRST_INNER + graph, value);
    mix(model, layout.to, FIRST_INNER + graph, value);
}

void model_apply(struct model *model, const struct history *history, const struct call *call) {
    switch (call->kind) {
    case FILL:
    case UPLOAD: model->buffers[call->to] = call->value; break;
    case COPY: model->buffers[call->to] = model->buffers[call->from]; break;
    case MIX:
    case REPLAY_MIX: mix(model, call->to, call->from, call->value); break;
    case LAUNCH: launch(model, history->graphs[call->object], call->object); break;
    case SET: model->graph_values[call->object] = call->value; break;
    case BIND: model->bound[call->object] = call->to; break;
    default: break;
    }
}

struct state {
    struct model model;
    uint32_t done[MAX_THREADS + 1]; /* the calls of each thread that the order has so far */
};

struct search {
    const struct history *history;
    uint64_t *visited; /* a hash set of the states' hashes, at most half full */
    size_t states, most_states;
    const struct call *failed_read;
    unsigned failed_depth;
};

/* Only hashes are kept. With 64 bits, two states of a full search collide about once in a hundred million searches. */
static bool visit(struct search *search, const struct state *state) {
    uint32_t words[sizeof *state / 4];
    uint64_t hash = 0;
    memcpy(words, state, sizeof words);
    for (size_t i = 0; i < sizeof words / 4; i++) {
        hash = (hash + words[i] + 1) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 29;
    }
    for (uint64_t at = hash;; at++) {
        uint64_t *entry = &search->visited[at % (2 * search->most_states)];
        if (*entry == hash) return false;
        if (*entry) continue;
        *entry = hash;
        search->states++;
        return true;
    }
}

static const struct call *next_call(const struct search *search, const struct state *state, unsigned thread) {
    const struct thread_calls *calls = &search->history->threads[thread];
    return state->done[thread] < calls->count ? &calls->calls[state->done[thread]] : NULL;
}

/* The threads whose next call may come next, since no remaining call returned before it began. Those whose call
 * returned earlier come first, as that is the likelier order. */
static unsigned list_candidates(const struct search *search, const struct state *state, unsigned *out) {
    unsigned first_return = UINT_MAX, count = 0;
    for (unsigned thread = 0; thread <= FINAL_THREAD; thread++) {
        const struct call *call = next_call(search, state, thread);
        if (call && call->returned < first_return) first_return = call->returned;
    }
    for (unsigned thread = 0; thread <= FINAL_THREAD; thread++) {
        const struct call *call = next_call(search, state, thread);
        if (!call || call->began > first_return) continue;
        unsigned at = count++;
        for (; at > 0 && next_call(search, state, out[at - 1])->returned > call->returned; at--) out[at] = out[at - 1];
        out[at] = thread;
    }
    return count;
}

static bool fits_without_effect(const struct model *model, const struct call *call) {
    if (!is_read(call)) return call->kind >= FIRST_WITHOUT_EFFECT;
    return call->seen == model->buffers[call->from];
}

static enum verdict extend(struct search *search, struct state state, unsigned depth) {
    unsigned threads[MAX_THREADS + 1], count = list_candidates(search, &state, threads);
    if (count == 0) return LEGAL;
    /* A call that fits here and changes nothing rules out no order, so there is no need to try it later as well. */
    for (unsigned i = 0; i < count; i++) {
        if (!fits_without_effect(&state.model, next_call(search, &state, threads[i]))) continue;
        state.done[threads[i]]++;
        return extend(search, state, depth + 1);
    }
    if (search->states == search->most_states) return UNDECIDED;
    if (!visit(search, &state)) return ILLEGAL;
    for (unsigned i = 0; i < count; i++) {
        const struct call *call = next_call(search, &state, threads[i]);
        if (is_read(call)) {
            if (depth >= search->failed_depth) search->failed_depth = depth, search->failed_read = call;
            continue;
        }
        struct state after = state;
        model_apply(&after.model, search->history, call);
        after.done[threads[i]]++;
        enum verdict verdict = extend(search, after, depth + 1);
        if (verdict != ILLEGAL) return verdict;
    }
    return ILLEGAL;
}

static const struct call *torn_read(const struct history *history) {
    for (const struct thread_calls *thread = history->threads; thread <= &history->threads[FINAL_THREAD]; thread++)
        for (const struct call *call = thread->calls; call < thread->calls + thread->count; call++)
            if (call->also_seen != call->seen) return call;
    return NULL;
}

enum verdict search_for_order(const struct history *history, size_t most_states, const struct call **out_read) {
    *out_read = torn_read(history);
    if (*out_read) return ILLEGAL;
    struct search search = {.history = history, .most_states = most_states};
    search.visited = calloc(2 * most_states, sizeof *search.visited);
    if (!search.visited) abort();
    enum verdict verdict = extend(&search, (struct state){.model = model_at_start()}, 0);
    free(search.visited);
    *out_read = search.failed_read;
    return verdict;
}
