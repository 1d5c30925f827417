/* Changes to a preprocessed source, gathered in any order and made at once. Running out of memory sticks. */
#ifndef REEL_CPU_EDITS_H
#define REEL_CPU_EDITS_H

#include "base/text.h"
#include "cpu/tokens.h"

struct source_edit {
    const char *start;
    size_t length;      /* of what it replaces */
    size_t text, order; /* where its own text begins in the pool; edits at one place keep their order */
};

struct edits {
    ARRAY(struct source_edit) all;
    struct text pool; /* the edits' texts, each ended by a NUL */
    unsigned serial;  /* for unique names */
};

/* Each begins an edit. What is printed to the result, until the next one, is its text. */
struct text *rl_replace(struct edits *edits, const struct cxx_token *token);
struct text *rl_after(struct edits *edits, const struct cxx_token *token);

/* Frees the edits, also on failure. */
reel_status rl_edits_apply(struct edits *edits, const char *source, char **out);

#endif
