/* Threads that defer forks hold a lock for reading, and a fork takes it for writing. */
#include "base/fork.h"

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

/* The loader may itself be waiting for the thread that forks: when that thread is in a library's constructor, or,
 * before glibc 2.36, for the lock on the list of fork handlers. The fork then goes ahead, so the parent never hangs. */
enum { LONGEST_WAIT_SECONDS = 10 };

/* It prefers the writer, so that threads which load modules in a loop cannot starve a fork. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static _Thread_local bool locked_for_fork;

void rl_forks_defer(void) {
    pthread_rwlock_rdlock(&lock);
}

void rl_forks_allow(void) {
    pthread_rwlock_unlock(&lock);
}

static void before_fork(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LONGEST_WAIT_SECONDS;
    locked_for_fork = pthread_rwlock_timedwrlock(&lock, &deadline) == 0;
}

static void unlock_after_fork(void) {
    if (locked_for_fork) pthread_rwlock_unlock(&lock);
}

/* The lock may count threads that the child lacks, so it is made anew. ThreadSanitizer sees only the unlocking. */
static void after_fork_in_child(void) {
    unlock_after_fork();
    lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

/* A fork that has begun skips handlers that are registered later, so the first use would be too late. */
__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(before_fork, unlock_after_fork, after_fork_in_child);
}
