/* Whole files. */
#ifndef REEL_BASE_FILE_H
#define REEL_BASE_FILE_H

#include "base/error.h"

#include <stdbool.h>

struct blob {
    char *bytes; /* followed by a NUL that `size` leaves out; free() it */
    size_t size;
};

/* REEL_NOT_FOUND if there is no such file, REEL_INVALID past `limit` bytes, else REEL_IO_FAILED. Reads pipes too. */
reel_status rl_file_read(const char *path, size_t limit, struct blob *out);
reel_status rl_file_write(const char *path, const void *bytes, size_t size);
/* Writes all of the bytes at that offset. After false, errno says why. */
bool rl_write_at(int file, size_t offset, const void *bytes, size_t size);

/* What to put before a path, "./" or nothing, so that a compiler takes it for a path. */
const char *rl_compiler_path_prefix(const char *path);

#endif
