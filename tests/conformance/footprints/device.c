/* Runs the scenarios on the device that REEL_DEVICE names. */
#include "scenario.h"

const bool kernels_run = true;

struct fixture open_device(void) {
    return fixture_open();
}

const char *driver_file(void) {
    return "libcuda.so.1";
}

/* A wait that was wrongly kept shows in the results, so the clock only has to show those that are kept. */
void check_kept_wait(const struct scenario *s, size_t chain, bool is_kept) {
    uint64_t times[MAX_CHAINS][2];
    CHECK_OK(reel_download(s->f.stream, times, s->times, sizeof times));
    uint64_t start = times[chain][0], end_of_predecessor = times[chain - 1][1];
    CHECK_THAT(!is_kept || (start && start < end_of_predecessor), "launch %zu began at %llu ns, after %llu ns", chain,
               (unsigned long long)start, (unsigned long long)end_of_predecessor);
}
