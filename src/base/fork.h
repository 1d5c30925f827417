/* Keeps fork() out of code that a child could not recover from. The dynamic loader is such code: a child that is forked
 * in the middle of dlopen or dlclose inherits half-updated lists, and dies or hangs when it next loads something. */
#ifndef REEL_BASE_FORK_H
#define REEL_BASE_FORK_H

/* A fork in any thread waits until the matching rl_forks_allow. Threads may be between the two calls at the same time,
 * but one thread must not nest them. */
void rl_forks_defer(void);
void rl_forks_allow(void);

#endif
