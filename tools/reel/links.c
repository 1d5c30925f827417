/* The folder outlives the command, since the program and its children open the driver whenever they like. Its name is
 * a hash of what it links to, so there is one for each installation and driver, and a link never has to change. */
#include "links.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool refuse(struct link_folder *folder, const char *why) {
    snprintf(folder->problem, sizeof folder->problem, "the folder \"%s\" cannot be used: %s", folder->path, why);
    return false;
}

/* FNV-1a, over the final zero too, which keeps two texts apart. */
static uint64_t hash_text(uint64_t hash, const char *text) {
    for (size_t i = 0, length = strlen(text); i <= length; i++) hash = (hash ^ (unsigned char)text[i]) * 0x100000001B3U;
    return hash;
}

/* Whoever can write to the folder chooses the code that the program runs. */
static bool enter_private_folder(struct link_folder *folder, const char *name) {
    size_t length = strlen(folder->path), room = sizeof folder->path - length;
    struct stat facts;
    if ((size_t)snprintf(folder->path + length, room, "/%s", name) >= room)
        return refuse(folder, strerror(ENAMETOOLONG));
    if ((mkdir(folder->path, S_IRWXU) != 0 && errno != EEXIST) || lstat(folder->path, &facts) != 0)
        return refuse(folder, strerror(errno));
    if (!S_ISDIR(facts.st_mode) || facts.st_uid != geteuid() || facts.st_mode & (S_IRWXG | S_IRWXO))
        return refuse(folder, "it is not a folder that only this user can open");
    return true;
}

static bool add_link(struct link_folder *folder, const char *name, const char *target) {
    char path[PATH_MAX], found[PATH_MAX] = "";
    if ((size_t)snprintf(path, sizeof path, "%s/%s", folder->path, name) >= sizeof path)
        return refuse(folder, strerror(ENAMETOOLONG));
    if (symlink(target, path) == 0) return true;
    if (errno != EEXIST) return refuse(folder, strerror(errno));
    if (readlink(path, found, sizeof found - 1) > 0 && strcmp(found, target) == 0) return true;
    return refuse(folder, "it holds other files. Delete it");
}

static bool make_under(const char *parent, const char *library, const char *driver, struct link_folder *folder) {
    char users[32], own[32];
    snprintf(users, sizeof users, "reel-%ju", (uintmax_t)geteuid());
    snprintf(own, sizeof own, "%016" PRIx64, hash_text(hash_text(0xCBF29CE484222325U, library), driver));
    snprintf(folder->path, sizeof folder->path, "%s", parent);
    /* The loader splits its list at the first two, and expands the third. */
    if (strpbrk(parent, ":;$")) return refuse(folder, "LD_LIBRARY_PATH cannot hold its name");
    return enter_private_folder(folder, users) && enter_private_folder(folder, own) &&
           add_link(folder, "libreel-driver.so", driver) && add_link(folder, "libcuda.so.1", library) &&
           add_link(folder, "libcuda.so", library);
}

bool make_link_folder(const char *library, const char *driver, struct link_folder *out) {
    const char *parents[] = {getenv("XDG_RUNTIME_DIR"), getenv("TMPDIR"), "/tmp"};
    for (size_t i = 0; i < sizeof parents / sizeof *parents; i++)
        if (parents[i] && parents[i][0] == '/' && make_under(parents[i], library, driver, out)) return true;
    return false;
}
