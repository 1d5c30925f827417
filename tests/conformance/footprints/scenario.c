/* Queues a scenario's launches, and compares its replays with them. */
#include "scenario.h"

enum { CHAIN_LENGTH = 4, REPLAYS = 4, TIMES_BYTES = 2 * sizeof(uint64_t) };

void scenario_open(struct scenario *s) {
    uint64_t seed = 1;
    s->f = open_device();
    s->module = open_module(s->f, CONFORMANCE_DIR "footprints/kernels.cu", NULL);
    s->times = fixture_buffer(s->f, NULL, (size_t)MAX_CHAINS * TIMES_BYTES);
    for (enum slot slot = A; slot < SLOT_COUNT; slot++) {
        s->memory[slot] = fixture_buffer(s->f, NULL, sizeof s->initial[slot]);
        for (size_t i = 0; i < WORDS; i++) s->initial[slot][i] = (uint32_t)next_random(&seed);
    }
}

void scenario_open_for_early_starts(struct scenario *s) {
    scenario_open(s);
    if (s->f.is_gpu && fixture_info(s->f).compute_capability >= 90) return;
    scenario_close(s);
    test_skip("for GPUs of compute capability 9.0 and later");
}

void scenario_close(struct scenario *s) {
    fixture_close(s->f);
}

/* ---- Launches ---- */

static struct numeral name_of(const struct scenario *s, const uint32_t *value) {
    return numeral("value", (size_t)((const char *)value - (const char *)s));
}

static void queue_raw(const struct scenario *s, reel_stream stream, reel_kernel kernel, reel_shape shape,
                      struct chain chain, reel_buffer times) {
    void *pointers[] = {(uint32_t *)address_of(s->memory[chain.to]) + (chain.points_to_end ? WORDS : 0),
                        address_of(s->memory[chain.from]), chain.extra ? address_of(s->memory[chain.extra]) : NULL,
                        address_of(times)};
    void *parameters[] = {(void *)&pointers[0], (void *)&pointers[1], (void *)&pointers[2], (void *)&pointers[3],
                          &chain.to_at,         &chain.from_at,       &chain.count,         &chain.delay};
    CHECK_OK(reel_launch_raw(stream, kernel, shape, parameters));
}

static reel_buffer buffer_in(const struct scenario *s, enum slot slot) {
    return s->memory[s->bound[slot] ? s->bound[slot] : slot];
}

static void queue_declared(const struct scenario *s, reel_stream stream, reel_kernel kernel, reel_shape shape,
                           const struct chain *chain, reel_buffer times) {
    reel_buffer to = buffer_in(s, chain->to), from = buffer_in(s, chain->from);
    reel_arg (*written)(reel_buffer) = chain->passing == AS_DECLARED ? reel_inout : reel_auto;
    reel_arg (*read)(reel_buffer) = chain->passing == AS_DECLARED ? reel_in : reel_auto;
    const uint32_t *values[] = {&chain->to_at, &chain->from_at, &chain->count};
    struct numeral names[COUNT_OF(values)];
    void *both[] = {address_of(to), address_of(from)};
    reel_arg args[10];
    size_t count = 0;
    if (chain->passing == IN_STRUCT) {
        args[count++] = reel_bytes((const void *)both, sizeof both);
    } else {
        args[count++] = chain->passing == ONLY_ALSO ? reel_null() : written(to);
        args[count++] = read(from);
    }
    args[count++] = chain->extra ? read(buffer_in(s, chain->extra)) : reel_null();
    args[count++] = written(times);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        names[i] = name_of(s, values[i]);
        args[count++] = reel_named(names[i].text, reel_u32(*values[i]));
    }
    args[count++] = reel_u32(chain->delay);
    if (chain->passing == IN_STRUCT || chain->passing == ONLY_ALSO) args[count++] = reel_also(reel_auto(to));
    if (chain->passing == IN_STRUCT) args[count++] = reel_also(reel_auto(from));
    CHECK_OK(reel_launch(stream, kernel, shape, args, count));
}

void queue_chain(const struct scenario *s, reel_stream stream, size_t index) {
    const struct chain *chain = &s->chains[index];
    reel_kernel kernel = fixture_kernel(s->module, chain->kernel);
    reel_buffer times = reel_slice(s->times, index * TIMES_BYTES, TIMES_BYTES);
    struct numeral name = numeral("grid", index);
    reel_shape shape =
        chain->blocks ? reel_named_grid(name.text, reel_grid(chain->blocks, 1, 1, 128, 1, 1)) : reel_cover(HALF, 128);
    shape.flags = s->launch_flags;
    for (int i = 0; i < (chain->is_single ? 1 : CHAIN_LENGTH); i++)
        if (chain->passing == AS_RAW)
            queue_raw(s, stream, kernel, shape, *chain, times);
        else
            queue_declared(s, stream, kernel, shape, chain, times);
}

static void queue_chains(const struct scenario *s) {
    for (size_t i = 0; i < MAX_CHAINS && s->chains[i].kernel; i++) queue_chain(s, s->f.stream, i);
}

/* ---- Replays ---- */

static void reset_memory(const struct scenario *s) {
    for (enum slot slot = A; slot < SLOT_COUNT; slot++)
        CHECK_OK(reel_upload(s->f.stream, s->memory[slot], s->initial[slot], sizeof s->initial[slot]));
}

static void read_memory(const struct scenario *s, uint32_t out[SLOT_COUNT][WORDS]) {
    for (enum slot slot = A; slot < SLOT_COUNT; slot++)
        CHECK_OK(reel_download(s->f.stream, out[slot], s->memory[slot], sizeof out[slot]));
}

static void replay(struct scenario *s) {
    if (s->in_steps) {
        CHECK_OK(reel_step_begin(s->f.stream));
        queue_chains(s);
        CHECK_OK(reel_step_end(s->f.stream));
        return;
    }
    if (!s->graph.id) {
        CHECK_OK(reel_capture_begin(s->f.stream, &(reel_capture_options){.plan = s->plan}));
        queue_chains(s);
        s->graph = end_capture(s->f);
    }
    CHECK_OK(reel_graph_launch(s->f.stream, s->graph));
}

struct tally check_replays(struct scenario *s) {
    uint32_t wanted[SLOT_COUNT][WORDS], found[SLOT_COUNT][WORDS];
    reset_memory(s);
    queue_chains(s);
    read_memory(s, wanted);
    CHECK(!kernels_run || memcmp(wanted + A, s->initial + A, sizeof wanted - sizeof *wanted) != 0);
    struct tally start = tally_now(s->f);
    for (int round = 0; round < REPLAYS; round++) {
        reset_memory(s);
        replay(s);
        read_memory(s, found);
        for (enum slot slot = A; slot < SLOT_COUNT; slot++)
            for (size_t i = 0; i < WORDS; i++)
                CHECK_THAT(found[slot][i] == wanted[slot][i], "in replay %d, word %zu of slot %d is %#x, not %#x",
                           round, i, slot, found[slot][i], wanted[slot][i]);
    }
    return tally_since(s->f, start);
}

void check_plan(const char *file, int line, struct scenario *s, enum change change, size_t lanes) {
    reel_graph_info before = s->graph.id ? fixture_graph_info(s->graph) : (reel_graph_info){0};
    struct tally tally = check_replays(s);
    uint64_t builds = tally.builds, patches = tally.patches;
    if (!s->f.is_gpu) return;
    if (!tally.launches) test_fail(file, line, "no graph was launched");
    if (!s->in_steps) {
        reel_graph_info after = fixture_graph_info(s->graph);
        if (after.lanes != lanes) test_fail(file, line, "the graph has %zu lanes, not %zu", after.lanes, lanes);
        builds = after.rebuilds - before.rebuilds;
        patches = after.patches - before.patches;
    }
    if ((change == PATCHED && (builds || !patches)) || (change == REBUILT && builds != 1))
        test_fail(file, line, "there were %d builds and %d patches", (int)builds, (int)patches);
}

/* ---- Changes ---- */

void forget_graph(struct scenario *s) {
    CHECK_OK(reel_release(s->graph.id));
    s->graph = (reel_graph){0};
}

void set_blocks(struct scenario *s, size_t chain, uint32_t blocks) {
    s->chains[chain].blocks = blocks;
    if (s->graph.id) CHECK_OK(reel_graph_set_grid(s->graph, numeral("grid", chain).text, blocks, 1, 1));
}

void set_value(struct scenario *s, uint32_t *value, uint32_t to) {
    *value = to;
    if (s->graph.id) CHECK_OK(reel_graph_set(s->graph, name_of(s, value).text, reel_u32(to)));
}

void bind_slot(struct scenario *s, enum slot captured, enum slot replacement) {
    s->bound[captured] = replacement;
    if (s->graph.id) CHECK_OK(reel_graph_bind(s->graph, s->memory[captured], s->memory[replacement]));
}

void make_indexes(struct scenario *s, enum slot table, int first, int step) {
    for (int i = 0; i < HALF; i++) s->initial[table][i] = (uint32_t)(first + i * step);
}

void make_pointer(struct scenario *s, enum slot table, enum slot target) {
    uintptr_t address = (uintptr_t)address_of(s->memory[target]);
    memcpy(s->initial[table], &address, sizeof address);
}
