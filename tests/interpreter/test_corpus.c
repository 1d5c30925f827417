/* The corpus in the interpreter. */
#include "base/heap.h"
#include "corpus.h"
#include "ptx/ptx.h"
#include "support/test.h"

#include <stdio.h>

enum { SEEDS = 4 };

struct tally {
    size_t writes, unmapped;
};

static void count(void *user, const struct interpreter_access *access) {
    struct tally *tally = user;
    tally->writes += access->is_write;
    tally->unmapped += !access->is_mapped;
}

/* Of all that a launch may write. */
static uint64_t digest(const struct corpus_launch *launch) {
    uint64_t hash = rl_mix_bytes(0, launch->bytes, sizeof launch->bytes);
    return launch->variable ? rl_mix_bytes(hash, launch->variable->region.bytes, launch->variable->region.size) : hash;
}

static uint64_t result_of(size_t entry, enum corpus_build build, uint64_t seed, bool is_reversed) {
    struct corpus_launch *launch = corpus_prepare(entry, build, seed, NULL);
    launch->launch.is_reversed = is_reversed;
    corpus_run(launch, NULL, NULL);
    uint64_t result = digest(launch);
    free(launch);
    return result;
}

/* The two builds have few instructions in common, so their agreement tests the interpreter too. */
static struct tally check_launch(size_t entry, uint64_t seed) {
    struct tally tally = {0};
    struct corpus_launch *launch = corpus_prepare(entry, CORPUS_OPTIMISED, seed, NULL);
    corpus_run(launch, count, &tally);
    uint64_t result = digest(launch), other = result_of(entry, CORPUS_DEBUG, seed, true);
    const char *name = launch->launch.kernel;
    CHECK_THAT(launch->is_wild || !tally.unmapped, "%s with seed %d leaves its regions", name, (int)seed);
    CHECK_THAT(launch->is_wild || result == other, "%s with seed %d depends on the build or the order", name,
               (int)seed);
    free(launch);
    return tally;
}

TEST(every_entry_is_well_defined_or_else_wild) {
    enum { MOST_SEEDS = 40 };
    corpus_need();
    for (size_t entry = 0; entry < corpus_count(); entry++) {
        struct corpus_launch *first = corpus_prepare(entry, CORPUS_OPTIMISED, 0, NULL);
        bool has_shown = false;
        for (uint64_t seed = 0; seed < SEEDS || !has_shown; seed++) {
            CHECK_THAT(seed < MOST_SEEDS, "%s never %s", first->launch.kernel, first->is_wild ? "strays" : "writes");
            struct tally tally = check_launch(entry, seed);
            has_shown |= (first->is_wild ? tally.unmapped : tally.writes) > 0;
        }
        free(first);
    }
}

/* ---- Results that are worked out in C ---- */

struct arguments {
    uint32_t *pointers[3];
    int n, threads, blocks;
};

static void saxpy(struct arguments a) {
    float *y = (float *)a.pointers[0], *x = (float *)a.pointers[1];
    for (int i = 0; i < MIN(a.n, a.threads * a.blocks); i++) y[i] = __builtin_fmaf(2.5F, x[i], y[i]);
}

static void grid_stride_down(struct arguments a) {
    for (int i = 0; i < a.n; i++) a.pointers[0][i] = a.pointers[1][i];
}

static void histogram(struct arguments a) {
    for (int i = 0; i < MIN(a.n, a.threads * a.blocks); i++) a.pointers[0][((unsigned char *)a.pointers[1])[i]]++;
}

static void block_sum(struct arguments a) {
    for (int block = 0; block < a.blocks; block++) a.pointers[0][block] = 0;
    for (int i = 0; i < MIN(a.n, a.threads * a.blocks); i++) a.pointers[0][i / a.threads] += a.pointers[1][i];
}

static void reduces_in_bulk(struct arguments a) {
    for (int block = 0; block < a.blocks; block++)
        for (int i = 0; i < 4 * a.n; i++) a.pointers[0][256 * block + i] += a.pointers[1][4 * a.n * block + i];
}

static void tiled_product(struct arguments a) {
    for (int i = 0; i < 64 * a.blocks; i++) {
        a.pointers[0][i] = 0;
        for (int k = 0; k < a.n; k++) a.pointers[0][i] += a.pointers[1][i / 8 * a.n + k] * a.pointers[2][k * 8 + i % 8];
    }
}

static uint32_t descend(const uint32_t *a, const uint32_t *b, int depth) {
    return depth <= 0 ? *a : descend(b + 3, a - 5, depth - 1) * 3 + descend(a, b, depth - 3);
}

static void recurses(struct arguments a) {
    for (int i = 0; i < a.threads * a.blocks; i++) a.pointers[0][i] = descend(a.pointers[1] + i, a.pointers[2], a.n);
}

/* For a kernel that takes a pointer into each of the first regions, and then a number. */
static struct arguments arguments_of(struct corpus_launch *launch) {
    struct arguments arguments = {.threads = (int)launch->launch.block[0], .blocks = (int)launch->launch.grid[0]};
    size_t pointers = launch->launch.parameter_bytes / 8;
    CHECK(pointers == 2 || pointers == 3);
    for (size_t i = 0; i < pointers; i++) {
        uint64_t address;
        memcpy(&address, launch->parameters + 8 * i, sizeof address);
        arguments.pointers[i] = (uint32_t *)(launch->bytes[i] + (address - launch->regions[i].address));
    }
    memcpy(&arguments.n, launch->parameters + 8 * pointers, sizeof arguments.n);
    return arguments;
}

static void check_against(const char *kernel, void (*reference)(struct arguments)) {
    size_t entry = 0;
    while (strcmp(corpus_name(entry), kernel) != 0) CHECK(++entry < corpus_count());
    for (uint64_t seed = 0; seed < 10; seed++) {
        struct corpus_launch *launch = corpus_prepare(entry, CORPUS_OPTIMISED, seed, NULL);
        reference(arguments_of(launch));
        CHECK_THAT(digest(launch) == result_of(entry, CORPUS_OPTIMISED, seed, false), "%s with seed %d differs", kernel,
                   (int)seed);
        free(launch);
    }
}

TEST(kernels_give_the_results_of_c) {
    corpus_need();
    check_against("saxpy", saxpy);
    check_against("grid_stride_down", grid_stride_down);
    check_against("histogram", histogram);
    check_against("block_sum", block_sum);
    check_against("reduces_in_bulk", reduces_in_bulk);
    check_against("tiled_product", tiled_product);
    check_against("recurses", recurses);
}

/* ---- Early copies ---- */

struct rewritten {
    const char *original;
    struct ptx_module read;
    struct interpreter_module *module;
};

static void forget(struct rewritten *rewritten) {
    interpreter_free(rewritten->module);
    rl_ptx_free(&rewritten->read);
    *rewritten = (struct rewritten){0};
}

static void rewrite(struct rewritten *rewritten, const char *ptx) {
    if (rewritten->original == ptx) return;
    forget(rewritten);
    rewritten->original = ptx;
    CHECK_OK(rl_ptx_read(ptx, &rewritten->read));
    CHECK(rewritten->read.rewritten);
    rewritten->module = interpreter_load(rewritten->read.rewritten);
    CHECK_THAT(rewritten->module, "%s", interpreter_error());
}

static bool has_early_copy(const struct ptx_module *module, const char *kernel) {
    for (size_t i = 0; i < module->kernel_count; i++)
        if (strcmp(module->kernels[i].symbol, kernel) == 0) return !module->kernels[i].declined;
    return false;
}

static uint64_t result_of_early_copy(struct corpus_launch *launch, struct interpreter_module *module, uint32_t mode) {
    char name[100];
    size_t offset = rl_round_up(launch->launch.parameter_bytes, sizeof mode);
    snprintf(name, sizeof name, "%s" PTX_EARLY_SUFFIX, launch->launch.kernel);
    memcpy(launch->parameters + offset, &mode, sizeof mode);
    launch->launch.parameter_bytes = offset + sizeof mode;
    launch->launch.kernel = name;
    launch->module = module;
    if (launch->variable) {
        struct interpreter_region seeded = launch->variable->region;
        launch->variable = interpreter_find_variable(module, launch->variable->name);
        memcpy(launch->variable->region.bytes, seeded.bytes, seeded.size);
    }
    corpus_run(launch, NULL, NULL);
    launch->launch.kernel = NULL;
    return digest(launch);
}

TEST(an_early_copy_leaves_the_bytes_of_its_original) {
    corpus_need();
    struct rewritten rewritten = {0};
    size_t compared = 0;
    for (enum corpus_build build = 0; build < CORPUS_BUILDS; build++) {
        for (size_t entry = 0; entry < corpus_count(); entry++) {
            uint64_t seed = SEEDS + build;
            struct corpus_launch *launch = corpus_prepare(entry, build, seed, NULL);
            rewrite(&rewritten, launch->ptx);
            if (has_early_copy(&rewritten.read, corpus_name(entry))) {
                uint64_t result = result_of_early_copy(launch, rewritten.module, 1 + entry % 2);
                CHECK_THAT(result == result_of(entry, build, seed, false), "%s differs", corpus_name(entry));
                compared++;
            }
            free(launch);
        }
    }
    forget(&rewritten);
    CHECK_THAT(compared > corpus_count() * CORPUS_BUILDS * 9 / 10, "only %zu kernels have an early copy", compared);
}
