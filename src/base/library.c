/* Finds and loads shared libraries. */
#include "base/library.h"

#include "base/descriptor.h"
#include "base/fork.h"
#include "base/heap.h"
#include "base/utf8.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static const char *setting(const char *variable) {
    const char *value = variable ? secure_getenv(variable) : NULL;
    return value && *value ? value : NULL;
}

bool rl_toolkit_root(size_t index, char *path, size_t size) {
    const char *const roots[] = {setting("CUDA_HOME"), setting("CUDA_PATH"), setting("CONDA_PREFIX"), "/usr/local/cuda",
                                 "/opt/cuda"};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (roots[i] && strlen(roots[i]) < size && index-- == 0) return snprintf(path, size, "%s", roots[i]) > 0;
    glob_t versions = {0};
    bool found = glob("/usr/local/cuda-[0-9]*", GLOB_ONLYDIR, NULL, &versions) == 0 && index < versions.gl_pathc;
    if (found) snprintf(path, size, "%s", versions.gl_pathv[versions.gl_pathc - 1 - index]);
    globfree(&versions);
    return found;
}

struct library_search {
    const struct library *library;
    const char *const *files;
    void *handle;
    char obstacle[512]; /* what was wrong with the first file that exists, or else with the first of all */
    bool obstacle_exists;
};

static void note_obstacle(struct library_search *search, bool exists, const char *what, const char *more,
                          const char *name) {
    if (search->obstacle[0] && (search->obstacle_exists || !exists)) return;
    snprintf(search->obstacle, sizeof search->obstacle, "%.*s%s%s", rl_utf8_cut(what, 300), what, more, name);
    search->obstacle_exists = exists;
}

static bool try_file(struct library_search *search, const char *file) {
    void *handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        const char *why = dlerror();
        note_obstacle(search, strchr(file, '/') && access(file, F_OK) == 0, why ? why : file, "", "");
        return false;
    }
    for (size_t i = 0; i < search->library->symbol_count; i++) {
        const struct library_symbol *symbol = &search->library->symbols[i];
        if (symbol->optional || dlsym(handle, symbol->name)) continue;
        note_obstacle(search, true, file, " lacks ", symbol->name);
        dlclose(handle);
        return false;
    }
    const char *unfit = search->library->why_unfit ? search->library->why_unfit(handle) : NULL;
    if (unfit) {
        note_obstacle(search, true, file, unfit, "");
        dlclose(handle);
        return false;
    }
    search->handle = handle;
    return true;
}

static bool try_toolkit(struct library_search *search, const char *root) {
    static const char *const folders[] = {"lib64", "lib"};
    for (const char *const *file = search->files; *file; file++)
        for (size_t i = 0; i < COUNT_OF(folders); i++) {
            char path[PATH_MAX];
            bool fits = snprintf(path, sizeof path, "%s/%s/%s", root, folders[i], *file) < PATH_MAX;
            if (fits && access(path, F_OK) == 0 && try_file(search, path)) return true;
        }
    return false;
}

/* What the user named comes first, then what the system's loader knows, then the usual places. */
static bool find(struct library_search *search) {
    const struct library *library = search->library;
    const char *only = setting(library->variable), *home = setting("CUDA_HOME");
    if (only) return try_file(search, only);
    if (library->in_toolkit && home && try_toolkit(search, home)) return true;
    for (const char *const *file = search->files; *file; file++)
        if (try_file(search, *file)) return true;
    char root[PATH_MAX];
    for (size_t i = 0; library->in_toolkit && rl_toolkit_root(i, root, sizeof root); i++)
        if (try_toolkit(search, root)) return true;
    return false;
}

/* The loader does not look beside a library for what that opens by name, but it does find what is loaded already. */
static void load_companions(const char *path, const char *companion) {
    const char *slash = strrchr(path, '/');
    char pattern[PATH_MAX];
    if (!slash || snprintf(pattern, sizeof pattern, "%.*s/%s", (int)(slash - path), path, companion) >= PATH_MAX)
        return;
    glob_t files = {0};
    if (glob(pattern, 0, NULL, &files) == 0)
        for (size_t i = 0; i < files.gl_pathc; i++) dlopen(files.gl_pathv[i], RTLD_LAZY | RTLD_LOCAL);
    globfree(&files);
}

static void publish(struct library *library, void *handle, const char *path) {
    static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&table_lock);
    if (!library->handle) {
        for (size_t i = 0; i < library->symbol_count; i++) {
            void *function = dlsym(handle, library->symbols[i].name);
            memcpy((char *)library->table + library->symbols[i].offset, &function, sizeof function);
        }
        library->path = path;
        library->handle = handle;
    }
    pthread_mutex_unlock(&table_lock);
}

static reel_status load(struct library *library, size_t first_file) {
    struct library_search search = {.library = library, .files = library->files + first_file};
    if (!find(&search)) {
        if (setting(library->variable))
            return FAIL(REEL_UNSUPPORTED, "%s cannot be loaded from the file that %s names (%s); %s", library->title,
                        library->variable, search.obstacle, library->advice);
        return FAIL(REEL_UNSUPPORTED, "%s cannot be loaded (%s); %s", library->title, search.obstacle, library->advice);
    }
    struct link_map *map = NULL;
    const char *path = dlinfo(search.handle, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : library->files[0];
    if (library->companion) load_companions(path, library->companion);
    publish(library, search.handle, path);
    return REEL_OK;
}

reel_status rl_library_load_from(struct library *library, size_t first_file) {
    if (library->handle) return REEL_OK;
    rl_forks_defer();
    rl_standard_streams_reserve();
    reel_status status = load(library, first_file);
    rl_standard_streams_release();
    rl_forks_allow();
    return status;
}
