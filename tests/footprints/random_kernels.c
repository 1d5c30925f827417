/* Footprints and witnesses of random kernels against what the interpreter sees them touch. REEL_TEST_KERNELS asks for
 * more kernels, and REEL_TEST_FIRST_KERNEL for other ones. */
#include "base/hash.h"
#include "generator.h"
#include "judge.h"
#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>

enum { KERNELS = 2500, LAUNCHES_OF_A_KERNEL = 4, STEP_LIMIT = 6000 };

/* An allocation reaches this far on each side of its pointer. */
static const uint64_t reach = (uint64_t)1 << 20;

struct trial {
    const char *ptx;
    uint64_t seed;
    struct analysed kernel;
    struct generated_arguments arguments;
    struct ptx_launch launch;
    struct ptx_footprint footprint;
    struct ptx_witness witness;
    bool is_witness_seen;
    size_t accesses, bounded_accesses, witnesses; /* of all its launches */
};

static uint64_t setting(const char *name, uint64_t usual) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : usual;
}

static _Noreturn void fail(const struct trial *trial, const char *what, uint64_t address) {
    const struct ptx_launch *launch = &trial->launch;
    printf("%s\nThe grid is %u by %u, a block is %u by %u, and the numbers are", trial->ptx, launch->grid[0],
           launch->grid[1], launch->block[0], launch->block[1]);
    for (int i = 0; i < GENERATED_NUMBERS; i++) printf(" 0x%" PRIx64, trial->arguments.numbers[i]);
    printf(".\n");
    test_fail(__FILE__, __LINE__, "kernel %" PRIu64 ": %s, at 0x%" PRIx64, trial->seed, what, address);
}

/* An index of 64 bits may lead to no allocation at all, and then any base will do. */
static bool has_its_base(const struct trial *trial, const struct ptx_extent *extent, uint64_t address) {
    for (uint32_t i = 0; extent->base != PTX_NO_BASE && i < GENERATED_POINTERS; i++)
        if (address - trial->arguments.pointers[i] + reach < 2 * reach)
            return trial->kernel.facts->bases[extent->base].offset == i * sizeof(uint64_t);
    return true;
}

/* An address in the upper half would fault on a GPU. */
static void judge_access(void *user, const struct interpreter_access *access) {
    struct trial *trial = user;
    const struct ptx_witness *witness = &trial->witness;
    bool is_covered = false, is_placed = false, is_bounded = false;
    trial->is_witness_seen |= access->address == witness->address && access->is_write == witness->writes &&
                              memcmp(access->block, witness->block, sizeof access->block) == 0;
    if (access->address > INT64_MAX) return;
    for (size_t i = 0; i < trial->footprint.extents.count; i++) {
        const struct ptx_extent *extent = &trial->footprint.extents.items[i];
        if (!extent_covers(extent, access)) continue;
        is_covered = true;
        is_placed |= has_its_base(trial, extent, access->address);
        is_bounded |= extent->end - extent->begin < reach;
    }
    if (!is_covered) fail(trial, "an access lies outside the footprint", access->address);
    if (!is_placed) fail(trial, "an access has a wrong base", access->address);
    trial->accesses++;
    trial->bounded_accesses += is_bounded;
}

/* The pointers differ in many bits, so that no index leads from one to another by chance. */
static void draw_launch(struct trial *trial, uint64_t *state) {
    const struct ptx_kernel_facts *facts = trial->kernel.facts;
    trial->launch = (struct ptx_launch){&trial->arguments, {1, 1, 1}, {1, 1, 1}, .pointers = 0};
    for (uint64_t i = 0; i < GENERATED_POINTERS; i++) trial->arguments.pointers[i] = rl_mix(rl_mix(i, 77), 0) >> 8;
    for (int i = 0; i < GENERATED_NUMBERS; i++) trial->arguments.numbers[i] = draw_edge_value(state);
    for (int axis = 0; axis < 2; axis++) {
        trial->launch.grid[axis] += draw_below(state, axis ? 2 : 3);
        trial->launch.block[axis] += draw_below(state, axis ? 2 : 6);
    }
    for (uint32_t i = 0; i < facts->base_count; i++)
        if (facts->bases[i].kind == PTX_BASE_WORD && facts->bases[i].offset < sizeof trial->arguments.pointers)
            trial->launch.pointers |= (uint64_t)1 << i;
}

/* The first few pointers are allowed, so that the witness is not always the first access. */
static void find_witness(struct trial *trial, uint32_t allowed_count) {
    struct ptx_allowance allowed[GENERATED_POINTERS];
    for (uint32_t i = 0; i < allowed_count; i++)
        allowed[i] = (struct ptx_allowance){trial->arguments.pointers[i] - (reach << 16),
                                            trial->arguments.pointers[i] + (reach << 16), true};
    CHECK_OK(rl_ptx_find_witness(trial->kernel.code, &trial->launch, allowed, allowed_count, &trial->witness));
}

/* What a launch touches up to the step limit counts too, but only a launch that ends must show its witness. */
static bool run_launch(struct trial *trial, struct interpreter_module *module) {
    struct interpreter_launch launch = {
        "k",           &trial->arguments,   sizeof trial->arguments, .on_access = judge_access,
        .user = trial, .seed = trial->seed, .step_limit = STEP_LIMIT};
    memcpy(launch.grid, trial->launch.grid, sizeof launch.grid);
    memcpy(launch.block, trial->launch.block, sizeof launch.block);
    trial->is_witness_seen = false;
    if (interpreter_run(module, &launch)) return true;
    if (!strstr(interpreter_error(), "limit")) fail(trial, interpreter_error(), 0);
    return false;
}

static void try_kernel(struct trial *trial, uint64_t *state) {
    struct interpreter_module *module = interpreter_load(trial->ptx);
    if (!module) fail(trial, interpreter_error(), 0);
    analyse_kernel(trial->ptx, "k", &trial->kernel);
    for (int i = 0; i < LAUNCHES_OF_A_KERNEL; i++) {
        draw_launch(trial, state);
        CHECK_OK(rl_ptx_footprint(trial->kernel.code, &trial->launch, &trial->footprint));
        if (!run_launch(trial, module) || i % 2) continue;
        find_witness(trial, draw_below(state, 8));
        if (!trial->witness.found) continue;
        CHECK(run_launch(trial, module));
        if (!trial->is_witness_seen) fail(trial, "the witness's access was not made", trial->witness.address);
        trial->witnesses++;
    }
    analysed_free(&trial->kernel);
    interpreter_free(module);
}

TEST(random_kernels_stay_inside_their_footprints_and_make_their_witnesses) {
    uint64_t first = setting("REEL_TEST_FIRST_KERNEL", 0), count = setting("REEL_TEST_KERNELS", KERNELS);
    struct trial trial = {0};
    for (trial.seed = first; trial.seed < first + count; trial.seed++) {
        uint64_t state = rl_mix(2, trial.seed << 8);
        char *ptx = generate_kernel(&state);
        trial.ptx = ptx;
        try_kernel(&trial, &state);
        free(ptx);
    }
    free(trial.footprint.extents.items);
    /* Footprints of everything, and no witnesses, would pass the checks above. */
    CHECK_THAT(trial.bounded_accesses * 4 > trial.accesses && trial.witnesses * 4 > count,
               "%zu of %zu accesses had bounds, and there were %zu witnesses", trial.bounded_accesses, trial.accesses,
               trial.witnesses);
}
