/* A library is one module, under a handle of its own. */
#include "libraries.h"

#include "cuda/standin/parts.h"

struct CUlib_st {
    CUmodule module;
};

static CUresult wrap(CUresult loaded, const CUmodule *module, CUlibrary *out) {
    PASS_ON(loaded);
    *out = zeroed(sizeof **out);
    (*out)->module = *module;
    return CUDA_SUCCESS;
}

CUresult cuLibraryLoadData(CUlibrary *out, const void *image, CUjit_option *options, void **values, unsigned count,
                           void *library_options, void **library_values, unsigned library_count) {
    CUmodule module = NULL;
    REQUIRE(!library_options && !library_values && !library_count);
    return wrap(cuModuleLoadDataEx(&module, image, count, options, values), &module, out);
}

CUresult cuLibraryLoadFromFile(CUlibrary *out, const char *path, CUjit_option *options, void **values, unsigned count,
                               void *library_options, void **library_values, unsigned library_count) {
    CUmodule module = NULL;
    REQUIRE(!options && !values && !count && !library_options && !library_values && !library_count);
    return wrap(cuModuleLoad(&module, path), &module, out);
}

CUresult cuLibraryGetModule(CUmodule *out, CUlibrary library) {
    *out = library->module;
    return CUDA_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary library) {
    CUresult result = cuModuleUnload(library->module);
    free(library);
    return result;
}

/* Work runs inside the call that queues it, so the context is always idle, and so is an event that was never recorded.
 */
CUresult cuCtxRecordEvent(CUcontext context, CUevent event) {
    REQUIRE(context == primary_context() && event);
    return CUDA_SUCCESS;
}
