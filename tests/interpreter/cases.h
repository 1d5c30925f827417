/* Single instructions with their results, which hold for the interpreter and for a GPU alike. */
#ifndef REEL_TESTS_INTERPRETER_CASES_H
#define REEL_TESTS_INTERPRETER_CASES_H

#include <stddef.h>
#include <stdint.h>

/* The code finds its inputs in %a, %b and %c, with their low 32 bits in %a32 and so on, and their low 16 in %a16. It
 * leaves its result in %d, %d32 or %d16, or in the predicates %p and %q, which count as 1 and 2. */
struct instruction_case {
    const char *code;
    uint64_t inputs[3], result;
};

/* The last has no code. */
extern const struct instruction_case instruction_cases[];

/* Gives a module whose kernel "run" takes the three inputs and then the address of the result. free() it. */
char *module_around(const char *code);

#endif
