/* Shared libraries that are loaded at first use and stay for the life of the process. */
#ifndef REEL_BASE_LIBRARY_H
#define REEL_BASE_LIBRARY_H

#include "base/error.h"

struct library_symbol {
    const char *name;
    size_t offset; /* of its function pointer in the table */
    bool optional;
};

struct library {
    const char *title;        /* "cuBLAS" */
    const char *advice;       /* what to install */
    const char *variable;     /* an environment variable that names the one file to try */
    const char *const *files; /* NULL-terminated, best first */
    bool in_toolkit;          /* also look in the CUDA toolkit's folders */
    const char *companion;    /* a pattern for files beside it that it opens by name later, or NULL */
    const struct library_symbol *symbols;
    size_t symbol_count;
    void *table;
    /* Why a file that has the symbols must not be called, as in " has 64-bit integers", or NULL. May be NULL. */
    const char *(*why_unfit)(void *handle);
    /* Set once it is loaded. */
    void *_Atomic handle;
    const char *path;
};

/* Fills the table. Thread-safe, and cheap once it has succeeded. REEL_UNSUPPORTED says what to install. */
reel_status rl_library_load_from(struct library *library, size_t first_file);

static inline reel_status rl_library_load(struct library *library) {
    return rl_library_load_from(library, 0);
}

/* Writes the `index`th place where a CUDA toolkit may be, CUDA_HOME first. False past the last. */
bool rl_toolkit_root(size_t index, char *path, size_t size);

#endif
