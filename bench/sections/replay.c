/* The main table: each workload eagerly, as a graph captured from one stream with bare driver calls, as the best graph
 * that an expert would write, and as Reel's graph. */
#include "bench.h"
#include "row.h"

static const double LEVEL_WITH_EXPERT = 0.97; /* a figure repeats within 3%, so only a lower speed is a loss */

static void print_heading(void) {
    const char *baseline = has_baselines() ? "captured" : "eager";
    printf("  %-48s| %-25s| %-22s| %-25s| %-18s|\n", "", "back to back", "the same, by hand", "one at a time",
           "host, a launch");
    printf("  %-23s  ops lanes early   eager | %8s     Reel  speed |   expert  speed       | %8s     Reel  speed |"
           " %8s     Reel | target\n",
           "", baseline, baseline, baseline);
}

static void print_row(const struct row *row) {
    const struct times *reel = &row->reel, *baseline = &row->baseline;
    double speed = baseline->steady / reel->steady, over_expert = row->expert.steady / reel->steady;
    printf("  %-23s %4zu %5zu %5zu %7.0f | %8.1f %8.1f %6.2f |", row->entry->name, row->info.ops, row->info.lanes,
           row->info.early_starts, row->eager, baseline->steady, reel->steady, speed);
    if (row->expert.steady > 0)
        printf(" %8.1f %6.2f %-5s |", row->expert.steady, over_expert, over_expert < LEVEL_WITH_EXPERT ? "loses" : "");
    else
        printf(" %8s %6s %-5s |", "-", "-", "");
    printf(" %8.1f %8.1f %6.2f | %8.1f %8.1f |", baseline->single, reel->single, baseline->single / reel->single,
           baseline->host, reel->host);
    if (!row->agreed)
        printf(" not judged: it FAILED");
    else if (has_baselines() && row->entry->target > 0)
        printf(" %.2f %s", row->entry->target, verdict(speed >= row->entry->target));
    putchar('\n');
}

static void print_expert(const struct row *row) {
    const struct expert_figures *expert = &row->expert;
    printf("  %-23s expert, best of %zu: %s; ", row->entry->name, expert->form_count, expert->name);
    if (row->entry->expertise == BATCHING)
        printf("off by at most %.2g dB, of %g allowed\n", expert->difference, BATCHING_TOLERANCE);
    else
        puts("the same bits");
    printf("  %-23s the captured graph in its process: %.1f before it, %.1f after%s\n", "", expert->captured_before,
           expert->captured_after,
           became_slow(expert->captured_before, expert->captured_after, row->info.ops) ? ", in the SLOW STATE" : "");
}

static void print_floor(const struct row *row) {
    double floor = row->weight_bytes / row->bytes_per_us;
    printf("  %-23s floor %.1f, for %.1f MB of weights at %.2f TB/s; Reel takes %.2f times that\n", row->entry->name,
           floor, row->weight_bytes / 1e6, row->bytes_per_us / 1e6, row->reel.steady / floor);
}

void section_replay(void) {
    struct row *rows = allocate_shared(CATALOG_COUNT * sizeof *rows), *end = rows;
    for (const struct entry *entry = CATALOG; entry < CATALOG + CATALOG_COUNT; entry++) {
        if (!wanted(entry->name)) continue;
        if (end == rows) print_heading();
        struct row *row = end++;
        row->entry = entry;
        if (entry->large && !has_gpu())
            printf("  %-23s left out: too large for the CPU device\n", entry->name);
        else
            measure_row(row);
        if (row->reel.steady > 0) print_row(row);
    }
    for (const struct row *row = rows; row < end; row++)
        if (row->expert.steady > 0) print_expert(row);
    for (const struct row *row = rows; row < end; row++)
        if (row->bytes_per_us > 0) print_floor(row);
    run_gpu_case("slow state", measure_slow_state);
}
