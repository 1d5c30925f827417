/* Files and folders whose names a compiler could take for flags, or for a file of flags. */
#include "conformance/basics.h"
#include "unit/scratch.h"

static const char *const odd_names[] = {"@list", "-x", "-", "=y"};

static const char *const source = "#include \"value.h\"\n__global__ void k(int *out) { *out = VALUE; }";

/* A compiler that read "@list" as a file of flags would fail. */
static struct fixture open_among_odd_folders(void) {
    fixture_need_device();
    enter_scratch();
    write_text("list", "elsewhere -include no-such-header.h\n");
    for (size_t i = 0; i < COUNT_OF(odd_names); i++) CHECK(mkdir(odd_names[i], 0700) == 0);
    return fixture_open();
}

static const char *path_in(const char *folder, const char *name) {
    static char path[64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static int value_of(struct fixture f, reel_module module) {
    reel_buffer word = fixture_buffer(f, NULL, 4);
    CHECK_OK(REEL_LAUNCH(f.stream, fixture_kernel(module, "k"), ONE_THREAD, reel_out(word)));
    return (int)read_word(f, word, 0);
}

static int value_of_file(struct fixture f, const char *path, const char *const *flags) {
    reel_module module;
    CHECK_OK(reel_module_open(f.device, path, &(reel_compile_options){.flags = flags}, &module));
    return value_of(f, module);
}

TEST_ALONE(a_source_may_lie_in_a_folder_named_like_a_flag) {
    struct fixture f = open_among_odd_folders();
    for (size_t i = 0; i < COUNT_OF(odd_names); i++) {
        write_text(path_in(odd_names[i], "value.h"), "#define VALUE 7");
        write_text(path_in(odd_names[i], "@list"), source);
        CHECK_EQUAL(value_of_file(f, path_in(odd_names[i], "@list"), NULL), 7);
    }
    fixture_close(f);
}

TEST(a_source_may_be_named_like_a_flag) {
    struct fixture f = fixture_open();
    for (size_t i = 0; i < COUNT_OF(odd_names); i++) {
        reel_module module;
        CHECK_OK(reel_module_compile(f.device, "__global__ void k(int *out) { *out = 6; }",
                                     &(reel_compile_options){.name = odd_names[i]}, &module));
        CHECK_EQUAL(value_of(f, module), 6);
    }
    fixture_close(f);
}

TEST_ALONE(an_include_folder_may_be_named_like_a_flag) {
    struct fixture f = open_among_odd_folders();
    write_text("-k.cu", source);
    for (size_t i = 0; i < COUNT_OF(odd_names); i++) {
        write_text(path_in(odd_names[i], "value.h"), "#define VALUE 8");
        CHECK_EQUAL(value_of_file(f, "-k.cu", (const char *const[]){"-I", odd_names[i], NULL}), 8);
    }
    fixture_close(f);
}

TEST_ALONE(the_cache_sees_a_header_appear_in_a_folder_named_like_a_flag) {
    struct fixture f = open_among_odd_folders();
    const char *const flags[] = {"-I-x", "-I@list", NULL};
    write_text("k.cu", source);
    write_text("@list/value.h", "#define VALUE 1");
    CHECK_EQUAL(value_of_file(f, "k.cu", flags), 1);
    write_text("-x/value.h", "#define VALUE 2");
    CHECK_EQUAL(value_of_file(f, "k.cu", flags), 2);
    fixture_close(f);
}

TEST_ALONE(the_working_cache_and_temporary_folders_may_be_named_like_flags) {
    struct fixture f = open_among_odd_folders();
    CHECK(chdir("@list") == 0 && mkdir("-x", 0700) == 0);
    setenv("TMPDIR", "-x", 1);
    setenv("REEL_CACHE_DIR", "@list", 1);
    write_text("value.h", "#define VALUE 9");
    write_text("k.cu", source);
    CHECK_EQUAL(value_of_file(f, "k.cu", NULL), 9);
    CHECK(count_files("@list/*.reel") > 0);
    fixture_close(f);
}

TEST_ALONE(a_macro_flag_is_never_a_file_of_flags) {
    struct fixture f = open_among_odd_folders();
    reel_module module;
    write_text("macros", "VALUE=1\n");
    reel_compile_options options = {.flags = (const char *const[]){"-D@macros", NULL}};
    CHECK(reel_module_compile(f.device, "__device__ int x = VALUE;", &options, &module) != REEL_OK);
    fixture_close(f);
}

TEST_ALONE(the_cpu_devices_compiler_may_lie_in_a_folder_named_like_a_flag) {
    fixture_close(open_among_odd_folders());
    struct fixture f = fixture_open_with(&(reel_device_options){.spec = "cpu"});
    write_text("-x/compile", "#!/bin/sh\nexec c++ \"$@\"\n");
    CHECK(chmod("-x/compile", 0700) == 0);
    setenv("REEL_CXX", "-x/compile", 1);
    CHECK_EQUAL(value_of(f, fixture_module(f, "__global__ void k(int *out) { *out = 3; }")), 3);
    fixture_close(f);
}
