/* The manual shows one kernel's PTX and its early copy. */
#include "base/file.h"
#include "ptx/ptx.h"
#include "support/test.h"

#include <stdlib.h>

/* Cuts the next block of PTX out of the page, and moves past it. */
static char *next_block(char **page) {
    static const char opening[] = "```ptx\n";
    char *block = strstr(*page, opening);
    CHECK(block);
    block += strlen(opening);
    char *end = strstr(block, "```");
    CHECK(end);
    *end = 0;
    *page = end + 1;
    return block;
}

/* The manual indents with spaces, and Reel with tabs. */
static char *without_indents(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++)
        if (!strchr(" \t", *from) || (to > text && to[-1] != '\n')) *to++ = *from;
    *to = 0;
    return text;
}

TEST(the_early_copy_in_the_manual_is_what_reel_writes) {
    struct blob page;
    struct ptx_module module;
    CHECK_OK(rl_file_read(REEL_SOURCE_DIR "/docs/how-it-works.md", 1 << 20, &page));
    char *rest = page.bytes, *original = next_block(&rest), *copy = next_block(&rest);
    CHECK_CONTAINS(copy, PTX_EARLY_SUFFIX);
    CHECK_OK(rl_ptx_read(original, &module));
    CHECK(module.rewritten);
    without_indents(module.rewritten);
    without_indents(copy);
    CHECK_CONTAINS(module.rewritten, copy);
    rl_ptx_free(&module);
    free(page.bytes);
}
