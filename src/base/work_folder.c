/* Makes and removes the folders that compilers work in. */
#include "base/work_folder.h"

#include "base/descriptor.h"
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

bool rl_is_plain_word(const char *word) {
    return !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:")];
}

/* A container whose files are read-only can still write to /dev/shm. */
reel_status rl_work_folder_make(bool is_plain, struct work_folder *out) {
    const char *const parents[] = {secure_getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        if (!parents[i] || parents[i][0] != '/' || (is_plain && !rl_is_plain_word(parents[i]))) continue;
        int length = snprintf(out->path, sizeof out->path, "%s/reel-XXXXXX", parents[i]);
        if (length < (int)sizeof out->path && mkdtemp(out->path)) return REEL_OK;
    }
    return FAIL(REEL_IO_FAILED, "cannot make a folder for the compiler in TMPDIR, /tmp or /dev/shm: %s",
                strerror(errno));
}

void rl_work_folder_remove(const struct work_folder *folder) {
    _Alignas(struct dirent64) char entries[2048];
    int listing = rl_open_at(AT_FDCWD, folder->path, O_RDONLY | O_DIRECTORY, 0);
    for (ssize_t size; listing >= 0 && (size = getdents64(listing, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            unlinkat(listing, entry->d_name, 0);
            at += entry->d_reclen;
        }
    }
    if (listing >= 0) close(listing);
    rmdir(folder->path);
}

struct work_path rl_work_path(const struct work_folder *folder, const char *name) {
    struct work_path path;
    snprintf(path.text, sizeof path.text, "%s/%.*s", folder->path, NAME_MAX, name);
    return path;
}

reel_status rl_work_write(const struct work_folder *folder, const char *name, const char *text) {
    struct work_path path = rl_work_path(folder, name);
    return rl_file_write(path.text, text, strlen(text));
}

reel_status rl_work_write_text(const struct work_folder *folder, const char *name, struct text *text) {
    char *whole;
    TRY(rl_text_finish(text, &whole));
    reel_status status = rl_work_write(folder, name, whole);
    free(whole);
    return status;
}
