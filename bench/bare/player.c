/* A baseline's stream and graph. */
#include "bare/player.h"

enum { WORKSPACE_BYTES = 32 << 20 }; /* what cuBLAS asks for on Hopper */

void *pointer_to(reel_buffer buffer) {
    void *address;
    must(reel_buffer_get_address(buffer, &address));
    return address;
}

CUfunction function_of(reel_kernel kernel) {
    void *function;
    must(reel_get_native(kernel.id, &function));
    return function;
}

/* The includes are those of the benchmark's own C, so that kernels and their callers can share structs. */
reel_module open_kernels(const struct machine *machine, const char *path) {
    static const char *const flags[] = {"-I" REEL_SOURCE_DIR "/bench", "-I" REEL_SOURCE_DIR "/src", NULL};
    reel_module module;
    must(reel_module_open(machine->device, path, &(reel_compile_options){.flags = flags}, &module));
    own(module.id);
    return module;
}

CUfunction function_named(reel_module module, const char *name) {
    reel_kernel kernel;
    must(reel_module_get_kernel(module, name, &kernel));
    return function_of(kernel);
}

static void drop_graph(struct player *player) {
    if (player->graph) driver.cuGraphDestroy(player->graph);
    player->graph = NULL;
}

void drop_all(struct player *player) {
    if (player->exec && !player->exec_borrowed) driver.cuGraphExecDestroy(player->exec);
    player->exec = NULL;
    drop_graph(player);
}

static void destroy_player(void *thing) {
    struct player *player = thing;
    driver.cuStreamSynchronize(player->stream);
    drop_all(player);
}

void drop_with_attempt(struct player *player) {
    defer(destroy_player, player);
}

static void destroy_stream(void *stream) {
    driver.cuStreamSynchronize(stream);
    driver.cuStreamDestroy(stream);
}

CUstream new_bare_stream(void) {
    CUstream stream;
    DRIVER(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    defer(destroy_stream, stream);
    return stream;
}

static void destroy_event(void *event) {
    driver.cuEventDestroy(event);
}

CUevent new_event(unsigned flags) {
    CUevent event;
    DRIVER(cuEventCreate, &event, flags);
    defer(destroy_event, event);
    return event;
}

struct variant new_player(const char *name, void (*run)(struct variant *self),
                          void (*play)(const struct player *self)) {
    struct player *player = allocate(sizeof *player);
    player->play = play;
    player->stream = new_bare_stream();
    drop_with_attempt(player);
    return (struct variant){.name = name, .run = run, .wait = wait_for_player, .state = player};
}

void add_blas(struct player *player, const struct machine *machine) {
    CUdeviceptr workspace = (uintptr_t)pointer_to(new_buffer(machine, WORKSPACE_BYTES, 0));
    must(reel_device_sync(machine->device));
    player->blas = blas_create(player->stream, workspace, WORKSPACE_BYTES);
}

void begin_capture(struct player *player) {
    DRIVER(cuStreamBeginCapture, player->stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    player->play(player);
}

void end_capture(struct player *player) {
    DRIVER(cuStreamEndCapture, player->stream, &player->graph);
}

void instantiate(struct player *player, CUgraph graph) {
    DRIVER(cuGraphInstantiateWithFlags, &player->exec, graph, 0);
    DRIVER(cuGraphUpload, player->exec, player->stream);
}

void build_graph(struct variant *variant) {
    struct player *player = variant->state;
    begin_capture(player);
    end_capture(player);
    instantiate(player, player->graph);
    drop_graph(player);
    wait_for_player(variant);
}

/* The eager run lets the libraries load their kernels outside the capture. */
struct variant with_graph(struct variant variant) {
    const struct player *player = variant.state;
    player->play(player);
    wait_for_player(&variant);
    build_graph(&variant);
    return variant;
}

void run_graph(struct variant *variant) {
    const struct player *player = variant->state;
    DRIVER(cuGraphLaunch, player->exec, player->stream);
}

void run_updated(struct variant *variant) {
    struct player *player = variant->state;
    CUgraphExecUpdateResultInfo result;
    begin_capture(player);
    end_capture(player);
    DRIVER(cuGraphExecUpdate, player->exec, player->graph, &result);
    run_graph(variant);
    drop_graph(player); /* while the device works */
}

void wait_for_player(struct variant *variant) {
    DRIVER(cuStreamSynchronize, ((struct player *)variant->state)->stream);
}
