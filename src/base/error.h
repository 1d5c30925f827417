/* Failures in words. Code at any depth states a cause; the public call adds its name and publishes it, so a failure
 * that Reel recovers from never shows in reel_error(). */
#ifndef REEL_BASE_ERROR_H
#define REEL_BASE_ERROR_H

#include <reel/status.h>

enum { MESSAGE_BYTES = 8192 };

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

/* For code that runs rarely, and would slow its caller by being inlined. */
#define COLD __attribute__((cold, noinline))

/* States the cause of a failure. The arguments may include rl_cause(), to add context to it. The cause is
 * always valid UTF-8: a broken character, such as one that "%.64s" cut, becomes U+FFFD. */
void rl_set_cause(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((cold));
const char *rl_cause(void);
/* Ends a public call: on failure, reel_error() becomes "call: cause". Returns `status`. */
reel_status rl_publish(const char *call, reel_status status);

#define FAIL(status, ...) (rl_set_cause(__VA_ARGS__), (status))

/* For work that goes on after a failure, as freeing does. The last failure is kept, since the cause is its. */
static inline void rl_keep_last(reel_status *kept, reel_status status) {
    if (status != REEL_OK) *kept = status;
}

#define TRY(expression)                                                                                                \
    do {                                                                                                               \
        reel_status tried = (expression);                                                                              \
        if (tried != REEL_OK) return tried;                                                                            \
    } while (0)

#endif
