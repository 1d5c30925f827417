/* Each thread's last failure. The buffers are fixed, so running out of memory can be reported. */
#include "base/error.h"

#include "base/utf8.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char cause[MESSAGE_BYTES];
static _Thread_local char published[MESSAGE_BYTES + 64];

void rl_set_cause(const char *format, ...) {
    char text[MESSAGE_BYTES + 8]; /* longer than `cause`, so that the copy is what cuts a long message */
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments); // NOLINT(clang-analyzer-valist.Uninitialized)
    va_end(arguments);
    if (length < 0) text[0] = '\0';
    rl_utf8_copy(cause, sizeof cause, text);
}

const char *rl_cause(void) {
    return cause;
}

reel_status rl_publish(const char *call, reel_status status) {
    if (status != REEL_OK) snprintf(published, sizeof published, "%s: %s", call, cause);
    return status;
}

const char *reel_error(void) {
    return published;
}

const char *reel_version(void) {
    return REEL_VERSION_TEXT;
}

const char *reel_status_name(reel_status status) {
#define NAME(code)                                                                                                     \
    case code: return #code
    switch (status) {
        NAME(REEL_OK);
        NAME(REEL_NOT_READY);
        NAME(REEL_INVALID);
        NAME(REEL_STALE);
        NAME(REEL_NOT_FOUND);
        NAME(REEL_UNSUPPORTED);
        NAME(REEL_OUT_OF_MEMORY);
        NAME(REEL_COMPILE_FAILED);
        NAME(REEL_CAPTURE_FAILED);
        NAME(REEL_CHECK_FAILED);
        NAME(REEL_DRIVER_FAILED);
        NAME(REEL_DEVICE_LOST);
        NAME(REEL_IO_FAILED);
    }
    return "an unknown status";
}
