/* A measurement in a process of its own: what comes back from it, and how each way of ending is reported. */
#include "process.h"
#include "support/test.h"
#include "totals.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { AMPLE_SECONDS = 100 };

struct report {
    bool survived;
    int failures;
    char text[512];
};

static struct report run_child(void (*body)(void *user), void *user, unsigned seconds) {
    struct report report = {.failures = -totals->failures};
    FILE *file = tmpfile();
    int original = dup(STDOUT_FILENO);
    CHECK(file && original >= 0 && fflush(stdout) == 0 && dup2(fileno(file), STDOUT_FILENO) >= 0);
    report.survived = attempt_in_child("the row", seconds, body, user);
    CHECK(fflush(stdout) == 0 && dup2(original, STDOUT_FILENO) >= 0 && close(original) == 0);
    CHECK(pread(fileno(file), report.text, sizeof report.text - 1, 0) >= 0 && fclose(file) == 0);
    report.failures += totals->failures;
    return report;
}

static int rows_in_this_process;

static void count_row(void *seen) {
    *(int *)seen = ++rows_in_this_process;
    totals->targets_judged++;
    puts("a figure");
}

static void run_two_rows(void *unused) {
    (void)unused;
    int *seen = allocate_shared(2 * sizeof *seen), judged = totals->targets_judged;
    for (int row = 0; row < 2; row++) {
        struct report report = run_child(count_row, &seen[row], AMPLE_SECONDS);
        CHECK(report.survived && report.failures == 0 && strcmp(report.text, "a figure\n") == 0);
        CHECK_EQUAL(seen[row], 1);
    }
    CHECK_EQUAL(totals->targets_judged, judged + 2);
}

TEST(rows_start_afresh_and_hand_back_their_figures) {
    CHECK(attempt("two rows", run_two_rows, NULL));
}

static void check_failure(void (*body)(void *user), unsigned seconds, const char *wanted) {
    struct report report = run_child(body, NULL, seconds);
    CHECK(!report.survived);
    CHECK_EQUAL(report.failures, 1);
    CHECK_CONTAINS(report.text, wanted);
    CHECK(attempt("the rows after it", run_two_rows, NULL));
}

static void give_up(void *unused) {
    (void)unused;
    fail("the bits differ");
}

TEST(a_failing_child_is_reported_once) {
    check_failure(give_up, AMPLE_SECONDS, "FAILED the row: the bits differ");
}

/* No sanitizer catches this signal, and it leaves no core file. */
static void crash(void *unused) {
    (void)unused;
    raise(SIGKILL);
}

TEST(a_crashing_child_is_reported) {
    check_failure(crash, AMPLE_SECONDS, "FAILED the row: its process was ended by signal 9");
}

static void leave_quietly(void *unused) {
    (void)unused;
    _exit(0);
}

TEST(a_child_that_exits_before_its_end_is_reported) {
    check_failure(leave_quietly, AMPLE_SECONDS, "FAILED the row: its process exited early, with status 0");
}

static void hang(void *unused) {
    (void)unused;
    for (;;) pause();
}

TEST(a_hanging_child_is_stopped) {
    check_failure(hang, 1, "FAILED the row: its process was stopped after 1 s");
}
