/* The system's C++ compiler. */
#ifndef REEL_CPU_COMPILER_H
#define REEL_CPU_COMPILER_H

#include "base/digest.h"
#include "base/error.h"

#include <limits.h>

enum { MAX_COMPILER_WORDS = 16 };

struct compiler {
    char path[PATH_MAX];
    char setting[PATH_MAX];                    /* holds the words */
    const char *words[MAX_COMPILER_WORDS + 1]; /* those after the program in a setting such as "ccache g++" */
    const char *const *family_flags;           /* g++'s or clang++'s own; NULL-terminated, like `words` */
    const char *const *sanitizer_flags;        /* the same */
};

/* REEL_UNSUPPORTED says what to install. */
reel_status rl_compiler_find(struct compiler *out);
/* Adds all that tells it from another compiler, or from itself after an upgrade, without running it. */
void rl_compiler_identify(const struct compiler *compiler, struct digester *digester);

#endif
