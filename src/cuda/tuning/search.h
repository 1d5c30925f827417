/* Which recipe to try next, by a greedy search. A move sets one part of the recipe, such as how far to unroll. The
 * search tries each of a fixed list of moves once, on top of the moves that have won so far. It keeps the winners in
 * the disk cache. A later run tries those first but still times them, so a wrong entry only costs time. */
#ifndef REEL_CUDA_TUNING_SEARCH_H
#define REEL_CUDA_TUNING_SEARCH_H

#include "base/digest.h"
#include "cuda/context.h"
#include "plan/rewrite/rewriting.h"

enum { MOVE_COUNT = 13 };

struct search {
    struct digest key;
    uint32_t won, known; /* a bit for each move: those of the best plan, and those from the cache, if to be tried */
    bool has_gaps;       /* the assembler refused a candidate, perhaps only today, so the result is not saved */
    uint32_t next;       /* move */
    struct digest tried[MOVE_COUNT]; /* the candidates so far, since different recipes often give the same */
    size_t tried_count;
};

/* Takes a zeroed search, or an earlier one. It will first try the moves that the cache has for the ops as they now are,
 * or else those that had won in that one. */
void rl_search_begin(const struct gpu *gpu, const struct op *ops, const struct op_history *histories,
                     const struct schedule *schedule, struct search *search);
bool rl_search_is_over(const struct search *search);
struct recipe rl_search_recipe(const struct search *search);
bool rl_search_has_tried(const struct search *search, const struct digest *candidate);
/* These two move on to the next recipe. */
void rl_search_skip(struct search *search);
void rl_search_note_trial(struct search *search, const struct digest *candidate, bool has_won);
void rl_search_save(const struct search *search);

/* The one recipe for these REWRITE flags. */
struct recipe rl_forced_recipe(uint32_t rewrites);

#endif
