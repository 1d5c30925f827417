/* Matching, patching, building and evicting the graphs of steps. */
#include "runtime/graph/step_cache.h"

#include "ir/compare.h"
#include "runtime/graph/replay.h"
#include "runtime/stream/run.h"

enum {
    DEFAULT_BYTE_LIMIT = 256 << 20,
    MAX_GRAPHS = 512,
    MAX_VARIANTS = 8, /* graphs of one structure */
    MAX_HISTORY = 4096,
};

/* In the history: a graph for this hash would not fit the cache. */
#define TOO_LARGE UINT64_MAX

struct cached_graph {
    struct replay replay;
    uint64_t structure, history_key; /* hashes. The second is the one in the history for which it was built */
    uint64_t used_at, tried_at;      /* the numbers of rounds */
    size_t bytes;
    bool is_kept;
};

struct round {
    struct step_cache *cache;
    struct ticket *ticket;
    uint64_t number;
    const struct op *ops;
    size_t count;
    uint64_t structure, key; /* the second also tells it from kept graphs whose ranges overlap in another way */
    bool was_refused;        /* a patch, by some graph of its structure */
    bool is_hit;
    struct revision revision;   /* of the graph that is being tried */
    uint64_t times_with_values; /* 0 until it has been counted */
};

/* ---- Keeping and evicting ---- */

static void discard(struct cached_graph *graph) {
    rl_replay_free(&graph->replay);
    free(graph);
}

/* Its ops must come twice more to be built again, so that a cache that is too small does not build on every round. */
static void evict(struct step_cache *cache, size_t index) {
    struct cached_graph *graph = cache->graphs.items[index];
    cache->graphs.items[index] = cache->graphs.items[--cache->graphs.count];
    cache->bytes -= graph->bytes;
    cache->timeline->object.device->counters.step_evictions++;
    rl_map_remove(&cache->history, graph->history_key);
    discard(graph);
}

static bool uses_module(const struct cached_graph *graph, const struct resource *module) {
    for (size_t i = 0; i < graph->replay.recording.ops.count; i++)
        if (graph->replay.recording.ops.items[i].keeps == module) return true;
    return false;
}

/* The graph that a round is using names only modules that the round has claimed, and those are not destroyed. */
static void evict_for(struct cache *base, const struct eviction *eviction) {
    struct step_cache *cache = CONTAINER_OF(base, struct step_cache, cache);
    bool all = eviction->what == EVICT_ALL && (eviction->own == cache->timeline || !rl_turn_is_taken(cache->timeline));
    for (size_t i = cache->graphs.count; i-- > 0;)
        if (all || (eviction->what == EVICT_USERS && uses_module(cache->graphs.items[i], eviction->module)))
            evict(cache, i);
}

void rl_step_cache_init(struct step_cache *cache, struct timeline *timeline, size_t byte_limit) {
    *cache =
        (struct step_cache){{.evict = evict_for}, timeline, .byte_limit = byte_limit ? byte_limit : DEFAULT_BYTE_LIMIT};
    HOLD(timeline);
    rl_cache_register(timeline->object.device, &cache->cache);
}

void rl_step_cache_free(struct step_cache *cache) {
    while (cache->graphs.count) evict(cache, 0);
    rl_cache_unregister(&cache->cache);
    rl_map_free(&cache->history);
    free(cache->graphs.items);
    DROP(cache->timeline);
}

/* The least recently used graph, of one structure or of all. Sets how many there are to choose from. */
static size_t stalest(const struct step_cache *cache, const uint64_t *structure, size_t *out_count) {
    struct cached_graph *const *graphs = cache->graphs.items;
    size_t best = 0;
    *out_count = 0;
    for (size_t i = 0; i < cache->graphs.count; i++) {
        if (structure && graphs[i]->structure != *structure) continue;
        if ((*out_count)++ == 0 || graphs[i]->used_at < graphs[best]->used_at) best = i;
    }
    return best;
}

static void keep(struct step_cache *cache, struct cached_graph *graph) {
    if (graph->bytes > cache->byte_limit) {
        (void)rl_map_put(&cache->history, graph->history_key, TOO_LARGE);
        cache->timeline->object.device->counters.step_evictions++;
        discard(graph);
        return;
    }
    size_t count, oldest = stalest(cache, &graph->structure, &count);
    if (count >= MAX_VARIANTS) evict(cache, oldest);
    while (cache->graphs.count >= MAX_GRAPHS || cache->bytes + graph->bytes > cache->byte_limit)
        evict(cache, stalest(cache, NULL, &count));
    cache->graphs.items[cache->graphs.count++] = graph;
    cache->bytes += graph->bytes;
    graph->is_kept = true;
}

/* ---- Matching ---- */

struct step_match {
    struct cached_graph *graph;
    struct difference difference;
};

/* Among those that this round has not tried. */
static struct step_match closest(const struct round *round) {
    struct step_match best = {0};
    for (size_t i = 0; i < round->cache->graphs.count; i++) {
        struct cached_graph *graph = round->cache->graphs.items[i];
        const struct recording *old = &graph->replay.recording;
        struct difference found;
        if (graph->structure != round->structure || old->ops.count != round->count ||
            graph->tried_at == round->number || !rl_find_difference(old->ops.items, round->ops, round->count, &found))
            continue;
        if (!best.graph || found.cost < best.difference.cost ||
            (found.cost == best.difference.cost && graph->used_at > best.graph->used_at))
            best = (struct step_match){graph, found};
    }
    return best;
}

/* ---- When to build. A build costs about as much as an eager round, so only what repeats gets one. ---- */

/* Gives how often the hash has come, this time included, or 0 if it is not to be built. */
static uint64_t count_in_history(struct step_cache *cache, uint64_t hash) {
    uint64_t count = rl_map_get(&cache->history, hash);
    if (count == TOO_LARGE) return 0;
    if (!count && cache->history.count >= MAX_HISTORY) rl_map_free(&cache->history);
    return rl_map_put(&cache->history, hash, count + 1) == REEL_OK ? count + 1 : 0;
}

static bool has_come_with_these_values(struct round *round) {
    if (!round->times_with_values)
        round->times_with_values = count_in_history(round->cache, rl_content_hash(round->ops, round->count));
    return round->times_with_values > 1;
}

/* A body that swaps its buffers comes back to the same values, and a graph for each way is cheaper than patching. */
static bool wants_own_variant(struct round *round, struct step_match match) {
    size_t variants;
    if (match.difference.cost < LIBRARY_PATCH_COST || match.difference.cost < round->count / 2) return false;
    stalest(round->cache, &round->structure, &variants);
    return variants < MAX_VARIANTS && round->cache->bytes + match.graph->bytes <= round->cache->byte_limit &&
           has_come_with_these_values(round);
}

/* After a refusal the rounds back off: of those that are refused in a row, the 1st, 2nd, 4th, 8th... are built. */
static bool is_worth_building(struct round *round) {
    for (size_t i = 0; i < round->count; i++)
        if (round->ops[i].inner) return true; /* without a graph the host would have to decide it, and wait */
    if (!round->was_refused) return count_in_history(round->cache, round->key) > 1;
    uint64_t refusals = count_in_history(round->cache, ~round->structure);
    return (refusals & (refusals - 1)) == 0 || has_come_with_these_values(round);
}

/* ---- Launching ---- */

static UNLOCKS bool patch(struct round *round, struct step_match match) {
    struct difference difference = match.difference;
    round->revision = (struct revision){round->ops + difference.first, NULL, difference.first, difference.count, false,
                                        round->revision.guards};
    match.graph->tried_at = round->number;
    enum update_result result = rl_replay_update(&match.graph->replay, &round->revision, NULL);
    round->was_refused |= result == UPDATE_PATCH_REFUSED;
    if (result == UPDATE_GUARD_FAILED && round->revision.guards.conflicts.count)
        round->key = round->structure ^ rl_guards_hash(&round->revision.guards);
    return result == UPDATE_PATCHED;
}

/* Its rewritten plans count toward the cache's bound, and get only the room that is free. */
static UNLOCKS reel_status launch(const struct round *round, struct cached_graph *graph) {
    struct step_cache *cache = round->cache;
    const struct build *build = graph->replay.build;
    size_t before = build->object.bytes - build->first_bytes;
    graph->used_at = round->number;
    graph->replay.room = MAX(cache->byte_limit - MIN(cache->bytes - before, cache->byte_limit), (size_t)1);
    reel_status status = rl_replay_launch(round->ticket, &graph->replay, NULL);
    size_t grown = build->object.bytes - build->first_bytes - before;
    graph->bytes += grown;
    if (graph->is_kept) cache->bytes += grown;
    return status;
}

static UNLOCKS reel_status build(const struct round *round, struct cached_graph *graph) {
    struct step_cache *cache = round->cache;
    *graph = (struct cached_graph){
        {.only_on = cache->timeline->queue}, .structure = round->structure, .history_key = round->key};
    TRY(RESERVE(cache->graphs, cache->graphs.count + 1));
    TRY(rl_replay_set_ops(&graph->replay, round->ops, round->count));
    TRY(rl_replay_build(cache->timeline->object.device, &graph->replay, cache->timeline));
    graph->bytes = graph->replay.build->object.bytes + graph->replay.recording.bytes +
                   round->count * (sizeof(struct op) + sizeof(struct node));
    return REEL_OK;
}

static UNLOCKS bool build_and_launch(const struct round *round) {
    struct cached_graph *graph;
    if (NEW(graph, 1) != REEL_OK) return false;
    bool launched = build(round, graph) == REEL_OK && launch(round, graph) == REEL_OK;
    if (launched)
        keep(round->cache, graph);
    else
        discard(graph);
    return launched;
}

/* A refusal costs far less than a build, so the other graphs of the structure are tried first. */
static UNLOCKS bool launch_as_graph(struct round *round) {
    struct step_match match = closest(round);
    bool wants_variant = match.graph && wants_own_variant(round, match);
    for (; match.graph && !wants_variant; match = closest(round)) {
        if (!patch(round, match)) continue;
        round->is_hit = true;
        rl_map_remove(&round->cache->history, ~round->structure);
        return launch(round, match.graph) == REEL_OK;
    }
    if (!wants_variant && !is_worth_building(round)) return false;
    round->cache->timeline->object.device->counters.rebuilds += round->was_refused;
    return build_and_launch(round);
}

/* The ops count as queued, so if they cannot be built or launched as a graph they still run. */
reel_status rl_step_cache_run(struct step_cache *cache, struct ticket *ticket, const struct op *ops, size_t count,
                              uint64_t structure, bool *out_is_hit) {
    struct round round = {cache, ticket, ++cache->rounds, ops, count, structure, .key = structure};
    bool is_launched = !cache->timeline->object.device->checking && launch_as_graph(&round);
    rl_guards_free(&round.revision.guards);
    *out_is_hit = round.is_hit;
    return is_launched ? REEL_OK : rl_run_ops(ticket, ops, count, NULL);
}
