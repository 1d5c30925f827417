/* Playing workloads with bare driver calls. Reel only lends the memory and the loaded kernels. */
#include "bare/player.h"

static CUdeviceptr address_of(const struct player *player, struct region region) {
    for (size_t i = 0; i < player->allocation_count; i++) {
        const struct allocation *each = &player->allocations[i];
        if (each->end == region.end) return each->address + (region.offset - each->offset) * WORD;
    }
    return player->memory + region.offset * WORD;
}

static void gather(const struct player *player, struct op *op, struct parameters *parameters) {
    for (size_t i = 0; i < MOST_ARGUMENTS && op->arguments[i].kind; i++) {
        struct argument *argument = &op->arguments[i];
        parameters->addresses[i] = address_of(player, argument->region);
        parameters->pointers[i] =
            argument->kind == ARGUMENT_VALUE ? (void *)&argument->value : (void *)&parameters->addresses[i];
    }
}

static void play_op(const struct player *player, struct op *op) {
    struct parameters parameters = {0};
    const CUdeviceptr *at = parameters.addresses;
    size_t words = op->arguments[0].region.count;
    gather(player, op, &parameters);
    switch (op->kind) {
    case OP_KERNEL:
        DRIVER(cuLaunchKernel, player->functions[op->kernel], (unsigned)op->size, 1, 1, BLOCK_THREADS, 1, 1, 0,
               player->stream, parameters.pointers, NULL);
        break;
    case OP_COPY: DRIVER(cuMemcpyDtoDAsync, at[1], at[0], words * WORD, player->stream); break;
    case OP_GEMM: blas_multiply(player->blas, op->size, op->size, op->size, at[0], at[1], at[2]); break;
    case OP_FFT: fft_forward(player->fft, at[0], at[1]); break;
    case OP_UNIFORM: philox_uniform(player->philox, at[0], words); break;
    }
}

static void play_workload(const struct player *player) {
    for (size_t i = 0; i < player->workload->count; i++) play_op(player, &player->workload->ops[i]);
}

static void prepare_libraries(struct player *player, const struct machine *machine) {
    for (size_t i = 0; i < player->workload->count; i++) {
        const struct op *op = &player->workload->ops[i];
        if (op->kind == OP_GEMM && !player->blas) add_blas(player, machine);
        if (op->kind == OP_FFT && !player->fft) player->fft = fft_create(player->stream, op->size, FFT_COMPLEX, 1);
        if (op->kind == OP_UNIFORM && !player->philox) player->philox = philox_create(player->stream, RANDOM_SEED);
    }
}

struct variant new_workload_player(struct stage *stage, const char *name, void (*run)(struct variant *self)) {
    struct variant variant = new_player(name, run, play_workload);
    struct player *player = variant.state;
    variant.stage = stage;
    player->workload = stage->workload;
    player->memory = (uintptr_t)pointer_to(stage->memory);
    for (size_t i = 0; i < KERNEL_COUNT; i++) player->functions[i] = function_of(stage->machine->kernels[i]);
    prepare_libraries(player, stage->machine);
    return variant;
}

static void run_eager(struct variant *variant) {
    play_workload(variant->state);
}

static struct variant eager(struct stage *stage) {
    return new_workload_player(stage, "bare calls", run_eager);
}

/* Only the libraries run eagerly first, to load their kernels. A burst of launches could bring on the slow state. */
static struct variant captured(struct stage *stage) {
    struct variant variant = new_workload_player(stage, "captured graph", run_graph);
    for (struct op *op = stage->workload->ops; op < stage->workload->ops + stage->workload->count; op++)
        if (op->kind != OP_KERNEL && op->kind != OP_COPY) play_op(variant.state, op);
    wait_for_player(&variant);
    build_graph(&variant);
    return variant;
}

static struct variant launching_bare(reel_graph graph) {
    struct variant variant = new_player("cuGraphLaunch", run_graph, NULL);
    struct player *player = variant.state;
    void *exec;
    must(reel_graph_get_native(graph, NULL, &exec));
    player->exec = exec;
    player->exec_borrowed = true;
    DRIVER(cuGraphUpload, player->exec, player->stream);
    wait_for_player(&variant);
    return variant;
}

static void run_varied(struct variant *variant) {
    vary(variant);
    run_updated(variant);
}

static struct variant updated(struct stage *stage) {
    return with_graph(new_workload_player(stage, "capture and update", run_varied));
}

CUDA_KERNEL_NODE_PARAMS describe_node(const struct player *player, size_t index, struct parameters *parameters) {
    struct op *op = &player->workload->ops[index];
    gather(player, op, parameters);
    CUDA_KERNEL_NODE_PARAMS node = {.func = player->functions[op->kernel], .kernelParams = parameters->pointers};
    node.gridDimX = (unsigned)op->size;
    node.blockDimX = BLOCK_THREADS;
    node.gridDimY = node.gridDimZ = node.blockDimY = node.blockDimZ = 1;
    return node;
}

static void run_patched(struct variant *variant) {
    const struct player *player = variant->state;
    struct parameters parameters;
    vary(variant);
    CUDA_KERNEL_NODE_PARAMS node = describe_node(player, player->patched_op, &parameters);
    DRIVER(cuGraphExecKernelNodeSetParams, player->exec, player->patched_node, &node);
    run_graph(variant);
}

/* Built node by node, to know the node of the op. The workload holds only kernels. */
static struct variant patched(struct stage *stage, size_t op) {
    struct variant variant = new_workload_player(stage, "bare patch", run_patched);
    struct player *player = variant.state;
    CUgraphNode last = NULL;
    DRIVER(cuGraphCreate, &player->graph, 0);
    for (size_t i = 0; i < player->workload->count; i++) {
        struct parameters parameters;
        CUDA_KERNEL_NODE_PARAMS node = describe_node(player, i, &parameters);
        CUgraphNode before = last;
        DRIVER(cuGraphAddKernelNode, &last, player->graph, before ? &before : NULL, before ? 1 : 0, &node);
        if (i == op) player->patched_node = last;
    }
    player->patched_op = op;
    instantiate(player, player->graph);
    wait_for_player(&variant);
    return variant;
}

static void wait_and_drop(struct variant *variant) {
    wait_for_player(variant);
    drop_all(variant->state);
}

static struct variant one_at_a_time(struct variant variant, void (*finish)(struct variant *self)) {
    variant.wait = finish;
    variant.never_pile = true;
    return variant;
}

static void run_recording(struct variant *variant) {
    begin_capture(variant->state);
}

static void finish_recording(struct variant *variant) {
    end_capture(variant->state);
    drop_all(variant->state);
}

static struct variant recording(struct stage *stage) {
    return one_at_a_time(new_workload_player(stage, "stream capture", run_recording), finish_recording);
}

static void run_building(struct variant *variant) {
    struct player *player = variant->state;
    begin_capture(player);
    end_capture(player);
    instantiate(player, player->graph);
}

static struct variant building(struct stage *stage) {
    return one_at_a_time(new_workload_player(stage, "bare calls", run_building), wait_and_drop);
}

static void run_instantiating(struct variant *variant) {
    void *graph;
    must(reel_graph_get_native(variant->graph, &graph, NULL));
    instantiate(variant->state, graph);
}

static struct variant instantiating(reel_graph graph) {
    struct variant variant = new_player("the driver's part", run_instantiating, NULL);
    variant.graph = graph;
    return one_at_a_time(variant, wait_and_drop);
}

static void play_timed(const struct player *player) {
    for (size_t i = 0; i < player->workload->count; i++) {
        if (i % player->period == 0)
            DRIVER(cuEventRecordWithFlags, player->events[i / player->period], player->stream,
                   CU_EVENT_RECORD_EXTERNAL);
        play_op(player, &player->workload->ops[i]);
    }
}

static struct variant timed(struct stage *stage, size_t period) {
    size_t count = (stage->workload->count + period - 1) / period;
    CUevent *events = allocate(count * sizeof *events);
    for (size_t i = 0; i < count; i++) events[i] = new_event(CU_EVENT_DEFAULT);
    struct variant variant = new_workload_player(stage, "two timed events", run_graph);
    struct player *player = variant.state;
    player->play = play_timed;
    player->events = events;
    player->period = period;
    build_graph(&variant); /* with no eager run, because only a capture takes such records */
    return variant;
}

static void play_and_report(const struct player *player) {
    play_workload(player);
    DRIVER(cuMemcpyDtoHAsync, player->seen, player->counter, WORD, player->stream);
}

static void run_host_loop(struct variant *variant) {
    const struct player *player = variant->state;
    DRIVER(cuMemsetD32Async, player->counter, player->rounds, 1, player->stream);
    do {
        run_graph(variant);
        wait_for_player(variant);
    } while (*(volatile int32_t *)player->seen > 0);
}

static struct variant host_loop(struct stage *stage, struct region counter, unsigned rounds) {
    void *seen = pointer_to(new_buffer(stage->machine, WORD, REEL_BUFFER_HOST));
    must(reel_device_sync(stage->machine->device));
    struct variant variant = new_workload_player(stage, "host testing", run_host_loop);
    struct player *player = variant.state;
    player->counter = address_of(player, counter);
    player->rounds = rounds;
    player->seen = seen;
    player->play = play_and_report;
    return with_graph(variant);
}

static void leave_context(void) {
    DRIVER(cuCtxSetCurrent, NULL);
}

const struct bare *bare_open(void) {
    static const struct bare calls = {.eager = eager,
                                      .captured = captured,
                                      .timed = timed,
                                      .launching = launching_bare,
                                      .imported = import_workload,
                                      .updated = updated,
                                      .patched = patched,
                                      .recording = recording,
                                      .building = building,
                                      .instantiating = instantiating,
                                      .host_loop = host_loop,
                                      .spectrogram = captured_spectrogram,
                                      .decoder = updated_decoder,
                                      .pipeline = bare_pipeline,
                                      .early_start = early_start_forms,
                                      .multi_tensor = multi_tensor_forms,
                                      .batching = batched_forms,
                                      .leave_context = leave_context};
    load_driver();
    return &calls;
}
