/* A new thread has the signal mask of the one that makes it. */
#include "base/thread.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

reel_status rl_start_thread(void *(*run)(void *argument), void *argument) {
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) return FAIL(REEL_OUT_OF_MEMORY, "the system gives no thread to compile on");
    pthread_detach(thread);
    return REEL_OK;
}

/* The C library's way to give a thread a destructor, which C++ uses for thread_local. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *address_in_library);

static void run_handler(void *handler) {
    ((struct early_exit_handler *)handler)->run();
}

void rl_add_early_exit_handler(struct early_exit_handler *handler) {
    static char in_this_library;
    if (!handler->is_added && gettid() == getpid())
        handler->is_added = __cxa_thread_atexit_impl(run_handler, handler, &in_this_library) == 0;
}
