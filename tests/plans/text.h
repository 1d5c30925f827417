/* The text form of what the planner is given, and of the plan that it makes. docs/contributing.md has both.
 *
 * The text has no address or pointer, so the same program always gives the same text. It keeps only what the planner
 * reads: the ops that it gives back can be planned, but not run. Ops and lanes count from 1, as in pictures. */
#ifndef REEL_TESTS_PLANS_TEXT_H
#define REEL_TESTS_PLANS_TEXT_H

#include "base/text.h"
#include "ir/recording.h"
#include "plan/plan.h"

enum { MOST_KERNELS = 64, MOST_BUFFERS = 1024 };

/* What the planner is given. Its ops point into it, so it must not move. */
struct input {
    struct traits traits;
    uint32_t switches;
    struct recording recording;
    struct kernel kernels[MOST_KERNELS];
    size_t kernel_count;
    struct resource buffers[MOST_BUFFERS];
    char *text; /* holds the kernels' names */
};

/* Fails the test at the first fault in the text, which it calls `title`. */
struct input *read_input(const char *title, const char *text);
void free_input(struct input *input);

void print_input(struct text *text, const struct traits *traits, const struct op *ops, size_t count);
void print_plan(struct text *text, const struct plan *plan);

#endif
