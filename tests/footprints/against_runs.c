/* Footprints and witnesses against what seeded launches really touch. REEL_TEST_SEEDS asks for more seeds. */
#include "judge.h"
#include "ptx/footprint/conditions.h"
#include "support/test.h"

#include <inttypes.h>

static enum { NO_MUTANT, SHRINKS_FOOTPRINTS, INVERTS_BRANCHES } mutant;

reel_status __real_rl_ptx_footprint(struct ptx_code *code, const struct ptx_launch *launch, struct ptx_footprint *out);
reel_status __wrap_rl_ptx_footprint(struct ptx_code *code, const struct ptx_launch *launch, struct ptx_footprint *out) {
    reel_status status = __real_rl_ptx_footprint(code, launch, out);
    for (size_t i = 0; mutant == SHRINKS_FOOTPRINTS && i < out->extents.count; i++) out->extents.items[i].end--;
    return status;
}

void __real_rl_assume(struct evaluation *evaluation, uint32_t condition, bool truth);
void __wrap_rl_assume(struct evaluation *evaluation, uint32_t condition, bool truth) {
    __real_rl_assume(evaluation, condition, truth != (mutant == INVERTS_BRANCHES));
}

static uint64_t seed_count(void) {
    const char *text = getenv("REEL_TEST_SEEDS");
    return text ? strtoull(text, NULL, 10) : 6;
}

/* These add the distance to another allocation to a pointer, which breaks the trust that the manual states. */
static bool leaves_its_allocation(size_t entry) {
    return rl_span_among(rl_span_of(corpus_name(entry)), "offset_to_another_buffer offset_before_the_base");
}

static void check_build(enum corpus_build build, uint64_t seeds) {
    corpus_need();
    for (size_t entry = 0; entry < corpus_count(); entry++)
        for (uint64_t seed = 0; seed < seeds; seed++) {
            struct verdict verdict;
            judge_launch(entry, build, seed, &verdict);
            CHECK_THAT(!*verdict.missed, "seed %" PRIu64 ", outside the footprint: %s", seed, verdict.missed);
            CHECK_THAT(!*verdict.misplaced || leaves_its_allocation(entry), "seed %" PRIu64 ", with a wrong base: %s",
                       seed, verdict.misplaced);
            verdict_free(&verdict);
        }
}

TEST(no_access_of_optimised_code_lies_outside_its_footprint) {
    check_build(CORPUS_OPTIMISED, seed_count());
}

TEST(no_access_of_unoptimised_code_lies_outside_its_footprint) {
    check_build(CORPUS_DEBUG, seed_count() / 2);
}

static size_t count_misses(uint64_t seed) {
    size_t misses = 0;
    for (size_t entry = 0; entry < corpus_count(); entry += 4) {
        struct verdict verdict;
        judge_launch(entry, CORPUS_OPTIMISED, seed, &verdict);
        misses += *verdict.missed != 0;
        verdict_free(&verdict);
    }
    return misses;
}

TEST_ALONE(a_mutant_that_shrinks_footprints_by_a_byte_is_caught) {
    corpus_need();
    mutant = SHRINKS_FOOTPRINTS;
    CHECK(count_misses(1) > 10);
}

TEST_ALONE(a_mutant_that_misreads_branches_is_caught) {
    corpus_need();
    mutant = INVERTS_BRANCHES;
    CHECK(count_misses(UINT32_MAX) > 5);
}

static struct touched predicted(const struct verdict *verdict, int region, bool writes) {
    const struct interpreter_region *bytes = &verdict->run->regions[region];
    struct touched hull = {0};
    for (size_t i = 0; i < verdict->footprint.extents.count; i++) {
        const struct ptx_extent *extent = &verdict->footprint.extents.items[i];
        if (!(extent->use & (writes ? PTX_WRITES : PTX_READS))) continue;
        if (extent->end <= bytes->address || extent->begin >= bytes->address + bytes->size) continue;
        hull = (struct touched){hull.end ? MIN(hull.begin, extent->begin) : extent->begin, MAX(hull.end, extent->end)};
    }
    return hull;
}

static bool is_exact(const struct verdict *verdict) {
    for (int region = 0; region < CORPUS_REGIONS; region++)
        for (int writes = 0; writes < 2; writes++) {
            struct touched hull = predicted(verdict, region, writes), touched = verdict->touched[region][writes];
            if (hull.begin != touched.begin || hull.end != touched.end) return false;
        }
    return true;
}

/* A footprint of everything would pass the tests above. */
TEST(the_footprints_of_ordinary_kernels_are_exact) {
    static const char ordinary[] = "saxpy after_the_branch stencil between less_s32 at_most_s64 transpose strided "
                                   "range_in_one_test grid_stride_rolled selects_by_parameter optional_pointer";
    size_t judged = 0;
    corpus_need();
    for (size_t entry = 0; entry < corpus_count(); entry++)
        for (uint64_t seed = 0; seed < 20 && rl_span_among(rl_span_of(corpus_name(entry)), ordinary);
             seed++, judged++) {
            struct verdict verdict;
            judge_launch(entry, CORPUS_OPTIMISED, seed, &verdict);
            CHECK_THAT(is_exact(&verdict), "%s, seed %" PRIu64, corpus_name(entry), seed);
            verdict_free(&verdict);
        }
    CHECK(judged >= 200);
}

/* ---- Witnesses ---- */

struct sighting {
    struct ptx_witness witness;
    bool is_seen;
};

static void look_for_witness(void *user, const struct interpreter_access *access) {
    struct sighting *sighting = user;
    const struct ptx_witness *witness = &sighting->witness;
    sighting->is_seen |= access->address == witness->address && access->size == witness->size &&
                         access->is_write == witness->writes &&
                         memcmp(access->block, witness->block, sizeof access->block) == 0;
}

/* Allows what was touched, less some bytes at each end. */
static struct ptx_witness find_witness(const struct verdict *verdict, uint64_t cut_first, uint64_t cut_last) {
    struct ptx_allowance allowed[2 * CORPUS_REGIONS];
    struct ptx_witness witness;
    for (int i = 0; i < 2 * CORPUS_REGIONS; i++) {
        struct touched touched = verdict->touched[i / 2][i % 2];
        allowed[i] = (struct ptx_allowance){touched.begin + cut_first, touched.end ? touched.end - cut_last : 0, i % 2};
    }
    CHECK_OK(rl_ptx_find_witness(verdict->kernel->code, &verdict->launch, allowed, COUNT_OF(allowed), &witness));
    return witness;
}

static bool is_witness_found(size_t entry, uint64_t seed, const struct verdict *verdict) {
    struct sighting sighting = {.witness = find_witness(verdict, seed % 2, 1 - seed % 2)};
    if (!sighting.witness.found) return false;
    struct corpus_launch *again = corpus_prepare(entry, CORPUS_OPTIMISED, seed, NULL);
    corpus_run(again, look_for_witness, &sighting);
    free(again);
    CHECK_THAT(sighting.is_seen, "%s, seed %" PRIu64 ": the witness's access was not made", corpus_name(entry), seed);
    return true;
}

TEST(a_witness_is_a_real_access_and_is_mostly_found_for_one_stray_byte) {
    size_t tried = 0, found = 0;
    corpus_need();
    for (size_t entry = 0; entry < corpus_count(); entry++)
        for (uint64_t seed = 0; seed < seed_count() / 3; seed++, tried++) {
            struct verdict verdict;
            judge_launch(entry, CORPUS_OPTIMISED, seed, &verdict);
            CHECK_THAT(verdict.run->is_wild || !find_witness(&verdict, 0, 0).found,
                       "%s, seed %" PRIu64 ": a false witness", corpus_name(entry), seed);
            found += is_witness_found(entry, seed, &verdict);
            verdict_free(&verdict);
        }
    CHECK_THAT(found * 4 >= tried * 3, "%zu of %zu were found", found, tried);
}
