/* The loop's ops as a capture, a step and a driver's graph, and its model. */
#include "loop.h"

#include "base/file.h"
#include "cuda/sources.h"

#include <ftw.h>
#include <time.h>
#include <unistd.h>

#define TUNING_PTX REEL_SOURCE_DIR "/tests/tuning/kernels.ptx"

enum { OPS = 8, CHAIN_OPS = 4, BLOCK = 4, ROUNDS = 2 };
/* A wait for the tuner is taken to hang after this time. The stand-in also runs under sanitizers, on busy machines. */
enum { GPU_PATIENCE_SECONDS = 20, STANDIN_PATIENCE_SECONDS = 120 };

static time_t deadline;

/* ---- The cache ---- */

static char caches[] = "/tmp/reel-tuning-XXXXXX";
static pid_t caches_owner;

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void remove_caches(void) {
    if (getpid() == caches_owner) nftw(caches, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *use_empty_cache(void) {
    static char folder[sizeof caches + 8];
    if (!caches_owner) CHECK(mkdtemp(caches) && atexit(remove_caches) == 0);
    caches_owner = getpid();
    snprintf(folder, sizeof folder, "%s/XXXXXX", caches);
    CHECK(mkdtemp(folder) && setenv("REEL_CACHE_DIR", folder, 1) == 0);
    return folder;
}

/* ---- The ops ---- */

struct churn {
    size_t to, from;
    uint32_t amount, count;
};

/* The first op has its amount for a count too, since only a count is compiled in. The grid covers a row exactly, so a
 * larger count gives the same words. */
static struct churn op_at(const struct loop *loop, size_t op, size_t first_row) {
    size_t pair[] = {op < CHAIN_OPS ? first_row : 2, op < CHAIN_OPS ? 1 : 3};
    return (struct churn){pair[1 - op % 2], pair[op % 2], op ? (uint32_t)op : loop->amount,
                          op ? ROW_WORDS : loop->amount};
}

static reel_buffer row_of(const struct loop *loop, size_t row) {
    return reel_slice(loop->rows, row * sizeof *loop->model, sizeof *loop->model);
}

void run_churn(uint32_t *to, const uint32_t *from, uint32_t amount) {
    for (size_t i = 0; i < ROW_WORDS; i++) {
        uint32_t word = from[i];
        for (int round = 0; round < ROUNDS; round++) word = 3 * word + amount;
        to[i] = word;
    }
}

void loop_advance_model(struct loop *loop) {
    for (size_t i = 0; i < OPS; i++) {
        struct churn op = op_at(loop, i, loop->first_row);
        run_churn(loop->model[op.to], loop->model[op.from], op.amount);
    }
}

static reel_status queue_ops(reel_stream stream, void *user) {
    const struct loop *loop = user;
    for (size_t i = 0; i < OPS; i++) {
        struct churn op = op_at(loop, i, 0);
        reel_arg amount = i ? reel_u32(op.amount) : reel_named("amount", reel_u32(op.amount));
        CHECK_OK(REEL_LAUNCH(stream, loop->kernel, reel_cover(ROW_WORDS, i ? BLOCK : loop->first_block),
                             reel_out(row_of(loop, op.to)), reel_in(row_of(loop, op.from)), amount, reel_u32(ROUNDS),
                             i ? reel_u32(op.count) : amount));
    }
    return REEL_OK;
}

static void add_node(const struct loop *loop, struct source_graph *source, struct churn op) {
    void *to = address_of(row_of(loop, op.to)), *from = address_of(row_of(loop, op.from));
    uint32_t rounds = ROUNDS;
    void *arguments[] = {(void *)&to, (void *)&from, &op.amount, &rounds, &op.count};
    CUgraphNodeParams node;
    memset(&node, 0, sizeof node);
    node.type = CU_GRAPH_NODE_TYPE_KERNEL;
    CHECK_EQUAL(shim->real.CtxPushCurrent(source->context), CUDA_SUCCESS);
    CHECK_EQUAL(shim->real.ModuleGetFunction(&node.kernel.func, loop->given_module, "churn"), CUDA_SUCCESS);
    CHECK_EQUAL(shim->real.CtxPopCurrent(&(CUcontext){NULL}), CUDA_SUCCESS);
    node.kernel.gridDimX = ROW_WORDS / BLOCK;
    node.kernel.blockDimX = BLOCK;
    node.kernel.gridDimY = node.kernel.gridDimZ = node.kernel.blockDimY = node.kernel.blockDimZ = 1;
    node.kernel.kernelParams = arguments;
    source_node(source, &node);
}

/* Imports the ops, or updates the import. */
static void import_ops(struct loop *loop, uint32_t plan) {
    struct source_graph source = source_begin(loop->fixture.device, NULL);
    struct blob ptx;
    CHECK_OK(rl_file_read(TUNING_PTX, SIZE_MAX, &ptx));
    if (!loop->given_module) {
        source_load(&source, ptx.bytes);
        loop->given_module = source.module;
    }
    for (size_t i = 0; i < OPS; i++) add_node(loop, &source, op_at(loop, i, 0));
    reel_import_options options = {plan, .images = &(reel_image){ptx.bytes, .size = ptx.size}, .image_count = 1};
    CHECK_OK(loop->graph.id ? reel_graph_update(loop->graph, source.graph)
                            : reel_graph_import(loop->fixture.device, source.graph, &options, &loop->graph));
    source_destroy(&source);
    free(ptx.bytes);
}

/* ---- The loop ---- */

struct loop loop_open_again(enum loop_kind kind, uint32_t plan) {
    use_driver();
    struct loop loop = {rig_open(), kind, .amount = ROW_WORDS, .first_block = BLOCK};
    watch_compiler();
    deadline = time(NULL) + (standin ? STANDIN_PATIENCE_SECONDS : GPU_PATIENCE_SECONDS);
    uint64_t seed = 1;
    for (size_t i = 0; i < (size_t)ROWS * ROW_WORDS; i++)
        loop.model[i / ROW_WORDS][i % ROW_WORDS] = (uint32_t)next_random(&seed);
    loop.rows = fixture_buffer(loop.fixture, loop.model, sizeof loop.model);
    note_rows(loop.rows);
    loop.module = open_module(loop.fixture, TUNING_PTX, NULL);
    loop.kernel = fixture_kernel(loop.module, "churn");
    if (kind == CAPTURED)
        CHECK_OK(
            reel_capture(loop.fixture.stream, &(reel_capture_options){.plan = plan}, queue_ops, &loop, &loop.graph));
    if (kind == IMPORTED) import_ops(&loop, plan);
    return loop;
}

struct loop loop_open(enum loop_kind kind, uint32_t plan) {
    use_driver();
    use_empty_cache();
    return loop_open_again(kind, plan);
}

void loop_close(struct loop *loop) {
    rig_close(loop->fixture);
}

void loop_set(struct loop *loop, uint32_t amount) {
    loop->amount = amount;
    if (loop->kind == CAPTURED) CHECK_OK(reel_graph_set(loop->graph, "amount", reel_u32(amount)));
    if (loop->kind == IMPORTED) import_ops(loop, 0);
}

void loop_bind(struct loop *loop, size_t row) {
    loop->first_row = row;
    CHECK_OK(reel_graph_bind(loop->graph, row_of(loop, 0), row_of(loop, row)));
}

void loop_queue(struct loop *loop) {
    reel_stream stream = loop->fixture.stream;
    loop_advance_model(loop);
    if (loop->kind != STEPPED) {
        CHECK_OK(reel_graph_launch(stream, loop->graph));
        return;
    }
    CHECK_OK(reel_step_begin(stream));
    CHECK_OK(queue_ops(stream, loop));
    CHECK_OK(reel_step_end(stream));
}

void loop_check(struct loop *loop) {
    CHECK_THAT(holds(loop->fixture, loop->rows, loop->model),
               "the words of a loop of kind %d are wrong after %llu launches, of which %llu were tuned", loop->kind,
               (unsigned long long)counter_of(loop, "graph_launches_total"),
               (unsigned long long)counter_of(loop, "tuned_launches_total"));
}

void loop_run(struct loop *loop, size_t launches) {
    while (launches--) {
        loop_queue(loop);
        loop_check(loop);
    }
}

void run_towards(struct loop *loop, const char *goal) {
    CHECK_THAT(time(NULL) < deadline, "a loop of kind %d never came to %s: %llu launches, %zu links, %zu loads",
               loop->kind, goal, (unsigned long long)counter_of(loop, "graph_launches_total"), links_begun(),
               shim->calls_of("cuModuleLoadDataEx"));
    loop_run(loop, 1);
    usleep(50);
}

void run_to_mid_compile(struct loop *loop) {
    hold_compiler();
    while (!compiler_is_held()) run_towards(loop, "a link");
}

void run_to_mid_trial(struct loop *loop) {
    size_t timings = shim->calls_of("cuEventElapsedTime");
    while (shim->calls_of("cuEventElapsedTime") < timings + 3) run_towards(loop, "a trial");
}

void run_until_settled(struct loop *loop) {
    while (tuning_of(loop).state != REEL_TUNING_SETTLED) run_towards(loop, "settle");
}

void run_with_a_new_value(struct loop *loop) {
    loop_set(loop, loop->amount + 1);
    run_towards(loop, "its goal while a value changes");
}

void settle_with_new_values(struct loop *loop) {
    do run_with_a_new_value(loop);
    while (tuning_of(loop).state != REEL_TUNING_SETTLED);
}

/* ---- What Reel says ---- */

reel_tuning tuning_of(const struct loop *loop) {
    reel_tuning tuning;
    CHECK_OK(reel_graph_get_tuning(loop->graph, &tuning));
    return tuning;
}

uint64_t counter_of(const struct loop *loop, const char *name) {
    char *metrics, label[64];
    CHECK_OK(reel_device_metrics(loop->fixture.device, &metrics));
    snprintf(label, sizeof label, "\nreel_%s", name);
    CHECK_CONTAINS(metrics, label);
    const char *number = strchr(strstr(metrics, label) + 1, '\n');
    while (number[-1] != ' ') number--;
    uint64_t count = strtoull(number, NULL, 10);
    free(metrics);
    return count;
}

uint64_t tuned_among(struct loop *loop, size_t launches) {
    uint64_t before = counter_of(loop, "tuned_launches_total");
    loop_run(loop, launches);
    return counter_of(loop, "tuned_launches_total") - before;
}

bool explains_a_rewrite(const struct loop *loop) {
    char *explanation;
    CHECK_OK(reel_graph_explain(loop->graph, &explanation));
    bool found = strstr(explanation, "Rewritten: ");
    free(explanation);
    return found;
}
