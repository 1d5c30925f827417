/* Threads that lend a hand. Whoever owns a job works on it too, so a job ends even if no helper ever comes. */
#ifndef REEL_CPU_POOL_H
#define REEL_CPU_POOL_H

#include "base/heap.h"

#include <pthread.h>
#include <stdatomic.h>

enum { CPU_MAX_THREADS = 256 };

/* A piece of a job that any thread may take. */
struct job_ticket {
    struct job_ticket *next;
    struct job *job;
};

struct job {
    /* `worker` tells apart the threads of one pool: its helpers count from 1. */
    void (*run)(struct job *job, struct job_ticket *ticket, size_t worker);
    size_t unfinished; /* tickets; guarded by the pool's lock */
};

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t for_helpers, for_owners;
    struct job_ticket *tickets;
    ARRAY(pthread_t) helpers;
    size_t numbered; /* helpers that have taken their number */
    bool stopping;
    const void *_Atomic slow[61]; /* hashed: the kinds of loop whose items took long the last time */
};

#define POOL_INITIALIZER                                                                                               \
    {                                                                                                                  \
        .lock = PTHREAD_MUTEX_INITIALIZER, .for_helpers = PTHREAD_COND_INITIALIZER,                                    \
        .for_owners = PTHREAD_COND_INITIALIZER                                                                         \
    }

/* Sees to it that there are at least that many. */
reel_status rl_cpu_pool_hire(struct pool *pool, size_t helpers);
void rl_cpu_pool_stop(struct pool *pool);
/* For the job's owner, and for its running tickets. */
void rl_cpu_pool_post(struct pool *pool, struct job *job, struct job_ticket *ticket);
/* Returns when every ticket of the job has run. Meanwhile it takes those of no other job, which might block. */
void rl_cpu_pool_finish(struct pool *pool, struct job *job, size_t worker);

/* Items that may run in any order, and at the same time. */
struct loop {
    void (*run)(const void *user, uint64_t first, uint64_t end);
    const void *user;
    const void *kind; /* loops of one kind are expected to cost alike */
    uint64_t count;
};

/* Runs it on up to `threads` threads, or on the caller's alone if it is over before others could wake. */
void rl_cpu_pool_spread(struct pool *pool, size_t threads, const struct loop *loop);

/* The process's signals are not for threads that it does not know of. Those started by `body` inherit this. */
reel_status rl_without_signals(reel_status (*body)(void *user), void *user);
reel_status rl_thread_start(pthread_t *out, void *(*main)(void *user), void *user);

#endif
