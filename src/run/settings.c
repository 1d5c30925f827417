/* Reads the settings as the library is loaded. */
#include "run/settings.h"

#include <stdlib.h>
#include <string.h>

struct run_settings rl_run;

__attribute__((constructor)) static void read_settings(void) {
    const char *words = getenv("REEL_RUN");
    rl_run.reports = words && strstr(words, "report");
    rl_run.waits = words && strstr(words, "wait");
}
