/* Holds the interpreter against a GPU. A test prints every difference before it fails. */
#include "cases.h"
#include "corpus.h"
#include "ptx/outline.h"
#include "support/fixture.h"

#include <inttypes.h>
#include <stdio.h>

enum { SEEDS = 8, MOST_PARAMETERS = 16 };

static struct fixture open_gpu(void) {
    int gpus = 0;
    CHECK_OK(reel_gpu_count(&gpus));
    if (!gpus) test_skip("no GPU");
    struct fixture fixture = fixture_open();
    fixture_need_gpu(fixture);
    if (fixture_info(fixture).compute_capability >= 90) return fixture;
    fixture_close(fixture);
    test_skip("the kernels need sm_90");
}

static uint64_t address_of(reel_buffer buffer) {
    void *address;
    CHECK_OK(reel_buffer_get_address(buffer, &address));
    return (uintptr_t)address;
}

TEST(a_gpu_gives_the_same_results_for_single_instructions) {
    struct fixture fixture = open_gpu();
    reel_buffer out = fixture_buffer(fixture, NULL, sizeof(uint64_t));
    size_t differences = 0;
    for (const struct instruction_case *wanted = instruction_cases; wanted->code; wanted++) {
        char *text = module_around(wanted->code);
        reel_module module;
        uint64_t result;
        CHECK_THAT(reel_module_load(fixture.device, text, strlen(text), &module) == REEL_OK, "%s: %s", wanted->code,
                   reel_error());
        free(text);
        CHECK_OK(REEL_LAUNCH(fixture.stream, fixture_kernel(module, "run"), reel_cover(1, 1),
                             reel_u64(wanted->inputs[0]), reel_u64(wanted->inputs[1]), reel_u64(wanted->inputs[2]),
                             reel_out(out)));
        CHECK_OK(reel_download(fixture.stream, &result, out, sizeof result));
        if (result == wanted->result) continue;
        printf("%s gives %" PRIx64 " on the GPU, not %" PRIx64 "\n", wanted->code, result, wanted->result);
        differences++;
    }
    fixture_close(fixture);
    CHECK_EQUAL(differences, 0);
}

struct rig {
    struct fixture fixture;
    reel_buffer regions[CORPUS_REGIONS];
    uint64_t addresses[CORPUS_REGIONS];
    const char *ptx; /* that the next two were made from */
    reel_module module;
    struct ptx_outline outline;
};

static void load(struct rig *rig, const char *ptx) {
    if (rig->ptx == ptx) return;
    rig->ptx = ptx;
    rl_ptx_outline_free(&rig->outline);
    CHECK_OK(rl_ptx_outline(ptx, &rig->outline));
    CHECK_OK(reel_module_load(rig->fixture.device, ptx, strlen(ptx), &rig->module));
}

static void launch_on_gpu(struct rig *rig, struct corpus_launch *prepared) {
    const struct interpreter_launch *launch = &prepared->launch;
    uint32_t function = rl_ptx_find_function(&rig->outline, rl_span_of(launch->kernel));
    CHECK(function != PTX_NONE);
    struct ptx_range declared = rig->outline.functions.items[function].parameters;
    void *parameters[MOST_PARAMETERS];
    CHECK(declared.count <= MOST_PARAMETERS);
    for (uint32_t i = 0; i < declared.count; i++)
        parameters[i] = prepared->parameters + rig->outline.parameters.items[declared.first + i].offset;
    reel_shape shape = {.shared_bytes = launch->shared_bytes};
    memcpy(shape.grid, launch->grid, sizeof shape.grid);
    memcpy(shape.block, launch->block, sizeof shape.block);
    CHECK_OK(reel_launch_raw(rig->fixture.stream, fixture_kernel(rig->module, launch->kernel), shape, parameters));
    CHECK_THAT(reel_stream_sync(rig->fixture.stream) == REEL_OK, "%s with seed %" PRIu64 ": %s", launch->kernel,
               launch->seed, reel_error());
}

static bool agrees(const struct rig *rig, reel_buffer buffer, struct interpreter_region region, size_t which) {
    static unsigned char found[CORPUS_REGION_BYTES];
    CHECK(region.size <= sizeof found);
    CHECK_OK(reel_download(rig->fixture.stream, found, buffer, region.size));
    for (size_t at = 0; at < region.size; at++) {
        if (found[at] == region.bytes[at]) continue;
        printf("byte %zu of region %zu is %02x on the GPU, not %02x\n", at, which, found[at], region.bytes[at]);
        return false;
    }
    return true;
}

/* The variable counts as one more region. */
static bool compare(struct rig *rig, struct corpus_launch *launch) {
    reel_buffer buffers[CORPUS_REGIONS + 1];
    struct interpreter_region regions[CORPUS_REGIONS + 1];
    size_t count = CORPUS_REGIONS;
    load(rig, launch->ptx);
    memcpy(buffers, rig->regions, sizeof rig->regions);
    memcpy(regions, launch->regions, sizeof launch->regions);
    if (launch->variable) {
        CHECK_OK(reel_module_get_variable(rig->module, launch->variable->name, &buffers[count]));
        regions[count++] = launch->variable->region;
    }
    for (size_t i = 0; i < count; i++)
        CHECK_OK(reel_upload(rig->fixture.stream, buffers[i], regions[i].bytes, regions[i].size));
    launch_on_gpu(rig, launch);
    corpus_run(launch, NULL, NULL);
    bool is_same = true;
    for (size_t i = 0; i < count; i++) is_same &= agrees(rig, buffers[i], regions[i], i);
    return is_same;
}

static void compare_build(enum corpus_build build) {
    corpus_need();
    struct rig rig = {.fixture = open_gpu()};
    size_t differences = 0;
    for (size_t i = 0; i < CORPUS_REGIONS; i++) {
        rig.regions[i] = fixture_buffer(rig.fixture, NULL, CORPUS_REGION_BYTES);
        rig.addresses[i] = address_of(rig.regions[i]);
    }
    for (size_t entry = 0; entry < corpus_count(); entry++) {
        for (int seed = 0; seed < SEEDS; seed++) {
            struct corpus_launch *launch = corpus_prepare(entry, build, (uint64_t)seed, rig.addresses);
            if (!launch->is_wild && !compare(&rig, launch)) {
                printf("    after %s, entry %zu, with seed %d\n", corpus_name(entry), entry, seed);
                differences++;
            }
            free(launch);
        }
    }
    rl_ptx_outline_free(&rig.outline);
    fixture_close(rig.fixture);
    CHECK_EQUAL(differences, 0);
}

TEST(a_gpu_leaves_the_same_bytes_for_the_optimised_corpus) {
    compare_build(CORPUS_OPTIMISED);
}

TEST(a_gpu_leaves_the_same_bytes_for_the_debug_corpus) {
    compare_build(CORPUS_DEBUG);
}
