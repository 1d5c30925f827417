/* Scenarios about where a graph is launched, and in which memory, modules, the context or the process end. */
#include "libraries.h"
#include "rig.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 40 };

/* ---- Streams, threads and captures ---- */

void alternating_streams(void) {
    struct line line;
    CUstream streams[] = {stream, NULL, CU_STREAM_PER_THREAD, CU_STREAM_LEGACY};
    begin_line(&line);
    line.steps[0].function = function_named(kernels, "twist");
    for (size_t round = 0; round < 64; round++) {
        if (round == 20) MUST(try_patch(&line, line.steps[0]));
        if (round == 58) make_unfollowed_call(&line);
        launch_on(&line, streams[round % 4]);
    }
    end_line(&line);
}

static struct line shared_line;

static void *patch_and_launch(void *own_line) {
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    struct line *line = own_line;
    MUST(cu.CtxSetCurrent(context));
    for (uint32_t round = 0; round < ROUNDS; round++) {
        line->steps[1].amount = round;
        MUST(try_patch(line, line->steps[1]));
        launch_on(line, CU_STREAM_PER_THREAD);
        pthread_mutex_lock(&turn);
        launch_on(&shared_line, CU_STREAM_PER_THREAD);
        pthread_mutex_unlock(&turn);
    }
    return NULL;
}

/* Meanwhile the main thread makes and destroys a graph, and frees memory. */
void threads(void) {
    struct line lines[THREADS], passing;
    pthread_t crew[THREADS];
    begin_line(&shared_line);
    for (size_t i = 0; i < THREADS; i++) begin_line(&lines[i]);
    for (size_t i = 0; i < THREADS; i++)
        if (pthread_create(&crew[i], NULL, patch_and_launch, &lines[i]) != 0) abort();
    begin_line(&passing);
    patch_twice(&passing, &passing.steps[0]);
    end_line(&passing);
    for (size_t i = 0; i < THREADS; i++) pthread_join(crew[i], NULL);
    for (size_t i = 0; i < THREADS; i++) end_line(&lines[i]);
    end_line(&shared_line);
}

void inside_a_capture(void) {
    struct line line;
    CUgraph outer;
    begin_line(&line);
    patch_twice(&line, &line.steps[0]);
    MUST(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    show("the launch", cu.GraphLaunch(line.exec, stream));
    MUST(cu.StreamEndCapture(stream, &outer));
    MUST(cu.GraphDestroy(outer));
    launch_and_print(&line, "afterwards");
    end_line(&line);
}

static void replay_as_made(struct line *line, CUgraph graph, unsigned flags, const char *reason) {
    instantiate(line, graph, flags);
    expect_hand_back(&line->expected, reason);
    launch_and_print(line, reason);
    patch_twice(line, &line->steps[0]);
    end_line(line);
}

static CUgraph with_node(CUgraph graph, CUgraphNodeType type) {
    CUgraphNodeParams parameters = {type, .reserved1 = {0}};
    CUgraphNode node;
    if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
        parameters.conditional = (CUDA_CONDITIONAL_NODE_PARAMS){0, CU_GRAPH_COND_TYPE_WHILE, 1, .ctx = context};
        MUST(cu.GraphConditionalHandleCreate(&parameters.conditional.handle, graph, context, 0, 1));
    }
    MUST(cu.GraphAddNode(&node, graph, NULL, NULL, 0, &parameters));
    return graph;
}

void graphs_left_alone(void) {
    struct line line;
    plan_line(&line, kernels);
    replay_as_made(&line, with_node(capture(line.steps, STEPS), CU_GRAPH_NODE_TYPE_CONDITIONAL), 0, "conditional");
    plan_line(&line, kernels);
    replay_as_made(&line, with_node(capture(line.steps, STEPS), CU_GRAPH_NODE_TYPE_MEM_ALLOC), 0, "alloc");
    plan_line(&line, kernels);
    replay_as_made(&line, capture(line.steps, STEPS), CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH,
                   "the device may launch");
    plan_line(&line, kernels);
    replay_as_made(&line, capture(line.steps, 1), 0, "nothing to gain");
}

/* ---- Memory, modules and the context ---- */

void reallocation(void) {
    struct line line;
    begin_line(&line);
    launch_and_print(&line, "before");
    for (size_t i = 0; i < ARRAYS; i++) MUST(cu.MemFree((uintptr_t)line.words[i]));
    for (uint32_t i = 0; i < ARRAYS; i++) line.words[i * 3 % ARRAYS] = new_word(20 + i);
    point_at_words(&line);
    for (size_t i = 0; i < STEPS; i++) MUST(try_patch(&line, line.steps[i]));
    launch_and_print(&line, "after");
    end_line(&line);
}

enum load { DATA, DATA_WITH_LOG, MODULE_FILE, LIBRARY_DATA, LIBRARY_FILE, DATA_WITH_LIMIT, LOADS };

static void save(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0) abort();
}

/* Other valid code then takes the place of what was loaded, so reading it later gives wrong results. */
static CUmodule load_and_overwrite(enum load way, CUlibrary *out_library) {
    static char ptx[PTX_BYTES];
    static const char *const operations[] = {"xor.b32", "add.u32"};
    CUjit_option option = way == DATA_WITH_LOG ? CU_JIT_LOG_VERBOSE : CU_JIT_MAX_REGISTERS;
    CUmodule module = NULL;
    write_ptx(ptx, operations[way % 2]);
    save("loaded.ptx", ptx);
    switch (way) {
    case DATA: MUST(cu.ModuleLoadData(&module, ptx)); break;
    case MODULE_FILE: MUST(cu.ModuleLoad(&module, "loaded.ptx")); break;
    case LIBRARY_DATA: MUST(cuLibraryLoadData(out_library, ptx, NULL, NULL, 0, NULL, NULL, 0)); break;
    case LIBRARY_FILE: MUST(cuLibraryLoadFromFile(out_library, "loaded.ptx", NULL, NULL, 0, NULL, NULL, 0)); break;
    default: MUST(cu.ModuleLoadDataEx(&module, ptx, 1, &option, (void *[]){NULL}));
    }
    write_ptx(ptx, operations[1 - way % 2]);
    save("loaded.ptx", ptx);
    if (*out_library) MUST(cuLibraryGetModule(&module, *out_library));
    return module;
}

/* Each load has other code under the names of the one before. Another graph lives through all the unloading. */
void loads(void) {
    struct line bystander, line;
    begin_line(&bystander);
    for (enum load way = 0; way < LOADS; way++) {
        CUlibrary library = NULL;
        CUmodule module = load_and_overwrite(way, &library);
        plan_line(&line, module);
        instantiate(&line, capture(line.steps, STEPS), 0);
        if (way == DATA_WITH_LIMIT) expect_hand_back(&line.expected, "nothing to gain");
        launch_and_print(&line, "as loaded");
        patch_twice(&bystander, &bystander.steps[0]);
        end_line(&line);
        MUST(library ? cuLibraryUnload(library) : cu.ModuleUnload(module));
    }
    launch_and_print(&bystander, "the bystander");
    end_line(&bystander);
}

void unloaded_kernel(void) {
    struct line line;
    CUlibrary library = NULL;
    CUmodule module = load_and_overwrite(LIBRARY_DATA, &library);
    plan_line(&line, kernels);
    line.steps[2].function = function_named(module, "twist");
    instantiate(&line, capture(line.steps, STEPS), 0);
    launch_and_print(&line, "as made");
    MUST(cuLibraryUnload(library));
    expect_hand_back(&line.expected, "unloaded one of its kernels");
    line.steps[2].function = function_named(kernels, "twist");
    MUST(try_patch(&line, line.steps[2]));
    launch_and_print(&line, "with another kernel");
    end_line(&line);
}

/* A release that is not the last leaves the executable in use, and it must have its patches. */
void device_reset(void) {
    struct line line;
    begin_line(&line);
    patch_twice(&line, &line.steps[0]);
    MUST(cu.DevicePrimaryCtxRetain(&context, 0));
    MUST(cu.DevicePrimaryCtxRelease(0));
    launch_and_print(&line, "after a release that is not the last");
    MUST(cu.DevicePrimaryCtxReset(0));
    expect_hand_back(&line.expected, "released or reset its context");
    launch_and_print(&line, "after a reset");
    end_line(&line);
    for (int life = 0; life < 2; life++) {
        begin_line(&line);
        patch_twice(&line, &line.steps[0]);
        if (life == 0) MUST(cu.DevicePrimaryCtxReset(0));
        end_line(&line); /* the stand-in's reset frees nothing */
    }
}

/* ---- The process ---- */

static void print_status(const char *what, pid_t child) {
    int status = -1;
    if (child < 0 || waitpid(child, &status, 0) != child) abort();
    printf("%s: %s has the status %#x\n", scenario, what, status);
}

void children(void) {
    struct line line;
    begin_line(&line);
    patch_twice(&line, &line.steps[0]);
    pid_t child = fork();
    if (child == 0) exit(5);
    print_status("a forked child", child);
    child = fork();
    if (child == 0) _exit(execl("/proc/self/exe", "child", "lookup", "alternating_streams", (char *)NULL));
    print_status("an executed child", child);
    launch_and_print(&line, "afterwards");
    end_line(&line);
}

void fault(void) {
    static struct line line;
    begin_line(&line);
    patch_twice(&line, &line.steps[0]);
    line.steps[4].function = function_named(kernels, "fault");
    MUST(try_patch(&line, line.steps[4]));
    launch_on(&line, stream);
    print_expectation(&line.expected, scenario);
    show("the wait", cu.StreamSynchronize(stream));
    show("a patch", try_patch(&line, line.steps[0]));
    show("a launch", cu.GraphLaunch(line.exec, stream));
    show("destroying it", cu.GraphExecDestroy(line.exec));
}

/* For a run without --wait. How many launches it takes varies, so the words are set anew afterwards. */
void until_reel_serves(void) {
    struct line line;
    begin_line(&line);
    for (early_runs = 0; getenv("REEL_RUN") && !early_runs; usleep(1000)) {
        line.steps[0].amount++;
        MUST(try_patch(&line, line.steps[0]));
        MUST(cu.GraphLaunch(line.exec, stream));
    }
    for (uint32_t i = 0; i < ARRAYS; i++) *line.words[i] = i;
    line.steps[0].amount = 0;
    patch_twice(&line, &line.steps[0]);
    end_line(&line);
}

/* The second launch starts the compiler. */
void exit_while_compiling(void) {
    static struct line line;
    begin_line(&line);
    patch_twice(&line, &line.steps[0]);
}

static void tear_down(void) {
    show("unloading", cu.ModuleUnload(kernels));
    show("releasing", cu.DevicePrimaryCtxRelease(0));
    puts("the end");
}

static void exit_if_set(void *flag) {
    if (*(bool *)flag) exit(EXIT_SUCCESS);
}

/* The stand-in runs a host node inside the launch, so the process exits while Reel holds its lock, as it may from a
 * signal's handler. The report then leaves that graph out, so another shows that Reel serves. */
void exit_inside_a_launch(void) {
    static struct line line;
    static bool exits;
    CUgraphNode host;
    begin_line(&line);
    launch_and_print(&line, "another graph");
    end_line(&line);
    plan_line(&line, kernels);
    CUgraph graph = capture(line.steps, STEPS);
    MUST(cu.GraphAddHostNode(&host, graph, &line.steps[STEPS - 1].node, 1,
                             &(CUDA_HOST_NODE_PARAMS){exit_if_set, &exits}));
    instantiate(&line, graph, 0);
    if (atexit(tear_down) != 0) abort();
    launch_and_print(&line, "as made");
    exits = true;
    launch_on(&line, stream);
    abort();
}
