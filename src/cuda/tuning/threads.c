/* Starts the threads, and counts them. */
#include "cuda/tuning/threads.h"

#include "base/thread.h"

#include <unistd.h>

enum { MOST_THREADS = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;
static struct tuning_thread threads[MOST_THREADS]; /* a place with no GPU is free */
static bool is_exiting;
static _Atomic pid_t process; /* that has the threads; a forked child has none, and its lock may be taken */

void rl_stop_tuning_threads(const struct gpu *gpu) {
    if (process != getpid()) return;
    pthread_mutex_lock(&lock);
    is_exiting |= !gpu;
    for (size_t i = 0; i < MOST_THREADS; i++)
        if (threads[i].gpu && (!gpu || threads[i].gpu == gpu)) *threads[i].gives_up = true;
    for (size_t i = 0; i < MOST_THREADS; i++)
        while (threads[i].gpu && (!gpu || threads[i].gpu == gpu)) pthread_cond_wait(&ended, &lock);
    pthread_mutex_unlock(&lock);
}

static void finish_at_exit(void) {
    rl_stop_tuning_threads(NULL);
}

void rl_watch_for_exit(void) {
    static struct early_exit_handler handler = {.run = finish_at_exit};
    rl_add_early_exit_handler(&handler);
}

static void *run(void *argument) {
    struct tuning_thread *self = argument;
    struct context_guard guard;
    (void)rl_gpu_enter(self->gpu, RELAXED, &guard);
    self->job(self->user);
    (void)rl_gpu_leave(&guard, REEL_OK);
    pthread_mutex_lock(&lock);
    self->end(self->user);
    *self = (struct tuning_thread){0};
    pthread_cond_broadcast(&ended);
    pthread_mutex_unlock(&lock);
    return NULL;
}

static bool start_thread(struct tuning_thread wanted) {
    struct tuning_thread *place = threads;
    while (place < threads + MOST_THREADS && place->gpu) place++;
    if (is_exiting || place == threads + MOST_THREADS || (!process && atexit(finish_at_exit) != 0)) return false;
    process = getpid();
    *place = wanted;
    if (rl_start_thread(run, place) == REEL_OK) return true;
    *place = (struct tuning_thread){0};
    return false;
}

bool rl_start_tuning_thread(struct tuning_thread wanted) {
    rl_watch_for_exit();
    if (process && process != getpid()) return false;
    pthread_mutex_lock(&lock);
    bool has_started = start_thread(wanted);
    pthread_mutex_unlock(&lock);
    return has_started;
}

bool rl_begin_reading_code(struct gpu *gpu, uint64_t epoch) {
    pthread_rwlock_rdlock(&gpu->code_lock);
    if (gpu->code_epoch == epoch) return true;
    pthread_rwlock_unlock(&gpu->code_lock);
    return false;
}

void rl_end_reading_code(struct gpu *gpu) {
    pthread_rwlock_unlock(&gpu->code_lock);
}

void rl_end_code_epoch(struct gpu *gpu) {
    if (process && process != getpid()) return;
    pthread_rwlock_wrlock(&gpu->code_lock);
    gpu->code_epoch++;
    pthread_rwlock_unlock(&gpu->code_lock);
}
