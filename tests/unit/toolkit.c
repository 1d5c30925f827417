/* Finding a toolkit's headers and programs, in made-up toolkits whose versions no machine has. */
#include "cuda/toolkit.h"
#include "scratch.h"

static const char *in_scratch(const char *path) {
    static char whole[PATH_MAX];
    snprintf(whole, sizeof whole, "%s/%s", scratch, path);
    return whole;
}

/* Makes its folders too. It is a program, and the cuda.h of that version. */
static void put(const char *path, int version) {
    char text[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(text, sizeof text, "%.*s", (int)(slash - path), path);
        mkdir(text, 0700);
    }
    snprintf(text, sizeof text, "#define CUDA_VERSION %d\n", version);
    write_text(path, text);
    CHECK(chmod(path, 0700) == 0);
}

/* `wanted` has the folders within the scratch folder, each followed by a space. */
static void check_headers(const char *nvrtc, int version, const char *wanted) {
    static struct toolkit_headers headers;
    char found[1024] = "";
    rl_find_toolkit_headers(in_scratch(nvrtc), version, &headers);
    for (size_t i = 0, at = 0; i < headers.count; i++)
        at += (size_t)snprintf(found + at, sizeof found - at, "%.200s ", headers.folders[i] + strlen(scratch) + 1);
    CHECK_THAT(!strcmp(found, wanted), "the folders are \"%s\", not \"%s\"", found, wanted);
}

TEST_ALONE(a_wheels_nvrtc_gets_the_headers_of_its_own_wheels) {
    enter_scratch();
    put("other/include/cuda.h", 12980);
    setenv("CUDA_HOME", in_scratch("other"), 1);
    put("nvidia/cuda_nvrtc/lib/libnvrtc.so.12", 0);
    put("nvidia/cuda_runtime/include/cuda.h", 12990);
    put("nvidia/cuda_cccl/include/nv/target", 0);
    put("nvidia/cuda_nvcc/include/crt/mma.h", 0);
    put("nvidia/cu13/lib/libnvrtc.so.13", 0);
    put("nvidia/cu13/include/cuda.h", 13990);
    put("nvidia/cu13/include/cccl/nv/target", 0);
    static const char of_12[] = "nvidia/cuda_runtime/include nvidia/cuda_cccl/include nvidia/cuda_nvcc/include ";
    check_headers("nvidia/cuda_nvrtc/lib/libnvrtc.so.12", 12990, of_12);
    check_headers("nvidia/cu13/lib/libnvrtc.so.13", 13990, "nvidia/cu13/include nvidia/cu13/include/cccl ");

    put("store/a/b/libnvrtc.so.12", 0);
    CHECK(symlink(in_scratch("store/a/b/libnvrtc.so.12"), "nvidia/cuda_nvrtc/lib/link.so") == 0);
    check_headers("nvidia/cuda_nvrtc/lib/link.so", 12990, of_12);
}

TEST_ALONE(other_headers_serve_only_within_a_major_version_and_the_same_version_is_best) {
    enter_scratch();
    put("near/include/cuda.h", 50010);
    put("same/include/cuda.h", 50020);
    setenv("CUDA_HOME", in_scratch("near"), 1);
    setenv("CUDA_PATH", in_scratch("same"), 1);
    check_headers("alone/lib/libnvrtc.so", 50020, "same/include ");
    check_headers("alone/lib/libnvrtc.so", 50030, "near/include ");
    check_headers("alone/lib/libnvrtc.so", 51000, "");
}

TEST_ALONE(programs_of_the_wanted_version_come_first) {
    char found[PATH_MAX];
    enter_scratch();
    unsetenv("REEL_NVCC");
    put("old/include/cuda.h", 50010);
    put("new/include/cuda.h", 51020);
    const char *const programs[] = {"old/bin/nvcc", "old/bin/ptxas", "new/bin/nvcc", "new/bin/ptxas"};
    for (size_t i = 0; i < 4; i++) put(programs[i], 0);
    setenv("CUDA_HOME", in_scratch("old"), 1);
    setenv("PATH", in_scratch("new/bin"), 1);
    CHECK(rl_find_nvcc(NULL, 51030, found) == REEL_OK && !strcmp(found, in_scratch("new/bin/nvcc")));
    CHECK(rl_find_nvcc(NULL, 52000, found) == REEL_OK && !strcmp(found, in_scratch("old/bin/nvcc")));
    CHECK(rl_find_ptxas(NULL, 51010, found) && !strcmp(found, in_scratch("new/bin/ptxas")));
    CHECK(!rl_find_ptxas(NULL, 51030, found));
    setenv("REEL_NVCC", "old/bin/nvcc", 1);
    CHECK(rl_find_nvcc(NULL, 51030, found) == REEL_OK && !strcmp(found, "old/bin/nvcc"));
    put("new/bin/nvcc.profile", 0);
    CHECK(symlink("new/bin/nvcc", "link") == 0 && setenv("REEL_NVCC", "./link", 1) == 0);
    CHECK(rl_find_nvcc(NULL, 0, found) == REEL_OK && strstr(found, "/new/bin/nvcc"));
    setenv("REEL_NVCC", "absent", 1);
    CHECK_FAILS(rl_publish("find", rl_find_nvcc(NULL, 51030, found)), REEL_UNSUPPORTED, "REEL_NVCC", "absent");
}
