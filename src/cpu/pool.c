/* The CPU device's helper threads, and how a loop is spread on them. */
#include "cpu/pool.h"

#include "base/clock.h"
#include "cpu/rounding.h"

#include <signal.h>

enum {
    WORTH_SPREADING_NS = 100000, /* several times what waking a thread costs */
    STRETCHES_PER_THREAD = 8,    /* so that uneven items even out */
};

reel_status rl_without_signals(reel_status (*body)(void *user), void *user) {
    /* Faults stay open, for debuggers and sanitizers to report. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    reel_status status = body(user);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

struct thread_start {
    pthread_t *thread;
    void *(*main)(void *user);
    void *user;
};

/* A thread inherits its creator's rounding mode, and results may not depend on who happened to start it. */
static reel_status start_thread(void *user) {
    const struct thread_start *start = user;
    fenv_t before = rl_use_default_rounding();
    int error = pthread_create(start->thread, NULL, start->main, start->user);
    fesetenv(&before);
    return error ? FAIL(REEL_OUT_OF_MEMORY, "the CPU device cannot start a thread: %s", strerror(error)) : REEL_OK;
}

reel_status rl_thread_start(pthread_t *out, void *(*main)(void *user), void *user) {
    return rl_without_signals(start_thread, &(struct thread_start){out, main, user});
}

/* Takes the ticket that `link` points at. The lock is held before and after. */
static void run_ticket(struct pool *pool, struct job_ticket **link, size_t worker) {
    struct job_ticket *ticket = *link;
    struct job *job = ticket->job;
    *link = ticket->next;
    pthread_mutex_unlock(&pool->lock);
    job->run(job, ticket, worker);
    pthread_mutex_lock(&pool->lock);
    if (--job->unfinished == 0) pthread_cond_broadcast(&pool->for_owners);
}

static void *help(void *user) {
    struct pool *pool = user;
    pthread_setname_np(pthread_self(), "reel helper");
    pthread_mutex_lock(&pool->lock);
    size_t worker = ++pool->numbered;
    while (!pool->stopping) {
        if (pool->tickets)
            run_ticket(pool, &pool->tickets, worker);
        else
            pthread_cond_wait(&pool->for_helpers, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

reel_status rl_cpu_pool_hire(struct pool *pool, size_t helpers) {
    pthread_mutex_lock(&pool->lock);
    reel_status status = RESERVE(pool->helpers, helpers);
    while (status == REEL_OK && pool->helpers.count < helpers) {
        status = rl_thread_start(&pool->helpers.items[pool->helpers.count], help, pool);
        if (status == REEL_OK) pool->helpers.count++;
    }
    pthread_mutex_unlock(&pool->lock);
    return status;
}

void rl_cpu_pool_stop(struct pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->for_helpers);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->helpers.count; i++) pthread_join(pool->helpers.items[i], NULL);
    free(pool->helpers.items);
    pthread_cond_destroy(&pool->for_helpers);
    pthread_cond_destroy(&pool->for_owners);
    pthread_mutex_destroy(&pool->lock);
}

void rl_cpu_pool_post(struct pool *pool, struct job *job, struct job_ticket *ticket) {
    pthread_mutex_lock(&pool->lock);
    *ticket = (struct job_ticket){pool->tickets, job};
    pool->tickets = ticket;
    job->unfinished++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->for_helpers);
    pthread_cond_broadcast(&pool->for_owners);
}

void rl_cpu_pool_finish(struct pool *pool, struct job *job, size_t worker) {
    pthread_mutex_lock(&pool->lock);
    while (job->unfinished) {
        struct job_ticket **link = &pool->tickets;
        while (*link && (*link)->job != job) link = &(*link)->next;
        if (*link)
            run_ticket(pool, link, worker);
        else
            pthread_cond_wait(&pool->for_owners, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
}

struct shared_loop {
    struct job job;
    const struct loop *loop;
    uint64_t stretch;
    _Atomic uint64_t next;
};

static void run_stretches(struct job *job, struct job_ticket *ticket, size_t worker) {
    (void)ticket, (void)worker;
    struct shared_loop *shared = (struct shared_loop *)job;
    const struct loop *loop = shared->loop;
    for (;;) {
        uint64_t first = atomic_fetch_add_explicit(&shared->next, shared->stretch, memory_order_relaxed);
        if (first >= loop->count) return;
        loop->run(loop->user, first, MIN(first + shared->stretch, loop->count));
    }
}

static void share_loop(struct pool *pool, size_t threads, const struct loop *loop, uint64_t first) {
    uint64_t left = loop->count - first;
    size_t helpers = (size_t)MIN(threads, left) - 1;
    struct shared_loop shared = {{run_stretches, 0}, loop, MAX(left / (threads * STRETCHES_PER_THREAD), 1), first};
    struct job_ticket tickets[CPU_MAX_THREADS];
    (void)rl_cpu_pool_hire(pool, helpers); /* with fewer it is only slower */
    for (size_t i = 0; i < helpers; i++) rl_cpu_pool_post(pool, &shared.job, &tickets[i]);
    run_stretches(&shared.job, NULL, 0);
    rl_cpu_pool_finish(pool, &shared.job, 0);
}

/* The first item shows what the rest will cost. Where items are few and slow, running one alone would waste much of
 * the gain, so a kind that was slow the last time is shared out at once. */
void rl_cpu_pool_spread(struct pool *pool, size_t threads, const struct loop *loop) {
    if (threads == 1 || loop->count <= 1) {
        loop->run(loop->user, 0, loop->count);
        return;
    }
    const void *_Atomic *slow = &pool->slow[(uintptr_t)loop->kind % COUNT_OF(pool->slow)];
    uint64_t began = rl_now_ns();
    if (atomic_load_explicit(slow, memory_order_relaxed) == loop->kind) {
        share_loop(pool, threads, loop, 0);
        if (rl_now_ns() - began < WORTH_SPREADING_NS) atomic_store_explicit(slow, NULL, memory_order_relaxed);
        return;
    }
    loop->run(loop->user, 0, 1);
    uint64_t item_ns = rl_now_ns() - began + 1;
    if (item_ns > WORTH_SPREADING_NS) atomic_store_explicit(slow, loop->kind, memory_order_relaxed);
    if (loop->count - 1 > WORTH_SPREADING_NS / item_ns)
        share_loop(pool, threads, loop, 1);
    else
        loop->run(loop->user, 1, loop->count);
}
