/* White space and comments, which PTX and CUDA source write alike. */
#ifndef REEL_IMAGE_BLANKS_H
#define REEL_IMAGE_BLANKS_H

#include <stdbool.h>

static inline bool rl_is_pair(const char *at, const char *end, const char *pair) {
    return end - at >= 2 && at[0] == pair[0] && at[1] == pair[1];
}

/* Stops at a comment that has no end. */
static inline const char *rl_skip_blanks(const char *at, const char *end) {
    while (at < end) {
        if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
            at++;
        } else if (rl_is_pair(at, end, "//")) {
            while (at < end && *at != '\n' && *at != '\r') at++;
        } else if (rl_is_pair(at, end, "/*")) {
            const char *close = at + 2;
            while (close < end && !rl_is_pair(close, end, "*/")) close++;
            if (close == end) break;
            at = close + 2;
        } else {
            break;
        }
    }
    return at;
}

#endif
