/* model_run FIRST_SEED COUNT [THREADS]: a long run of random programs, on the device that REEL_DEVICE names. Each
 * thread opens the device for itself. */
#include "model/search.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_THREADS = 64, MAX_FAILURES = 4, SECONDS_TO_SHRINK = 4, SECONDS_WITHOUT_PROGRESS = 30 };

static atomic_ullong next_seed, passed, failures, running[MAX_THREADS];
static unsigned long long end_seed, threads = 1;
static struct tally tally;

static void report_signal(int number) {
    const char *words = number == SIGALRM   ? "\nFAIL: a hang, with these seeds running:"
                        : number == SIGTERM ? "\nStopped from outside, with these seeds running:"
                                            : "\nFAIL: a crash, with these seeds running:";
    char digits[24];
    bool written = write(STDOUT_FILENO, words, strlen(words)) > 0;
    for (size_t i = 0; written && i < threads; i++) {
        size_t at = sizeof digits;
        if (i + 1 == threads) digits[--at] = '\n';
        unsigned long long seed = running[i];
        do digits[--at] = (char)('0' + seed % 10);
        while (seed /= 10);
        digits[--at] = ' ';
        written = write(STDOUT_FILENO, digits + at, sizeof digits - at) > 0;
    }
    signal(number, SIG_DFL);
    raise(number);
}

static void *work(void *user) {
    atomic_ullong *shown = user;
    struct runner runner = {.tally = &tally};
    struct finding finding;
    if (runner_open(&runner) != REEL_OK) {
        printf("FAIL: %s\n", reel_error());
        failures += MAX_FAILURES;
    }
    for (unsigned long long seed; failures < MAX_FAILURES && (seed = next_seed++) < end_seed;) {
        *shown = seed;
        alarm(SECONDS_WITHOUT_PROGRESS);
        if (try_seed(&runner, seed, &finding)) {
            passed++;
            continue;
        }
        failures++;
        printf("FAIL: seed %llu, %s\n", (unsigned long long)finding.seed, finding.message);
        shrink(&runner, &finding, SECONDS_TO_SHRINK);
        flockfile(stdout);
        finding_print(&finding, stdout);
        funlockfile(stdout);
    }
    failures += reel_device_close(runner.device) != REEL_OK;
    return NULL;
}

int main(int count, char **arguments) {
    if (count == 4) threads = strtoull(arguments[3], NULL, 10);
    if (count < 3 || count > 4 || threads < 1 || threads > MAX_THREADS) {
        fprintf(stderr, "usage: model_run FIRST_SEED COUNT [THREADS]\n");
        return 2;
    }
    next_seed = strtoull(arguments[1], NULL, 10);
    end_seed = next_seed + strtoull(arguments[2], NULL, 10);
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (const int *number = (const int[]){SIGSEGV, SIGABRT, SIGALRM, SIGTERM, 0}; *number; number++)
        signal(*number, report_signal);

    double start = seconds_now();
    pthread_t workers[MAX_THREADS];
    size_t started = 0, statements = 0;
    while (started < threads && !pthread_create(&workers[started], NULL, work, &running[started])) started++;
    for (size_t i = 0; i < started; i++) pthread_join(workers[i], NULL);
    for (int kind = 0; kind < KINDS; kind++) statements += tally.statements[kind];
    printf("%llu programs passed in %.1f s: %zu statements, %zu graphs with branches, %zu early starts, %zu patches, "
           "%zu rebuilds\n",
           (unsigned long long)passed, seconds_now() - start, statements, (size_t)tally.branched_graphs,
           (size_t)tally.early_starts, (size_t)tally.patches, (size_t)tally.rebuilds);
    return failures || !started;
}
