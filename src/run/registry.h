/* The followers, by the program's executables. Any thread may call these. A launch may wait while it holds a follower's
 * lock, so the registry's own lock is never held while one of those is taken. */
#ifndef REEL_RUN_REGISTRY_H
#define REEL_RUN_REGISTRY_H

#include "run/follower.h"

/* Without memory the executable is not followed. */
void rl_follow(CUgraphExec exec, CUgraph source, uint64_t flags);
/* Gives the executable's follower, locked, or NULL. */
struct follower *rl_follower_enter(CUgraphExec exec);
void rl_follower_leave(struct follower *follower);
/* Also leaves it. */
void rl_follower_remove(struct follower *follower);

/* Visits each with its lock held. With a `source`, only those that were made from it, which then forget it. */
void rl_for_each_follower(CUgraph source, void (*visit)(struct follower *follower, void *user), void *user);
bool rl_follower_has_source(const struct follower *follower, CUgraph graph);

#endif
