/* Compilers and assemblers that are programs of their own: finding one, and running it. */
#ifndef REEL_BASE_TOOL_H
#define REEL_BASE_TOOL_H

#include "base/digest.h"
#include "base/file.h"
#include "base/work_folder.h"

/* Read under this name, a source has no folder of its own. Under its real one, #include "../x.h" would look in the
 * system's temporary folder, where anyone may write. */
#define STANDARD_INPUT "/proc/self/fd/0"

/* A name without a slash is looked for on PATH. */
bool rl_tool_locate(const char *name, char path[PATH_MAX]);
/* Adds what tells it from another program, or from itself after an upgrade, without running it. */
void rl_tool_identify(const char *path, struct digester *digester);

struct tool_run {
    const char *path;
    const char *const *first_words;      /* NULL-terminated, or NULL. "-o" and the output follow them */
    const char *const *const *arguments; /* lists, each ended by NULL, and then NULL */
    const struct work_folder *folder;    /* also its TMPDIR */
    const char *input, *output;          /* in the folder: its standard input, and the file that it makes */
};

/* Gives the output. After REEL_COMPILE_FAILED the cause is the log. */
reel_status rl_tool_run(const struct tool_run *run, struct blob *out);

/* Whether it holds the C library's headers or a CUDA toolkit's. Reel's stand-ins are for just those, so they come
 * before such a folder even if the user names it. */
bool rl_is_system_folder(const char *folder);
/* Adds a line that gives the next one the number 1 in a file of that name. */
void rl_add_line_directive(struct text *text, const char *name);

#endif
