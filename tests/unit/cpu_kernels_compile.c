/* What the CPU device finds in a source, what it refuses, and how it uses the compiler and the cache. */
#include "cpu_kernels.h"

#include "base/file.h"
#include "cpu/sanitizer.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct program *declarations(void) {
    return compile((struct source){.text = "#include \"declarations.cu\"",
                                   .kernels = LIST("tiled<half, 64>", "&outer::inner::nested")});
}

static const struct variable *variable_named(const struct program *program, const char *name) {
    for (size_t i = 0; i < program->variable_count; i++)
        if (!strcmp(program->variables[i].name, name)) return &program->variables[i];
    test_fail(__FILE__, __LINE__, "there is no variable %s", name);
}

static int result_of(const struct program *program, const char *kernel) {
    int result = 0;
    run(program, kernel, line_of(1, 1), &result);
    return result;
}

static void check_kernel_names(const struct program *program) {
    const char *const *names =
        LIST("&outer::inner::nested", "anonymous", "bounds_first", "bounds_last", "declared_first", "in_c_block",
             "is_static", "keyword_last", "layout", "made_a", "made_b", "outer::defined_outside", "overloaded",
             "overloaded", "special", "tiled", "tiled<half, 64>", "visible");
    CHECK_EQUAL(program->kernel_count, 18);
    for (size_t i = 0; names[i]; i++)
        CHECK_THAT(!strcmp(program->kernels[i]->name, names[i]), "%s, not %s", program->kernels[i]->name, names[i]);
}

TEST(kernels_are_found_however_they_are_declared) {
    struct program *program = declarations();
    check_kernel_names(program);
    CHECK(!strcmp(kernel_named(program, "declared_first")->symbol, "_Z14declared_firstPi"));
    CHECK_EQUAL(kernel_named(program, "bounds_first")->max_block_threads, 64);
    CHECK_EQUAL(kernel_named(program, "bounds_last")->max_block_threads, 128);
    CHECK_EQUAL(kernel_named(program, "tiled")->max_block_threads, 32);
    CHECK_EQUAL(kernel_named(program, "made_a")->max_block_threads, 1024);
    CHECK_EQUAL(kernel_named(program, "tiled<half, 64>")->static_shared_bytes, 128);
    CHECK_EQUAL(kernel_named(program, "made_a")->static_shared_bytes, 0);
    CHECK_EQUAL(kernel_named(program, "made_a")->parameter_bytes, 0);
    rl_cpu_unload(program);
}

TEST(parameters_have_cudas_layout) {
    static const struct parameter wanted[] = {{0, 1, VALUE_INTEGER}, {8, 8, VALUE_FLOAT},    {16, 3, VALUE_ANY},
                                              {32, 16, VALUE_ANY},   {48, 8, VALUE_POINTER}, {56, 4, VALUE_INTEGER},
                                              {60, 4, VALUE_FLOAT},  {64, 1, VALUE_INTEGER}};
    struct program *program = declarations();
    const struct kernel *kernel = kernel_named(program, "layout");
    CHECK_EQUAL(kernel->parameter_count, 8);
    CHECK_EQUAL(kernel->parameter_bytes, 65);
    CHECK(!memcmp(kernel->parameters, wanted, sizeof wanted));
    rl_cpu_unload(program);
}

TEST(each_load_has_its_own_variables) {
    struct program *first = declarations(), *second = declarations();
    CHECK_EQUAL(first->variable_count, 6);
    CHECK_EQUAL(kernel_named(first, "declared_first")->variable_count, 6);
    CHECK_EQUAL(variable_named(first, "weights")->size, 12);
    CHECK_EQUAL(variable_named(first, "outer::spare")->size, 16);
    CHECK(variable_named(first, "weights")->constant && variable_named(first, "fixed")->constant);
    CHECK(!variable_named(first, "counter")->constant);
    ((float *)variable_named(first, "weights")->address)[2] = 20;
    *(int *)variable_named(first, "c_constant")->address = 300;
    *(short *)variable_named(first, "fixed")->address = 9;
    CHECK_EQUAL(result_of(first, "declared_first"), 1327);
    CHECK_EQUAL(result_of(first, "declared_first"), 1328);
    CHECK_EQUAL(result_of(second, "declared_first"), 1007);
    rl_cpu_unload(first);
    rl_cpu_unload(second);
    first = declarations();
    CHECK_EQUAL(result_of(first, "declared_first"), 1007);
    rl_cpu_unload(first);
}

static reel_status refusal_of(struct source source) {
    struct program *program;
    return try_compile(source, &program);
}

TEST(what_lies_outside_the_subset_is_named) {
    static const char *const cases[][2] = {
        {"\n__global__ void k() { asm volatile(\"exit;\"); }",
         "given.cu:2: error: the CPU device does not support inline PTX"},
        {"__global__ void k(cudaTextureObject_t t) {}", "textures"},
        {"__global__ void a() {} __global__ void k() { a<<<1, 1>>>(); }", "launches from a kernel"},
        {"__global__ void a() {} namespace n { void f(int x) { if (x) { a<<<1, 1>>>(); } } }", "host code"},
        {"int main() { void *p; cudaMalloc(&p, 4); }", "host code"},
        {"#include <mma.h>\nusing namespace nvcuda;", "tensor cores (wmma)"},
        {"#include <cub/cub.cuh>", "support CUB"},
        {"#include <cooperative_groups.h>\n__global__ void k() { cooperative_groups::this_grid().sync(); }",
         "grid synchronization"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK_CAUSE(refusal_of((struct source){.text = cases[i][0]}), REEL_COMPILE_FAILED, cases[i][1]);
}

TEST(a_users_macros_do_not_reach_the_prelude) {
    const char *text =
        "#define bits 1\n#define width 2\n#define a 3\n#define Real 4\n#define fail 5\n#define aligned 6\n"
        "#define describe 7\n#define used 8\n#define always_inline 9\n"
        "#include <cuda_bf16.h>\n#include <cooperative_groups.h>\n#include <cuComplex.h>\n"
        "struct __align__(16) box { int n; };\n__device__ __forceinline__ int one() { return 1; }\n"
        "template <int I> __global__ void k(int *out) {\n"
        "    assert(0); *out = I + A + T + bits + a + one() + expf + int(__float2half(2)); }";
    const char *const *flags = LIST("-DN=100", "-DA=20", "-DB", "-DT=1000", "-Dexpf=10000", "-Dlaunch", "-DNDEBUG");
    struct program *program = compile((struct source){.text = text, .flags = flags, .kernels = LIST("k<N>")});
    CHECK_EQUAL(result_of(program, "k<N>"), 11127);
    rl_cpu_unload(program);
}

TEST(errors_carry_the_users_name_and_line) {
    const char *text = "__global__ void\n__launch_bounds__(\n32) k(int a,\nint b) {}\r\nint x = missing;";
    CHECK_CAUSE(refusal_of((struct source){.text = text, .name = "caf\xC3\xA9 \"1\".cu"}), REEL_COMPILE_FAILED,
                "caf\xC3\xA9 \"1\".cu:5:", "missing");
    CHECK_CAUSE(refusal_of((struct source){.text = "", .kernels = LIST("absent<int>")}), REEL_COMPILE_FAILED, "absent");
    CHECK_CAUSE(refusal_of((struct source){.text = "", .flags = LIST("-I")}), REEL_INVALID, "-I has no value");
    for (const char *const *cut = LIST("__global__", "__global__ void k(", "extern __shared__ int x[",
                                       "__global__ void > > () { __launch_bounds__(", ") __shared__ alignas",
                                       "extern __shared__ a<", "volatile int a[2]; while (a[0]) a[0] = a[");
         *cut; cut++)
        CHECK_CAUSE(refusal_of((struct source){.text = *cut}), REEL_COMPILE_FAILED, "error");
}

TEST_ALONE(a_missing_compiler_says_what_to_install) {
    setenv("REEL_CXX", "/no/such/compiler", 1);
    CHECK_CAUSE(refusal_of((struct source){.text = ""}), REEL_UNSUPPORTED, "REEL_CXX", "/no/such/compiler", "install");
    unsetenv("REEL_CXX");
    unsetenv("CXX");
    setenv("PATH", "/no/such/folder", 1);
    CHECK_CAUSE(refusal_of((struct source){.text = ""}), REEL_UNSUPPORTED, "install g++");
}

TEST_ALONE(clang_finds_the_same_kernels) {
    setenv("REEL_CXX", "clang++ -Wall", 1);
    if (refusal_of((struct source){.text = "#error"}) == REEL_UNSUPPORTED) test_skip("clang++ is not installed");
    struct program *program = declarations();
    check_kernel_names(program);
    CHECK_EQUAL(result_of(program, "declared_first"), 1007);
    rl_cpu_unload(program);
}

static char scratch[] = "/tmp/reel test $(x);'-XXXXXX";

/* Enters a new folder that has the cache, and `work` for temporary files. */
static void enter_scratch(void) {
    char path[128];
    CHECK(mkdtemp(scratch) && chdir(scratch) == 0 && mkdir("work", 0700) == 0);
    snprintf(path, sizeof path, "%s/cache", scratch);
    setenv("REEL_CACHE_DIR", path, 1);
    snprintf(path, sizeof path, "%s/work", scratch);
    setenv("TMPDIR", path, 1);
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static void leave_scratch(void) {
    CHECK_THAT(rmdir("work") == 0, "temporary files were left behind");
    CHECK(chdir("/") == 0 && nftw(scratch, remove_one, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

static void put(const char *path, const char *text) {
    CHECK_EQUAL(rl_file_write(path, text, strlen(text)), REEL_OK);
}

static int value_with(const char *flag) {
    struct program *program = compile(
        (struct source){.text = "#include \"value.h\"\n__global__ void k(int *out) { *out = VALUE + EXTRA; }",
                        .folder = scratch,
                        .flags = LIST("-Imore", flag, "-lineinfo", "-G", "--fmad=false", "-arch=sm_90", "-std=c++11")});
    int value = result_of(program, "k");
    rl_cpu_unload(program);
    return value;
}

static volatile sig_atomic_t children;

static void count_child(int number) {
    (void)number;
    children++;
}

TEST_ALONE(the_cache_spares_the_compiler_until_a_header_or_a_flag_changes) {
    enter_scratch();
    CHECK(mkdir("more", 0700) == 0 && signal(SIGCHLD, count_child) != SIG_ERR);
    put("more/value.h", "#define VALUE 1");
    CHECK_EQUAL(value_with("-DEXTRA=10"), 11);
    CHECK(children > 0);
    children = 0;
    CHECK_EQUAL(value_with("-DEXTRA=10"), 11);
    CHECK_EQUAL(children, 0);
    put("more/value.h", "#define VALUE 2");
    CHECK_EQUAL(value_with("-DEXTRA=10"), 12);
    put("value.h", "#define VALUE 3");
    CHECK_EQUAL(value_with("-DEXTRA=10"), 13);
    CHECK_EQUAL(value_with("-DEXTRA=sizeof \"a; `b` $c\""), 13);
    leave_scratch();
}

TEST_ALONE(the_host_may_ignore_sigchld) {
    enter_scratch();
    signal(SIGCHLD, SIG_IGN);
    put("value.h", "#define VALUE 1");
    CHECK_EQUAL(value_with("-DEXTRA=1"), 2);
    CHECK_CAUSE(refusal_of((struct source){.text = "#error early"}), REEL_COMPILE_FAILED, "early");
    CHECK_CAUSE(refusal_of((struct source){.text = "int x = late;"}), REEL_COMPILE_FAILED, "late");
    leave_scratch();
}

/* Runs `body` in a child, and gives what that printed. */
static char *output_of(void (*body)(void)) {
    pid_t child = fork();
    if (child == 0) {
        int log = open("log", O_WRONLY | O_CREAT | O_TRUNC, 0600);
        if (log >= 0 && dup2(log, 1) == 1 && dup2(log, 2) == 2) body();
        _exit(0);
    }
    struct blob log;
    CHECK(child > 0 && waitpid(child, NULL, 0) == child);
    CHECK_EQUAL(rl_file_read("log", 1 << 20, &log), REEL_OK);
    return log.bytes;
}

static void write_past_the_end(void) {
    const char *text = "__global__ void spill(int *out) {\n__syncthreads();\nout[threadIdx.x] = 1;\n}";
    struct program *program = compile((struct source){.text = text, .name = "spill.cu"});
    int *out = malloc(7 * sizeof *out);
    run(program, "spill", line_of(1, 8), out);
    free(out);
    rl_cpu_unload(program);
}

TEST_ALONE(address_sanitizer_shows_a_kernels_source_line) {
    if (!HAS_ASAN) test_skip("this build has no AddressSanitizer");
    enter_scratch();
    char *report = output_of(write_past_the_end);
    leave_scratch();
    CHECK_CONTAINS(report, "heap-buffer-overflow");
    CHECK_CONTAINS(report, "spill.cu:3");
    free(report);
}

TEST(a_kernel_to_debug_runs) {
    const char *text = "__global__ void watched(int *out) {\n*out = 42;\n}";
    struct program *program = compile((struct source){.text = text, .name = "watched.cu"});
    CHECK_EQUAL(result_of(program, "watched"), 42);
    rl_cpu_unload(program);
}

static void start_gdb(void) {
    char self[4096] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0) return;
    setenv("REEL_TEST_NO_FORK", "1", 1);
    unsetenv("REEL_TEST_SHARD");
    execlp("gdb", "gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "set breakpoint pending on",
           "-ex", "break watched.cu:2", "-ex", "run", "-ex", "print threadIdx", "-ex", "kill", "--args", self,
           "a_kernel_to_debug", (char *)NULL);
}

TEST_ALONE(gdb_stops_in_a_kernel) {
    enter_scratch();
    char *transcript = output_of(start_gdb);
    leave_scratch();
    bool unavailable = !*transcript || strstr(transcript, "ptrace");
    if (!unavailable) CHECK_CONTAINS(transcript, "watched (out=");
    if (!unavailable) CHECK_CONTAINS(transcript, "{x = 0, y = 0, z = 0}");
    free(transcript);
    if (unavailable) test_skip("gdb is not installed, or may not trace processes here");
}
