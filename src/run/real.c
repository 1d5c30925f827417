/* Finds the driver's own functions as the library is loaded. */
#include "run/real.h"

#include <dlfcn.h>

struct hooked_functions rl_real;

bool rl_find_real_function(const char *symbol, void *out) {
    void *driver = dlopen(REAL_DRIVER, RTLD_NOW), *address = driver ? dlsym(driver, symbol) : NULL;
    if (address) memcpy(out, &address, sizeof address);
    return address != NULL;
}

static CUresult missing(void) {
    return CUDA_ERROR_NOT_FOUND;
}

static void find_hooked_function(const char *symbol, void *out) {
    CUresult (*otherwise)(void) = missing;
    if (!rl_find_real_function(symbol, out)) memcpy(out, &otherwise, sizeof otherwise);
}

__attribute__((constructor)) static void find_hooked_functions(void) {
#define X(symbol, ...) find_hooked_function(#symbol, &rl_real.symbol);
    HOOKS(X)
#undef X
}
