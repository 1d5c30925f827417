/* A program's loop: the same ops launched again and again, each time checked against a model on the host.
 *
 * The ops are two independent chains of one kernel, so that there are several candidates to try. Every launch
 * changes the words, so one that is lost, repeated or run with an old value shows. */
#ifndef REEL_TESTS_TUNING_LOOP_H
#define REEL_TESTS_TUNING_LOOP_H

#include "compiler.h"
#include "cuda/rig.h"

enum { QUIET_LAUNCHES = 49 };                    /* the next one begins tuning */
enum { ROW_WORDS = 8, ROWS = 5, SPARE_ROW = 4 }; /* each chain goes to and fro between two rows */
enum loop_kind { CAPTURED, STEPPED, IMPORTED, LOOP_KINDS };

struct loop {
    struct fixture fixture;
    enum loop_kind kind;
    reel_module module;
    reel_kernel kernel;
    reel_buffer rows;
    reel_graph graph;      /* unless it is STEPPED */
    CUmodule given_module; /* if it is IMPORTED */
    uint32_t amount;       /* which the first op adds; at least ROW_WORDS */
    uint32_t first_block;  /* the threads in a block of that op, which only a STEPPED loop may change */
    size_t first_row;      /* in the place of row 0 */
    uint32_t model[ROWS][ROW_WORDS];
};

/* Each test program defines these two: the first chooses its driver, and the second hears of each loop's memory. */
void use_driver(void);
void note_rows(reel_buffer rows);

/* Points REEL_CACHE_DIR at an empty folder, which goes when the process ends. */
const char *use_empty_cache(void);

/* With an empty cache, or with the present one. */
struct loop loop_open(enum loop_kind kind, uint32_t plan);
struct loop loop_open_again(enum loop_kind kind, uint32_t plan);
/* Checks that no object of the driver is left. */
void loop_close(struct loop *loop);

/* By reel_graph_set, by reel_graph_update, or in the next step. */
void loop_set(struct loop *loop, uint32_t amount);
/* For a CAPTURED loop: puts another row in the place of row 0. */
void loop_bind(struct loop *loop, size_t row);

void loop_advance_model(struct loop *loop);
void loop_queue(struct loop *loop); /* one launch, with no wait */
void loop_check(struct loop *loop);
void loop_run(struct loop *loop, size_t launches); /* with a check after each */

/* Each launches until tuning has come so far. After the first, the test must resume the compiler. */
void run_to_mid_compile(struct loop *loop);
void run_to_mid_trial(struct loop *loop);
void run_until_settled(struct loop *loop);
/* One launch, and a pause for the tuner's thread. It fails the test once that has waited too long for `goal`. */
void run_towards(struct loop *loop, const char *goal);
void run_with_a_new_value(struct loop *loop);
void settle_with_new_values(struct loop *loop);

reel_tuning tuning_of(const struct loop *loop);
uint64_t counter_of(const struct loop *loop, const char *name); /* from the device's metrics */
/* Launches so often, and gives how many of those launches ran a rewritten plan. */
uint64_t tuned_among(struct loop *loop, size_t launches);
bool explains_a_rewrite(const struct loop *loop);

/* The kernel, for a driver that runs none. */
void run_churn(uint32_t *to, const uint32_t *from, uint32_t amount);

#endif
