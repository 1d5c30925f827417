/* Gates that hold up a stream, and threads that make calls beside the test's own. With these, no test judges by a
 * clock: a call that wrongly waits for a shut gate never returns, and the test's time limit ends it. */
#ifndef REEL_TESTS_GATE_H
#define REEL_TESTS_GATE_H

#include "conformance/rounds.h"

#include <pthread.h>
#include <stdatomic.h>

#define MIB ((size_t)1 << 20)
#define UNTIL_STOPPED SIZE_MAX

struct kernels {
    reel_kernel wait_until_open, count_if_zero, append_digit;
};

/* Also runs each of them once, and a fill, a copy and an upload, since a first launch may wait for the whole GPU. */
struct kernels load_kernels(struct fixture fixture);

/* A gate is a kernel and not a host call, since the driver may serve the host calls of all streams on one thread. */
struct gate {
    reel_kernel kernel;
    uint32_t *is_open;
};

struct gate new_gate(struct fixture fixture, struct kernels kernels);
/* The stream's later work waits until the gate is opened. The gate declares no buffer. */
void shut_gate(struct gate gate, reel_stream stream);
void open_gate(struct gate gate);

/* If the test times out, the last place that its own thread noted is printed. */
void note_place(const char *place);
#define MUST_RETURN(expression) (note_place(#expression), (expression))
#define CHECK_RETURNS(call) (note_place(#call), check_ok(call, #call, __FILE__, __LINE__))
void check_ok(reel_status status, const char *call, const char *file, int line);

struct worker {
    void (*round)(void *user);
    void *user;
    size_t most_rounds;
    pthread_t thread;
    atomic_int thread_id;
    atomic_size_t rounds; /* that have returned */
    atomic_bool must_stop, has_ended;
};

/* Starts a thread that calls `round` at least once, and `most_rounds` times unless it is stopped. */
void start_worker(struct worker *worker, void (*round)(void *user), void *user, size_t most_rounds);
/* Returns once the worker has ended, or is waiting inside a round. */
void await_blocked(struct worker *worker);
void start_until_blocked(struct worker *worker, void (*round)(void *user), void *user, size_t most_rounds);
/* Waits for all the worker's rounds. */
void join_worker(struct worker *worker);
/* Waits for the round that the worker is in. */
void stop_worker(struct worker *worker);

#endif
