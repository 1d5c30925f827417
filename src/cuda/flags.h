/* Reads the flags of NVRTC and nvcc, each of which has a brief and a full spelling. */
#ifndef REEL_CUDA_FLAGS_H
#define REEL_CUDA_FLAGS_H

#include <stdbool.h>
#include <string.h>

/* What follows either spelling of an option in `flag`, or NULL if it is another option. */
static inline const char *rl_flag_value(const char *flag, const char *brief, const char *full) {
    const char *name = strncmp(flag, brief, strlen(brief)) == 0 ? brief : full;
    if (strncmp(flag, name, strlen(name)) != 0) return NULL;
    return flag + strlen(name) + strspn(flag + strlen(name), "= ");
}

static inline bool rl_has_flag(const char *const *flags, const char *brief, const char *full) {
    while (*flags && !rl_flag_value(*flags, brief, full)) flags++;
    return *flags != NULL;
}

#endif
