/* Compares outputs line by line, and reads the report. */
#include "comparison.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PRINTED = 30 };

static int length_of(const char *line) {
    return (int)strcspn(line, "\n");
}

static const char *after(const char *line) {
    line += length_of(line);
    return line + (*line != '\0');
}

static const char *last_line(const char *text) {
    while (*after(text)) text = after(text);
    return text;
}

static int check_end(const char *title, const struct process *process, int code) {
    const char *line = last_line(process->output);
    if (process->code == code && strcmp(line, "the end\n") == 0) return 0;
    printf("    %s it %s %d, after: %.*s\n", title, process->code > KILLED_BY ? "died of signal" : "exited with",
           process->code % KILLED_BY, length_of(line), line);
    return 1;
}

int count_differences(const struct process *alone, const struct process *under_reel, int code) {
    int faults = check_end("alone", alone, code) + check_end("under Reel", under_reel, code);
    for (const char *a = alone->output, *b = under_reel->output; *a || *b; a = after(a), b = after(b)) {
        if (length_of(a) == length_of(b) && memcmp(a, b, (size_t)length_of(a)) == 0) continue;
        if (faults++ < MOST_PRINTED)
            printf("    alone:      %.*s\n    under Reel: %.*s\n", length_of(a), a, length_of(b), b);
    }
    return faults;
}

/* The line reads "graph 1: 4 launches, 2 to 3 through Reel; in NAME; because WORDS". */
static bool is_met(const char *line, const char *report) {
    const char *counts = strstr(line, ", ") + strlen(", "), *reason = strstr(line, "; because ") + strlen("; because ");
    const char *start = formatted("reel: %.*s", (int)(counts - line), line), *found = strstr(report, start);
    char *rest;
    long least = strtol(counts, &rest, 10), most = strtol(rest + strlen(" to "), NULL, 10);
    long served = found ? strtol(found + strlen(start), NULL, 10) : -1;
    if (!found || served < least || served > most) return false;
    return memmem(after(found), (size_t)length_of(after(found)), reason, (size_t)length_of(reason)) != NULL;
}

int count_unmet_expectations(const struct process *under_reel) {
    static const char mark[] = "expect ";
    int faults = 0, expectations = 0;
    for (const char *line = under_reel->output; *line; line = after(line)) {
        if (strncmp(line, mark, strlen(mark)) != 0) continue;
        expectations++;
        if (is_met(line + strlen(mark), under_reel->errors)) continue;
        printf("    the report does not meet: %.*s\n", length_of(line), line);
        faults++;
    }
    if (!expectations) puts("    the program expects nothing");
    return faults + !expectations;
}

void print_errors(const char *title, const struct process *process) {
    if (*process->errors) printf("    standard error %s:\n", title);
    for (const char *line = process->errors; *line; line = after(line)) printf("      %.*s\n", length_of(line), line);
}
