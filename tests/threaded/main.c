/* threaded_run FIRST_SEED COUNT [TIMES]: a long run of random programs of several threads, on the device that
 * REEL_DEVICE names. A seed fixes the calls but not how they interleave, so each may be run several times. */
#include "threaded/trial.h"

#include <stdlib.h>
#include <unistd.h>

enum { MAX_FAILURES = 4 };

int main(int count, char **arguments) {
    static struct objects objects;
    struct tally tally = {0};
    size_t failures = 0, calls = 0;
    uint64_t times = count == 4 ? strtoull(arguments[3], NULL, 10) : 1;
    if (count < 3 || count > 4 || times < 1) {
        fprintf(stderr, "usage: threaded_run FIRST_SEED COUNT [TIMES]\n");
        return 2;
    }
    uint64_t first = strtoull(arguments[1], NULL, 10), runs = times * strtoull(arguments[2], NULL, 10);
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (objects_open(&objects) != REEL_OK) {
        printf("FAIL: %s\n", reel_error());
        return 1;
    }
    name_the_seed_on_signals();
    for (uint64_t run = 0; run < runs && failures < MAX_FAILURES; run++) {
        const char *message;
        enum outcome outcome = try_seed(&objects, first + run / times, &tally, &message);
        if (outcome == PASSED) continue;
        printf("FAIL: %s\n", message);
        if (outcome == BROKEN) _exit(1);
        failures++;
    }
    for (int kind = 0; kind < KINDS; kind++) calls += tally.calls[kind];
    printf(
        "%zu histories were legal, %zu illegal and %zu too long to search; %zu of their %zu calls overlapped another\n",
        tally.legal, failures, tally.undecided, tally.overlapping, calls);
    return reel_device_close(objects.device) != REEL_OK || failures;
}
