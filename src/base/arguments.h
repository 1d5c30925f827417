/* The checks of arguments that many public calls share. */
#ifndef REEL_BASE_ARGUMENTS_H
#define REEL_BASE_ARGUMENTS_H

#include "base/error.h"

#include <string.h>

/* Zeroes what an `out` argument points to, unless it is NULL. */
#define CLEAR(out) ((out) ? (void)memset(out, 0, sizeof *(out)) : (void)0)
#define NOT_NULL(pointer) ((pointer) ? REEL_OK : FAIL(REEL_INVALID, "%s is NULL", #pointer))

reel_status rl_check_reserved(const uint64_t reserved[4]);
reel_status rl_check_flags(const char *what, uint64_t flags, uint64_t known);
reel_status rl_check_name(const char *what, const char *name);

#endif
