/* Turns PTX as an editor or a compiler saved it into text that the driver takes. */
#include "base/text.h"
#include "ptx/ptx.h"

reel_status rl_ptx_clean(const void *image, size_t size, char **out) {
    const char *bytes = size ? image : "";
    *out = NULL;
    while (size && !bytes[size - 1]) size--;
    const char *nul = memchr(bytes, '\0', size);
    if (nul) return FAIL(REEL_INVALID, "the PTX has a NUL at byte %zu of %zu", (size_t)(nul - bytes), size);
    const char *start = rl_skip_byte_order_mark(bytes, size);
    *out = rl_copy_text(start, (size_t)(bytes + size - start));
    if (!*out) return REEL_OUT_OF_MEMORY;
    rl_replace_bare_returns(*out);
    /* Outside comments and strings this stays an error, which the driver reports with its line. */
    for (char *at = *out; *at; at++)
        if ((unsigned char)*at > 127) *at = '?';
    return REEL_OK;
}
