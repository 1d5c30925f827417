/* Makes a launch from an entry and a seed. */
#include "base/file.h"
#include "base/hash.h"
#include "entries.h"
#include "support/test.h"

#include <limits.h>
#include <stdio.h>

#define FIRST_REGION 0x700000000000ULL
#define REGION_DISTANCE (1ULL << 40)

struct file {
    const char *name;
    struct blob text;
    struct interpreter_module *module;
};

struct draw {
    uint64_t state, previous;
    const struct corpus_launch *launch;
};

void corpus_need(void) {
    if (!HAS_NVCC) test_skip("nvcc was not found when the tests were built");
}

static const struct file *open_file(const char *name, enum corpus_build build) {
    enum { MOST_FILES = 8 };
    static struct file files[CORPUS_BUILDS][MOST_FILES];
    struct file *file = files[build];
    while (file->name && strcmp(file->name, name) != 0) CHECK(++file != files[build] + MOST_FILES);
    if (file->name) return file;
    char path[PATH_MAX];
    if (strcmp(name, "by_hand") == 0)
        snprintf(path, sizeof path, REEL_SOURCE_DIR "/tests/interpreter/%s.ptx", name);
    else
        snprintf(path, sizeof path, CORPUS_DIR "/%s.%s.ptx", name, build == CORPUS_DEBUG ? "G" : "O3");
    CHECK_OK(rl_file_read(path, INT_MAX, &file->text));
    file->module = interpreter_load(file->text.bytes);
    CHECK_THAT(file->module, "%s: %s", path, interpreter_error());
    file->name = name;
    return file;
}

static int64_t between(struct draw *draw, int64_t low, int64_t high) {
    draw->state = rl_mix(draw->state, 0x632BE59BD9B4E019U);
    return low + (int64_t)((draw->state >> 16) % (uint64_t)(high - low + 1));
}

static int64_t draw_from_range(struct draw *draw, int64_t low, int64_t high) {
    int64_t block = draw->launch->launch.block[0], all = block * draw->launch->launch.grid[0];
    const int64_t awkward[] = {low, high, 0, 1, -1, block, block + 1, all - 1, all, all + 1, between(draw, 0, all)};
    size_t choice = (size_t)between(draw, 0, 2 * COUNT_OF(awkward));
    bool fits = choice < COUNT_OF(awkward) && awkward[choice] >= low && awkward[choice] <= high;
    return fits ? awkward[choice] : between(draw, low, high);
}

static uint64_t draw_pointer(struct draw *draw, int64_t region) {
    return draw->launch->regions[region].address + CORPUS_REGION_BYTES / 2 + (uint64_t)(16 * between(draw, -32, 32));
}

/* Its exponent is small, so that sums and products of such floats are finite. */
static uint64_t draw_word(struct draw *draw) {
    uint64_t bits = (uint64_t)between(draw, 0, UINT32_MAX);
    return (bits & 0x87FFFFFF) | 0x40000000;
}

static uint64_t draw_value(struct draw *draw, struct value value) {
    switch (value.kind) {
    case VALUE_RANGE: return (uint64_t)draw_from_range(draw, value.low, value.high);
    case VALUE_EDGE: {
        uint64_t edge = (uint64_t)between(draw, 0, 1) << (8 * value.size - 1);
        return edge + (uint64_t)draw_from_range(draw, -200, 20);
    }
    case VALUE_UNDO: return (uint64_t)draw_from_range(draw, value.low, value.high) - draw->previous;
    case VALUE_POINTER: return draw_pointer(draw, value.low);
    case VALUE_OPTIONAL: return between(draw, 0, 1) ? draw_pointer(draw, value.low) : 0;
    case VALUE_DISTANCE:
        return draw_pointer(draw, value.high) - draw->launch->regions[value.low].address - CORPUS_REGION_BYTES / 2;
    default: return draw_word(draw);
    }
}

static void fill(struct draw *draw, struct interpreter_region region, struct value contents) {
    size_t size = contents.kind == VALUE_NONE ? 4 : contents.size;
    for (size_t at = 0; at + size <= region.size; at += size) {
        uint64_t value = draw_value(draw, contents);
        memcpy(region.bytes + at, &value, size);
    }
}

static void draw_shape(struct draw *draw, enum shape shape, struct interpreter_launch *launch) {
    static const uint32_t sizes[] = {64, 32, 96, 128, 1, 7, 33, 50};
    int dimensions = shape == SHAPE_VOLUME ? 3 : shape == SHAPE_PLANE ? 2 : 1;
    for (int i = 0; i < 3; i++) {
        launch->grid[i] = i < dimensions ? (uint32_t)between(draw, 1, dimensions == 1 ? 5 : 3) : 1;
        launch->block[i] = i < dimensions ? (uint32_t)between(draw, 1, dimensions == 2 ? 8 : 4) : 1;
    }
    if (dimensions == 1)
        launch->block[0] = sizes[between(draw, 0, shape == SHAPE_64 ? 0 : shape == SHAPE_WARPS ? 3 : 7)];
}

static void draw_arguments(struct draw *draw, const struct value *argument, struct corpus_launch *out) {
    for (; argument->kind != VALUE_NONE; argument++) {
        size_t offset = rl_round_up(out->launch.parameter_bytes, argument->size);
        draw->previous = draw_value(draw, *argument);
        memcpy(out->parameters + offset, &draw->previous, argument->size);
        out->launch.parameter_bytes = offset + argument->size;
    }
}

struct corpus_launch *corpus_prepare(size_t entry, enum corpus_build build, uint64_t seed, const uint64_t *addresses) {
    const struct entry *described = &corpus_entries[entry];
    const struct file *file = open_file(described->file, build);
    struct corpus_launch *out = calloc(1, sizeof *out);
    CHECK(out && interpreter_reset_variables(file->module));
    struct draw draw = {.state = rl_mix(rl_mix_bytes(1, described->kernel, strlen(described->kernel)), seed),
                        .launch = out};
    out->ptx = file->text.bytes;
    out->module = file->module;
    out->is_wild = described->is_wild;
    out->launch = (struct interpreter_launch){.kernel = described->kernel,
                                              .parameters = out->parameters,
                                              .shared_bytes = described->shared_bytes,
                                              .regions = out->regions,
                                              .region_count = CORPUS_REGIONS,
                                              .seed = seed};
    for (size_t i = 0; i < CORPUS_REGIONS; i++) {
        uint64_t address = addresses ? addresses[i] : FIRST_REGION + i * REGION_DISTANCE;
        out->regions[i] = (struct interpreter_region){address, CORPUS_REGION_BYTES, out->bytes[i]};
    }
    draw_shape(&draw, described->shape, &out->launch);
    draw_arguments(&draw, described->arguments, out);
    for (size_t i = 0; i < CORPUS_REGIONS; i++) fill(&draw, out->regions[i], described->contents[i]);
    if (!described->variable) return out;
    out->variable = interpreter_find_variable(out->module, described->variable);
    CHECK_THAT(out->variable, "%s has no variable %s", described->file, described->variable);
    fill(&draw, out->variable->region, described->variable_contents);
    return out;
}

void corpus_run(struct corpus_launch *launch, interpreter_callback *on_access, void *user) {
    launch->launch.on_access = on_access;
    launch->launch.user = user;
    CHECK_THAT(interpreter_run(launch->module, &launch->launch), "%s with seed %llu: %s", launch->launch.kernel,
               (unsigned long long)launch->launch.seed, interpreter_error());
}
