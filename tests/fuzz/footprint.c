/* Fuzzes the analysis of footprints. The input is PTX, and after a zero byte, if it has one, the values from which the
 * launches take their shapes and arguments. The answers must be well formed, and must agree with each other. */
#include "ptx/footprint.h"
#include "base/limits.h"
#include "ptx/ptx.h"

#include <inttypes.h>
#include <stdio.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "not so: %s\n", #condition), abort()))

enum { MAX_KERNELS = 4, LAUNCHES = 3 };

struct choices {
    const uint8_t *bytes;
    size_t count;
    uint64_t state; /* for when the bytes run out */
};

static uint8_t next_byte(struct choices *choices) {
    choices->state = choices->state * 6364136223846793005U + 1442695040888963407U;
    if (!choices->count) return (uint8_t)(choices->state >> 56);
    choices->count--;
    return *choices->bytes++;
}

/* Mostly small, or near a power of two, where arithmetic wraps. */
static uint32_t next_word(struct choices *choices) {
    uint32_t kind = next_byte(choices), word = next_byte(choices);
    switch (kind % 4) {
    case 0: return word % 4;
    case 1: return word;
    case 2: return (uint32_t)((uint64_t)1 << kind / 4 % 33) + word % 4 - 2;
    default:
        for (int i = 0; i < 3; i++) word = word << 8 | next_byte(choices);
        return word;
    }
}

static struct ptx_launch choose_launch(struct choices *choices, const struct ptx_kernel_facts *facts,
                                       uint32_t *arguments, size_t words) {
    static const uint32_t most_blocks[] = {INT32_MAX, 65535, 65535}, most_threads[] = {1024, 1024, 64};
    struct ptx_launch launch = {.arguments = arguments};
    for (uint32_t i = 0, room = 1024; i < 3; room /= launch.block[i++]) {
        launch.grid[i] = 1 + next_word(choices) % most_blocks[i];
        launch.block[i] = 1 + next_word(choices) % MIN(room, most_threads[i]);
    }
    for (size_t i = 0; i < words; i++) arguments[i] = next_word(choices);
    for (uint32_t i = 0; i < facts->base_count; i++)
        if (facts->bases[i].kind == PTX_BASE_WORD && next_byte(choices) % 4) launch.pointers |= (uint64_t)1 << i;
    return launch;
}

static void check_facts(const struct ptx_outline *outline, const struct ptx_kernel_facts *facts, size_t bytes) {
    REQUIRE(facts->base_count <= PTX_MAX_BASES);
    for (const struct ptx_base *base = facts->bases; base < facts->bases + facts->base_count; base++) {
        size_t size = base->kind == PTX_BASE_WORD ? sizeof(uint64_t) : base->size;
        REQUIRE(base->kind == PTX_BASE_VARIABLE ? base->offset < outline->variables.count
                                                : base->offset + size <= bytes);
    }
}

static void check_extents(const struct ptx_kernel_facts *facts, const struct ptx_footprint *footprint) {
    for (size_t i = 0; i < footprint->extents.count; i++) {
        const struct ptx_extent *extent = &footprint->extents.items[i];
        uint32_t direction = extent->use & ~(uint32_t)PTX_BEFORE_WAIT;
        REQUIRE(extent->base == PTX_NO_BASE || extent->base < facts->base_count);
        REQUIRE(direction == PTX_READS || direction == PTX_WRITES);
        REQUIRE(extent->begin <= extent->end);
    }
}

static bool covers(const struct ptx_footprint *footprint, const struct ptx_witness *witness) {
    for (size_t i = 0; i < footprint->extents.count; i++) {
        const struct ptx_extent *extent = &footprint->extents.items[i];
        if (extent->use & (witness->writes ? PTX_WRITES : PTX_READS) && extent->begin <= witness->address &&
            (extent->end == UINT64_MAX || witness->address + witness->size <= extent->end))
            return true;
    }
    return false;
}

static _Noreturn void report(const struct ptx_launch *launch, const struct ptx_footprint *footprint,
                             const struct ptx_witness *witness) {
    fprintf(stderr, "no extent has the %" PRIu64 " bytes at %#" PRIx64 " through base %u\n", witness->size,
            witness->address, witness->base);
    for (size_t i = 0; i < 3; i++)
        fprintf(stderr, "block %u of %u, thread %u of %u\n", witness->block[i], launch->grid[i], witness->thread[i],
                launch->block[i]);
    for (size_t i = 0; i < footprint->extents.count; i++) {
        const struct ptx_extent *extent = &footprint->extents.items[i];
        fprintf(stderr, "base %u, use %u: %#" PRIx64 " to %#" PRIx64 "\n", extent->base, extent->use, extent->begin,
                extent->end);
    }
    abort();
}

/* An access that is sure to happen lies in the footprint, unless it is to the upper half of the addresses, where there
 * is no memory. */
static void check_witness(struct ptx_code *code, const struct ptx_launch *launch, const struct ptx_footprint *footprint,
                          const struct ptx_allowance *allowed, size_t count) {
    struct ptx_witness witness;
    REQUIRE(rl_ptx_find_witness(code, launch, allowed, count, &witness) == REEL_OK);
    if (!witness.found) return;
    for (size_t i = 0; i < 3; i++) REQUIRE(witness.block[i] < launch->grid[i] && witness.thread[i] < launch->block[i]);
    if (witness.address <= INT64_MAX && !covers(footprint, &witness)) report(launch, footprint, &witness);
}

static void check_launch(struct ptx_code *code, const struct ptx_kernel_facts *facts, struct ptx_launch launch,
                         struct choices *choices) {
    struct ptx_footprint footprint = {0};
    REQUIRE(rl_ptx_footprint(code, &(struct ptx_launch){.pointers = launch.pointers}, &footprint) == REEL_OK);
    check_extents(facts, &footprint);
    REQUIRE(rl_ptx_footprint(code, &launch, &footprint) == REEL_OK);
    check_extents(facts, &footprint);
    check_witness(code, &launch, &footprint, NULL, 0);
    if (footprint.extents.count) {
        uint64_t begin = footprint.extents.items[next_byte(choices) % footprint.extents.count].begin;
        struct ptx_allowance allowed = {begin, begin + MIN(next_word(choices), UINT64_MAX - begin), true};
        check_witness(code, &launch, &footprint, &allowed, 1);
    }
    free(footprint.extents.items);
}

/* The arguments have an allocation of their own size, so that a read past them shows. */
static void check_kernel(const struct ptx_outline *outline, uint32_t function, struct choices *choices) {
    struct ptx_code *code;
    const struct ptx_kernel_facts *facts;
    size_t bytes = outline->functions.items[function].parameter_bytes, words = (bytes + 3) / 4;
    if (bytes > MAX_PARAMETER_BYTES) return;
    uint32_t *arguments = calloc(MAX(words, (size_t)1), sizeof *arguments);
    REQUIRE(arguments && rl_ptx_code_create(outline, function, NULL, &code) == REEL_OK);
    REQUIRE(rl_ptx_facts(code, &facts) == REEL_OK && rl_ptx_facts_if_known(code) == facts);
    check_facts(outline, facts, bytes);
    for (int i = 0; i < LAUNCHES; i++)
        check_launch(code, facts, choose_launch(choices, facts, arguments, words), choices);
    rl_ptx_code_free(code);
    free(arguments);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t length = strnlen((const char *)data, size), skipped = MIN(length + 1, size);
    struct choices choices = {data + skipped, size - skipped, size};
    struct ptx_outline outline;
    char *text;
    if (rl_ptx_clean(data, length, &text) != REEL_OK) return 0;
    REQUIRE(rl_ptx_outline(text, &outline) == REEL_OK);
    free(text);
    size_t count = outline.declined ? 0 : outline.definitions.count, first = next_byte(&choices);
    for (size_t i = 0; i < MIN(count, (size_t)MAX_KERNELS); i++) {
        uint32_t function = outline.definitions.items[(first + i) % count];
        if (outline.functions.items[function].is_kernel) check_kernel(&outline, function, &choices);
    }
    rl_ptx_outline_free(&outline);
    return 0;
}
