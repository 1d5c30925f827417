/* The file that REEL_TRACE names. All devices of a process share it, and it is a whole trace after every write. A
 * process that finds the file to be another's adds a dot and its process ID to the name. */
#ifndef REEL_OBSERVE_TRACE_FILE_H
#define REEL_OBSERVE_TRACE_FILE_H

#include "base/error.h"

/* Every event follows with a comma in front, so the list begins with one that says nothing. */
#define TRACE_HEAD                                                                                                     \
    "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"                                                                  \
    "{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":1,\"args\":{\"sort_index\":0}}"

/* Gives the device its number in the file, and the host's time at which the file was begun. */
reel_status rl_trace_file_join(const char *path, unsigned *out_process, uint64_t *out_began);
reel_status rl_trace_file_append(const char *events, size_t size);
void rl_trace_file_leave(void);

#endif
