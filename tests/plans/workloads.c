/* Captures the benchmark's workloads. */
#include "workloads.h"

#include "subject.h"

struct job {
    const struct entry *entry;
    void (*visit)(const char *name, reel_graph graph);
};

static void capture(void *user) {
    const struct job *job = user;
    job->visit(job->entry->name, subject_as_graph(subject_create(machine_open("cuda"), job->entry)).graph);
}

bool capture_workloads(void (*visit)(const char *name, reel_graph graph)) {
    for (const struct entry *entry = CATALOG; entry < CATALOG + CATALOG_COUNT; entry++)
        if (!attempt(entry->name, capture, &(struct job){entry, visit})) return false;
    return true;
}
