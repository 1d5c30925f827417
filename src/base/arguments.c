/* Checks of arguments. */
#include "base/arguments.h"

#include "base/limits.h"

#include <inttypes.h>

reel_status rl_check_reserved(const uint64_t reserved[4]) {
    for (int i = 0; i < 4; i++)
        if (reserved[i]) return FAIL(REEL_INVALID, "reserved[%d] must be 0, but is %" PRIu64, i, reserved[i]);
    return REEL_OK;
}

reel_status rl_check_flags(const char *what, uint64_t flags, uint64_t known) {
    if (!(flags & ~known)) return REEL_OK;
    return FAIL(REEL_INVALID, "%s is 0x%" PRIx64 ", but only the flags 0x%" PRIx64 " are known", what, flags, known);
}

reel_status rl_check_name(const char *what, const char *name) {
    if (!name) return FAIL(REEL_INVALID, "%s is NULL", what);
    if (strnlen(name, MAX_NAME_BYTES + 1) <= MAX_NAME_BYTES) return REEL_OK;
    return FAIL(REEL_INVALID, "%s may have %d bytes, but has %zu", what, MAX_NAME_BYTES, strlen(name));
}
