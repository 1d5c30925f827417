/* Steps: a stream's pending ops are matched with a kept graph, patched where they differ, and launched. */
#include "plan/compare.h"
#include "runtime/replay.h"

enum {
    MAX_KEPT = 512,
    MAX_VARIANTS = 8, /* kept graphs of one structure */
    SEEN_HASHES = 4096,
    LIBRARY_PATCH_COST = 8, /* in kernel patches: the call must be captured again */
    MAX_PATIENCE = 255,
};

/* It holds nothing that its ops use: the addresses in it are only compared, until a launch has made them good. */
struct kept {
    struct recording recording; /* what the replay's nodes have now */
    struct replay *replay;
    ARRAY(uint32_t) stamps;
    uint64_t structure, seen_as; /* hashes: of its ops' structure, and the one that earned it its place */
    uint64_t used_at, refused_at;
    size_t bytes;
    unsigned patience, refusals; /* see is_worth_rebuilding */
};

/* ---- The cache ---- */

static void free_kept(struct kept *kept) {
    DROP(kept->replay);
    rl_recording_free(&kept->recording);
    free(kept->stamps.items);
    free(kept);
}

static void evict(struct stream *stream, size_t index) {
    struct steps *steps = &stream->steps;
    struct kept *kept = steps->kept.items[index];
    steps->kept.items[index] = steps->kept.items[--steps->kept.count];
    steps->cache_bytes -= kept->bytes;
    /* It must earn its place again, so that a cache that is too small does not build on every round. */
    if (steps->seen && steps->seen[kept->seen_as % SEEN_HASHES] == kept->seen_as)
        steps->seen[kept->seen_as % SEEN_HASHES] = 0;
    stream->object.device->counters.step_evictions++;
    free_kept(kept);
}

void rl_steps_evict_all(struct stream *stream) {
    while (stream->steps.kept.count) evict(stream, 0);
}

static bool uses(const struct kept *kept, const struct resource *resource) {
    for (size_t i = 0; i < kept->recording.ops.count; i++)
        if (kept->recording.ops.items[i].keeps == resource) return true;
    return false;
}

void rl_steps_forget(struct device *device, const struct resource *kept_alive) {
    for (size_t i = 0; i < device->streams.count; i++) {
        struct stream *stream = device->streams.items[i];
        for (size_t j = stream ? stream->steps.kept.count : 0; j-- > 0;)
            if (uses(stream->steps.kept.items[j], kept_alive)) evict(stream, j);
    }
}

/* The least recently used, of one structure or of all. Sets how many there are to choose from. */
static size_t stalest(const struct steps *steps, const uint64_t *structure, size_t *out_count) {
    size_t best = 0;
    *out_count = 0;
    for (size_t i = 0; i < steps->kept.count; i++) {
        if (structure && steps->kept.items[i]->structure != *structure) continue;
        if ((*out_count)++ == 0 || steps->kept.items[i]->used_at < steps->kept.items[best]->used_at) best = i;
    }
    return best;
}

static void admit(struct stream *stream, struct kept *kept) {
    struct steps *steps = &stream->steps;
    if (kept->bytes > steps->cache_limit) {
        if (steps->seen) steps->seen[kept->seen_as % SEEN_HASHES] = ~kept->seen_as; /* see is_worth_building */
        stream->object.device->counters.step_evictions++;
        free_kept(kept);
        return;
    }
    size_t count, oldest = stalest(steps, &kept->structure, &count);
    if (count >= MAX_VARIANTS) evict(stream, oldest);
    while (steps->kept.count >= MAX_KEPT || steps->cache_bytes + kept->bytes > steps->cache_limit)
        evict(stream, stalest(steps, NULL, &count));
    steps->kept.items[steps->kept.count++] = kept;
    steps->cache_bytes += kept->bytes;
}

/* ---- Matching ---- */

struct round {
    struct stream *stream;
    const struct op *ops;
    size_t count;
    uint64_t structure, hash; /* the second also tells it from kept graphs whose ranges overlap otherwise */
    struct kept *refuser;     /* the closest kept graph that has refused its patches */
};

struct match {
    struct kept *kept;
    size_t cost; /* of the patches */
    bool same_ranges;
    size_t begin, end; /* the ops outside these are the same in every way */
};

/* A node that was refused a patch is likely to take its old values back, so those cost nothing here. */
static size_t patch_cost(const struct op *old, const struct op *new) {
    if (rl_same_arguments(old, new)) return 0;
    return rl_op_is_library_call(new) ? LIBRARY_PATCH_COST : 1;
}

static bool compare(const struct round *round, struct kept *kept, struct match *out) {
    *out = (struct match){.kept = kept, .same_ranges = true};
    if (kept->structure != round->structure || kept->recording.ops.count != round->count) return false;
    if (kept->refused_at == round->stream->last) return false;
    for (size_t i = 0; i < round->count; i++) {
        const struct op *old = &kept->recording.ops.items[i], *new = &round->ops[i];
        if (rl_same_recorded(old, new)) continue;
        if (!rl_same_structure(old, new)) return false;
        size_t cost = patch_cost(old, new);
        bool same_ranges = rl_same_ranges(old, new);
        if (!cost && same_ranges) continue;
        out->cost += cost;
        out->same_ranges &= same_ranges;
        if (!out->end) out->begin = i;
        out->end = i + 1;
    }
    return true;
}

static bool is_closer(struct match a, struct match b) {
    return !b.kept || a.cost < b.cost || (a.cost == b.cost && a.kept->used_at > b.kept->used_at);
}

/* With `conflicts`, only among the graphs whose plans keep them. */
static struct match closest(const struct round *round, const struct conflicts *conflicts) {
    const struct steps *steps = &round->stream->steps;
    struct match best = {0}, match;
    for (size_t i = 0; i < steps->kept.count; i++) {
        struct kept *kept = steps->kept.items[i];
        if (!compare(round, kept, &match) || !is_closer(match, best)) continue;
        if (!conflicts || rl_conflicts_equal(conflicts, &kept->replay->conflicts)) best = match;
    }
    return best;
}

/* A body that swaps its buffers comes back to the same contents, and a graph for each is cheaper than patching. */
static bool wants_own_variant(const struct round *round, struct match match) {
    struct steps *steps = &round->stream->steps;
    size_t variants;
    if (match.cost < LIBRARY_PATCH_COST || match.cost < round->count / 2) return false;
    uint64_t content = rl_content_hash(round->ops, round->count);
    bool recent = false;
    for (size_t i = 0; i < COUNT_OF(steps->recent); i++) recent |= steps->recent[i] == content;
    steps->recent[steps->recent_count++ % COUNT_OF(steps->recent)] = content;
    stalest(steps, &round->structure, &variants);
    return recent && variants < MAX_VARIANTS && steps->cache_bytes + match.kept->bytes <= steps->cache_limit;
}

/* Only what comes a second time is built, or what cannot run without a graph. */
static bool is_worth_building(const struct round *round, uint64_t hash) {
    struct steps *steps = &round->stream->steps;
    for (size_t i = 0; i < round->count; i++)
        if (round->ops[i].inner) return true;
    if (!steps->seen && NEW(steps->seen, SEEN_HASHES) != REEL_OK) return false;
    uint64_t *seen = &steps->seen[hash % SEEN_HASHES];
    if (*seen == ~hash) return false;
    bool again = *seen == hash;
    *seen = hash;
    return again;
}

/* A graph that is refused before it was ever reused leaves more patience to the next, so a body whose patches are
 * always refused runs eagerly most of the time. */
static bool is_worth_rebuilding(const struct round *round) {
    return ++round->refuser->refusals > round->refuser->patience / 2 ||
           is_worth_building(round, rl_content_hash(round->ops, round->count));
}

/* ---- Launching ---- */

/* Without the lock. The kept ops follow the nodes one by one, so that they are true after a refusal too. */
static reel_status patch(const struct round *round, struct match match, size_t *patched) {
    struct kept *kept = match.kept;
    for (size_t i = match.begin; i < match.end; i++) {
        struct op *old = &kept->recording.ops.items[i];
        bool same = rl_same_node(old, &round->ops[i]);
        if (!same && !rl_replay_patch(kept->replay, i, &round->ops[i])) {
            old->flags |= OP_UNKNOWN;
            return REEL_UNSUPPORTED;
        }
        rl_op_assign(old, &round->ops[i]);
        *patched += !same;
    }
    return REEL_OK;
}

static reel_status launch_kept(const struct round *round, struct kept *kept) {
    struct launch launch = {round->ops, kept->stamps.items, kept->stamps.count, "step", NULL};
    kept->used_at = round->stream->last;
    return rl_replay_launch(round->stream, kept->replay, &launch);
}

static reel_status build(const struct round *round, struct kept *kept) {
    struct steps *steps = &round->stream->steps;
    TRY(RESERVE(steps->kept, steps->kept.count + 1));
    TRY(rl_recording_append(&kept->recording, round->ops, round->count));
    for (uint32_t i = 0; i < round->count; i++)
        if (round->ops[i].stamp) TRY(PUSH(kept->stamps, i));
    TRY(rl_replay_build(round->stream->object.device, round->ops, round->count, &(reel_capture_options){0},
                        round->stream->queue, &kept->replay));
    kept->structure = round->structure;
    kept->seen_as = round->hash;
    if (round->refuser) kept->patience = MIN(2 * round->refuser->patience + 1, (unsigned)MAX_PATIENCE);
    kept->bytes =
        kept->replay->bytes + kept->recording.bytes + round->count * (sizeof(struct op) + sizeof(struct node));
    return REEL_OK;
}

/* The ops count as queued, so if they cannot be built or launched as a graph they still run. */
static reel_status run_eagerly(const struct round *round) {
    return rl_run_ops(round->stream, round->ops, round->count, NULL);
}

static reel_status build_and_launch(const struct round *round) {
    struct kept *kept;
    if (NEW(kept, 1) != REEL_OK) return run_eagerly(round);
    if (build(round, kept) != REEL_OK || launch_kept(round, kept) != REEL_OK) {
        free_kept(kept);
        return run_eagerly(round);
    }
    admit(round->stream, kept);
    return REEL_OK;
}

static struct match find_match(struct round *round) {
    struct match match = closest(round, NULL);
    struct conflicts conflicts;
    if (!match.kept || match.same_ranges) return match;
    struct device *device = round->stream->object.device;
    if (UNLOCKED(device, rl_conflicts_find(round->ops, round->count, &conflicts)) != REEL_OK) return (struct match){0};
    /* Letting go cannot have evicted a graph of this structure: the stream is busy, and the modules are in use. */
    if (!rl_conflicts_equal(&conflicts, &match.kept->replay->conflicts)) match = closest(round, &conflicts);
    if (!match.kept) round->hash ^= rl_conflicts_hash(&conflicts);
    rl_conflicts_free(&conflicts);
    return match;
}

static bool make_ready(struct round *round, struct match match) {
    struct device *device = round->stream->object.device;
    size_t patched = 0;
    bool ready = !match.end || UNLOCKED(device, patch(round, match, &patched)) == REEL_OK;
    device->counters.patches += patched;
    if (ready) {
        match.kept->patience = match.kept->refusals = 0;
    } else {
        match.kept->refused_at = round->stream->last;
        if (!round->refuser) round->refuser = match.kept;
    }
    return ready;
}

static reel_status launch_round(struct round *round) {
    struct device *device = round->stream->object.device;
    if (device->checker) return run_eagerly(round);
    round->hash = round->structure = rl_structure_hash(round->ops, round->count);
    struct match match = find_match(round);
    bool wants_variant = match.kept && wants_own_variant(round, match);
    /* A refusal costs far less than a build, so the other graphs of this structure are tried first. */
    for (; match.kept && !wants_variant; match = find_match(round)) {
        if (!make_ready(round, match)) continue;
        device->counters.step_hits++;
        return launch_kept(round, match.kept) == REEL_OK ? REEL_OK : run_eagerly(round);
    }
    device->counters.step_misses++;
    bool builds = round->refuser ? is_worth_rebuilding(round) : wants_variant || is_worth_building(round, round->hash);
    device->counters.rebuilds += builds && round->refuser;
    return builds ? build_and_launch(round) : run_eagerly(round);
}

reel_status rl_step_flush(struct stream *stream) {
    struct recording *pending = &stream->steps.pending;
    if (!pending->ops.count) return REEL_OK;
    stream->busy = true;
    reel_status status =
        launch_round(&(struct round){.stream = stream, .ops = pending->ops.items, .count = pending->ops.count});
    rl_recording_reset(pending);
    return rl_stream_finish(stream, status);
}

static reel_status begin(struct stream *stream) {
    TRY(rl_stream_settle(stream, "a step"));
    if (stream->mode == STREAM_STEP)
        return FAIL(REEL_INVALID, "%s is already in a step", rl_title(&stream->object).text);
    stream->mode = STREAM_STEP;
    stream->steps.op_count = stream->steps.open_spans = 0;
    return REEL_OK;
}

reel_status reel_step_begin(reel_stream stream) {
    RETURN_OP(stream, begin(call.stream));
}

/* The ops before a failure counted as queued, so they run. */
static reel_status end(struct stream *stream) {
    rl_await_turn(stream);
    if (stream->mode != STREAM_STEP) return FAIL(REEL_INVALID, "%s is not in a step", rl_title(&stream->object).text);
    reel_status status = rl_step_flush(stream);
    stream->mode = STREAM_EAGER;
    if (stream->failure.status) status = rl_report(&stream->failure);
    stream->failure.status = REEL_OK;
    /* What was released cannot be freed under a step's pending ops, so this is for the next try. */
    if (status == REEL_OUT_OF_MEMORY) (void)rl_make_room(stream->object.device);
    return status;
}

reel_status reel_step_end(reel_stream stream) {
    RETURN_CALL(stream.id, &rl_stream_class, 0, end(call.stream));
}
