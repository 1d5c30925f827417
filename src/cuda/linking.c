/* Finds the symbol that a module lacks, and says how to supply it. */
#include "cuda/linking.h"

#include "base/demangle.h"
#include "image/image.h"
#include "image/symbols.h"

#include <stdio.h>

struct missing_symbol {
    char name[256];
};

/* The driver's and the compilers' words follow, on a line of their own. */
static reel_status explain_device_launch(reel_status status) {
    return FAIL(
        status,
        "the code launches a kernel from the device or calls the device runtime, so it must be linked with "
        "cudadevrt; build it with \"nvcc -arch=native -rdc=true -dlink -cubin FILES -lcudadevrt\" and load that "
        "cubin, or launch from the host, where reel_if and reel_while let the device decide\n%s",
        rl_cause());
}

static bool is_of_device_runtime(const char *symbol) {
    static const char *const prefixes[] = {"__cudaCDP", "cudaLaunchDevice", "cudaGetParameterBuffer"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (!strncmp(symbol, prefixes[i], strlen(prefixes[i]))) return true;
    return false;
}

static reel_status explain_missing(const char *symbol, reel_status status) {
    if (is_of_device_runtime(symbol)) return explain_device_launch(status);
    char *name = rl_plain_name(symbol);
    rl_set_cause("the code uses \"%s\" but does not define it, so it must be linked; put the definition in the same "
                 "source, or " HOW_TO_LINK "\n%s",
                 name ? name : symbol, rl_cause());
    free(name);
    return status;
}

reel_status rl_explain_unlinked_text(reel_status status) {
    static const char unresolved[] = "Unresolved extern function '";
    struct missing_symbol missing;
    if (status == REEL_OK || status == REEL_OUT_OF_MEMORY) return status;
    /* NVRTC's words, and nvcc's. */
    if (strstr(rl_cause(), "device-side kernel launch") || strstr(rl_cause(), "requires separate compilation"))
        return explain_device_launch(status);
    const char *symbol = strstr(rl_cause(), unresolved);
    if (!symbol) return status;
    symbol += strlen(unresolved);
    snprintf(missing.name, sizeof missing.name, "%.*s", (int)strcspn(symbol, "'"), symbol);
    return explain_missing(missing.name, status);
}

static reel_status keep_first(void *context, struct bytes name) {
    struct missing_symbol *missing = context;
    if (!*missing->name) snprintf(missing->name, sizeof missing->name, "%.*s", (int)name.size, name.start);
    return REEL_OK;
}

reel_status rl_explain_unlinked_image(const struct gpu *gpu, const void *image, size_t size, reel_status status) {
    struct missing_symbol missing = {""};
    char cause[MESSAGE_BYTES];
    if (status == REEL_OK || status == REEL_OUT_OF_MEMORY || status == REEL_DEVICE_LOST) return status;
    snprintf(cause, sizeof cause, "%s", rl_cause());
    TRY(rl_image_list((struct image){image, size}, gpu->compute_capability, CUBIN_UNDEFINED,
                      (struct kernel_visitor){keep_first, &missing}));
    rl_set_cause("%s", cause);
    return *missing.name ? explain_missing(missing.name, REEL_UNSUPPORTED) : rl_explain_unlinked_text(status);
}
