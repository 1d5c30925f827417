/* The driver's libraries, which the stand-in itself lacks. Only their symbols lead to them. */
#ifndef REEL_TESTS_RUN_LIBRARIES_H
#define REEL_TESTS_RUN_LIBRARIES_H

#include "cuda/driver_types.h"

CUresult cuLibraryLoadData(CUlibrary *out, const void *image, CUjit_option *options, void **values, unsigned count,
                           void *library_options, void **library_values, unsigned library_count);
CUresult cuLibraryLoadFromFile(CUlibrary *out, const char *path, CUjit_option *options, void **values, unsigned count,
                               void *library_options, void **library_values, unsigned library_count);
CUresult cuLibraryGetModule(CUmodule *out, CUlibrary library);
CUresult cuLibraryUnload(CUlibrary library);

#endif
