/* A library that stands between Reel and a driver, cuBLAS and cuFFT, real or not. It counts calls and objects, and
 * fails the calls that a test chooses. REEL_SHIM_LOG=1 prints each call.
 *
 * A call that fails is not passed on, unless it releases something: nobody could mend a failed release. */
#ifndef REEL_TESTS_SHIM_H
#define REEL_TESTS_SHIM_H

#include "cuda/driver_api.h"

#include <stdbool.h>

enum { DRIVER_ERROR_UNKNOWN = 999 };

struct shim {
    const char *driver, *cublas, *cufft; /* the files behind it */
    struct driver_api real;              /* for the test's own calls, once Reel has opened a device */

    size_t countdown;         /* the call that brings this to 0 fails */
    const char *only;         /* if set, no other function counts down */
    bool spares_thread_calls; /* those that get, push and pop the context do not count down */
    const char *refused[3];   /* functions that fail every time */
    int error;                /* the CUresult of a failure; a library gives its nearest */
    const char *failed;       /* the last function that was failed */

    size_t (*calls_of)(const char *function);
    /* Of "allocations", "pools", "streams", "events", "modules", "graphs", "executables", "context retains",
     * "link states", "open captures", "cuBLAS handles" or "cuFFT plans". */
    long (*live)(const char *kind);
    const char *(*first_live_kind)(void); /* NULL if every count is 0 */
};

#endif
