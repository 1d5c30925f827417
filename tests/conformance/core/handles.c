/* Bad handles, edited buffers and NULL pointers, given to every public function. */
#include "calls.h"

#include <glob.h>

static void check_header(const char *path) {
    char line[256], name[64];
    FILE *header = fopen(path, "r");
    CHECK(header);
    while (fgets(line, sizeof line, header)) {
        if (sscanf(line, "reel_status %63[a-z_]", name) != 1) continue;
        if (strcmp(name, "reel_launch_list") == 0) continue; /* a C++ template around reel_launch */
        bool takes_no_handle = strcmp(name, "reel_gpu_count") == 0 || strcmp(name, "reel_device_open") == 0 ||
                               strcmp(name, "reel_file_describe") == 0 || strcmp(name, "reel_dependency_get_info") == 0;
        CHECK_THAT(takes_no_handle || is_in_the_table(name), "%s is not in the table of calls", name);
    }
    fclose(header);
}

TEST(the_table_of_calls_holds_every_public_function) {
    glob_t headers;
    CHECK(glob(REEL_SOURCE_DIR "/include/reel/*.h", 0, NULL, &headers) == 0);
    for (size_t i = 0; i < headers.gl_pathc; i++) check_header(headers.gl_pathv[i]);
    globfree(&headers);
}

static void check_replacements(const struct objects *good, enum role role, struct objects bad, reel_status status,
                               const char *words) {
    check_spoiled_calls_fail(good, (struct spoiler){.role = role, .replacements = &bad}, status, words);
}

TEST(released_handles_are_stale_even_when_their_places_are_used_again) {
    struct fixture f = fixture_open(), closed = fixture_open();
    struct objects released = create_objects(f);
    for (enum kind kind = KINDS - 1; kind > DEVICE; kind--) CHECK_OK(reel_release(released.ids[kind]));
    released.ids[DEVICE] = closed.device.id;
    fixture_close(closed);
    struct objects good = create_objects(f);
    for (enum kind kind = DEVICE; kind < KINDS; kind++) CHECK_STATUS(reel_release(released.ids[kind]), REEL_STALE);
    check_replacements(&good, HANDLE, released, REEL_STALE, "released");
    fixture_close(f);
}

TEST(the_handles_of_a_closed_device_are_stale) {
    struct fixture closed = fixture_open();
    struct objects old = create_objects(closed);
    fixture_close(closed);
    check_every_call_fails(&old, REEL_STALE, "closed");
    struct fixture f = fixture_open();
    struct objects good = create_objects(f);
    check_replacements(&good, HANDLE, old, REEL_STALE, "closed");
    fixture_close(f);
}

TEST(zero_handles_are_refused) {
    struct fixture f = fixture_open();
    struct objects good = create_objects(f);
    check_replacements(&good, NEEDED, (struct objects){{0}, false}, REEL_INVALID, "zero handle");
    fixture_close(f);
}

TEST(made_up_handles_are_stale) {
    static const uint64_t changes[] = {1U << 7, 1U << 20, 1ULL << 32, 1ULL << 63, UINT64_MAX, 0xDEADBEEFCAFEF0F0};
    struct fixture f = fixture_open();
    struct objects good = create_objects(f);
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        struct objects bad = good;
        for (enum kind kind = DEVICE; kind < KINDS; kind++) bad.ids[kind] ^= changes[i];
        check_replacements(&good, HANDLE, bad, REEL_STALE, "names no live");
    }
    fixture_close(f);
}

TEST(a_handle_of_another_kind) {
    struct fixture f = fixture_open();
    struct objects good = create_objects(f), bad = good;
    for (size_t turn = 1; turn < KINDS; turn++) {
        for (size_t kind = 0; kind < KINDS; kind++) bad.ids[kind] = good.ids[(kind + turn) % KINDS];
        check_replacements(&good, TYPED, bad, REEL_INVALID, "must be a handle of kind");
    }
    fixture_close(f);
}

TEST(a_handle_of_another_device) {
    struct fixture f = fixture_open(), other = fixture_open();
    struct objects good = create_objects(f);
    check_replacements(&good, COMPANION, create_objects(other), REEL_INVALID, "another device");
    fixture_close(other);
    fixture_close(f);
}

TEST(a_buffer_whose_value_was_edited_is_refused) {
    static const struct spoiler edits[] = {
        {SLICE, .more_size = OBJECT_BYTES},
        {SLICE, .more_offset = OBJECT_BYTES},
        {SLICE, .more_size = SIZE_MAX - 16},
        {SLICE, .more_offset = SIZE_MAX / 2 + 1, .more_size = SIZE_MAX / 2 + 1},
    };
    struct fixture f = fixture_open();
    struct objects good = create_objects(f);
    for (size_t i = 0; i < COUNT_OF(edits); i++)
        check_spoiled_calls_fail(&good, edits[i], REEL_INVALID, "past the end");
    fixture_close(f);
}

TEST(null_pointers_are_refused) {
    struct fixture f = fixture_open();
    struct objects good = create_objects(f);
    check_spoiled_calls_fail(&good, (struct spoiler){.role = POINTER}, REEL_INVALID, "NULL");
    CHECK_FAILS(reel_gpu_count(NULL), REEL_INVALID, "NULL");
    CHECK_FAILS(reel_device_open(NULL, NULL), REEL_INVALID, "NULL");
    fixture_close(f);
}
