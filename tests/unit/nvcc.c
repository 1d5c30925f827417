/* The toolkit's programs: nvcc, for sources that NVRTC refuses, and ptxas. */
#include "compiling.h"
#include "cuda/assemble.h"
#include "cuda/toolkit.h"
#include "image/cubin.h"
#include "ptx/ptx.h"

#include <signal.h>

#define HOST_CODE "void launch(int *out) { store<<<1, 1>>>(out); }\n"

static volatile sig_atomic_t children;

static void count_child(int number) {
    (void)number;
    children++;
}

static void begin(void) {
    char path[PATH_MAX];
    need_nvrtc();
    if (rl_find_nvcc(NULL, 0, path) != REEL_OK) test_skip("%s", rl_cause());
    enter_scratch();
    snprintf(path, sizeof path, "%s/work", scratch);
    CHECK(mkdir(path, 0700) == 0 && setenv("TMPDIR", path, 1) == 0);
}

TEST_ALONE(a_source_with_host_code_keeps_its_kernels_instances_and_variables) {
    const char *text = "#include <algorithm>\n__constant__ uint gain;\nvoid declared(int);\n"
                       "template <class T> __global__ void scale(T *x) { *x = std::max<T>(*x * gain, 1); }\n"
                       "void launch(int *x) { scale<<<1, 1>>>(x); }\n";
    struct ptx_module ptx;
    begin();
    check_ptx(compile_for(90, (struct source){text, .kernels = LIST("scale<float>")}), ".target sm_90a");
    CHECK(compiled.symbol_count == 1 && !strcmp(compiled.symbols[0], "_Z5scaleIfEvPT_"));
    CHECK_OK(rl_ptx_read(compiled.image.bytes, &ptx));
    CHECK(ptx.kernel_count == 2 && !ptx.kernels[0].declined && !ptx.kernels[1].declined && ptx.rewritten);
    CHECK(ptx.variable_count == 1 && !strcmp(ptx.variables[0].symbol, "gain"));
    rl_ptx_free(&ptx);
    CHECK_EQUAL(count_files("work/*"), 0);
}

TEST_ALONE(the_cache_spares_nvcc_until_a_file_that_it_read_or_passed_over_changes) {
    begin();
    CHECK(mkdir("source", 0700) == 0 && mkdir("odd $#", 0700) == 0 && signal(SIGCHLD, count_child) != SIG_ERR);
    setenv("CPATH", "odd $#", 1); /* only nvcc knows of it */
    write_text("odd $#/value.h", "#define VALUE 1111\n");
    struct source source = {"#include \"value.h\"\n" STORE(VALUE) HOST_CODE, .folder = "source"};
    check_ptx(compile_for(80, source), "1111");
    CHECK(children > 0);
    children = 0;
    check_ptx(compile_for(80, source), "1111");
    CHECK_EQUAL(children, 0);
    write_text("odd $#/value.h", "#define VALUE 2222\n");
    check_ptx(compile_for(80, source), "2222");
    write_text("source/value.h", "// as the classic Mac OS saved it\r#define VALUE 3333\r");
    check_ptx(compile_for(80, source), "3333");
}

TEST_ALONE(a_source_that_is_all_under_a_test_for_nvcc_has_its_kernels) {
    const char *text = "#ifdef __NVCC__\n" STORE(1111) "#endif\n";
    begin();
    check_ptx(COMPILE(text), "1111");
    setenv("REEL_NVCC", "/nowhere", 1);
    CHECK_FAILS(COMPILE(text), REEL_COMPILE_FAILED, "__NVCC__", "test for __CUDACC__");
}

TEST_ALONE(a_change_to_a_file_of_options_shows) {
    begin();
    write_text("options", "-DVALUE=1111\n");
    check_ptx(COMPILE(STORE(VALUE), .flags = LIST("--options-file=options")), "1111");
    write_text("options", "-DVALUE=2222\n");
    check_ptx(COMPILE(STORE(VALUE), .flags = LIST("--options-file=options")), "2222");
}

TEST_ALONE(flags_and_paths_reach_nvcc_whole_and_no_shell) {
#define ODD "a, b'\\$(touch run)`touch run`"
    char temporary[PATH_MAX];
    begin();
    snprintf(temporary, sizeof temporary, "%s/" ODD, scratch);
    CHECK(mkdir(ODD, 0700) == 0 && setenv("TMPDIR", temporary, 1) == 0 && signal(SIGCHLD, SIG_IGN) != SIG_ERR);
    write_text(ODD "/found.h", "#define FOUND 20000\n");
    write_text("forced.h", "__device__ const int forced = 100000;\n");
    static const char include[] = "-I" ODD;
    const char *text = "#include <found.h>\n" STORE(forced + FOUND + sizeof TEXT + __cplusplus * 1000) HOST_CODE;
    const char *const *flags = LIST(include, "-DTEXT=\"$(touch run), `x`\"", "--pre-include=forced.h", "-std=c++14",
                                    "--device-int128", "-O3", "-arch=sm_86");
    check_ptx(COMPILE(text, .name = ODD ".cu", .folder = ODD, .flags = flags), "201522018");
    CHECK_CONTAINS(compiled.image.bytes, ".target sm_86");
    CHECK_FAILS(COMPILE(STORE(1) HOST_CODE, .flags = LIST("-Xcompiler=`touch run`")), REEL_COMPILE_FAILED, "shell");
    CHECK_FAILS(COMPILE(STORE(1) HOST_CODE, .flags = LIST("-D@forced.h")), REEL_COMPILE_FAILED, "names no macro");
    CHECK(access("run", F_OK) != 0);
}

TEST_ALONE(an_error_beside_host_code_comes_first_with_its_name_and_line) {
    begin();
    CHECK_FAILS(COMPILE("void host() {}\n" STORE(unknown)), REEL_COMPILE_FAILED,
                "compile:\nsample.cu(2): error: identifier \"unknown\"", "NVRTC, which was tried first");
    CHECK_FAILS(COMPILE(STORE(1) HOST_CODE, .kernels = LIST("1")), REEL_COMPILE_FAILED, "\"1\" names no kernel");
    CHECK_EQUAL(count_files("cache/*") + count_files("work/*"), 0);
}

/* That ptxas is a program shows which of the two made each. */
TEST_ALONE(ptxas_and_nvrtc_assemble_the_same_code) {
    const char *text = "__global__ void k(float *x, double *y) { *x = sinf(x[1]) * x[2] + x[3] / x[4]; *y /= 3; }";
    const struct gpu gpu = {.compute_capability = 90, .driver_version = NEW_DRIVER};
    struct blob cubins[2];
    begin();
    check_ptx(COMPILE(text), ".target sm_80");
    CHECK(signal(SIGCHLD, count_child) != SIG_ERR);
    for (int turn = 0; turn < 2; turn++) {
        CHECK_OK(rl_publish("assemble", rl_assemble_in_toolkit(&gpu, compiled.image.bytes, 0, &cubins[turn])));
        CHECK_EQUAL(children, turn);
        rl_nvrtc_library.handle = NULL;
        setenv("REEL_NVRTC", "/nowhere", 1);
    }
    CHECK(rl_cubins_have_same_code((struct bytes){cubins[0].bytes, cubins[0].size},
                                   (struct bytes){cubins[1].bytes, cubins[1].size}));
    for (int turn = 0; turn < 2; turn++) free(cubins[turn].bytes);
}
