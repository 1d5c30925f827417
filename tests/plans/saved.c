/* Compares plans with the saved ones, or renews those. */
#include "saved.h"

#include "base/file.h"
#include "plan/verify.h"
#include "support/test.h"

enum { MOST_FILE_BYTES = 1 << 24 };

struct plan plan_of(const struct input *input) {
    const struct op *ops = input->recording.ops.items;
    struct conflicts conflicts;
    struct plan plan;
    CHECK_OK(rl_conflicts_find(ops, input->recording.ops.count, &conflicts));
    struct policy policy = rl_default_policy(&input->traits, input->switches);
    CHECK_OK(rl_plan(ops, &conflicts, &input->traits, &policy, &plan));
    CHECK_THAT(rl_verify(ops, input->recording.ops.count, &plan) == REEL_OK, "%s", rl_cause());
    rl_conflicts_free(&conflicts);
    return plan;
}

static char *read_whole(const char *path) {
    struct blob blob;
    CHECK_THAT(rl_file_read(path, MOST_FILE_BYTES, &blob) == REEL_OK, "%s", rl_cause());
    return blob.bytes;
}

void check_file(const char *path, const char *found) {
    char *whole = read_whole(path);
    const char *saved = whole;
    for (size_t line = 1; *saved || *found; line++) {
        int saved_length = (int)strcspn(saved, "\n"), found_length = (int)strcspn(found, "\n");
        CHECK_THAT(saved_length == found_length && !memcmp(saved, found, saved_length),
                   "%s:%zu has \"%.*s\", but now it is \"%.*s\"; REEL_TEST_RENEW=1 saves that", path, line,
                   saved_length, saved, found_length, found);
        saved += saved_length + (saved[saved_length] == '\n');
        found += found_length + (found[found_length] == '\n');
    }
    free(whole);
}

void check_saved(const char *path, const char *input_text) {
    struct input *input = read_input(path, input_text);
    struct plan plan = plan_of(input);
    struct text text = {0};
    char *found;
    rl_text_print(&text, "%s", input_text);
    print_plan(&text, &plan);
    CHECK_OK(rl_text_finish(&text, &found));
    if (getenv("REEL_TEST_RENEW")) CHECK_THAT(rl_file_write(path, found, strlen(found)) == REEL_OK, "%s", rl_cause());
    check_file(path, found);
    free(found);
    rl_plan_free(&plan);
    free_input(input);
}

void check_saved_plan(const char *path) {
    char *text = read_whole(path), *plan = strstr(text, "\nplan");
    if (plan) plan[1] = 0;
    check_saved(path, text);
    free(text);
}
