/* The kernels of tests/kernels, and where their images are. */
#include "corpus.h"

#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

const struct corpus_kernel ordinary_kernels[] = {
    {.name = "restricted"},    {.name = "inline_assembly"}, {.name = "talkative"},
    {.name = "calls"},         {.name = "recursive"},       {.name = "bounded"},
    {.name = "grid_constant"}, {.name = "weighted"},        {0},
};
const struct corpus_kernel primitive_kernels[] = {{.name = "block_sum"}, {0}};
const struct corpus_kernel triton_kernels[] = {{.name = "centred"}, {0}};
const struct corpus_kernel asynchronous_kernels[] = {
    {.name = "copies_with_the_library"},
    {.name = "copies_in_bulk"},
    {.name = "reduces_in_bulk"},
    {.name = "multiplies_by_warpgroup"},
    {0},
};
const struct corpus_kernel self_ordering_kernels[] = {
    {.name = "waits_itself"},
    {.name = "triggers_and_never_waits"},
    {.name = "loads_before_its_wait"},
    {0},
};
const struct corpus_kernel special_kernels[] = {
    {"whole_grid", "cooperative", REEL_LAUNCH_COOPERATIVE},
    {"clustered", "uses clusters", 0},
    {"through_pointer", "function pointer", 0},
    {0},
};

int run_program(const char *const *arguments) {
    pid_t child;
    int status;
    if (posix_spawnp(&child, arguments[0], NULL, NULL, (char *const *)arguments, environ) != 0) return -1;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static const char *path_of(const char *file) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, KERNELS_DIR "/%s", file);
    return path;
}

const char *built_by_nvcc(const char *file) {
    if (access(path_of(file), R_OK) != 0) test_skip("nvcc was not found when the tests were built");
    return path_of(file);
}

const char *built_by_triton(const char *file) {
    if (run_program((const char *[]){"python3", "-c", "", NULL}) != 0) test_skip("there is no python3");
    mkdir(KERNELS_DIR, 0777);
    const char *script = KERNEL_SOURCES "/triton_kernel.py";
    int status = run_program((const char *[]){"python3", script, path_of(file), NULL});
    if (status == 77) test_skip("Triton is not installed");
    CHECK_EQUAL(status, 0);
    return path_of(file);
}
