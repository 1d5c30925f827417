/* What one thread needs to build and launch programs with bare driver calls. */
#ifndef REEL_TESTS_IMPORT_WORKER_H
#define REEL_TESTS_IMPORT_WORKER_H

#include "base/file.h"
#include "cuda/driver_api.h"
#include "program.h"

#include <reel/reel.h>

/* What all threads share. */
struct machine {
    struct driver_api cu;
    reel_device device;
    struct blob ptx, withheld_ptx;
    bool is_standin;
};

struct host_job {
    uint32_t *to, count, salt;
};

struct snapshot {
    unsigned char bytes[AREAS][AREA_BYTES];
};

struct worker {
    const struct machine *machine;
    const struct driver_api *cu;
    CUcontext context;
    CUstream stream;
    reel_stream reel_stream;
    CUmodule modules[2]; /* each thread has its own, for the variables */
    CUfunction functions[KERNELS];
    CUevent recorded[MAX_STEPS], awaited[MAX_STEPS];
    unsigned char *areas[AREAS];
    struct snapshot *initial, *staged; /* pinned */
    /* Builds take turns, so that a host node which an update forgot shows. */
    struct host_job jobs[2][MAX_STEPS];
    size_t builds;
    char failure[512]; /* the first; every function that gives false has set it */
};

bool fail(struct worker *worker, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool driver_agrees(struct worker *worker, const char *call, CUresult result);

#define NEED(condition)                                                                                                \
    if (!(condition)) return false
#define NEED_CU(name, ...) NEED(driver_agrees(worker, "cu" #name, worker->cu->name(__VA_ARGS__)))
#define NEED_REEL(call) NEED((call) == REEL_OK || fail(worker, "%s failed: %s", #call, reel_error()))

/* Uses the driver that Reel does. Gives NULL, or why it cannot run here, and then needs no close. */
const char *machine_open(struct machine *out);
bool machine_close(struct machine *machine);

/* On the thread that will use it. */
bool worker_open(struct worker *out, const struct machine *machine);
bool worker_close(struct worker *worker);

/* Fills `initial`. */
void draw_memory(struct worker *worker, uint64_t *random);
/* Both wait for the worker's own stream. */
bool restore_memory(struct worker *worker);
bool save_memory(struct worker *worker, struct snapshot *out);

static inline void *first_byte(const struct worker *worker, struct slice slice) {
    return slice.width ? worker->areas[slice.area] + slice.offset : NULL;
}

/* ---- build.c ---- */

struct built {
    CUgraph graph;
    CUgraphNode nodes[MAX_STEPS]; /* good for the steps that are in no child */
};

bool build(struct worker *worker, const struct program *program, struct built *out);

#endif
