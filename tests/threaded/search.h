/* Checks that a history is linearizable: that its reads are those of running its calls one at a time, in some order in
 * which a call that returned before another began comes first. */
#ifndef REEL_TESTS_THREADED_SEARCH_H
#define REEL_TESTS_THREADED_SEARCH_H

#include "threaded/history.h"

enum { MAX_SEARCH_STATES = 1 << 19 };

enum verdict { LEGAL, ILLEGAL, UNDECIDED };

/* What the buffers and graphs hold between two calls. */
struct model {
    uint32_t buffers[BUFFERS], graph_values[GRAPHS], bound[GRAPHS];
};

struct model model_at_start(void);
void model_apply(struct model *model, const struct history *history, const struct call *call);

/* Every call has returned. The verdict is UNDECIDED if `most_states`, at most MAX_SEARCH_STATES, are not enough. With
 * ILLEGAL, `out_read` is the read at which the longest order failed. */
enum verdict search_for_order(const struct history *history, size_t most_states, const struct call **out_read);

#endif
