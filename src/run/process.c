/* What happens as the library is loaded, at the first graph, in a fork and at exit. */
#include "run/process.h"

#include "base/thread.h"
#include "cuda/gpu.h"
#include "run/guest.h"
#include "run/real.h"
#include "run/settings.h"

#include <pthread.h>

/* It tells the command that the driver which it found is this library. */
const int reel_run_marker = 1;

static atomic_bool has_started;

static void finish_compiling(void) {
    if (!rl_run.is_forked) rl_guests_finish();
}

static struct early_exit_handler before_exit = {.run = finish_compiling};

static void note_fork(void) {
    rl_run.is_forked = has_started;
}

static void start(void) {
    static const char *const files[] = {REAL_DRIVER, NULL};
    int version = 0;
    rl_driver_library.files = files;
    rl_driver_library.variable = "";
    has_started = true;
    if (rl_driver_start(&version) != REEL_OK) rl_run.why_off = "Reel needs a driver for CUDA 12.4 or later";
    if (atexit(finish_compiling) != 0) rl_run.why_off = "the host has no memory";
}

bool rl_run_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    rl_add_early_exit_handler(&before_exit);
    return !rl_run.why_off;
}

__attribute__((constructor)) static void load(void) {
    if (pthread_atfork(NULL, NULL, note_fork) != 0) rl_run.why_off = "the host has no memory";
    rl_add_early_exit_handler(&before_exit);
}
