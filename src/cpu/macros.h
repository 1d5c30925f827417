/* Keeps a user's macros out of the prelude, whose headers may come after any of them. */
#ifndef REEL_CPU_MACROS_H
#define REEL_CPU_MACROS_H

#include "base/work_folder.h"

/* Writes reel_hide_macros.h and reel_restore_macros.h, between which the prelude's code stands. `prelude` has each
 * file's name and then its text, `flags` are the user's, and both are NULL-terminated. */
reel_status rl_write_macro_guards(const struct work_folder *folder, const char *const *prelude,
                                  const char *const *flags);

#endif
