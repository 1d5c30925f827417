/* Each write puts new events over the end of the JSON, and a new end behind them. */
#include "observe/trace_file.h"

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/file.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char tail[] = "\n]}\n";
enum { TAIL_BYTES = sizeof tail - 1, REMEMBERED_FILES = 16 };

struct file_identity {
    dev_t device;
    ino_t inode;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int descriptor;
    unsigned users, devices; /* now; so far */
    struct file_identity identity;
    size_t end; /* of the events */
    uint64_t began;
} file;

/* The latest files that are known to be other processes' traces, and stay so after those have closed them. */
static struct {
    struct file_identity files[REMEMBERED_FILES];
    size_t count;
} foreign;

static bool is_same_file(struct file_identity identity, const struct stat *found) {
    return identity.device == found->st_dev && identity.inode == found->st_ino;
}

static void remember_foreign(struct file_identity identity) {
    foreign.files[foreign.count++ % REMEMBERED_FILES] = identity;
}

/* The parent's file stays the parent's. Closing this copy of the descriptor leaves the parent its lock. */
static void after_fork_in_child(void) {
    pthread_mutex_init(&lock, NULL);
    if (file.users) close(file.descriptor);
    if (file.end) remember_foreign(file.identity);
    memset(&file, 0, sizeof file);
    file.descriptor = -1;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static reel_status append(const char *events, size_t size) {
    if (rl_write_at(file.descriptor, file.end, events, size) &&
        rl_write_at(file.descriptor, file.end + size, tail, TAIL_BYTES)) {
        file.end += size;
        return REEL_OK;
    }
    rl_set_cause("the file that REEL_TRACE names cannot be written: %m");
    /* On a full disk, what was there before stays a trace. */
    if (ftruncate(file.descriptor, (off_t)(file.end + TAIL_BYTES)) == 0)
        (void)rl_write_at(file.descriptor, file.end, tail, TAIL_BYTES);
    return REEL_IO_FAILED;
}

/* The file goes on if it is as the process's last device left it. */
static reel_status begin_or_resume(const struct stat *found) {
    if (file.end && is_same_file(file.identity, found) && (size_t)found->st_size == file.end + TAIL_BYTES)
        return REEL_OK;
    if (ftruncate(file.descriptor, 0) != 0)
        return FAIL(REEL_IO_FAILED, "the file that REEL_TRACE names cannot be emptied: %m");
    file.identity = (struct file_identity){found->st_dev, found->st_ino};
    file.end = 0;
    file.devices = 0;
    file.began = rl_now_ns();
    return append(TRACE_HEAD, strlen(TRACE_HEAD));
}

/* Locks the file, unless it is another process's. An empty file is nobody's trace: it has only been given the inode of
 * one that was removed. */
static bool claim(const struct stat *found) {
    bool is_own = file.end && is_same_file(file.identity, found);
    for (size_t i = 0; i < REMEMBERED_FILES && !is_own && found->st_size; i++)
        if (is_same_file(foreign.files[i], found)) return false;
    if (flock(file.descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
    remember_foreign((struct file_identity){found->st_dev, found->st_ino});
    return false;
}

/* A child that was forked a moment ago may still share the descriptor, so closing alone would not unlock the file. */
static void close_file(void) {
    flock(file.descriptor, LOCK_UN);
    close(file.descriptor);
}

static reel_status try_path(const char *path, bool *out_is_foreign) {
    file.descriptor = rl_open_at(AT_FDCWD, path, O_WRONLY | O_CREAT | O_NONBLOCK, 0666);
    if (file.descriptor < 0) return FAIL(REEL_IO_FAILED, "REEL_TRACE names \"%s\", which cannot be written: %m", path);
    struct stat found;
    reel_status status;
    if (fstat(file.descriptor, &found) != 0 || !S_ISREG(found.st_mode)) {
        status = FAIL(REEL_IO_FAILED, "REEL_TRACE must name a regular file");
    } else if (claim(&found)) {
        status = begin_or_resume(&found);
    } else {
        *out_is_foreign = true;
        status = FAIL(REEL_IO_FAILED, "REEL_TRACE leads to \"%s\", which is another process's trace", path);
    }
    if (status != REEL_OK) close_file();
    return status;
}

static reel_status open_file(const char *path) {
    bool is_foreign = false;
    reel_status status = try_path(path, &is_foreign);
    if (!is_foreign) return status;
    char own_path[PATH_MAX + 16];
    snprintf(own_path, sizeof own_path, "%s.%d", path, getpid());
    return try_path(own_path, &is_foreign);
}

reel_status rl_trace_file_join(const char *path, unsigned *out_process, uint64_t *out_began) {
    pthread_mutex_lock(&lock);
    reel_status status = file.users ? REEL_OK : open_file(path);
    if (status == REEL_OK) {
        file.users++;
        *out_process = ++file.devices;
        *out_began = file.began;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

reel_status rl_trace_file_append(const char *events, size_t size) {
    pthread_mutex_lock(&lock);
    reel_status status = append(events, size);
    pthread_mutex_unlock(&lock);
    return status;
}

void rl_trace_file_leave(void) {
    pthread_mutex_lock(&lock);
    if (--file.users == 0) close_file();
    pthread_mutex_unlock(&lock);
}
