/* The report is written at once, so that those of several processes do not mix. */
#include "run/report.h"

#include <inttypes.h>
#include <stdio.h>

static const char *why_not_served(const struct follower_report *report) {
    if (*report->why_not_served || report->served_launches) return report->why_not_served;
    return "it was not launched often enough, or not after its kernels were compiled and the GPU was idle. Remedy: "
           "none if it is short-lived; else run the program again with a warm cache, or with --wait";
}

static void add_report(const struct follower_report *report, struct text *text) {
    const char *why = why_not_served(report);
    rl_text_print(text,
                  "reel: graph %zu: %" PRIu64 " launches, %" PRIu64 " through Reel; %" PRIu64 " patches, %" PRIu64
                  " updates\n",
                  report->number, report->launches, report->served_launches, report->patches, report->updates);
    if (*why) rl_text_print(text, "  It runs as the program made it, because %s.\n", why);
    if (report->explanation) rl_text_print(text, "%s", report->explanation);
    if (report->tuning) rl_text_print(text, "%s", report->tuning);
}

void rl_print_reports(const struct follower_report *reports, size_t count, size_t made) {
    struct text text = {0};
    for (size_t i = 0; i < count; i++)
        if (reports[i].number) add_report(&reports[i], &text);
    if (!made) rl_text_print(&text, "reel: the program made no graphs\n");
    if (made > count) rl_text_print(&text, "reel: and %zu more graphs\n", made - count);
    if (text.bytes.count) fwrite(text.bytes.items, 1, text.bytes.count, stderr);
    free(text.bytes.items);
}

void rl_report_free(struct follower_report *report) {
    free(report->explanation);
    free(report->tuning);
}
