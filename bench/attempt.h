/* Failure and clean-up. A failure leaves the innermost attempt, which prints its cause; whether it failed or not, an
 * attempt then undoes all that was deferred inside it, last first. */
#ifndef BENCH_ATTEMPT_H
#define BENCH_ATTEMPT_H

#include <reel/reel.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

bool attempt(const char *name, void (*body)(void *user), void *user);
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void must(reel_status status);

void defer(void (*undo)(void *thing), void *thing);
void own(uint64_t id);       /* defers the release of a handle */
void *allocate(size_t size); /* zeroed, and freed with the attempt */

#endif
