/* Reading the corpus, and passing PTX through ptxas. */
#include "toolkit.h"

#include "image/image.h"

#include <sys/stat.h>
#include <unistd.h>

#define ASSEMBLED_PTX KERNELS_DIR "/assembled.ptx"
#define ASSEMBLED_CUBIN KERNELS_DIR "/assembled.cubin"

struct blob read_file(const char *path) {
    struct blob blob;
    CHECK_OK(rl_file_read(path, 1 << 28, &blob));
    return blob;
}

struct ptx_module read_ptx(struct blob image) {
    char *text;
    struct ptx_module module;
    CHECK_EQUAL(rl_image_kind(image.bytes, image.size), IMAGE_PTX);
    CHECK_OK(rl_ptx_clean(image.bytes, image.size, &text));
    CHECK_OK(rl_ptx_read(text, &module));
    CHECK_THAT(!module.declined, "%s", module.declined);
    free(text);
    free(image.bytes);
    return module;
}

struct ptx_module read_variant(const char *text, struct ptx_wanted wanted) {
    char *cleaned;
    struct ptx_module module;
    CHECK_OK(rl_ptx_clean(text, strlen(text), &cleaned));
    CHECK_OK(rl_ptx_read_kernels(cleaned, &wanted, &module));
    CHECK_THAT(!module.declined, "%s", module.declined);
    free(cleaned);
    return module;
}

static int run_ptxas(const char *text, const char *option) {
    mkdir(KERNELS_DIR, 0777);
    CHECK_OK(rl_file_write(ASSEMBLED_PTX, text, strlen(text)));
    const char *chip = strstr(text, ".target sm_100a")  ? "-arch=sm_100a"
                       : strstr(text, ".target sm_90a") ? "-arch=sm_90a"
                                                        : "-arch=sm_90";
    const char *from = ASSEMBLED_PTX, *to = ASSEMBLED_CUBIN;
    return run_program((const char *[]){PTXAS, chip, "-w", from, "-o", to, option, NULL});
}

void need_ptxas(void) {
    if (access(PTXAS, X_OK) != 0) test_skip("ptxas was not found when the tests were built");
}

void need_ptxas_for_blackwell(void) {
    need_ptxas();
    if (run_ptxas(".version 8.8\n.target sm_100a\n.address_size 64\n.entry k() { ret; }\n", NULL) != 0)
        test_skip("ptxas does not know sm_100a and PTX 8.8");
}

struct blob assemble(const char *text, const char *option) {
    CHECK_EQUAL(run_ptxas(text, option), 0);
    return read_file(ASSEMBLED_CUBIN);
}
