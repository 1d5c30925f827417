/* What `reel run` itself does: with arguments, exit codes, signals, the environment and its folder of links. */
#include "process.h"
#include "support/test.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define RUN(...) WORDS(COMMAND_PATH, "run", __VA_ARGS__)
#define SHELL(script) "sh", "-c", script
#define PRINT_PATH SHELL("printf %s \"$LD_LIBRARY_PATH\"")

static const char driver[] = DRIVER_FOLDER "/libcuda.so.1";
static const char *const unchanged[] = {NULL};

/* The stand-in is the driver, by REEL_LIBCUDA, and the links go into the scratch folder. */
static const char *begin(void) {
    const char *scratch = enter_scratch();
    CHECK(setenv("XDG_RUNTIME_DIR", scratch, 1) == 0 && setenv("REEL_LIBCUDA", driver, 1) == 0);
    CHECK(unsetenv("LD_LIBRARY_PATH") == 0 && unsetenv("REEL_RUN") == 0);
    return scratch;
}

static const char *quiet_output(const char *const *settings, const char *const *words) {
    const struct process *process = run_process(settings, words);
    CHECK_THAT(process->code == 0 && !*process->errors, "it gave %d: %s", process->code, process->errors);
    return process->output;
}

#define CHECK_TEXT(found, wanted)                                                                                      \
    do {                                                                                                               \
        const char *found_text = (found), *wanted_text = (wanted);                                                     \
        CHECK_THAT(strcmp(found_text, wanted_text) == 0, "\"%s\" is not \"%s\"", found_text, wanted_text);             \
    } while (0)

static void check_refusal(const char *const *words, int code, const char *part) {
    const struct process *process = run_process(unchanged, words);
    CHECK_EQUAL(process->code, code);
    CHECK_CONTAINS(process->errors, part);
    CHECK_TEXT(process->output, "");
}

static void check_served(const char *const *settings, const char *const *words) {
    const struct process *process = run_process(settings, words);
    CHECK_THAT(process->code == 0, "it gave %d: %s", process->code, process->errors);
    CHECK_CONTAINS(process->errors, "reel: graph 1: 6 launches, 6 through Reel;");
}

#define SIX_LAUNCHES "--wait", "--report", PROGRAM_PATH, "symbols", "reallocation"

/* ---- The program ---- */

TEST_ALONE(options_end_at_the_program) {
    begin();
    CHECK_TEXT(quiet_output(unchanged, RUN("printf", "[%s]", "--report", "", "a b", "--", "--help")),
               "[--report][][a b][--][--help]");
    CHECK(symlink(COMMAND_PATH, "--wait") == 0);
    CHECK_CONTAINS(quiet_output(WORDS("PATH=."), RUN("--", "--wait", "--version")), "reel ");
    CHECK_TEXT(quiet_output(WORDS("REEL_RUN=wait"), RUN(SHELL("echo \"[$REEL_RUN]\""))), "[]\n");
    CHECK_TEXT(quiet_output(unchanged, RUN("--wait", "--report", SHELL("echo $REEL_RUN"))), "report,wait\n");
    CHECK_CONTAINS(quiet_output(unchanged, RUN("--help")), "reel run [--report] [--wait]");
    leave_scratch();
}

TEST(a_mistake_in_the_arguments_gives_2) {
    check_refusal(WORDS(COMMAND_PATH, "run"), 2, "needs a program");
    check_refusal(RUN("--wait", "--"), 2, "needs a program");
    check_refusal(RUN("--wiat", "true"), 2, "\"--wiat\"");
    check_refusal(RUN("--json", "true"), 2, "no options but");
    check_refusal(WORDS(COMMAND_PATH, "info", "--report"), 2, "only run");
}

TEST_ALONE(the_process_and_its_end_are_the_programs) {
    begin();
    CHECK_EQUAL(run_process(unchanged, RUN(SHELL("exit 42")))->code, 42);
    CHECK_EQUAL(run_process(unchanged, RUN(SHELL("kill -TERM $$")))->code, KILLED_BY + SIGTERM);
    const struct process *process = run_process(unchanged, RUN(SHELL("echo $$; echo aside >&2")));
    CHECK_EQUAL(strtol(process->output, NULL, 10), process->id);
    CHECK_TEXT(process->errors, "aside\n");
    CHECK_TEXT(quiet_output(unchanged, WORDS(SHELL("echo piped | \"$0\" run cat"), COMMAND_PATH)), "piped\n");
    const char *script = "trap '' USR1; exec \"$0\" run sh -c 'kill -USR1 $$; echo ignored'";
    CHECK_TEXT(quiet_output(unchanged, WORDS(SHELL(script), COMMAND_PATH)), "ignored\n");
    leave_scratch();
}

TEST_ALONE(a_program_that_cannot_run_gives_a_shells_codes) {
    begin();
    check_refusal(RUN("./absent"), 127, "\"./absent\" cannot be run");
    check_refusal(RUN(REEL_SOURCE_DIR "/LICENSE"), 126, "LICENSE");
    leave_scratch();
}

TEST_ALONE(it_is_silent_unless_asked) {
    begin();
    CHECK_CONTAINS(quiet_output(unchanged, RUN("--wait", PROGRAM_PATH, "symbols", "updates")), "the end");
    CHECK_TEXT(run_process(unchanged, RUN("--report", PROGRAM_PATH, "symbols"))->errors,
               "reel: the program made no graphs\n");
    CHECK_TEXT(quiet_output(unchanged, RUN("--report", SHELL("grep -c libreel /proc/$$/maps || true"))), "0\n");
    leave_scratch();
}

/* ---- The driver ---- */

static void check_runs_without_reel(const char *const *settings, const char *command, const char *why) {
    const char *script = "echo \"${LD_LIBRARY_PATH-unset} ${REEL_RUN-unset}\"";
    CHECK_TEXT(quiet_output(settings, WORDS(command, "run", SHELL(script))), "unset unset\n");
    const struct process *process = run_process(settings, WORDS(command, "run", "--report", SHELL("exit 7")));
    CHECK_EQUAL(process->code, 7);
    CHECK_CONTAINS(process->errors, "reel: the program runs without Reel, because ");
    CHECK_CONTAINS(process->errors, why);
    CHECK(strchr(process->errors, '\n') == process->errors + strlen(process->errors) - 1);
}

TEST_ALONE(without_a_driver_the_program_just_runs) {
    begin();
    check_runs_without_reel(WORDS("REEL_LIBCUDA=/nowhere/libcuda.so.1"), COMMAND_PATH, "/nowhere/libcuda.so.1");
    check_runs_without_reel(WORDS("REEL_LIBCUDA=libm.so.6"), COMMAND_PATH, "not the NVIDIA driver");
    leave_scratch();
}

TEST_ALONE(the_toolkits_stub_is_no_driver) {
    if (access(DRIVER_STUB, R_OK) != 0) test_skip("the toolkit's stub of the driver is not installed");
    begin();
    check_runs_without_reel(WORDS("REEL_LIBCUDA=" DRIVER_STUB), COMMAND_PATH, "stub");
    leave_scratch();
}

TEST_ALONE(the_folder_of_links_goes_first_and_leaves_no_empty_element) {
    const char *scratch = begin();
    const char *folder = formatted("%s", quiet_output(unchanged, RUN(PRINT_PATH)));
    CHECK(strstr(folder, scratch) == folder && !strchr(folder, ':'));
    CHECK_TEXT(quiet_output(WORDS("LD_LIBRARY_PATH="), RUN(PRINT_PATH)), folder);
    CHECK_TEXT(quiet_output(WORDS("LD_LIBRARY_PATH=/a:/b"), RUN(PRINT_PATH)), formatted("%s:/a:/b", folder));
    static const char *const links[][2] = {
        {"libcuda.so.1", LIBRARY_PATH}, {"libcuda.so", LIBRARY_PATH}, {"libreel-driver.so", driver}};
    for (size_t i = 0; i < sizeof links / sizeof *links; i++) {
        char found[PATH_MAX], wanted[PATH_MAX];
        CHECK(realpath(formatted("%s/%s", folder, links[i][0]), found) && realpath(links[i][1], wanted));
        CHECK_TEXT(found, wanted);
    }
    leave_scratch();
}

TEST_ALONE(inside_another_run_only_the_options_change) {
    begin();
    const char *folder = formatted("%s", quiet_output(unchanged, RUN(PRINT_PATH)));
    const char *const *by_path = WORDS("REEL_LIBCUDA", "LD_LIBRARY_PATH=" DRIVER_FOLDER);
    const char *script = "echo \"$LD_LIBRARY_PATH $REEL_RUN\"";
    CHECK_TEXT(quiet_output(by_path, RUN("--report", COMMAND_PATH, "run", "--wait", SHELL(script))),
               formatted("%s:%s wait\n", folder, DRIVER_FOLDER));
    CHECK_TEXT(quiet_output(unchanged, RUN(COMMAND_PATH, "run", PRINT_PATH)), folder);
    check_served(by_path, RUN(COMMAND_PATH, "run", SIX_LAUNCHES));
    CHECK(!strstr(run_process(by_path, RUN("--report", COMMAND_PATH, "run", "./absent"))->errors, "no graphs"));
    leave_scratch();
}

/* ---- Folders ---- */

TEST_ALONE(every_path_may_have_spaces) {
    const char *scratch = begin();
    const char *copy = "mkdir -p 'a b/bin' 'a b/lib/reel' && cp \"$0\" 'a b/bin' && cp \"$1\" 'a b/the driver'";
    const char *const *settings = WORDS("REEL_LIBCUDA=./a b/the driver", formatted("XDG_RUNTIME_DIR=%s/a b", scratch));
    quiet_output(unchanged, WORDS(SHELL(copy), COMMAND_PATH, driver));
    check_runs_without_reel(settings, "a b/bin/reel", "libreel-run.so is not installed");
    quiet_output(unchanged, WORDS("cp", LIBRARY_PATH, "a b/lib/reel"));
    CHECK(symlink("a b/bin/reel", "linked") == 0);
    check_served(settings, WORDS("./linked", "run", SIX_LAUNCHES));
    leave_scratch();
}

static void check_falls_back(const char *scratch, const char *runtime) {
    const char *next = formatted("%s/next", scratch);
    const char *const *settings = WORDS(formatted("XDG_RUNTIME_DIR=%s", runtime), formatted("TMPDIR=%s", next));
    const char *folder = quiet_output(settings, RUN(PRINT_PATH));
    CHECK_THAT(strstr(folder, next) == folder, "with %s the links are in %s", runtime, folder);
}

TEST_ALONE(a_folder_that_cannot_be_named_or_trusted_is_passed_over) {
    const char *scratch = begin();
    static const char *const names[] = {"a:b", "a;b", "$LIB", "open", "linked", "changed", "absent"};
    CHECK(mkdir("next", S_IRWXU) == 0);
    for (size_t i = 0; i + 1 < sizeof names / sizeof *names; i++) CHECK(mkdir(names[i], S_IRWXU) == 0);
    const char *open = formatted("open/reel-%d", (int)geteuid());
    CHECK(mkdir(open, S_IRWXU) == 0 && chmod(open, S_IRWXU | S_IRWXO) == 0);
    CHECK(symlink("../next", formatted("linked/reel-%d", (int)geteuid())) == 0);
    quiet_output(WORDS(formatted("XDG_RUNTIME_DIR=%s/changed", scratch)),
                 RUN(SHELL("ln -sf /dev/null \"$LD_LIBRARY_PATH/libcuda.so\"")));
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        check_falls_back(scratch, formatted("%s/%s", scratch, names[i]));
    check_falls_back(scratch, ".");
    leave_scratch();
}

TEST_ALONE(another_users_folder_is_passed_over) {
    if (geteuid() != 0) test_skip("only root can give a folder to another user");
    const char *scratch = begin();
    CHECK(mkdir("next", S_IRWXU) == 0 && mkdir("reel-0", S_IRWXU) == 0);
    bool is_given = chown("reel-0", 1, 1) == 0;
    if (is_given) check_falls_back(scratch, scratch);
    leave_scratch();
    if (!is_given) test_skip("this system has no other user to give a folder to");
}

TEST_ALONE(many_commands_may_make_the_folder_at_once) {
    static struct process crowd[8];
    const struct process *end = crowd + sizeof crowd / sizeof *crowd;
    const char *scratch = begin();
    for (struct process *process = crowd; process < end; process++)
        start_process(process, 60, unchanged, RUN("--report", SHELL("cd \"$LD_LIBRARY_PATH\" && pwd && ls")));
    for (struct process *process = crowd; process < end; process++) {
        finish_process(process);
        CHECK_CONTAINS(process->output, scratch);
        CHECK_CONTAINS(process->output, "libcuda.so\nlibcuda.so.1\nlibreel-driver.so\n");
        CHECK_TEXT(process->output, crowd[0].output);
    }
    leave_scratch();
}
