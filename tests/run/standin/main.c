/* A driver API program over the stand-in, which prints words and statuses.
 * Usage: run_driver_program symbols|lookup|per-thread SCENARIO... The scenario "graphs" stands for most of the others.
 */
#include "rig.h"

#include <string.h>

#define IN_GRAPHS(name)                                                                                                \
    { #name, name, true }
#define BY_NAME(name)                                                                                                  \
    { #name, name, false }

static const struct {
    const char *name;
    void (*run)(void);
    bool is_in_graphs;
} scenarios[] = {
    IN_GRAPHS(kernel_patches),
    IN_GRAPHS(refused_patches),
    IN_GRAPHS(changing_limit),
    IN_GRAPHS(other_patches),
    IN_GRAPHS(disabling),
    IN_GRAPHS(updates),
    IN_GRAPHS(update_with_other_edges),
    IN_GRAPHS(update_with_other_clusters),
    IN_GRAPHS(frequent_updates),
    IN_GRAPHS(destroyed_source),
    IN_GRAPHS(child_patch),
    IN_GRAPHS(a_kernel_that_polls),
    IN_GRAPHS(a_kernel_that_comes_to_poll),
    IN_GRAPHS(alternating_streams),
    IN_GRAPHS(threads),
    IN_GRAPHS(inside_a_capture),
    IN_GRAPHS(graphs_left_alone),
    IN_GRAPHS(reallocation),
    IN_GRAPHS(loads),
    IN_GRAPHS(unloaded_kernel),
    IN_GRAPHS(device_reset),
    BY_NAME(children),
    BY_NAME(fault),
    BY_NAME(until_reel_serves),
    BY_NAME(exit_while_compiling),
    BY_NAME(exit_inside_a_launch),
};

static bool run_named(const char *word) {
    bool is_found = false;
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(word, scenarios[i].name) != 0 && !(scenarios[i].is_in_graphs && !strcmp(word, "graphs"))) continue;
        puts(scenario = scenarios[i].name);
        scenarios[i].run();
        is_found = true;
    }
    return is_found;
}

int main(int count, char **words) {
    if (count < 2) return 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    open_driver(words[1]);
    for (int i = 2; i < count; i++)
        if (!run_named(words[i])) return 2;
    puts("the end");
    return 0;
}
