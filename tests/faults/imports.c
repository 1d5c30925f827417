/* The stages of imported graphs. */
#include "cuda/sources.h"
#include "sweep.h"

/* An imported graph declares no buffers, so only an op of its stream puts it behind the zeroing of the words. */
static struct source_graph begin(const struct scene *scene) {
    void *words;
    SURVIVE(reel_fill(scene->stream, scene->words, reel_u32(0)));
    SURVIVE(reel_buffer_get_address(scene->words, &words));
    return source_begin(scene->device, words);
}

/* Leaves `length` times `amount` in word `length`. */
static struct source_graph chain(const struct scene *scene, size_t length, uint32_t amount) {
    struct source_graph source = begin(scene);
    for (size_t i = 0; i < length; i++) source_add(&source, "add", i + 1, i, amount);
    return source;
}

/* A chain of two that adds 1. Without the image its kernels are opaque, which saves compiling. */
static reel_graph import_chain(struct scene *scene, bool has_image) {
    struct source_graph source = chain(scene, 2, 1);
    reel_import_options options = {.images = &source_image, .image_count = has_image};
    reel_graph graph;
    MAKE(graph, reel_graph_import(scene->device, source.graph, &options, &graph));
    source_destroy(&source);
    return graph;
}

static reel_graph import_before_failures(struct scene *scene, bool has_image) {
    disarm();
    reel_graph graph = import_chain(scene, has_image);
    arm();
    return graph;
}

static uint32_t after_launch(const struct scene *scene, reel_graph graph, size_t word) {
    SURVIVE(reel_graph_launch(scene->stream, graph));
    return word_in(scene, scene->words, word);
}

static reel_graph_info info_of(reel_graph graph) {
    reel_graph_info info;
    SURVIVE(reel_graph_get_info(graph, &info));
    return info;
}

static void import_with_a_declared_node(struct scene *scene) {
    struct source_graph source = begin(scene), child = source_begin(scene->device, source.words);
    reel_access accesses[] = {{&source.words[1], 4, .writes = false}, {&source.words[2], 4, .writes = true}};
    reel_node_accesses declared = {.accesses = accesses, .count = COUNT_OF(accesses)};
    reel_import_options options = {.images = &source_image, .image_count = 1, .nodes = &declared, .node_count = 1};
    reel_device_info device;
    reel_graph graph;
    source_memset(&source, 0, 1);
    source_add(&source, "add_biased", 1, 0, 10);
    declared.native_node = source_add(&source, "add", 2, 1, 100);
    source_add(&child, "add", 3, 2, 1000);
    source_child(&source, &child);
    MAKE(graph, reel_graph_import(scene->device, source.graph, &options, &graph));
    source_destroy(&source);
    source_destroy(&child);
    EXPECT(after_launch(scene, graph, 3) == 1111);
    SURVIVE(reel_device_get_info(scene->device, &device));
    EXPECT(info_of(graph).early_starts > 0 || device.compute_capability < 90 || shim->failed);
}

/* Only an import that misses the disk cache calls the linker. On a GPU that would take too long for each N. */
STAGE(importing, NEEDS_CUDA) {
    if (scene->target == ON_STANDIN) setenv("REEL_CACHE_BYTES", "0", 1);
    import_with_a_declared_node(scene);
    unsetenv("REEL_CACHE_BYTES");
}

/* After a failure the graph is still the chain that was imported. */
static void update(const struct scene *scene, reel_graph graph, struct source_graph source) {
    if (ONCE(reel_graph_update(graph, source.graph))) {
        reel_graph_info info = info_of(graph);
        EXPECT(info.nodes == 2 && info.patches == 0 && info.rebuilds == 0);
        EXPECT(after_launch(scene, graph, 2) == 2 && word_in(scene, scene->words, 3) == 0);
        EXPECT(reel_graph_update(graph, source.graph) == REEL_OK);
    }
    source_destroy(&source);
}

/* If the driver refuses the patches, Reel builds anew. */
STAGE(updating_by_patches, NEEDS_CUDA) {
    reel_graph graph = import_before_failures(scene, true);
    update(scene, graph, chain(scene, 2, 5));
    EXPECT(after_launch(scene, graph, 2) == 10);
    reel_graph_info info = info_of(graph);
    EXPECT((info.patches == 2 && info.rebuilds == 0) || (shim->failed && info.rebuilds == 1));
}

/* The new kernel is prepared inside the update. */
STAGE(updating_by_a_rebuild, NEEDS_CUDA) {
    reel_graph graph = import_before_failures(scene, true);
    struct source_graph longer = chain(scene, 2, 5);
    source_add(&longer, "add_biased", 3, 2, 5);
    update(scene, graph, longer);
    EXPECT(after_launch(scene, graph, 3) == 15 && info_of(graph).rebuilds == 1);
}

STAGE(describing_an_imported_graph, NEEDS_CUDA) {
    reel_graph graph = import_chain(scene, false);
    char *text;
    SURVIVE(reel_graph_explain(graph, &text));
    bool is_as_given = shim->failed && strstr(text, "the driver refused one of Reel's changes");
    EXPECT(is_as_given || (strstr(text, "Nodes: 2,") && strstr(text, "2 x add") && strstr(text, "Remedy: ")));
    free(text);
    SURVIVE(reel_graph_dot(graph, &text));
    EXPECT(strstr(text, is_as_given ? "native" : "n0 -> n1"));
    free(text);
}

struct nesting {
    const struct scene *scene;
    reel_graph imported;
};

static reel_status fill_then_launch(reel_stream stream, void *user) {
    const struct nesting *nesting = user;
    TRY(reel_fill(stream, word_of(nesting->scene->words, 0), reel_u32(7)));
    return reel_graph_launch(stream, nesting->imported);
}

STAGE(capturing_an_imported_graph, NEEDS_CUDA) {
    struct nesting nesting = {scene, import_before_failures(scene, false)};
    reel_graph outer;
    MAKE(outer, reel_capture(scene->stream, NULL, fill_then_launch, &nesting, &outer));
    EXPECT(after_launch(scene, outer, 2) == 9);
}
