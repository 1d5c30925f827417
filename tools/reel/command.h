/* The subcommands of `reel`. Each prints to standard output, says on standard error what failed, and gives the exit
 * code. */
#ifndef REEL_COMMAND_COMMAND_H
#define REEL_COMMAND_COMMAND_H

#include <stdbool.h>

struct request {
    bool json, report, wait;
    const char *path;
    const char **flags, **kernels; /* as in reel_compile_options; never NULL */
    char **program;                /* with its arguments, and then NULL */
};

int run_info(const struct request *request);
int run_inspect(const struct request *request);
/* Replaces the process with the program, or exits as a shell would. */
_Noreturn void run_program(const struct request *request);

#endif
