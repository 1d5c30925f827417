/* Descriptions of files and of dependencies, and of the kernels that only a GPU loads. */
#include "cuda/rig.h"
#include "unit/scratch.h"

#define CUBIN REEL_SOURCE_DIR "/tests/fuzz/seeds/image/variables.cubin"

static void check_same_text(const char *found, const char *wanted) {
    CHECK_THAT(found && wanted ? !strcmp(found, wanted) : found == wanted, "\"%s\" is not \"%s\"",
               found ? found : "NULL", wanted ? wanted : "NULL");
}

static void check_same_kernel(const reel_kernel_description *found, const reel_kernel_description *wanted) {
    check_same_text(found->name, wanted->name);
    check_same_text(found->symbol, wanted->symbol);
    check_same_text(found->untraced, wanted->untraced);
    check_same_text(found->no_early_start, wanted->no_early_start);
    CHECK_EQUAL(found->parameter_count, wanted->parameter_count);
    CHECK(!memcmp(found->parameters, wanted->parameters, found->parameter_count * sizeof *found->parameters));
}

/* Gives the description of the file, to free(). */
static reel_file_description *check_file_against_module(const char *path) {
    reel_file_description *file;
    use_standin();
    CHECK_OK(reel_file_describe(path, NULL, &file));
    rig_check_clean();
    struct fixture f = rig_open();
    reel_module module = open_module(f, path, NULL);
    for (size_t i = 0; i < file->kernel_count; i++) {
        reel_kernel_description *loaded;
        CHECK_OK(reel_kernel_describe(fixture_kernel(module, file->kernels[i].symbol), &loaded));
        check_same_kernel(loaded, &file->kernels[i]);
        free(loaded);
    }
    rig_close(f);
    return file;
}

TEST(a_file_of_ptx_is_described_as_its_loaded_kernels_are) {
    reel_file_description *file = check_file_against_module(KERNELS_PTX);
    CHECK(file->kind == REEL_FILE_PTX && file->kernel_count == 2);
    const reel_kernel_description *add = &file->kernels[0];
    check_same_text(add->name, "add");
    CHECK(add->parameter_count == 3 && !add->no_early_start && !add->untraced);
    CHECK_EQUAL(add->parameters[0].access, REEL_ACCESS_WRITE);
    CHECK_EQUAL(add->parameters[1].access, REEL_ACCESS_READ);
    CHECK_EQUAL(add->parameters[2].access, REEL_ACCESS_NONE);
    CHECK(add->parameters[2].offset == 16 && add->parameters[2].size == 4);
    free(file);
}

TEST(nvccs_kernels_are_described_alike_in_their_file_and_when_loaded) {
    if (!*ACCESSES_PTX) test_skip("nvcc was not found when the tests were built");
    reel_file_description *file = check_file_against_module(ACCESSES_PTX);
    size_t untraced = 0;
    for (size_t i = 0; i < file->kernel_count; i++) untraced += file->kernels[i].untraced != NULL;
    CHECK_EQUAL(file->kernel_count, 13);
    CHECK_EQUAL(untraced, 2);
    free(file);
}

TEST(nvccs_kernels_that_reach_only_the_drivers_memory_are_traced) {
    if (!*DRIVER_STATE_PTX) test_skip("nvcc was not found when the tests were built");
    reel_file_description *file = check_file_against_module(DRIVER_STATE_PTX);
    CHECK_EQUAL(file->kernel_count, 4);
    for (const reel_kernel_description *kernel = file->kernels; kernel < file->kernels + 4; kernel++) {
        bool prints_text = strcmp(kernel->name, "prints_text") == 0;
        CHECK_THAT(!kernel->untraced != prints_text, "%s: %s", kernel->name,
                   kernel->untraced ? kernel->untraced : "it is traced");
        CHECK_EQUAL(kernel->parameters[0].access, REEL_ACCESS_WRITE);
        CHECK(prints_text || kernel->parameters[1].access == REEL_ACCESS_READ);
    }
    free(file);
}

TEST(a_cubin_is_described_on_the_gpu_and_is_untraced) {
    reel_file_description *file = check_file_against_module(CUBIN);
    CHECK(file->kind == REEL_FILE_CUBIN && file->kernel_count == 1);
    CHECK(file->kernels[0].untraced);
    CHECK_CONTAINS(file->kernels[0].untraced, "cubin");
    check_same_text(file->kernels[0].no_early_start, "it comes from a cubin");
    free(file);
}

TEST(a_wrapped_kernel_may_read_and_write_through_whatever_can_hold_a_pointer) {
    use_standin();
    struct fixture f = rig_open();
    void *function;
    reel_kernel wrapped;
    reel_kernel_description *add;
    CHECK_OK(reel_get_native(rig_kernel(f, "add").id, &function));
    CHECK_OK(reel_kernel_wrap(f.device, function, &wrapped));
    CHECK_OK(reel_kernel_describe(wrapped, &add));
    rig_close(f);
    check_same_text(add->untraced, "it is a wrapped function");
    CHECK_EQUAL(add->parameter_count, 3);
    for (size_t i = 0; i < 3; i++) {
        CHECK_EQUAL(add->parameters[i].type, REEL_PARAMETER_BYTES);
        CHECK_EQUAL(add->parameters[i].access, i < 2 ? REEL_ACCESS_READ_WRITE : REEL_ACCESS_NONE);
    }
    free(add);
}

TEST_ALONE(ptx_needs_no_driver_but_a_cubin_does) {
    reel_file_description *file;
    setenv("REEL_LIBCUDA", "/nowhere", 1);
    CHECK_OK(reel_file_describe(KERNELS_PTX, NULL, &file));
    CHECK_EQUAL(file->kernel_count, 2);
    free(file);
    CHECK_FAILS(reel_file_describe(CUBIN, NULL, &file), REEL_NOT_FOUND, "only a GPU");
    CHECK(!file);
}

TEST_ALONE(bad_arguments_to_describe_a_file_are_refused) {
    reel_file_description *file;
    use_standin();
    enter_scratch();
    write_text("any.cu", "");
    CHECK_FAILS(reel_file_describe(NULL, NULL, &file), REEL_INVALID, "reel_file_describe: path is NULL");
    CHECK_FAILS(reel_file_describe(KERNELS_PTX, NULL, NULL), REEL_INVALID, "out is NULL");
    CHECK_FAILS(reel_file_describe("absent.ptx", NULL, &file), REEL_NOT_FOUND, "absent.ptx");
    CHECK_FAILS(reel_file_describe(KERNELS_PTX, &(reel_compile_options){.reserved = {[3] = 1}}, &file), REEL_INVALID,
                "reserved[3]");
    CHECK_FAILS(reel_file_describe("any.cu", &(reel_compile_options){.flags = (const char *[]){"@list", NULL}}, &file),
                REEL_INVALID, "@list");
    CHECK_FAILS(reel_file_describe("any.cu", &(reel_compile_options){.name = "shown.cu"}, &file), REEL_COMPILE_FAILED,
                "shown.cu");
}

TEST_ALONE(a_driver_that_is_too_old_has_a_path_a_version_and_a_problem) {
    reel_dependency_info driver;
    use_standin();
    standin->version = 12020;
    CHECK_OK(reel_dependency_get_info(0, &driver));
    check_same_text(driver.path, SHIM_PATH);
    CHECK_EQUAL(driver.version, 12020);
    CHECK_CONTAINS(driver.problem, "needs 12.4");
}

TEST_ALONE(each_dependency_is_found_or_has_a_problem) {
    reel_dependency_info info;
    size_t count = 0;
    use_standin();
    setenv("REEL_OPENBLAS", "/nowhere", 1);
    for (; reel_dependency_get_info(count, &info) == REEL_OK; count++) {
        CHECK_THAT(*info.name && *info.purpose && !*info.path != !*info.problem, "%s", info.name);
        if (!strcmp(info.name, "NVRTC")) check_same_text(info.path, STANDIN_PATH);
        if (!strcmp(info.name, "OpenBLAS")) CHECK_CONTAINS(info.problem, "/nowhere");
    }
    CHECK(count == 10 && !info.name);
    CHECK_FAILS(reel_dependency_get_info(count, &info), REEL_NOT_FOUND, "reel_dependency_get_info: ");
    CHECK_FAILS(reel_dependency_get_info(0, NULL), REEL_INVALID, "out is NULL");
    rig_check_clean();
}
