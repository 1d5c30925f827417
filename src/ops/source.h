/* A user's source and options, checked and in the form that a compiler takes. */
#ifndef REEL_OPS_SOURCE_H
#define REEL_OPS_SOURCE_H

#include "base/file.h"
#include "base/heap.h"
#include "device.h"

#include <reel/module.h>

struct prepared_source {
    struct source source; /* it points into the members below, the text and the options */
    ARRAY(char *) flags;  /* NULL-terminated */
    char *folder;
    char *text; /* a copy with its line ends mended, or NULL if it needs none */
};

/* `options` may be NULL in both. */
reel_status rl_check_compile_options(const reel_compile_options *options);
/* For a file that counts as source. `out` starts zeroed; free it afterwards, also on failure. */
reel_status rl_source_prepare_file(const char *path, struct blob file, const reel_compile_options *options,
                                   struct prepared_source *out);
void rl_source_free(struct prepared_source *prepared);

#endif
