/* The counts are mapped before main, and so before any process is forked. */
#include "totals.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

struct totals *totals;

__attribute__((constructor)) static void map_totals(void) {
    totals = mmap(NULL, sizeof *totals, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (totals != MAP_FAILED) return;
    perror("mmap");
    exit(EXIT_FAILURE);
}
