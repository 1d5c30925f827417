/* Knows the layouts of NVIDIA's installer, of Debian's and conda's packages, and of the wheels. A toolkit's version is
 * read from its cuda.h, which is far quicker than asking a program. */
#include "cuda/toolkit.h"

#include "base/descriptor.h"
#include "base/library.h"
#include "base/tool.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __aarch64__
#define TARGET_HEADERS "targets/sbsa-linux/include"
#else
#define TARGET_HEADERS "targets/x86_64-linux/include"
#endif

static bool join(const char *folder, const char *name, char out[PATH_MAX]) {
    return snprintf(out, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

/* The folder `levels` above the one that holds `file`. */
static bool folder_above(const char *file, int levels, bool follows_links, char out[PATH_MAX]) {
    if (!file || (follows_links ? !realpath(file, out) : snprintf(out, PATH_MAX, "%s", file) >= PATH_MAX)) return false;
    for (int level = 0; level <= levels; level++) {
        char *slash = strrchr(out, '/');
        if (!slash) return false;
        *slash = '\0';
    }
    return true;
}

/* 0 if the folder has no headers of a toolkit. The file has a megabyte, so it is read only as far as needed, in pieces
 * that overlap. */
static int version_of_headers(const char *folder) {
    static const char definition[] = "#define CUDA_VERSION ";
    enum { STEP = 4096, OVERLAP = 64 };
    char path[PATH_MAX], piece[STEP + OVERLAP + 1];
    int version = 0, file = join(folder, "cuda.h", path) ? rl_open_at(AT_FDCWD, path, O_RDONLY, 0) : -1;
    if (file < 0) return 0;
    ssize_t size;
    for (off_t at = 0; !version && (size = pread(file, piece, STEP + OVERLAP, at)) > 0; at += STEP) {
        piece[size] = '\0';
        const char *found = strstr(piece, definition);
        if (found && found < piece + STEP) version = (int)strtol(found + strlen(definition), NULL, 10);
    }
    close(file);
    return version;
}

/* Gives the version, and the folder of the headers. The last place is that of CUDA 12's wheels. */
static int headers_under(const char *root, char out[PATH_MAX]) {
    static const char *const places[] = {"include", TARGET_HEADERS, "cuda_runtime/include"};
    int version = 0;
    for (size_t i = 0; i < COUNT_OF(places) && !version; i++)
        if (join(root, places[i], out)) version = version_of_headers(out);
    return version;
}

static bool have_same_major(int version, int other) {
    return version / 1000 == other / 1000;
}

/* ---- Headers ---- */

/* A wheel's files may be links into a package manager's store, which keeps each wheel apart. So the folders around
 * NVRTC are tried both as it was named and as it really lies. */
static bool root_of_headers(const char *nvrtc, size_t index, char out[PATH_MAX]) {
    enum { AROUND_NVRTC = 4 };
    if (index >= AROUND_NVRTC) return rl_toolkit_root(index - AROUND_NVRTC, out, PATH_MAX);
    if (!folder_above(nvrtc, 1 + (int)(index % 2), index < 2, out)) *out = '\0';
    return true;
}

/* Gives true once there can be none better. Debian's package puts them among the system's. */
static bool consider(const char *root, int wanted, char best[PATH_MAX]) {
    char folder[PATH_MAX];
    int version = *root ? headers_under(root, folder) : 0;
    if (version == wanted || (!*best && have_same_major(version, wanted))) memcpy(best, folder, strlen(folder) + 1);
    return version == wanted;
}

static void add_if_present(struct toolkit_headers *headers, const char *root, const char *name) {
    struct stat facts;
    char *folder = headers->folders[headers->count];
    if (join(root, name, folder) && stat(folder, &facts) == 0) headers->count++;
}

void rl_find_toolkit_headers(const char *nvrtc, int version, struct toolkit_headers *out) {
    char root[PATH_MAX], *main = out->folders[0];
    bool is_settled = false;
    *main = '\0';
    for (size_t i = 0; !is_settled && root_of_headers(nvrtc, i, root); i++) is_settled = consider(root, version, main);
    if (!is_settled) consider("/usr", version, main);
    out->count = *main != '\0';
    if (!out->count) return;
    if (version >= 13000) {
        snprintf(root, sizeof root, "%s", main);
        add_if_present(out, root, "cccl");
    } else if (folder_above(main, 1, false, root)) {
        add_if_present(out, root, "cuda_cccl/include");
        add_if_present(out, root, "cuda_nvcc/include"); /* for crt/mma.h */
    }
}

/* ---- Programs ---- */

static int version_of_program(const char *path) {
    char root[PATH_MAX], folder[PATH_MAX];
    return folder_above(path, 1, true, root) ? headers_under(root, folder) : 0;
}

static const char *named_nvcc(void) {
    const char *value = secure_getenv("REEL_NVCC");
    return value && *value ? value : NULL;
}

/* nvcc finds its parts through a file beside the name that it was started by, so it fails through a link, such as
 * conda's. A link to anything else, such as ccache, must keep its name. */
static bool locate(const char *name, char out[PATH_MAX]) {
    char real[PATH_MAX], folder[PATH_MAX], profile[PATH_MAX];
    if (!rl_tool_locate(name, out)) return false;
    if (realpath(out, real) && folder_above(real, 0, false, folder) && join(folder, "nvcc.profile", profile) &&
        access(profile, F_OK) == 0)
        memcpy(out, real, strlen(real) + 1);
    return true;
}

struct program_search {
    const char *name;
    int oldest;
    char *found; /* the one that suits, or else the first, or empty */
};

/* Gives true if the program suits. A NULL root stands for PATH. */
static bool try_root(struct program_search *search, const char *root) {
    char name[PATH_MAX], path[PATH_MAX];
    if (snprintf(name, sizeof name, "%s%s%s", root ? root : "", root ? "/bin/" : "", search->name) >= PATH_MAX ||
        !locate(name, path))
        return false;
    int version = version_of_program(path);
    bool suits = have_same_major(version, search->oldest) && version >= search->oldest;
    if (suits || !*search->found) memcpy(search->found, path, strlen(path) + 1);
    return suits;
}

/* NVIDIA's installer puts NVRTC in targets/<machine>/lib, and the wheels in lib. */
static bool find_program(struct program_search *search, const char *nvrtc) {
    const char *home = secure_getenv("CUDA_HOME");
    char root[PATH_MAX];
    *search->found = '\0';
    for (int levels = 1; levels <= 3; levels += 2)
        if (folder_above(nvrtc, levels, true, root) && try_root(search, root)) return true;
    if ((home && *home && try_root(search, home)) || try_root(search, NULL)) return true;
    for (size_t i = 0; rl_toolkit_root(i, root, sizeof root); i++)
        if (try_root(search, root)) return true;
    return false;
}

reel_status rl_find_nvcc(const char *nvrtc, int version, char out[PATH_MAX]) {
    if (named_nvcc()) {
        if (locate(named_nvcc(), out)) return REEL_OK;
        return FAIL(REEL_UNSUPPORTED, "REEL_NVCC is \"%s\", which is not a program; name the CUDA toolkit's nvcc there",
                    named_nvcc());
    }
    if (find_program(&(struct program_search){"nvcc", version / 1000 * 1000, out}, nvrtc) || *out) return REEL_OK;
    return FAIL(REEL_UNSUPPORTED, "nvcc is not installed; install the CUDA toolkit with it, and put it on PATH or set "
                                  "CUDA_HOME to the toolkit's folder");
}

bool rl_find_ptxas(const char *nvrtc, int oldest, char out[PATH_MAX]) {
    struct program_search search = {"ptxas", oldest, out};
    char nvcc[PATH_MAX], root[PATH_MAX];
    *out = '\0';
    bool has_root = named_nvcc() && locate(named_nvcc(), nvcc) && folder_above(nvcc, 1, true, root);
    return (has_root && try_root(&search, root)) || find_program(&search, nvrtc);
}
