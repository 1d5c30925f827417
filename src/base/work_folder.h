/* A private folder for the files of one run of a compiler. */
#ifndef REEL_BASE_WORK_FOLDER_H
#define REEL_BASE_WORK_FOLDER_H

#include "base/text.h"

#include <limits.h>

struct work_folder {
    char path[PATH_MAX - NAME_MAX - 1]; /* absolute */
};

struct work_path {
    char text[PATH_MAX];
};

/* With `is_plain`, its path passes rl_is_plain_word. */
reel_status rl_work_folder_make(bool is_plain, struct work_folder *out);
/* With all its files. It needs no memory. */
void rl_work_folder_remove(const struct work_folder *folder);

struct work_path rl_work_path(const struct work_folder *folder, const char *name);
reel_status rl_work_write(const struct work_folder *folder, const char *name, const char *text);
/* The same for text that was gathered, which it frees. */
reel_status rl_work_write_text(const struct work_folder *folder, const char *name, struct text *text);

/* Whether it has only characters that mean nothing to a shell, and no comma, at which nvcc splits a value. */
bool rl_is_plain_word(const char *word);

#endif
