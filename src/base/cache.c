/* The folder of the disk cache. An entry appears whole, by a rename, so processes share the folder without a lock. An
 * entry's time of modification is that of its last use. */
#include "base/cache.h"

#include "base/cache_entry.h"
#include "base/descriptor.h"
#include "base/heap.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SUFFIX ".reel"

enum { DEFAULT_BOUND = 256 << 20, KEY_DIGITS = 2 * sizeof(struct digest), NAME_BYTES = 128 };

uint64_t rl_cache_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static uint64_t bound_in_bytes(void) {
    const char *text = secure_getenv("REEL_CACHE_BYTES");
    bool is_number = text && *text && text[strspn(text, "0123456789")] == '\0';
    return is_number ? strtoull(text, NULL, 10) : DEFAULT_BOUND;
}

static bool name_folder(char path[PATH_MAX]) {
    static const char *const places[][2] = {
        {"REEL_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/reel"}, {"HOME", "/.cache/reel"}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *base = secure_getenv(places[i][0]);
        if (base && (i == 0 ? *base != '\0' : *base == '/'))
            return snprintf(path, PATH_MAX, "%s%s", base, places[i][1]) < PATH_MAX;
    }
    return false;
}

static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
}

/* Entries are run as code, so nobody else may have been able to write them. Gives -1 for any other file. */
static int open_private(int folder, const char *path, int flags, struct stat *facts) {
    int file = rl_open_at(folder, path, O_RDONLY | O_NONBLOCK | flags, 0);
    if (file < 0) return -1;
    if (fstat(file, facts) == 0 && facts->st_uid == geteuid() && !(facts->st_mode & (S_IWGRP | S_IWOTH))) return file;
    close(file);
    return -1;
}

static int open_folder(bool create) {
    char path[PATH_MAX];
    if (bound_in_bytes() == 0 || !name_folder(path)) return -1;
    if (create) make_folders(path);
    struct stat facts;
    return open_private(AT_FDCWD, path, O_DIRECTORY, &facts);
}

static void name_entry(const struct digest *key, char name[NAME_BYTES]) {
    for (size_t i = 0; i < sizeof key->bytes; i++) snprintf(name + 2 * i, 3, "%02x", key->bytes[i]);
    memcpy(name + KEY_DIGITS, SUFFIX, sizeof SUFFIX);
}

/* Also true of a draft that a killed process left. The folder may hold other files, which are not Reel's to remove. */
static bool is_entry(const char *name) {
    return strspn(name, "0123456789abcdef") == KEY_DIGITS && strncmp(name + KEY_DIGITS, SUFFIX, strlen(SUFFIX)) == 0 &&
           strlen(name) < NAME_BYTES;
}

/* The kernel's own time stamps are too coarse to order uses that follow each other closely. */
static void mark_used(int file) {
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    clock_gettime(CLOCK_REALTIME, &times[1]);
    futimens(file, times);
}

bool rl_cache_get(const struct digest *key, struct blob *out) {
    *out = (struct blob){0};
    int folder = open_folder(false);
    if (folder < 0) return false;
    char name[NAME_BYTES];
    name_entry(key, name);
    struct stat facts;
    int file = open_private(folder, name, O_NOFOLLOW, &facts);
    close(folder);
    if (file < 0) return false;
    struct blob entry = {.size = (size_t)facts.st_size};
    bool found = S_ISREG(facts.st_mode) && entry.size <= bound_in_bytes() &&
                 NEW(entry.bytes, entry.size + 1) == REEL_OK && read(file, entry.bytes, entry.size) == facts.st_size &&
                 rl_entry_unpack(key, &entry);
    if (found) {
        mark_used(file);
        *out = entry;
    } else {
        free(entry.bytes);
    }
    close(file);
    return found;
}

struct stored {
    char name[NAME_BYTES];
    struct timespec used;
    uint64_t size;
};

static int latest_first(const void *left, const void *right) {
    struct timespec a = ((const struct stored *)left)->used, b = ((const struct stored *)right)->used;
    if (a.tv_sec != b.tv_sec) return a.tv_sec > b.tv_sec ? -1 : 1;
    return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

static void evict(DIR *folder, uint64_t bound) {
    ARRAY(struct stored) entries = {0};
    for (struct dirent *item; (item = readdir(folder));) {
        struct stat facts;
        if (!is_entry(item->d_name) || fstatat(dirfd(folder), item->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0) continue;
        struct stored stored = {.used = facts.st_mtim, .size = (uint64_t)facts.st_size};
        memcpy(stored.name, item->d_name, strlen(item->d_name) + 1);
        if (PUSH(entries, stored) != REEL_OK) break;
    }
    if (entries.count) qsort(entries.items, entries.count, sizeof *entries.items, latest_first);
    uint64_t total = 0;
    for (size_t i = 0; i < entries.count; i++) {
        total += entries.items[i].size;
        if (total > bound) unlinkat(dirfd(folder), entries.items[i].name, 0);
    }
    free(entries.items);
}

/* No fsync: the checksum finds an entry that a power cut left torn. */
static void store(int folder, const struct digest *key, const struct blob *entry) {
    char name[NAME_BYTES], draft[2 * NAME_BYTES];
    name_entry(key, name);
    snprintf(draft, sizeof draft, "%s.%d.%llx", name, gettid(), (unsigned long long)rl_cache_now());
    int file = rl_open_at(folder, draft, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (file < 0) return;
    bool whole = rl_write_at(file, 0, entry->bytes, entry->size);
    mark_used(file);
    if (close(file) != 0 || !whole || renameat(folder, draft, folder, name) != 0) unlinkat(folder, draft, 0);
}

void rl_cache_put(const struct digest *key, const void *bytes, size_t size, const char *const *files, size_t file_count,
                  uint64_t started) {
    int folder = open_folder(true);
    if (folder < 0) return;
    uint64_t bound = bound_in_bytes();
    struct blob entry;
    if (rl_entry_pack(key, bytes, size, files, file_count, started, &entry) && entry.size <= bound)
        store(folder, key, &entry);
    free(entry.bytes);
    DIR *listing = fdopendir(folder);
    if (!listing) {
        close(folder);
        return;
    }
    evict(listing, bound);
    closedir(listing);
}
