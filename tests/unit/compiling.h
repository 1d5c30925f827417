/* Compiling source to PTX, below the public interface. */
#ifndef REEL_TESTS_COMPILING_H
#define REEL_TESTS_COMPILING_H

#include "cuda/compile.h"
#include "cuda/nvrtc.h"
#include "scratch.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define STORE(value) "extern \"C\" __global__ void store(int *out) { *out = " #value "; }\n"

enum { NEW_DRIVER = 99000 };

static struct compiled compiled;

/* An NVRTC that was asked for by name must load. */
static inline const struct nvrtc *need_nvrtc(void) {
    const struct nvrtc *nvrtc = NULL;
    reel_status status = rl_nvrtc_load(90, NEW_DRIVER, &nvrtc);
    if (status != REEL_OK && !getenv("REEL_NVRTC")) test_skip("%s", rl_cause());
    CHECK_THAT(status == REEL_OK, "%s", rl_cause());
    return nvrtc;
}

static inline reel_status compile_for(int capability, struct source source) {
    static const char *const none[] = {NULL};
    if (!source.name) source.name = "sample.cu";
    if (!source.flags) source.flags = none;
    if (!source.kernels) source.kernels = none;
    rl_compiled_free(&compiled);
    return rl_publish("compile", rl_compile_to_ptx(&source, capability, NEW_DRIVER, &compiled));
}

#define COMPILE(...) compile_for(80, (struct source){.text = __VA_ARGS__})

static inline void check_ptx(reel_status status, const char *part) {
    CHECK_OK(status);
    CHECK_EQUAL(compiled.image.size, strlen(compiled.image.bytes));
    CHECK_CONTAINS(compiled.image.bytes, part);
}

/* Storing an entry again makes a new file. */
static inline ino_t only_entry(void) {
    glob_t files;
    struct stat facts;
    CHECK(glob("cache/*", 0, NULL, &files) == 0 && files.gl_pathc == 1 && stat(files.gl_pathv[0], &facts) == 0);
    globfree(&files);
    return facts.st_ino;
}

#endif
