/* Finds followers, counts their references, and keeps the reports of those that have gone. */
#include "run/registry.h"

#include "run/report.h"
#include "run/settings.h"

enum { MOST_REPORTS = 100 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map followers;
static size_t made;
static struct follower_report reports[MOST_REPORTS]; /* by their numbers, once their followers have gone */

static struct follower *follower_at(size_t index) {
    return rl_map_pointer(followers.entries[index].value);
}

/* The caller holds the registry's lock. */
static void drop(struct follower *follower) {
    if (--follower->references) return;
    if (follower->report.number <= MOST_REPORTS)
        reports[follower->report.number - 1] = follower->report;
    else
        rl_report_free(&follower->report);
    pthread_mutex_destroy(&follower->lock);
    free(follower);
}

/* False, with the reference dropped, if this thread has the lock already: a signal's handler has called exit. */
static bool take_lock(struct follower *follower) {
    if (pthread_mutex_lock(&follower->lock) == 0) return true;
    pthread_mutex_lock(&lock);
    drop(follower);
    pthread_mutex_unlock(&lock);
    return false;
}

struct follower *rl_follower_enter(CUgraphExec exec) {
    if (rl_run.is_forked) return NULL;
    pthread_mutex_lock(&lock);
    struct follower *follower = rl_map_pointer(rl_map_get(&followers, (uintptr_t)exec));
    if (follower) follower->references++;
    pthread_mutex_unlock(&lock);
    return follower && take_lock(follower) ? follower : NULL;
}

void rl_follower_leave(struct follower *follower) {
    pthread_mutex_unlock(&follower->lock);
    pthread_mutex_lock(&lock);
    drop(follower);
    pthread_mutex_unlock(&lock);
}

void rl_follower_remove(struct follower *follower) {
    pthread_mutex_lock(&lock);
    rl_map_remove(&followers, (uintptr_t)follower->exec);
    follower->references--;
    pthread_mutex_unlock(&lock);
    rl_follower_leave(follower);
}

/* A reset of the device destroys executables without a call, so the handle may have an old follower. */
void rl_follow(CUgraphExec exec, CUgraph source, uint64_t flags) {
    struct follower *follower = rl_follower_enter(exec);
    if (follower) rl_follower_remove(follower);
    if (rl_run.is_forked || NEW(follower, 1) != REEL_OK) return;
    *follower =
        (struct follower){PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, .references = 2, .source = source, .exec = exec};
    follower->flags = flags & ~(uint64_t)CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    pthread_mutex_lock(&follower->lock);
    pthread_mutex_lock(&lock);
    follower->report.number = ++made;
    bool is_listed = rl_map_put(&followers, (uintptr_t)exec, (uintptr_t)follower) == REEL_OK;
    follower->references -= !is_listed;
    pthread_mutex_unlock(&lock);
    if (is_listed) rl_follower_begin(follower);
    rl_follower_leave(follower);
}

/* Gives the next one to visit. Removals move entries only toward the front, so going backward misses none. */
static struct follower *hold_next(size_t *end, CUgraph source) {
    struct follower *found = NULL;
    pthread_mutex_lock(&lock);
    for (*end = MIN(*end, (size_t)followers.count); *end && !found;) {
        struct follower *follower = follower_at(--*end);
        if (!source || follower->source == source) found = follower;
    }
    if (found) found->references++;
    if (found && source) found->source = NULL;
    pthread_mutex_unlock(&lock);
    return found;
}

void rl_for_each_follower(CUgraph source, void (*visit)(struct follower *follower, void *user), void *user) {
    size_t end = SIZE_MAX;
    for (struct follower *follower; !rl_run.is_forked && (follower = hold_next(&end, source));) {
        if (!take_lock(follower)) continue;
        visit(follower, user);
        rl_follower_leave(follower);
    }
}

bool rl_follower_has_source(const struct follower *follower, CUgraph graph) {
    pthread_mutex_lock(&lock);
    bool has = follower->source == graph;
    pthread_mutex_unlock(&lock);
    return has;
}

/* This runs after the program's exit handlers, which may still launch graphs. Another thread may be stuck in a launch,
 * and then its graph is left out. */
__attribute__((destructor)) static void print_report(void) {
    if (!rl_run.reports || rl_run.is_forked) return;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < followers.count; i++) {
        struct follower *follower = follower_at(i);
        if (follower->report.number > MOST_REPORTS || pthread_mutex_trylock(&follower->lock) != 0) continue;
        reports[follower->report.number - 1] = follower->report;
        follower->report.explanation = follower->report.tuning = NULL;
        pthread_mutex_unlock(&follower->lock);
    }
    rl_print_reports(reports, MIN(made, (size_t)MOST_REPORTS), made);
    pthread_mutex_unlock(&lock);
}
