/* The subcommands of `reel`. Each prints to standard output, says on standard error what failed, and gives the exit
 * code. */
#ifndef REEL_COMMAND_COMMAND_H
#define REEL_COMMAND_COMMAND_H

#include <stdbool.h>

struct request {
    bool json;
    const char *path;
    const char **flags, **kernels; /* as in reel_compile_options; never NULL */
};

int run_info(const struct request *request);
int run_inspect(const struct request *request);

#endif
