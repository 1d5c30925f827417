/* Compares the names of template instances, however their arguments are spelt. */
#ifndef REEL_BASE_SPELLING_H
#define REEL_BASE_SPELLING_H

#include <stdbool.h>

/* Gives one form for "k<const uint32_t *, 0x10, true>" and "k<unsigned int const*, 16u, 1>". NULL when out of memory.
 */
char *rl_normal_spelling(const char *name);
/* For two normal spellings. With `may_omit`, any name in `wanted` may lack its outer namespaces. */
bool rl_spellings_match(const char *wanted, const char *name, bool may_omit);

#endif
