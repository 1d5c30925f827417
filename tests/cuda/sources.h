/* Builds graphs to import, as another library would. These calls go round the shim, so they never fail and are not
 * counted. They suit the real driver too, and leave the thread's context as it was. */
#ifndef REEL_TESTS_CUDA_SOURCES_H
#define REEL_TESTS_CUDA_SOURCES_H

#include "rig.h"

/* The stand-in knows both kernels by the start of their names. The second also reads a variable, which stays 0. */
extern const reel_image source_image;

/* A graph whose nodes stand in a line. */
struct source_graph {
    CUcontext context;
    CUgraph graph;
    CUgraphNode last;
    uint32_t *words;
    CUmodule module; /* of the next kernels, or NULL for the one that all graphs share */
};

/* `words` is the memory that its nodes use. */
struct source_graph source_begin(reel_device device, void *words);
void source_destroy(const struct source_graph *source);

/* The next kernels come from a new module, which stays. */
void source_load(struct source_graph *source, const char *ptx);

/* Each puts a node behind the last one. */
CUgraphNode source_node(struct source_graph *source, CUgraphNodeParams *parameters);
/* words[to] = words[from] + amount, by the kernel "add" or "add_biased" of `source_image`. Its module is loaded once,
 * and stays. */
CUgraphNode source_add(struct source_graph *source, const char *kernel, size_t to, size_t from, uint32_t amount);
CUgraphNode source_memset(struct source_graph *source, size_t to, uint32_t value);
CUgraphNode source_child(struct source_graph *source, const struct source_graph *child);

#endif
