/* A scenario is a few chains of launches over numbered buffers. It is replayed, and must give the bytes that the same
 * launches give eagerly. On a GPU its plan is checked too. tests/cuda runs the scenarios over the stand-in driver as
 * well, where only the plans show. */
#ifndef REEL_TESTS_SCENARIO_H
#define REEL_TESTS_SCENARIO_H

#include "conformance/rounds.h"

enum { WORDS = 512, HALF = WORDS / 2, MAX_CHAINS = 3, SLOW = 300 };
enum slot { NO_SLOT, A, B, C, D, INPUT, TABLE, OTHER_TABLE, SLOT_COUNT };

/* How a launch passes `to` and `from`. */
enum passing { AS_AUTO, AS_DECLARED, AS_RAW, IN_STRUCT, ONLY_ALSO };

/* The same launch several times. Each depends on the one before, and two such chains are worth two lanes. */
struct chain {
    const char *kernel;
    enum slot to, from, extra;
    uint32_t count, to_at, from_at; /* in words; at most HALF of them */
    uint32_t delay;                 /* in microseconds, before it touches `to` and `from` */
    uint32_t blocks;                /* of 128 threads, in a named grid; 0 for enough of them */
    enum passing passing;
    bool is_single;     /* there is one launch only */
    bool points_to_end; /* a raw launch gets the address just past `to` */
};

struct scenario {
    struct chain chains[MAX_CHAINS]; /* up to the first without a kernel */
    uint32_t plan, launch_flags;
    bool in_steps;

    struct fixture f;
    reel_module module;
    reel_buffer memory[SLOT_COUNT], times;
    enum slot bound[SLOT_COUNT];         /* what stands in a slot's place, or NO_SLOT */
    uint32_t initial[SLOT_COUNT][WORDS]; /* random at first */
    reel_graph graph;
};

/* ---- What differs between a real device and the stand-in ---- */

extern const bool kernels_run;
struct fixture open_device(void);
const char *driver_file(void);
/* Of a scenario of single `layer` launches that has just run: whether that one begins before its predecessor ends. */
void check_kept_wait(const struct scenario *s, size_t chain, bool is_kept);

/* ---- Running ---- */

void scenario_open(struct scenario *s);
/* Skips the test unless it is on a GPU that can start kernels early. */
void scenario_open_for_early_starts(struct scenario *s);
void scenario_close(struct scenario *s);

void queue_chain(const struct scenario *s, reel_stream stream, size_t index);
/* Captures it if that has not been done, and replays it a few times. Gives what that added to the device's counters. */
struct tally check_replays(struct scenario *s);
void forget_graph(struct scenario *s);

/* These change both the graph, if there is one, and the launches. `value` is a count or an offset of a chain. */
void set_value(struct scenario *s, uint32_t *value, uint32_t to);
void set_blocks(struct scenario *s, size_t chain, uint32_t blocks);
void bind_slot(struct scenario *s, enum slot captured, enum slot replacement);

/* The table's first HALF words become first, first + step and so on. */
void make_indexes(struct scenario *s, enum slot table, int first, int step);
void make_pointer(struct scenario *s, enum slot table, enum slot target);

/* Each of these replays the scenario, and on a GPU checks how. A step does not show its lanes. */
enum change { UNCHANGED, PATCHED, REBUILT };
void check_plan(const char *file, int line, struct scenario *s, enum change change, size_t lanes);
#define CHECK_LANES(s, lanes) check_plan(__FILE__, __LINE__, s, UNCHANGED, lanes)
#define CHECK_PATCHED(s, lanes) check_plan(__FILE__, __LINE__, s, PATCHED, lanes)
#define CHECK_REBUILT(s, lanes) check_plan(__FILE__, __LINE__, s, REBUILT, lanes)

/* Defines a test of a graph and one of steps. */
#define TEST_OF_CHANGES(name)                                                                                          \
    static void name(bool in_steps);                                                                                   \
    TEST(name##_in_a_graph) {                                                                                          \
        name(false);                                                                                                   \
    }                                                                                                                  \
    TEST(name##_in_steps) {                                                                                            \
        name(true);                                                                                                    \
    }                                                                                                                  \
    static void name(bool in_steps)

#endif
