/* `reel run`: makes the loader find Reel's library under the driver's name, and becomes the program. Nothing is
 * preloaded, so a process that never opens the driver is untouched. */
#include "command.h"
#include "links.h"
#include "output.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127, CUDA_ERROR_STUB_LIBRARY = 34 };

/* The folder of Reel's library, from that of the command: in the build tree, and once installed. */
#define BUILT_LIBRARY_FOLDER "../lib/reel"
#ifndef INSTALLED_LIBRARY_FOLDER
#define INSTALLED_LIBRARY_FOLDER BUILT_LIBRARY_FOLDER
#endif

static bool give_up(const struct request *request, const char *why, const char *detail) {
    if (request->report) complain("the program runs without Reel, because %s%s", why, detail);
    return false;
}

static bool find_library(const struct request *request, char out[PATH_MAX]) {
    static const char *const folders[] = {INSTALLED_LIBRARY_FOLDER, BUILT_LIBRARY_FOLDER};
    char own[PATH_MAX], path[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", own)) return give_up(request, "/proc/self/exe cannot be read: ", strerror(errno));
    *strrchr(own, '/') = '\0';
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        snprintf(path, sizeof path, "%s/%s/libreel-run.so", own, folders[i]);
        if (realpath(path, out) && access(out, R_OK) == 0) return true;
    }
    return give_up(request, "libreel-run.so is not installed with the command in ", own);
}

/* Asking for the version does not start the driver. The toolkit's stub answers every call with one status. */
static bool locate_driver(const struct request *request, void *driver, char out[PATH_MAX]) {
    struct link_map *map = NULL;
    if (dlinfo(driver, RTLD_DI_LINKMAP, (void *)&map) != 0 || !realpath(map->l_name, out))
        return give_up(request, "the NVIDIA driver's file cannot be found", "");
    void *address = dlsym(driver, "cuDriverGetVersion");
    int (*get_version)(int *);
    int version = 0;
    memcpy(&get_version, &address, sizeof address);
    if (!address) return give_up(request, "this is not the NVIDIA driver: ", out);
    if (get_version(&version) == CUDA_ERROR_STUB_LIBRARY)
        return give_up(request, "only the toolkit's stub of the driver was found: ", out);
    return true;
}

/* An empty element of the list would stand for the working folder. */
static bool search_first(const char *folder) {
    const char *others = getenv("LD_LIBRARY_PATH");
    size_t length = strlen(folder);
    if (!others || !*others) return setenv("LD_LIBRARY_PATH", folder, 1) == 0;
    if (strcspn(others, ":") == length && strncmp(others, folder, length) == 0) return true;
    char *list = NULL;
    if (asprintf(&list, "%s:%s", folder, others) < 0) return false;
    bool is_set = setenv("LD_LIBRARY_PATH", list, 1) == 0;
    free(list);
    return is_set;
}

static bool put_library_before(const struct request *request, void *driver) {
    char driver_path[PATH_MAX], library_path[PATH_MAX];
    struct link_folder folder;
    if (!locate_driver(request, driver, driver_path) || !find_library(request, library_path)) return false;
    if (!make_link_folder(library_path, driver_path, &folder)) return give_up(request, folder.problem, "");
    return search_first(folder.path) || give_up(request, "the host has no memory", "");
}

/* Under another `reel run` the driver that is found is Reel's library already. */
static bool interpose(const struct request *request) {
    const char *named = getenv("REEL_LIBCUDA");
    void *driver = dlopen(named && *named ? named : "libcuda.so.1", RTLD_LAZY);
    if (!driver) return give_up(request, "the NVIDIA driver cannot be loaded: ", dlerror());
    return dlsym(driver, "reel_run_marker") || put_library_before(request, driver);
}

void run_program(const struct request *request) {
    static const char *const settings[2][2] = {{"", "wait"}, {"report", "report,wait"}};
    if (interpose(request) && setenv("REEL_RUN", settings[request->report][request->wait], 1) != 0)
        complain("the options cannot be passed on: %s", strerror(errno));
    execvp(request->program[0], request->program);
    int cause = errno;
    complain("\"%s\" cannot be run: %s", request->program[0], strerror(cause));
    /* Reel's library, if it was loaded above, must not report on a program that never ran. */
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}
