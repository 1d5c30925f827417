/* Checks the order of a rewritten plan. It runs once for each candidate, so it runs always. */
#include "plan/rewrite/rewriting.h"

static void find_ancestors(const struct plan *plan, uint64_t *rows, size_t words) {
    for (size_t node = 0; node < plan->count; node++)
        for (uint32_t i = 0; i < plan->nodes[node].edge_count; i++) {
            uint32_t earlier = plan->edges[plan->nodes[node].first_edge + i];
            for (size_t word = 0; word < words; word++) rows[node * words + word] |= rows[earlier * words + word];
            rows[node * words + earlier / 64] |= (uint64_t)1 << earlier % 64;
        }
}

static bool comes_first_in_strand(const struct rewriting *rewriting, uint32_t earlier, uint32_t later) {
    const struct strand *strand = &rewriting->strands.items[rewriting->placements[later].strand];
    for (size_t i = 0; i < strand->ops.count && strand->ops.items[i] != later; i++)
        if (strand->ops.items[i] == earlier) return true;
    return false;
}

static reel_status check_conflicts(const struct rewriting *rewriting, const struct conflicts *conflicts,
                                   const uint64_t *rows, size_t words) {
    for (uint32_t op = 0; op < conflicts->count; op++)
        for (uint32_t i = 0; i < conflicts->before[op].count; i++) {
            uint32_t earlier = conflicts->edges.items[conflicts->before[op].first + i];
            uint32_t from = rewriting->placements[earlier].node, to = rewriting->placements[op].node;
            if (from == to ? !comes_first_in_strand(rewriting, earlier, op)
                           : !(rows[to * words + from / 64] >> from % 64 & 1))
                return FAIL(REEL_CHECK_FAILED, "the rewritten plan lets op %u run before op %u", op + 1, earlier + 1);
        }
    return REEL_OK;
}

reel_status rl_verify_rewriting(const struct rewriting *rewriting, const struct conflicts *conflicts,
                                const struct plan *plan) {
    size_t words = (plan->count + 63) / 64;
    uint64_t *rows;
    TRY(NEW(rows, plan->count * words));
    find_ancestors(plan, rows, words);
    reel_status status = check_conflicts(rewriting, conflicts, rows, words);
    free(rows);
    return status;
}
