/* Finds and remembers the cuts, and counts a step once however many parts it has. */
#include "runtime/graph/step_parts.h"

#include "ir/compare.h"
#include "plan/cuts.h"

enum { MAX_REMEMBERED = 4096, CACHED_BYTES_FOR_AN_OP = 4096 };

bool rl_is_head(const struct step_parts *parts, struct step_part part) {
    return rl_map_find(&parts->heads, part.hash);
}

/* The parts of a step that is too large to keep would each be kept, and evict all other graphs. */
static bool fits_cache(const struct step_parts *parts, size_t ops) {
    return ops <= parts->cache.byte_limit / CACHED_BYTES_FOR_AN_OP;
}

/* A lack of memory costs only the cut. The two maps are forgotten together, so that each cut has its head. */
static size_t find_cut(struct step_parts *parts, struct step_part part, const struct op *ops, size_t count) {
    const struct map_entry *known = rl_map_find(&parts->cuts, part.hash);
    size_t cut = 0;
    if (part.before + count < FEWEST_OPS_TO_CUT || !fits_cache(parts, part.before + count)) return 0;
    if (known) return known->value < count ? known->value : 0;
    if (parts->cuts.count >= MAX_REMEMBERED) {
        rl_map_free(&parts->cuts);
        rl_map_free(&parts->heads);
    }
    if (rl_find_cut(ops, count, part.before, &parts->cache.timeline->object.device->backend->traits, &cut) != REEL_OK ||
        rl_map_put(&parts->cuts, part.hash, cut) != REEL_OK ||
        (cut && rl_map_put(&parts->heads, rl_extend_structure_hash(part.before, ops, cut), 0) != REEL_OK))
        return 0;
    return cut;
}

void rl_count_round(struct step_parts *parts) {
    struct device *device = parts->cache.timeline->object.device;
    if (!device->checking) *(parts->has_missed ? &device->counters.step_misses : &device->counters.step_hits) += 1;
    parts->has_missed = false;
}

/* The hash includes the part's place, or else two parts with one structure would patch one graph back and forth. */
static UNLOCKS reel_status run(struct step_parts *parts, struct ticket *ticket, const struct op *ops, size_t count,
                               uint64_t hash, bool is_head) {
    bool is_hit = false;
    reel_status status = rl_step_cache_run(&parts->cache, ticket, ops, count, hash, &is_hit);
    parts->has_missed |= !is_hit;
    if (!is_head) rl_count_round(parts);
    return status;
}

/* Cuts that were not seen while recording are made here: in a first round, and inside a graph that was launched in the
 * step. Each part is still patched while the one before it runs. */
reel_status rl_run_part(struct step_parts *parts, struct ticket *ticket, struct step_part part,
                        const struct recording *recording) {
    const struct op *ops = recording->ops.items;
    size_t count = recording->ops.count;
    bool is_head = rl_is_head(parts, part);
    for (size_t cut; !is_head && (cut = find_cut(parts, part, ops, count));) {
        TRY(run(parts, ticket, ops, cut, rl_extend_structure_hash(part.before, ops, cut), true));
        ops += cut;
        count -= cut;
        part = (struct step_part){part.before + cut, rl_extend_structure_hash(part.before + cut, ops, count)};
    }
    return count ? run(parts, ticket, ops, count, part.hash, is_head) : REEL_OK;
}

void rl_step_parts_free(struct step_parts *parts) {
    rl_step_cache_free(&parts->cache);
    rl_map_free(&parts->heads);
    rl_map_free(&parts->cuts);
}
