/* Threads that work in the background of somebody else's program. */
#ifndef REEL_BASE_THREAD_H
#define REEL_BASE_THREAD_H

#include "base/error.h"

#include <stdatomic.h>

/* The thread is detached, and blocks all signals, so that the program's own threads get them. */
reel_status rl_start_thread(void *(*run)(void *argument), void *argument);

/* Exit handlers run in reverse, so those of the driver's compiler, which is loaded late, would run before one that
 * waits for a compiling thread. An early handler runs before them all, if the main thread both adds it and exits. */
struct early_exit_handler {
    void (*run)(void);
    atomic_bool is_added;
};

/* Takes a static one. It does nothing on any other thread than the main one, or if the handler was added before. */
void rl_add_early_exit_handler(struct early_exit_handler *handler);

#endif
