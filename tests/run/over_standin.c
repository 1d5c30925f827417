/* The driver API program of standin/, alone and under `reel run`. */
#include "comparison.h"
#include "support/test.h"

#include <stdlib.h>

enum { SECONDS = 60 };

/* Gives what Reel printed. The option is "--wait", which also demands the report that the program expects, or "--". */
static const char *compare(const char *option, const char *route, const char *scenario) {
    static struct process alone, under_reel;
    const char *scratch = enter_scratch();
    const char *const *settings =
        WORDS(formatted("LD_LIBRARY_PATH=%s", DRIVER_FOLDER), formatted("XDG_RUNTIME_DIR=%s", scratch),
              formatted("REEL_CACHE_DIR=%s/cache", scratch), "REEL_LIBCUDA", "REEL_RUN", "REEL_PLAN");
    start_process(&alone, SECONDS, settings, WORDS(PROGRAM_PATH, route, scenario));
    finish_process(&alone);
    start_process(&under_reel, SECONDS, settings,
                  WORDS(COMMAND_PATH, "run", "--report", option, PROGRAM_PATH, route, scenario));
    finish_process(&under_reel);
    leave_scratch();
    int faults = count_differences(&alone, &under_reel, 0);
    if (strcmp(option, "--wait") == 0) faults += count_unmet_expectations(&under_reel);
    if (faults) print_errors("alone", &alone);
    if (faults) print_errors("under Reel", &under_reel);
    fflush(stdout);
    CHECK_EQUAL(faults, 0);
    return under_reel.errors;
}

static int count_in(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text++) count++;
    return count;
}

TEST(a_program_that_links_to_the_drivers_symbols) {
    compare("--wait", "symbols", "graphs");
}

TEST(a_program_that_asks_for_the_drivers_functions) {
    compare("--wait", "lookup", "graphs");
}

TEST(a_program_with_per_thread_streams) {
    compare("--wait", "per-thread", "graphs");
}

TEST(the_same_while_reel_compiles_in_the_background) {
    compare("--", "lookup", "graphs");
}

TEST(the_report_counts_and_explains) {
    const char *report = compare("--wait", "symbols", "updates");
    CHECK_CONTAINS(report, "reel: graph 1: 19 launches, 16 through Reel; 5 patches, 2 updates\n  It runs as");
    CHECK_CONTAINS(report, "\n  Nodes: 10, of which 10 are kernels.\n");
}

TEST(an_executed_child_has_its_own_report_and_a_forked_one_none) {
    CHECK_EQUAL(count_in(compare("--wait", "symbols", "children"), "reel: "), 2);
}

TEST(a_fault_gives_the_drivers_statuses) {
    compare("--wait", "lookup", "fault");
}

TEST(without_waiting_reel_takes_over_once_it_has_compiled) {
    const char *report = compare("--", "lookup", "until_reel_serves");
    CHECK_CONTAINS(report, " launches, 3 through Reel;");
    CHECK(strtol(report + strlen("reel: graph 1: "), NULL, 10) >= 18);
}

TEST(a_program_may_exit_while_reel_compiles) {
    CHECK_CONTAINS(compare("--", "symbols", "exit_while_compiling"), "2 launches, 0 through Reel;");
}

TEST(a_program_may_exit_inside_a_launch) {
    compare("--wait", "symbols", "exit_inside_a_launch");
}

TEST(the_comparison_notices_other_output_and_another_report) {
    static struct process alone = {.output = "expect graph 1: 4 launches, 1 to 2 through Reel; in it; because odd\n"
                                             "the end\n"},
                          other;
    other = alone;
    CHECK_EQUAL(count_differences(&alone, &other, 0), 0);
    other.code = 1;
    other.output[0] = 'E';
    CHECK_EQUAL(count_differences(&alone, &other, 0), 2);
    static const char *const reports[] = {"4 launches, 2 through Reel\n  odd", "5 launches, 2 through Reel\n  odd",
                                          "4 launches, 3 through Reel\n  odd", "4 launches, 0 through Reel\n  odd",
                                          "4 launches, 2 through Reel\n  even\nodd"};
    for (size_t i = 0; i < sizeof reports / sizeof *reports; i++) {
        snprintf(alone.errors, sizeof alone.errors, "reel: graph 1: %s", reports[i]);
        CHECK_EQUAL(count_unmet_expectations(&alone), i > 0);
    }
}
