/* import_run FIRST_SEED COUNT [THREADS]: a long run of random graphs on a GPU. A seed is one import and nine updates.
 */
#include "trial.h"

#include "base/clock.h"

#include <stdlib.h>

int main(int count, char **arguments) {
    size_t threads = count == 4 ? strtoull(arguments[3], NULL, 10) : 1;
    if (count < 3 || count > 4 || threads < 1 || threads > MAX_THREADS) {
        fprintf(stderr, "usage: import_run FIRST_SEED COUNT [THREADS]\n");
        return 2;
    }
    uint64_t start = rl_now_ns();
    struct machine machine;
    const char *obstacle = machine_open(&machine);
    if (obstacle) {
        fprintf(stderr, "import_run: %s\n", obstacle);
        return 1;
    }
    struct trial trial = {.graphs_per_seed = GRAPHS_PER_SEED, .log = stdout, .shows_progress = true};
    bool passed =
        try_seeds(&trial, &machine, strtoull(arguments[1], NULL, 10), strtoull(arguments[2], NULL, 10), threads);
    printf("In %.1f s, ", 1e-9 * (double)(rl_now_ns() - start));
    print_totals(&trial.totals, stdout);
    return !machine_close(&machine) || !passed;
}
