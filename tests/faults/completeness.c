/* Holds the scenario against the public headers. */
#include "base/file.h"
#include "support/test.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

static char *text_of(const char *path) {
    struct blob blob;
    CHECK_OK(rl_file_read(path, 1 << 20, &blob));
    return blob.bytes;
}

static bool scenario_has(const char *call) {
    static const char *const files[] = {"objects.c", "graphs.c", "observing.c", "native.c", "imports.c", "sweep.c"};
    bool found = false;
    for (size_t i = 0; i < sizeof files / sizeof *files && !found; i++) {
        char path[4096];
        snprintf(path, sizeof path, REEL_SOURCE_DIR "/tests/faults/%s", files[i]);
        char *text = text_of(path);
        found = strstr(text, call);
        free(text);
    }
    return found;
}

/* A declaration begins its line with a type, where a comment, a macro or a member does not. */
static size_t check_header(const char *path) {
    char *text = text_of(path), *rest;
    size_t count = 0;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *open = strchr(line, '('), *name = open;
        if (!open || *line < 'a' || *line > 'z' || !strncmp(line, "typedef", 7)) continue;
        open[1] = '\0';
        while (name > line && !strchr(" *", name[-1])) name--;
        if (strncmp(name, "reel_", 5) != 0 || !strcmp(name, "reel_launch_list(")) continue; /* that is a template */
        CHECK_THAT(scenario_has(name), "no stage calls %s)", name);
        count++;
    }
    free(text);
    return count;
}

TEST(the_scenario_calls_every_public_function) {
    glob_t headers;
    size_t count = 0;
    CHECK(glob(REEL_SOURCE_DIR "/include/reel/*.h", 0, NULL, &headers) == 0);
    for (size_t i = 0; i < headers.gl_pathc; i++) count += check_header(headers.gl_pathv[i]);
    globfree(&headers);
    CHECK_THAT(count >= 90, "only %zu functions were found", count);
}
