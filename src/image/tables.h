/* Knows, by name, the read-only data that compilers put among a module's variables. */
#ifndef REEL_IMAGE_TABLES_H
#define REEL_IMAGE_TABLES_H

#include <stdbool.h>

/* `one_byte` says that the variable has the size of an empty C++ object. */
bool rl_is_compiler_table(const char *name, bool one_byte);

#endif
