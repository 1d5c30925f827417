/* One program runs at a time. All its calls are made on other threads, so that the caller can report a hang. */
#include "threaded/trial.h"

#include "threaded/search.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SECONDS_WITHOUT_PROGRESS = 30 };

static struct {
    struct objects *objects;
    struct history history;
    pthread_barrier_t start;
    sem_t ended;
    atomic_uint ticks;
    atomic_bool is_broken;
    char message[640], seed_line[64];
} trial;

static struct sigaction former_actions[NSIG];

static void print_seed(int number) {
    ssize_t written = write(STDOUT_FILENO, trial.seed_line, strlen(trial.seed_line));
    (void)written;
    sigaction(number, &former_actions[number], NULL);
    raise(number);
}

void name_the_seed_on_signals(void) {
    for (const int *number = (const int[]){SIGSEGV, SIGABRT, SIGALRM, SIGTERM, 0}; *number; number++)
        sigaction(*number, &(struct sigaction){.sa_handler = print_seed}, &former_actions[*number]);
}

static void report(const char *fault, const char *detail) {
    snprintf(trial.message, sizeof trial.message, "seed %llu, %s: %s", (unsigned long long)trial.history.seed, fault,
             detail);
}

/* Keeps the first fault, since later ones may only follow from it. */
static void break_off(const char *fault, const char *detail) {
    if (!atomic_exchange(&trial.is_broken, true)) report(fault, detail);
}

/* Relaxed, so that the ticks add no order between the threads that would hide a race from ThreadSanitizer. */
static unsigned tick(void) {
    return atomic_fetch_add_explicit(&trial.ticks, 1, memory_order_relaxed) + 1;
}

static void make_calls(struct thread_calls *calls) {
    unsigned thread = (unsigned)(calls - trial.history.threads);
    for (struct call *call = calls->calls; call < calls->calls + calls->count && !trial.is_broken; call++) {
        prepare_call(trial.objects, thread, call);
        /* With few cores, a thread that never slept would make all its calls before the next thread's first. */
        if (call->value % 4 == 0) usleep(1);
        call->began = tick();
        reel_status status = perform_call(trial.objects, &trial.history, thread, call);
        unsigned returned = tick();
        if (status == REEL_OK)
            note_result(trial.objects, thread, call);
        else
            break_off("a call failed", reel_error());
        call->returned = returned;
    }
}

static void *run_thread(void *calls) {
    pthread_barrier_wait(&trial.start);
    make_calls(calls);
    return NULL;
}

static reel_status run_program(void) {
    reel_device_info before, after;
    pthread_t threads[MAX_THREADS];
    unsigned count = trial.history.thread_count;
    TRY_CALL(reel_device_get_info(trial.objects->device, &before));
    TRY_CALL(objects_create(trial.objects, &trial.history));
    pthread_barrier_init(&trial.start, NULL, count);
    for (unsigned i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, run_thread, &trial.history.threads[i]) != 0) abort();
    for (unsigned i = 0; i < count; i++) pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&trial.start);
    make_calls(&trial.history.threads[FINAL_THREAD]);
    TRY_CALL(objects_release(trial.objects));
    TRY_CALL(reel_device_sync(trial.objects->device));
    TRY_CALL(reel_device_get_info(trial.objects->device, &after));
    if (after.live_objects != before.live_objects || after.memory_used != before.memory_used)
        break_off("a leak", "live_objects or memory_used is not back where it was");
    return REEL_OK;
}

static void *run_and_signal_the_end(void *unused) {
    if (run_program() != REEL_OK) break_off("making or releasing the objects failed", reel_error());
    sem_post(&trial.ended);
    return unused;
}

static bool ends_without_a_hang(void) {
    for (unsigned idle_seconds = 0, ticks = 0; idle_seconds < SECONDS_WITHOUT_PROGRESS; ticks = trial.ticks) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec++;
        if (sem_timedwait(&trial.ended, &deadline) == 0) return true;
        idle_seconds = ticks == trial.ticks ? idle_seconds + 1 : 0;
    }
    return false;
}

static void count_calls(struct tally *tally) {
    for (unsigned thread = 0; thread < trial.history.thread_count; thread++)
        for (unsigned i = 0; i < trial.history.threads[thread].count; i++) {
            const struct call *call = &trial.history.threads[thread].calls[i];
            tally->calls[call->kind]++;
            tally->overlapping += call->returned > call->began + 1;
        }
}

static enum outcome judge(struct tally *tally) {
    const struct call *read;
    char detail[128];
    enum verdict verdict = search_for_order(&trial.history, MAX_SEARCH_STATES, &read);
    count_calls(tally);
    tally->legal += verdict == LEGAL;
    tally->undecided += verdict == UNDECIDED;
    if (verdict != ILLEGAL) return PASSED;
    snprintf(detail, sizeof detail, "see the read of buffer %u that began at %u", read->from, read->began);
    report(read->seen != read->also_seen ? "an op was torn" : "no order of the calls gives these reads", detail);
    return NO_LEGAL_ORDER;
}

enum outcome try_seed(struct objects *objects, uint64_t seed, struct tally *tally, const char **out_message) {
    pthread_t thread;
    snprintf(trial.seed_line, sizeof trial.seed_line, "    seed %llu was running\n", (unsigned long long)seed);
    history_generate(seed, &trial.history);
    trial.objects = objects;
    trial.ticks = 0;
    sem_init(&trial.ended, 0, 0);
    if (pthread_create(&thread, NULL, run_and_signal_the_end, NULL) != 0) abort();
    if (ends_without_a_hang()) {
        pthread_join(thread, NULL);
        sem_destroy(&trial.ended);
    } else {
        break_off("a hang", "no call begins or returns any more");
    }
    enum outcome outcome = trial.is_broken ? BROKEN : judge(tally);
    if (outcome != PASSED) history_print(&trial.history, stdout);
    *out_message = trial.message;
    return outcome;
}
