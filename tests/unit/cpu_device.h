/* For tests that drive the CPU device through its table, with ops and plans made by hand. */
#ifndef REEL_TESTS_CPU_DEVICE_H
#define REEL_TESTS_CPU_DEVICE_H

#include "cpu/cpu.h"
#include "cpu/program.h"
#include "support/test.h"

#include <semaphore.h>

#define OK(call) CHECK_OK(rl_publish("the CPU device", call))
#define FAILS(call, ...) CHECK_FAILS(rl_publish("the CPU device", call), __VA_ARGS__)

/* An op whose bytes live as long as the enclosing block. */
#define OP(op_kind, type, ...)                                                                                         \
    ((struct op){.kind = (op_kind), .byte_count = sizeof(type), .bytes = &(type){__VA_ARGS__}})
#define CALL(function, user) OP(OP_CALL, struct call_op, function, user)

static struct backend *backend;
static const struct backend_calls *cpu;
static struct queue *queue, *other_queue;

static inline void open_cpu(void) {
    OK(rl_cpu_open(&backend));
    cpu = backend->calls;
    OK(cpu->queue_create(backend, 0, &queue));
    OK(cpu->queue_create(backend, 0, &other_queue));
}

static inline void close_cpu(void) {
    OK(cpu->queue_destroy(queue));
    OK(cpu->queue_destroy(other_queue));
    cpu->close(backend);
}

static inline void run_now(struct op op) {
    OK(cpu->queue_op(queue, &op));
    OK(cpu->queue_sync(queue));
}

static inline struct op kernel_op(const struct kernel *kernel, uint32_t blocks, struct op op) {
    op.kernel = kernel;
    op.shape = (reel_shape){.grid = {blocks, 1, 1}, .block = {256, 1, 1}};
    return op;
}

/* Host calls that hold a queue or a lane, and let it go. */
static inline void pass_gate(void *gate) {
    while (sem_wait(gate) != 0) continue;
}

static inline void open_gate(void *gate) {
    sem_post(gate);
}

static inline sem_t *closed(sem_t *gate) {
    CHECK(sem_init(gate, 0, 0) == 0);
    return gate;
}

/* An op with its place in a plan. `after` counts from 1, and ends at a 0. */
struct planned {
    struct op op;
    uint8_t lane;
    uint32_t after[4], inner;
};

static inline reel_status try_build(const struct planned *planned, size_t count, struct executable **out) {
    enum { MOST = 16 };
    struct op ops[MOST];
    struct node nodes[MOST];
    uint32_t edges[4 * MOST], edge_count = 0;
    struct plan plan = {.nodes = nodes, .count = count, .edges = edges};
    CHECK(count <= MOST);
    for (size_t i = 0; i < count; i++) {
        ops[i] = planned[i].op;
        ops[i].inner = planned[i].inner;
        nodes[i] = (struct node){.first_edge = edge_count, .lane = planned[i].lane};
        for (size_t at = 0; at < 4 && planned[i].after[at]; at++, nodes[i].edge_count++)
            edges[edge_count++] = planned[i].after[at] - 1;
        plan.lanes = MAX(plan.lanes, planned[i].lane + 1U);
    }
    size_t bytes;
    return cpu->build(backend, &(struct build_input){.ops = ops, .plan = &plan}, out, &bytes);
}

static inline struct executable *build(const struct planned *planned, size_t count) {
    struct executable *executable;
    OK(try_build(planned, count, &executable));
    return executable;
}

static inline void replay(struct executable *executable) {
    OK(cpu->launch(queue, executable));
    OK(cpu->queue_sync(queue));
}

#endif
