/* What the parts of the stand-in share. */
#ifndef REEL_TESTS_STANDIN_PARTS_H
#define REEL_TESTS_STANDIN_PARTS_H

#include "base/heap.h"
#include "more_api.h"
#include "standin.h"

#include <pthread.h>

/* Weak, so that one which is not written yet fails the tests and not the build. */
#define X(name, version, ...) __attribute__((weak)) CUresult cu##name(__VA_ARGS__);
DRIVER_FUNCTIONS(X)
MORE_DRIVER_FUNCTIONS(X)
#undef X

CUresult cuInit(unsigned flags);
CUresult cuDriverGetVersion(int *out);
CUresult cuGetProcAddress_v2(const char *symbol, void **out, int wanted, cuuint64_t flags, void *out_result);

enum { PORTABLE_CLUSTER_BLOCKS = 8, MOST_CLUSTER_BLOCKS = 16 };

extern struct standin standin;

CUresult complain(const char *function, const char *rule);
CUcontext primary_context(void);
bool primary_is_current(void);
void *zeroed(size_t size);
bool is_device_memory(const void *address, size_t size);
bool is_managed_memory(const void *address);

void *allocate_variable(size_t size);
void free_variable(void *address);

typedef pthread_mutex_t *held_lock;

held_lock take_lock(void);

static inline void drop_lock(held_lock *lock) {
    pthread_mutex_unlock(*lock);
}

/* Guards the lists that all threads share, until the end of the block. */
#define LOCK() held_lock held __attribute__((cleanup(drop_lock), unused)) = take_lock()

#define REQUIRE(rule)                                                                                                  \
    if (!(rule)) return complain(__func__, #rule)

/* Begins a call that needs the context, and gives its fault. */
#define ENTER()                                                                                                        \
    REQUIRE(primary_is_current());                                                                                     \
    if (standin.fault) return standin.fault

#define PASS_ON(call)                                                                                                  \
    do {                                                                                                               \
        CUresult passed = (call);                                                                                      \
        if (passed) return passed;                                                                                     \
    } while (0)

int target_of_ptx(const char *text);
bool is_too_new(const char *text); /* 0 if it has none */
int most_dynamic_shared(CUfunction function);
void read_variables(CUmodule module, const char *text);
void free_variables(CUmodule module);

CUgraph new_graph(void);
CUgraph copy_of(CUgraph graph);
void free_graph(CUgraph graph);
bool can_be_copied(CUgraph graph);
/* Adds a copy of the node, with no edges. */
CUgraphNode append(CUgraph graph, const struct CUgraphNode_st *node);

static inline void free_arguments(struct CUgraphNode_st *node) {
    free(node->arguments);
}

/* A node outside any graph, which lasts until the end of the block. */
#define DRAFT(node, of_kind) struct CUgraphNode_st node __attribute__((cleanup(free_arguments))) = {.kind = (of_kind)}

/* Replaces the arguments, which are another node's, with a copy. */
void copy_arguments(CUgraphNode node);
CUresult set_kernel(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *parameters);
CUresult set_attribute(CUgraphNode node, CUlaunchAttributeID id, const CUlaunchAttributeValue *value);
CUresult set_copy(CUgraphNode node, const CUDA_MEMCPY3D *copy, CUcontext context);
CUresult set_memset(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context);
CUresult set_parameters(CUgraphNode node, const CUgraphNodeParams *given);
CUgraph child_in(const CUgraphNodeParams *parameters);

struct copy_end {
    CUmemorytype type;
    char *first;
    size_t pitch, slice;
};

struct copy_end source_of(const CUDA_MEMCPY3D *copy);
struct copy_end target_of(const CUDA_MEMCPY3D *copy);
void record_event(CUevent event);
void pass_time(uint64_t ns);
void run_node(const struct CUgraphNode_st *node);
void run_graph(CUgraph graph);

static inline void *as_address(CUdeviceptr pointer) {
    return (void *)(uintptr_t)pointer; // NOLINT(performance-no-int-to-ptr)
}

#endif
