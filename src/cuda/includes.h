/* Every path that a source's includes could lead to, for the cache: NVRTC does not say which files it read. */
#ifndef REEL_CUDA_INCLUDES_H
#define REEL_CUDA_INCLUDES_H

#include "base/heap.h"

struct include_search {
    const char *const *folders; /* those of -I, the toolkit's last */
    size_t folder_count, user_folder_count;
    ARRAY(char *) paths;           /* the result: files, and the places where one would be found if it appeared */
    bool incomplete;               /* a macro names a file, or memory ran out */
    const char *with_bare_returns; /* the first file with lines that NVRTC would not see the end of, or NULL */
    void *seen;
};

/* Follows the includes of `text`, the content of the file at `path`, whatever conditions they stand under. */
void rl_includes_follow(struct include_search *search, const char *text, const char *path);
/* Lists one more path, and does not follow it. */
void rl_includes_add(struct include_search *search, const char *path);
void rl_includes_free(struct include_search *search);

#endif
