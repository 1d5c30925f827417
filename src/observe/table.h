/* The table of a profile. */
#ifndef REEL_OBSERVE_TABLE_H
#define REEL_OBSERVE_TABLE_H

#include "runtime/graph/replay.h"

struct timing {
    uint64_t runs, nanoseconds;
};

/* There is a timing for each op. `title` may be NULL. */
reel_status rl_profile_table(const char *title, const struct replay *replay, const struct timing *timings,
                             char **out_text);

#endif
