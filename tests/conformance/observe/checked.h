/* What the tests of check mode share. */
#ifndef REEL_TESTS_CHECKED_H
#define REEL_TESTS_CHECKED_H

#include "watch.h"

#include <fcntl.h>
#include <unistd.h>

/* What check mode prints would read like a failure of the suite; tests/observe reads it. */
static int standard_error;

static inline struct fixture open_checked(void) {
    struct fixture f = fixture_open_with(&(reel_device_options){.check = true});
    int nowhere = open("/dev/null", O_WRONLY);
    standard_error = dup(STDERR_FILENO);
    CHECK(nowhere >= 0 && standard_error >= 0);
    if (!__asan_init && !__tsan_init) dup2(nowhere, STDERR_FILENO);
    close(nowhere);
    return f;
}

static inline void close_checked(struct fixture f) {
    fixture_close(f);
    dup2(standard_error, STDERR_FILENO);
    close(standard_error);
}

/* Stores `value` in `count` words at `to`. */
static inline reel_status store(struct fixture f, reel_kernel affine, reel_arg to, reel_buffer from, uint32_t value,
                                uint32_t count) {
    return REEL_LAUNCH(f.stream, affine, reel_cover(count, 128), to, reel_in(from), reel_u32(0), reel_u32(value),
                       reel_u32(count));
}

#endif
