/* The times that the stand-in's events show. */
#ifndef REEL_TESTS_TUNING_ON_STANDIN_H
#define REEL_TESTS_TUNING_ON_STANDIN_H

#include "loop.h"

enum { FIRST_NS = 100000, FASTER_NS = 50000, MOST_PLANS = 64 };

/* Plan 0 is the first plan, and rewritten ones are numbered as they first run. `launch` counts that plan's launches. */
typedef uint64_t plan_time(size_t plan, size_t launch);

/* It holds until the next loop is opened. Without it every rewritten plan takes FASTER_NS. */
void time_plans_by(plan_time *time);
size_t plans_seen(void);
size_t last_plan(void);
bool last_plan_was_uploaded(void); /* by the latest upload */

/* Launches until a rewritten plan has served alone for longer than a trial takes. A step has no state to ask for. */
void run_until_rewritten(struct loop *loop);

#endif
