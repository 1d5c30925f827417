/* What the scenarios of the driver API program share. It knows nothing of Reel but its declarations of the driver.
 * Nothing that is printed may differ between two runs. */
#ifndef REEL_TESTS_RUN_RIG_H
#define REEL_TESTS_RUN_RIG_H

#include "cuda/standin/more_api.h"
#include "cuda/standin/standin.h"
#include "run/expectation.h"

struct calls {
#define X(name, version, ...) CUresult (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    DRIVER_FUNCTIONS(X)
    MORE_DRIVER_FUNCTIONS(X)
#undef X
};

enum { ARRAYS = 4, STEPS = 10, PTX_BYTES = 2048 };

extern struct calls cu;
extern const char *scenario;
extern CUcontext context;
extern CUstream stream;
extern CUmodule kernels;          /* made from write_ptx(..., "add.u32") */
extern _Atomic size_t early_runs; /* of kernels that have a griddepcontrol.wait, which only Reel's copies do */

/* `route` is "symbols", or "lookup" or "per-thread" for cuGetProcAddress. */
void open_driver(const char *route);
void check(CUresult result, const char *call, const char *file, int line);
#define MUST(call) check(call, #call, __FILE__, __LINE__)
/* For a call that may fail. */
void show(const char *what, CUresult result);

/* The kernels `blend`, `twist` and `fault`. The operation is "add.u32" or "xor.b32". */
void write_ptx(char out[PTX_BYTES], const char *operation);
CUfunction function_named(CUmodule module, const char *name);
/* The stand-in's device memory is the host's. */
uint32_t *new_word(uint32_t value);
CUstream new_stream(void);

struct step {
    CUfunction function;
    uint32_t *in, *out, amount;
    unsigned blocks, threads;
    CUgraphNode node;
    void *arguments[3];
};

/* Two independent chains, dealt out in turn: one between words 0 and 1, and one between words 2 and 3. The scenarios
 * change only the first steps, so there is always something to gain in the others. */
struct line {
    uint32_t *words[ARRAYS];
    struct step steps[STEPS];
    CUgraph graph; /* NULL once destroyed */
    CUgraphExec exec;
    struct expectation expected;
};

void plan_line(struct line *line, CUmodule module);
void point_at_words(struct line *line);
CUgraph capture(struct step *steps, size_t count);
void instantiate(struct line *line, CUgraph graph, unsigned flags);
void begin_line(struct line *line); /* plans, captures and instantiates */
void end_line(struct line *line);   /* prints the words and the expectation, and frees all */

CUDA_KERNEL_NODE_PARAMS parameters_of(struct step *step);
CUresult try_patch(const struct line *line, struct step step);
void launch_on(struct line *line, CUstream on);
void launch_and_print(struct line *line, const char *what);
/* Changes the step's amount and launches, twice: Reel keeps the second patch from the program's executable. */
void patch_twice(struct line *line, struct step *step);
void make_unfollowed_call(struct line *line);

/* ---- The scenarios ---- */

void kernel_patches(void);
void refused_patches(void);
void changing_limit(void);
void other_patches(void);
void disabling(void);
void updates(void);
void update_with_other_edges(void);
void update_with_other_clusters(void);
void frequent_updates(void);
void destroyed_source(void);
void child_patch(void);

void a_kernel_that_polls(void);
void a_kernel_that_comes_to_poll(void);

void alternating_streams(void);
void threads(void);
void inside_a_capture(void);
void graphs_left_alone(void);
void reallocation(void);
void loads(void);
void unloaded_kernel(void);
void device_reset(void);
void children(void);
void fault(void);
void until_reel_serves(void);
void exit_while_compiling(void);
void exit_inside_a_launch(void);

#endif
