/* While Reel opens a file, placeholders take the numbers of closed standard streams. Moving the descriptor afterwards
 * would not be enough, since another thread may print in between. The placeholders do not stay, because a program may
 * count on its next open() to give the lowest number. */
#include "base/descriptor.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STANDARD_STREAMS = 3 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned reservations;
static bool has_placeholder[STANDARD_STREAMS];

void rl_standard_streams_reserve(void) {
    pthread_mutex_lock(&lock);
    reservations++;
    for (int stream = 0; stream < STANDARD_STREAMS; stream++) {
        if (fcntl(stream, F_GETFD) >= 0) continue;
        int placeholder = open("/", O_PATH | O_CLOEXEC);
        if (placeholder >= STANDARD_STREAMS)
            close(placeholder);
        else if (placeholder >= 0)
            has_placeholder[placeholder] = true;
    }
    pthread_mutex_unlock(&lock);
}

/* The program may have put a file of its own there meanwhile, with dup2. */
static void remove_placeholders(void) {
    for (int stream = 0; stream < STANDARD_STREAMS; stream++) {
        int flags = has_placeholder[stream] ? fcntl(stream, F_GETFL) : -1;
        if (flags >= 0 && (flags & O_PATH)) close(stream);
        has_placeholder[stream] = false;
    }
}

void rl_standard_streams_release(void) {
    int error = errno;
    pthread_mutex_lock(&lock);
    if (--reservations == 0) remove_placeholders();
    pthread_mutex_unlock(&lock);
    errno = error;
}

static void after_fork_in_child(void) {
    pthread_mutex_init(&lock, NULL);
    reservations = 0;
    remove_placeholders();
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

/* The file has a standard stream's number only if other code closed that number during the reservation. */
static int finish_opening(int file) {
    if (file >= 0 && file < STANDARD_STREAMS) {
        int moved = fcntl(file, F_DUPFD_CLOEXEC, STANDARD_STREAMS);
        close(file);
        file = moved;
    }
    rl_standard_streams_release();
    return file;
}

int rl_open_at(int folder, const char *path, int flags, mode_t mode) {
    rl_standard_streams_reserve();
    return finish_opening(openat(folder, path, flags | O_CLOEXEC, mode));
}

int rl_open_memory_file(const char *name) {
    rl_standard_streams_reserve();
    return finish_opening(memfd_create(name, MFD_CLOEXEC));
}
