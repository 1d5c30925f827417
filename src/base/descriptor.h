/* File descriptors that are never 0, 1 or 2. A program may run with a standard stream closed, and what it prints or
 * reads must not then reach a file of Reel's. */
#ifndef REEL_BASE_DESCRIPTOR_H
#define REEL_BASE_DESCRIPTOR_H

#include <fcntl.h>

/* openat, with O_CLOEXEC. */
int rl_open_at(int folder, const char *path, int flags, mode_t mode);
/* memfd_create, with MFD_CLOEXEC. */
int rl_open_memory_file(const char *name);

/* For other code that opens files, such as dlopen. Between these calls the numbers of closed standard streams are
 * taken, and reading or writing them still fails with EBADF. The calls may nest, and the second keeps errno. */
void rl_standard_streams_reserve(void);
void rl_standard_streams_release(void);

#endif
