/* Reading the corpus, and passing PTX through ptxas. */
#ifndef REEL_TESTS_REWRITER_TOOLKIT_H
#define REEL_TESTS_REWRITER_TOOLKIT_H

#include "corpus.h"

#include "base/file.h"
#include "ptx/ptx.h"

struct blob read_file(const char *path);
/* Frees the image. The module must be understood. */
struct ptx_module read_ptx(struct blob image);
/* The same for some of its kernels, as an import reads them. It leaves the text alone. */
struct ptx_module read_variant(const char *text, struct ptx_wanted wanted);

/* These skip the test if ptxas is missing, or too old for Blackwell's instructions. */
void need_ptxas(void);
void need_ptxas_for_blackwell(void);
/* Gives the cubin, for the text's own chip if that is a specific one and otherwise for sm_90. `option` may be NULL. */
struct blob assemble(const char *text, const char *option);

#endif
