/* What the tests of imports over the stand-in share. */
#ifndef REEL_TESTS_CUDA_IMPORTING_H
#define REEL_TESTS_CUDA_IMPORTING_H

#include "inspect.h"
#include "sources.h"

struct import_bench {
    struct fixture fixture;
    reel_buffer words; /* 64 of them, zeroed */
};

static inline struct import_bench import_bench_open(void) {
    struct fixture fixture = standin_open();
    return (struct import_bench){fixture, fixture_buffer(fixture, NULL, 256)};
}

static inline struct source_graph empty_source(struct import_bench bench) {
    return source_begin(bench.fixture.device, address_of(bench.words));
}

/* Each of the kernels adds `amount` to the word. */
static inline void add_chain(struct source_graph *source, size_t word, size_t length, uint32_t amount) {
    while (length--) source_add(source, "add", word, word, amount);
}

static inline struct source_graph chain_source(struct import_bench bench, size_t length, uint32_t amount) {
    struct source_graph source = empty_source(bench);
    add_chain(&source, 0, length, amount);
    return source;
}

static inline reel_import_options with_image(uint32_t plan) {
    return (reel_import_options){plan, .images = &source_image, .image_count = 1};
}

/* Destroys the source, which Reel must not need afterwards. */
static inline reel_graph imported(struct import_bench bench, struct source_graph source, reel_import_options options) {
    reel_graph graph;
    CHECK_OK(reel_graph_import(bench.fixture.device, source.graph, &options, &graph));
    source_destroy(&source);
    return graph;
}

static inline uint32_t word_after(struct import_bench bench, reel_graph graph, size_t word) {
    CHECK_OK(reel_graph_launch(bench.fixture.stream, graph));
    return read_word(bench.fixture, bench.words, word);
}

/* The graph's explanation holds each of the texts. */
#define CHECK_EXPLAINS(graph, ...)                                                                                     \
    do {                                                                                                               \
        char *explanation;                                                                                             \
        CHECK_OK(reel_graph_explain(graph, &explanation));                                                             \
        for (const char *const *part = (const char *const[]){__VA_ARGS__, NULL}; *part; part++)                        \
            CHECK_CONTAINS(explanation, *part);                                                                        \
        free(explanation);                                                                                             \
    } while (0)

#endif
