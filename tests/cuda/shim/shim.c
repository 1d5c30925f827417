/* One counting trampoline for each entry of Reel's lists of functions. */
#include "shim.h"

#include "base/heap.h"
#include "cuda/vendor_api.h"
#include "parameters.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for the list of functions and the choice of failures */

/* ---- Objects ---- */

static struct kind {
    const char *name, *makers[3], *releasers[3];
    _Atomic long live;
} kinds[] = {
    {"graphs", {"cuGraphCreate", "cuGraphClone"}, {"cuGraphDestroy"}, 0},
    {"allocations",
     {"cuMemAlloc", "cuMemHostAlloc", "cuMemAllocFromPoolAsync"},
     {"cuMemFree", "cuMemFreeHost", "cuMemFreeAsync"},
     0},
    {"pools", {"cuMemPoolCreate"}, {"cuMemPoolDestroy"}, 0},
    {"streams", {"cuStreamCreateWithPriority"}, {"cuStreamDestroy"}, 0},
    {"events", {"cuEventCreate"}, {"cuEventDestroy"}, 0},
    {"modules", {"cuModuleLoadDataEx"}, {"cuModuleUnload"}, 0},
    {"link states", {"cuLinkCreate"}, {"cuLinkDestroy"}, 0},
    {"executables", {"cuGraphInstantiateWithFlags"}, {"cuGraphExecDestroy"}, 0},
    {"context retains", {"cuDevicePrimaryCtxRetain"}, {"cuDevicePrimaryCtxRelease"}, 0},
    {"open captures", {"cuStreamBeginCapture", "cuStreamBeginCaptureToGraph"}, {"cuStreamEndCapture"}, 0},
    {"cuBLAS handles", {"cublasCreate"}, {"cublasDestroy"}, 0},
    {"cuFFT plans", {"cufftCreate"}, {"cufftDestroy"}, 0},
};
static struct kind *const graphs = &kinds[0];

static long live(const char *name) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (!strcmp(kinds[i].name, name)) return kinds[i].live;
    abort();
}

static const char *first_live_kind(void) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].live) return kinds[i].name;
    return NULL;
}

/* ---- Calls ---- */

struct function {
    const char *name;
    _Atomic size_t calls;
    struct kind *makes, *releases;
    bool is_thread_call, never_fails;
    struct function *next;
};

static struct function *_Atomic called;

static size_t calls_of(const char *name) {
    for (const struct function *function = called; function; function = function->next)
        if (!strcmp(function->name, name)) return function->calls;
    return 0;
}

struct shim shim = {
    .error = DRIVER_ERROR_UNKNOWN, .calls_of = calls_of, .live = live, .first_live_kind = first_live_kind};

static bool is_among(const char *name, const char *const *names, size_t count) {
    while (count--)
        if (names[count] && !strcmp(names[count], name)) return true;
    return false;
}

#define IS_AMONG(name, names) is_among(name, names, COUNT_OF(names))

static void classify(struct function *function) {
    static const char *const thread_calls[] = {"cuCtxGetCurrent", "cuCtxPushCurrent", "cuCtxPopCurrent"};
    /* These read a table or swap a word of the thread's. */
    static const char *const sure[] = {"cuGetErrorName", "cuGetErrorString", "cuThreadExchangeStreamCaptureMode"};
    for (struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        if (IS_AMONG(function->name, kind->makers)) function->makes = kind;
        if (IS_AMONG(function->name, kind->releasers)) function->releases = kind;
    }
    function->is_thread_call = IS_AMONG(function->name, thread_calls);
    function->never_fails = IS_AMONG(function->name, sure);
    function->next = called;
    called = function;
}

static bool must_fail(const struct function *function) {
    if (IS_AMONG(function->name, shim.refused)) return true;
    if (function->never_fails || (function->is_thread_call && shim.spares_thread_calls)) return false;
    return shim.countdown && (!shim.only || !strcmp(shim.only, function->name)) && --shim.countdown == 0;
}

static _Thread_local bool failing;

/* Whether to pass the call on. */
static bool begin(struct function *function) {
    static int logs = -1;
    pthread_mutex_lock(&lock);
    if (logs < 0) logs = getenv("REEL_SHIM_LOG") != NULL;
    if (!function->calls++) classify(function);
    failing = must_fail(function);
    if (failing) shim.failed = function->name;
    if (logs) fprintf(stderr, "%s%s\n", function->name, failing ? " (failed)" : "");
    pthread_mutex_unlock(&lock);
    return !failing || function->releases || !strcmp(function->name, "cuCtxPopCurrent");
}

static int end(const struct function *function, int result, int failure) {
    if (function->releases) function->releases->live--;
    if (function->makes && !failing && result == 0) function->makes->live++;
    return failing ? failure : result;
}

#define FORWARD(label, type, target, failure, ...)                                                                     \
    static struct function function = {.name = (label)};                                                               \
    int result = begin(&function) ? (int)(intptr_t)(target)(ARGUMENTS(__VA_ARGS__)) : 0;                               \
    return (type)(intptr_t)end(&function, result, failure)

/* The tests check that the files load before they name them. */
static void *symbol_in(const char *file, const char *name) {
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    return library ? dlsym(library, name) : NULL;
}

/* ---- The driver ---- */

static struct driver_api behind;

#define X(name, version, ...)                                                                                          \
    static CUresult through_##name(PARAMETERS(__VA_ARGS__)) {                                                          \
        FORWARD("cu" #name, CUresult, behind.name, shim.error, __VA_ARGS__);                                           \
    }
DRIVER_FUNCTIONS(X)
#undef X

static _Thread_local bool captures_to_graph;

static CUresult begin_capture_to_graph(CUstream stream, CUgraph graph, const CUgraphNode *after,
                                       const CUgraphEdgeData *edges, size_t count, CUstreamCaptureMode mode) {
    CUresult result = shim.real.StreamBeginCaptureToGraph(stream, graph, after, edges, count, mode);
    captures_to_graph = result == CUDA_SUCCESS;
    return result;
}

/* The end of a capture also makes a graph, unless it fails or was given one. */
static CUresult end_capture(CUstream stream, CUgraph *out) {
    CUresult result = shim.real.StreamEndCapture(stream, out);
    bool was_given = captures_to_graph;
    captures_to_graph = false;
    if (result != CUDA_SUCCESS || was_given) return result;
    if (!failing) {
        graphs->live++;
        return result;
    }
    result = shim.real.GraphDestroy(*out);
    *out = NULL;
    return result;
}

#define REAL(file, symbol) ((__typeof__(&(symbol)))symbol_in(file, #symbol))

CUresult cuInit(unsigned flags) {
    return REAL(shim.driver, cuInit)(flags);
}

CUresult cuDriverGetVersion(int *out) {
    return REAL(shim.driver, cuDriverGetVersion)(out);
}

CUresult cuGetProcAddress_v2(const char *symbol, void **out, int wanted, cuuint64_t flags, void *out_result) {
    CUresult result = REAL(shim.driver, cuGetProcAddress_v2)(symbol, out, wanted, flags, out_result);
    if (result != CUDA_SUCCESS || !*out) return result;
    static const struct {
        const char *name;
        size_t offset;
        void *trampoline;
    } entries[] = {
#define X(name, version, ...) {"cu" #name, offsetof(struct driver_api, name), (void *)through_##name},
        DRIVER_FUNCTIONS(X)
#undef X
    };
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (strcmp(entries[i].name, symbol) != 0) continue;
        memcpy((char *)&shim.real + entries[i].offset, out, sizeof *out);
        *out = entries[i].trampoline;
    }
    behind = shim.real;
    behind.StreamEndCapture = end_capture;
    behind.StreamBeginCaptureToGraph = begin_capture_to_graph;
    return result;
}

/* ---- The libraries ---- */

enum { CUBLAS_INTERNAL_ERROR = 14, CUFFT_INTERNAL_ERROR = 5 };

#define LIBRARY_FUNCTION(library, short_of_memory, other, result_type, member, symbol, ...)                            \
    result_type symbol(PARAMETERS(__VA_ARGS__)) {                                                                      \
        static result_type (*real)(__VA_ARGS__);                                                                       \
        if (!real) real = REAL(shim.library, symbol);                                                                  \
        /* One that gives text is only passed on. */                                                                   \
        bool gives_text = sizeof(result_type) == sizeof(char *);                                                       \
        if (gives_text) return real(ARGUMENTS(__VA_ARGS__));                                                           \
        FORWARD(#library #member, result_type, real,                                                                   \
                shim.error == CUDA_ERROR_OUT_OF_MEMORY ? (int)(short_of_memory) : (other), __VA_ARGS__);               \
    }

#define X(...) LIBRARY_FUNCTION(cublas, CUBLAS_STATUS_ALLOC_FAILED, CUBLAS_INTERNAL_ERROR, __VA_ARGS__)
CUBLAS_FUNCTIONS(X)
#undef X
#define X(...) LIBRARY_FUNCTION(cufft, CUFFT_ALLOC_FAILED, CUFFT_INTERNAL_ERROR, __VA_ARGS__)
CUFFT_FUNCTIONS(X)
#undef X
