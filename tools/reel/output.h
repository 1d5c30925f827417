/* Pieces of output, for people and in JSON. */
#ifndef REEL_COMMAND_OUTPUT_H
#define REEL_COMMAND_OUTPUT_H

/* Prints `before` as it is, and then `words` without what would upset a terminal. */
void print_plain(const char *before, const char *words);
/* Prints `before` as it is, and then `words` as a string, or null for NULL. */
void print_json(const char *before, const char *words);

/* Prints a line to standard error, and gives the exit code of a failure. */
int complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* reel_error() without the name of the call, which means nothing to the command's user. */
const char *last_cause(void);

#endif
