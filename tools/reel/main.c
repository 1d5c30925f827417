/* The `reel` command: reads its arguments, runs a subcommand, and gives the exit code. */
#include "command.h"
#include "output.h"

#include <errno.h>
#include <reel/reel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static const char help[] =
    "usage: reel info [--json]\n"
    "       reel inspect [--json] [--kernel NAME]... [FLAG]... FILE\n"
    "       reel run [--report] [--wait] [--] PROGRAM [ARGUMENT]...\n"
    "\n"
    "  info           List the devices, the driver and the libraries, and say whether early start is available.\n"
    "  inspect        List the kernels of CUDA source, PTX, a cubin or a fatbin, with their parameters, what each "
    "reads\n"
    "                 and writes through them, and whether it can start early. Source and PTX need no GPU.\n"
    "  run            Run an unmodified CUDA program, and replay its graphs through Reel.\n"
    "\n"
    "  --json         Print one JSON object.\n"
    "  --kernel NAME  Instantiate a template kernel of the source, as in 'scale<float>'.\n"
    "  FLAG           For the source: -D NAME[=VALUE], -U NAME, -I FOLDER, -std=STANDARD or --use_fast_math.\n"
    "  --report       At the program's exit, print to standard error what was done to each graph.\n"
    "  --wait         Let a graph's first launch wait for the compiler, so that Reel serves every launch.\n"
    "  --help, -h     Print this text.\n"
    "  --version      Print Reel's version.\n"
    "\n"
    "The exit code is 0 on success, 1 on a failure, and 2 on a mistake in the arguments. With run it is the\n"
    "program's, or 127 if the program is not found, or 126 if it cannot be executed.\n";

struct arguments {
    struct request request;
    const char *subcommand;
    size_t flag_count, kernel_count;
    bool help, version;
};

static bool is_flag_with_value(const char *word, const char *flag) {
    return !strncmp(word, flag, strlen(flag)) && word[strlen(flag)];
}

static bool is_compile_flag(const char *word) {
    return is_flag_with_value(word, "-D") || is_flag_with_value(word, "-U") || is_flag_with_value(word, "-I") ||
           is_flag_with_value(word, "-std=") || !strcmp(word, "--use_fast_math");
}

static bool takes_next_word(const char *word) {
    return !strcmp(word, "--kernel") || !strcmp(word, "-D") || !strcmp(word, "-U") || !strcmp(word, "-I");
}

/* From here on, a function that gives an int gives 0 unless it has complained. */
static int read_operand(struct arguments *arguments, const char *word) {
    if (arguments->request.path) return complain("\"%s\" is one argument too many", word);
    *(arguments->subcommand ? &arguments->request.path : &arguments->subcommand) = word;
    return 0;
}

static int read_pair(struct arguments *arguments, const char *option, const char *value) {
    if (!strcmp(option, "--kernel")) {
        arguments->request.kernels[arguments->kernel_count++] = value;
        return value ? 0 : complain("--kernel needs a name");
    }
    arguments->request.flags[arguments->flag_count++] = option;
    arguments->request.flags[arguments->flag_count++] = value;
    return value ? 0 : complain("\"%s\" needs a value", option);
}

static bool is_run(const struct arguments *arguments) {
    return arguments->subcommand && !strcmp(arguments->subcommand, "run");
}

/* The words from the program's name on are the program's. */
static int read_words(struct arguments *arguments, char **words) {
    int failed = 0;
    for (bool has_options = true; !failed && *words && !arguments->request.program; words++) {
        const char *word = *words;
        bool is_operand = !has_options || word[0] != '-';
        if (is_operand && is_run(arguments))
            arguments->request.program = words;
        else if (is_operand)
            failed = read_operand(arguments, word);
        else if (!strcmp(word, "--"))
            has_options = false;
        else if (!strcmp(word, "--json"))
            arguments->request.json = true;
        else if (!strcmp(word, "--report"))
            arguments->request.report = true;
        else if (!strcmp(word, "--wait"))
            arguments->request.wait = true;
        else if (!strcmp(word, "--help") || !strcmp(word, "-h"))
            arguments->help = true;
        else if (!strcmp(word, "--version"))
            arguments->version = true;
        else if (is_compile_flag(word))
            arguments->request.flags[arguments->flag_count++] = word;
        else if (takes_next_word(word))
            failed = read_pair(arguments, word, *++words);
        else
            failed = complain("there is no option \"%s\"", word);
    }
    return failed;
}

static int check_run(const struct arguments *arguments) {
    if (arguments->request.json || arguments->flag_count || arguments->kernel_count)
        return complain("run takes no options but --report and --wait");
    return arguments->request.program ? 0 : complain("run needs a program");
}

static int check_subcommand(const struct arguments *arguments) {
    const char *name = arguments->subcommand;
    if (arguments->help || arguments->version) return 0;
    if (!name) return complain("give a subcommand: info, inspect or run");
    if (is_run(arguments)) return check_run(arguments);
    if (arguments->request.report || arguments->request.wait) return complain("only run takes --report and --wait");
    if (!strcmp(name, "inspect")) return arguments->request.path ? 0 : complain("inspect needs a file");
    if (strcmp(name, "info") != 0) return complain("there is no subcommand \"%s\"", name);
    if (arguments->request.path || arguments->flag_count || arguments->kernel_count)
        return complain("info takes nothing but --json");
    return 0;
}

static int run(const struct arguments *arguments) {
    int code = EXIT_SUCCESS;
    if (arguments->help)
        printf("%s", help);
    else if (arguments->version)
        printf("reel %s\n", reel_version());
    else if (is_run(arguments))
        run_program(&arguments->request);
    else
        code = (arguments->request.path ? run_inspect : run_info)(&arguments->request);
    if (fflush(stdout) != 0 || ferror(stdout)) return complain("the output cannot be written: %s", strerror(errno));
    return code;
}

int main(int count, char **words) {
    if (count < 1) return EXIT_USAGE;
    const char **lists = calloc(2 * (size_t)count, sizeof *lists);
    if (!lists) return complain("the host has no memory for the arguments");
    struct arguments arguments = {.request = {.flags = lists, .kernels = lists + count}};
    int code = EXIT_USAGE;
    if (read_words(&arguments, words + 1) || check_subcommand(&arguments))
        fputs("Try \"reel --help\".\n", stderr);
    else
        code = run(&arguments);
    free(lists);
    return code;
}
