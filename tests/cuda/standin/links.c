/* The stand-in's linker. It takes one PTX text, and gives it back as the cubin. */
#include "parts.h"

struct CUlinkState_st {
    char *text;
    bool is_complete;
};

CUresult cuLinkCreate(unsigned count, CUjit_option *options, void **values, CUlinkState *out) {
    ENTER();
    REQUIRE(!count || (options && values));
    *out = zeroed(sizeof **out);
    return CUDA_SUCCESS;
}

CUresult cuLinkAddData(CUlinkState state, CUjitInputType type, void *data, size_t size, const char *name,
                       unsigned count, CUjit_option *options, void **values) {
    (void)name;
    ENTER();
    REQUIRE(type == CU_JIT_INPUT_PTX && !state->text && (!count || (options && values)));
    REQUIRE(memchr(data, 0, size));
    if (is_too_new(data)) return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    if (!target_of_ptx(data) || target_of_ptx(data) > standin.chip) return CUDA_ERROR_INVALID_PTX;
    if (strstr(data, "tuned$reel_") && !standin.takes_rewritten) return CUDA_ERROR_INVALID_PTX;
    state->text = memcpy(zeroed(size), data, size);
    return CUDA_SUCCESS;
}

CUresult cuLinkComplete(CUlinkState state, void **out, size_t *out_size) {
    ENTER();
    REQUIRE(state->text && !state->is_complete);
    state->is_complete = true;
    standin.links++;
    *out = state->text;
    if (out_size) *out_size = strlen(state->text) + 1;
    return CUDA_SUCCESS;
}

CUresult cuLinkDestroy(CUlinkState state) {
    REQUIRE(state);
    free(state->text);
    free(state);
    return standin.fault;
}
