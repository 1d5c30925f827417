/* A depth-first search over the calls, with a stack of its own, since a module may nest them to any depth. */
#include "ptx/stack.h"

struct call_search {
    enum { UNSEEN, ON_PATH, FINISHED } state;
    uint32_t next_use, caller;
};

static void search_from(const struct ptx_uses *uses, uint32_t symbol, struct call_search *all, bool *marks) {
    all[symbol] = (struct call_search){ON_PATH, .caller = PTX_NONE};
    while (symbol != PTX_NONE) {
        struct call_search *at = &all[symbol];
        struct ptx_range range = uses->symbols[symbol].uses;
        if (at->next_use == range.count) {
            at->state = FINISHED;
            if (at->caller != PTX_NONE) marks[at->caller] |= marks[symbol];
            symbol = at->caller;
            continue;
        }
        uint32_t used = uses->used.items[range.first + at->next_use++];
        if (used >= uses->outline->functions.count && used != uses->pointed_to) continue; /* a variable */
        marks[symbol] |= marks[used] || all[used].state == ON_PATH;
        if (all[used].state != UNSEEN) continue;
        all[used] = (struct call_search){ON_PATH, .caller = symbol};
        symbol = used;
    }
}

reel_status rl_ptx_mark_unbounded_stacks(const struct ptx_uses *uses, bool *marks) {
    struct call_search *all;
    TRY(NEW(all, uses->pointed_to + 1));
    for (uint32_t i = 0; i < uses->outline->functions.count; i++)
        if (all[i].state == UNSEEN) search_from(uses, i, all, marks);
    free(all);
    return REEL_OK;
}
