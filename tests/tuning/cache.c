/* What a later run takes from the disk cache. A device that is opened anew remembers nothing else. */
#include "on_standin.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

struct effort {
    size_t links, plans;
    bool is_rewritten;
};

static struct effort settle_anew(plan_time *time) {
    struct loop loop = loop_open_again(CAPTURED, 0);
    size_t links = links_begun();
    time_plans_by(time);
    run_until_settled(&loop);
    struct effort effort = {links_begun() - links, plans_seen(), tuned_among(&loop, 1) == 1};
    loop_close(&loop);
    return effort;
}

static uint64_t slower(size_t plan, size_t launch) {
    (void)launch;
    return plan ? 2 * FIRST_NS : FIRST_NS;
}

TEST(a_warm_cache_gives_the_choice_with_no_search) {
    use_empty_cache();
    struct effort cold = settle_anew(NULL), warm = settle_anew(NULL);
    CHECK(cold.is_rewritten && cold.links > 2 && cold.plans > 3);
    CHECK(warm.is_rewritten);
    CHECK_EQUAL(warm.links, 0);
    CHECK_EQUAL(warm.plans, 2);
}

TEST(a_warm_cache_also_knows_that_nothing_gained) {
    use_empty_cache();
    struct effort cold = settle_anew(slower), warm = settle_anew(slower);
    CHECK(!cold.is_rewritten && cold.plans > 3);
    CHECK(!warm.is_rewritten && warm.plans <= 2);
    CHECK_EQUAL(warm.links, 0);
}

TEST(a_choice_for_fixed_values_is_not_taken_for_changing_ones) {
    use_empty_cache();
    CHECK(!settle_anew(slower).is_rewritten);
    struct loop loop = loop_open_again(CAPTURED, 0);
    settle_with_new_values(&loop);
    CHECK_EQUAL(tuned_among(&loop, 1), 1);
    loop_close(&loop);
}

TEST(a_search_after_a_constant_began_to_change_leaves_the_choice_for_fixed_values) {
    static void (*const reach_change[])(struct loop * loop) = {run_to_mid_compile, run_to_mid_trial, run_until_settled};
    for (size_t i = 0; i < COUNT_OF(reach_change); i++) {
        struct loop loop = loop_open(CAPTURED, 0);
        reach_change[i](&loop);
        time_plans_by(slower);
        run_with_a_new_value(&loop);
        resume_compiler(0);
        settle_with_new_values(&loop);
        CHECK_EQUAL(tuned_among(&loop, 1), 0);
        loop_close(&loop);
        CHECK_THAT(settle_anew(NULL).is_rewritten, "after a change in phase %zu", i);
    }
}

TEST_ALONE(a_graph_is_tuned_without_a_cache) {
    use_empty_cache();
    CHECK(setenv("REEL_CACHE_BYTES", "0", 1) == 0);
    CHECK(settle_anew(NULL).is_rewritten);
}

/* ---- Damage ---- */

static long size_of(const char *path) {
    struct stat facts;
    CHECK(stat(path, &facts) == 0);
    return facts.st_size;
}

static void cut_short(const char *path, const char *other) {
    (void)other;
    CHECK(truncate(path, size_of(path) / 2) == 0);
}

static void flip_last_byte(const char *path, const char *other) {
    (void)other;
    FILE *file = fopen(path, "r+b");
    CHECK(file && fseek(file, -1, SEEK_END) == 0);
    int byte = fgetc(file);
    CHECK(fseek(file, -1, SEEK_END) == 0 && fputc(byte ^ 1, file) != EOF && fclose(file) == 0);
}

/* Every entry is then whole, but under another's name. */
static void exchange(const char *path, const char *other) {
    char aside[256];
    snprintf(aside, sizeof aside, "%s.aside", path);
    CHECK(rename(path, aside) == 0 && rename(other, path) == 0 && rename(aside, other) == 0);
}

TEST(damaged_entries_only_cost_a_new_search) {
    static void (*const damages[])(const char *path, const char *other) = {cut_short, flip_last_byte, exchange};
    char pattern[128];
    snprintf(pattern, sizeof pattern, "%s/*", use_empty_cache());
    settle_anew(NULL);
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        glob_t entries;
        CHECK(glob(pattern, 0, NULL, &entries) == 0 && entries.gl_pathc > 2);
        size_t first = damages[i] == exchange;
        for (size_t k = first; k < entries.gl_pathc; k++) damages[i](entries.gl_pathv[k], entries.gl_pathv[0]);
        globfree(&entries);
        struct effort effort = settle_anew(NULL);
        CHECK_THAT(effort.is_rewritten && effort.links > 2, "damage %zu: %zu links", i, effort.links);
    }
    CHECK_EQUAL(settle_anew(NULL).links, 0);
}
