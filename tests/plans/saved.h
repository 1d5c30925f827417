/* A saved plan is a file with the planner's input, and from the line that begins with "plan", what it must make. */
#ifndef REEL_TESTS_PLANS_SAVED_H
#define REEL_TESTS_PLANS_SAVED_H

#include "text.h"

#define PLANS_FOLDER REEL_SOURCE_DIR "/tests/plans/"

/* Plans the input, and fails unless the verifier agrees. */
struct plan plan_of(const struct input *input);

/* Fails at the first line of the file that differs from the text. */
void check_file(const char *path, const char *found);
/* Fails unless the file holds that input and then its plan. With REEL_TEST_RENEW set, writes the file instead. */
void check_saved(const char *path, const char *input_text);
/* The same for the input that the file has. */
void check_saved_plan(const char *path);

#endif
