/* Status, errors and the version. These functions never block, and mean the same in a capture.
 * Inside a capture or a step the first failure of a call on that stream also sticks: later calls
 * on it do nothing and repeat it, and only the end clears it. One check is enough. */
#ifndef REEL_STATUS_H
#define REEL_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum reel_status {
    REEL_OK = 0,
    REEL_NOT_READY,      /* the timeout passed */
    REEL_INVALID,        /* a bad argument */
    REEL_STALE,          /* a released handle, one of a closed device, or one from before a fork */
    REEL_NOT_FOUND,      /* no such GPU, file or name */
    REEL_UNSUPPORTED,    /* by this device or driver, or a library is missing */
    REEL_OUT_OF_MEMORY,  /* on the device or the host; the call may be tried again */
    REEL_COMPILE_FAILED, /* the message holds the compiler's log */
    REEL_CAPTURE_FAILED, /* a call that a capture cannot hold */
    REEL_CHECK_FAILED,   /* check mode caught a false declaration, in a kernel's code or in what an op changed */
    REEL_DRIVER_FAILED,  /* the driver or a vendor library said no */
    REEL_DEVICE_LOST,    /* a fault that only a new process clears */
    REEL_IO_FAILED,      /* a file cannot be read or written */
} reel_status;

/* The constant's name, as in "REEL_STALE". Static text. */
const char *reel_status_name(reel_status status);
/* This thread's last failure, in words. Good until its next failure; a success leaves it alone. */
const char *reel_error(void);
/* Of the library in use, as in "0.2.0". Static text. */
const char *reel_version(void);

#ifdef __cplusplus
}
#endif

#endif
