/* Native ops that share nothing but their accesses, beside those that may. */
#include "conformance/rounds.h"
#include "importing.h"

typedef reel_status (*native_call)(reel_stream, reel_native_body, void *, const reel_arg *, size_t);

static reel_status copy_word(void *stream, void *const *addresses, void *calls) {
    ++*(int *)calls;
    CUresult result = shim->real.MemcpyAsync((uintptr_t)addresses[0], (uintptr_t)addresses[1], 4, stream);
    return result == CUDA_SUCCESS ? REEL_OK : REEL_DRIVER_FAILED;
}

/* Its body runs once, inside the call. */
static void copy(struct import_bench bench, native_call native, size_t to, size_t from) {
    reel_arg accesses[] = {reel_out(word_of(bench.words, to)), reel_in(word_of(bench.words, from))};
    int calls = 0;
    CHECK_OK(native(bench.fixture.stream, copy_word, &calls, accesses, COUNT_OF(accesses)));
    CHECK_EQUAL(calls, 1);
}

static void put(struct import_bench bench, size_t word, uint32_t value) {
    CHECK_OK(reel_fill(bench.fixture.stream, word_of(bench.words, word), reel_u32(value)));
}

/* The first op copies word 0 to word 1, and the second copies `second_source` to word 3. */
static size_t lanes_of_two(native_call native, size_t second_source) {
    struct import_bench bench = import_bench_open();
    put(bench, 0, 5);
    put(bench, 2, 5);
    begin_ops(bench.fixture, REPLAYED);
    copy(bench, native, 1, 0);
    copy(bench, native, 3, second_source);
    reel_graph graph = end_capture(bench.fixture);
    CHECK_EQUAL(read_word(bench.fixture, bench.words, 3), 0);
    CHECK_EQUAL(word_after(bench, graph, 3), 5);
    size_t lanes = fixture_graph_info(graph).lanes;
    rig_close(bench.fixture);
    return lanes;
}

TEST(only_their_accesses_order_pure_native_ops) {
    CHECK_EQUAL(lanes_of_two(reel_native_pure, 2), 2);
    CHECK_EQUAL(lanes_of_two(reel_native_pure, 1), 1);
    CHECK_EQUAL(lanes_of_two(reel_native, 2), 1);
}

TEST(a_pure_native_op_outside_a_capture_or_a_step_is_queued_at_once) {
    struct import_bench bench = import_bench_open();
    size_t captures = shim->calls_of("cuStreamBeginCapture");
    put(bench, 0, 5);
    copy(bench, reel_native_pure, 1, 0);
    CHECK_EQUAL(read_word(bench.fixture, bench.words, 1), 5);
    CHECK_EQUAL(shim->calls_of("cuStreamBeginCapture"), captures);
    CHECK_FAILS(reel_native_pure(bench.fixture.stream, NULL, NULL, NULL, 0), REEL_INVALID, "reel_native_pure", "body");
    rig_close(bench.fixture);
}

/* Each round has a new value and a new target. Gives whether the op made the step launch the ops before it. */
static bool round_is_cut(struct import_bench bench, native_call native, reel_kernel add, uint32_t round) {
    const uint32_t *words = address_of(bench.words); /* the stand-in's memory is the host's */
    CHECK_OK(reel_step_begin(bench.fixture.stream));
    put(bench, 0, round);
    copy(bench, native, round, 0);
    bool is_cut = words[0] == round;
    CHECK_OK(launch_add(bench.fixture.stream, add, word_of(bench.words, 32), word_of(bench.words, round), reel_u32(7)));
    CHECK_OK(reel_step_end(bench.fixture.stream));
    CHECK_EQUAL(read_word(bench.fixture, bench.words, 32), round + 7);
    return is_cut;
}

TEST(a_step_takes_a_pure_native_op_in_and_patches_it_in_later_rounds) {
    enum { WARM_ROUNDS = 3, ROUNDS = 10 };
    struct import_bench bench = import_bench_open();
    reel_kernel add = rig_kernel(bench.fixture, "add");
    uint32_t round = 1;
    for (; round <= WARM_ROUNDS; round++) CHECK(!round_is_cut(bench, reel_native_pure, add, round));
    size_t launches = shim->calls_of("cuGraphLaunch"), instantiations = shim->calls_of("cuGraphInstantiateWithFlags");
    struct tally start = tally_now(bench.fixture);
    for (; round <= ROUNDS; round++) CHECK(!round_is_cut(bench, reel_native_pure, add, round));
    CHECK_EQUAL(tally_since(bench.fixture, start).hits, ROUNDS - WARM_ROUNDS);
    CHECK_EQUAL(shim->calls_of("cuGraphLaunch") - launches, ROUNDS - WARM_ROUNDS);
    CHECK_EQUAL(shim->calls_of("cuGraphInstantiateWithFlags"), instantiations);
    CHECK(round_is_cut(bench, reel_native, add, round));
    rig_close(bench.fixture);
}
