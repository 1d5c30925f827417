/* Calls OpenBLAS from the device's threads. It stops its own threads at a fork and at exit, and hangs if a product is
 * running then, so both wait at a gate that every product holds open. */
#include "cpu/openblas.h"

#include "base/fork.h"
#include "cpu/pool.h"

#include <dlfcn.h>
#include <pthread.h>

enum { CBLAS_COLUMN_MAJOR = 102, CBLAS_PLAIN = 111, CBLAS_TRANSPOSED = 112 };

static struct openblas {
    void (*sgemm)(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha, const float *a,
                  int lda, const float *b, int ldb, float beta, float *c, int ldc);
    void (*dgemm)(int order, int transpose_a, int transpose_b, int m, int n, int k, double alpha, const double *a,
                  int lda, const double *b, int ldb, double beta, double *c, int ldc);
    int (*get_parallel)(void);
} openblas;

static const struct library_symbol SYMBOLS[] = {
    {"cblas_sgemm", offsetof(struct openblas, sgemm), false},
    {"cblas_dgemm", offsetof(struct openblas, dgemm), false},
    {"openblas_get_parallel", offsetof(struct openblas, get_parallel), false},
};

/* Such a build has the same symbols, and would read the upper halves of its sizes from whatever lies beside them. */
static const char *why_unfit(void *handle) {
    const char *(*get_config)(void);
    void *symbol = dlsym(handle, "openblas_get_config");
    memcpy(&get_config, &symbol, sizeof symbol);
    return symbol && strstr(get_config(), "USE64BITINT") ? " has 64-bit integers, and Reel needs 32-bit ones" : NULL;
}

struct library rl_openblas_library = {
    .title = "OpenBLAS",
    .advice = "install OpenBLAS for faster matrix products on the CPU device",
    .variable = "REEL_OPENBLAS",
    .files = (const char *const[]){"libopenblas.so.0", "libopenblas.so", NULL},
    .symbols = SYMBOLS,
    .symbol_count = COUNT_OF(SYMBOLS),
    .table = &openblas,
    .why_unfit = why_unfit,
};

static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static bool unusable;                    /* guarded by the gate */
static _Thread_local bool shut_for_fork; /* by this thread, for the fork that it is making */

static void shut_gate(void) {
    pthread_rwlock_wrlock(&gate);
}

static void open_gate(void) {
    pthread_rwlock_unlock(&gate);
}

/* It is registered twice in a child that was forked during watch_process. */
static void before_fork(void) {
    if (!shut_for_fork) shut_gate();
    shut_for_fork = true;
}

static void after_fork_in_parent(void) {
    if (shut_for_fork) open_gate();
    shut_for_fork = false;
}

/* A fork that began while OpenBLAS was loading skips the handlers that were registered meanwhile. In that child
 * OpenBLAS would wait for threads that do not exist. */
static void after_fork_in_child(void) {
    gate = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    if (rl_openblas_library.handle && !shut_for_fork) unusable = true;
    shut_for_fork = false;
}

__attribute__((constructor)) static void watch_children(void) {
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static void note_exit(void) {
    shut_gate();
    unusable = true;
    open_gate();
}

/* Registered after the library's own handlers, these run before them. A child inherits atexit's lock as it is. */
static void watch_process(void) {
    pthread_atfork(before_fork, after_fork_in_parent, NULL);
    rl_forks_defer();
    atexit(note_exit);
    rl_forks_allow();
}

static reel_status load(void *library) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    TRY(rl_library_load(library));
    pthread_once(&once, watch_process);
    return REEL_OK;
}

reel_status rl_openblas_load(void) {
    return rl_without_signals(load, &rl_openblas_library);
}

static void multiply(const struct gemm_op *op) {
    int transpose_a = op->transpose_a ? CBLAS_TRANSPOSED : CBLAS_PLAIN;
    int transpose_b = op->transpose_b ? CBLAS_TRANSPOSED : CBLAS_PLAIN;
    if (op->type == REEL_F64)
        openblas.dgemm(CBLAS_COLUMN_MAJOR, transpose_a, transpose_b, (int)op->m, (int)op->n, (int)op->k, op->alpha,
                       op->a, (int)op->lda, op->b, (int)op->ldb, op->beta, op->c, (int)op->ldc);
    else
        openblas.sgemm(CBLAS_COLUMN_MAJOR, transpose_a, transpose_b, (int)op->m, (int)op->n, (int)op->k,
                       (float)op->alpha, op->a, (int)op->lda, op->b, (int)op->ldb, (float)op->beta, op->c,
                       (int)op->ldc);
}

bool rl_openblas_multiply(const struct gemm_op *op) {
    if (openblas.get_parallel())
        pthread_rwlock_rdlock(&gate);
    else
        shut_gate(); /* a build without threads may have no locks either */
    bool usable = !unusable;
    if (usable) multiply(op);
    open_gate();
    return usable;
}
