/* An upload or a download is one op, whatever its size. In each test the transfer's stream is held up, so that a
 * transfer in pieces would wait between two of them, and another thread makes a conflicting call meanwhile. */
#include "conformance/contention/gate.h"

/* A stream stages up to 64 MiB. The first size fits alone, but not behind the earlier upload; the second never does. */
#define EARLIER_BYTES (52 * MIB)
#define MEDIUM_BYTES (20 * MIB + 12)
#define HUGE_BYTES (72 * MIB + 12)

enum where { ON_THE_SAME_STREAM, ON_ANOTHER_STREAM, IN_THE_SAME_STEP, IN_ANOTHER_STEP, PLACES };

struct race {
    struct fixture f, other, rival; /* the rival has the stream of one of the first two */
    struct kernels kernels;
    reel_buffer buffer, snapshot, earlier;
    unsigned char *old_bytes, *new_bytes, *rival_bytes, *found;
};

static struct race open_race(size_t size) {
    struct race race = {.f = fixture_open()};
    race.other = beside(race.f);
    race.kernels = load_kernels(race.f);
    race.buffer = fixture_buffer(race.f, NULL, size);
    race.snapshot = fixture_buffer(race.f, NULL, size);
    race.earlier = fixture_buffer(race.f, NULL, size < EARLIER_BYTES ? EARLIER_BYTES : 4);
    race.old_bytes = random_bytes(size + 16, 1);
    race.new_bytes = race.old_bytes + 8;
    race.rival_bytes = race.old_bytes + 16;
    race.found = allocate(size < EARLIER_BYTES ? EARLIER_BYTES : size);
    return race;
}

static void close_race(struct race *race) {
    fixture_close(race->f);
    free(race->old_bytes);
    free(race->found);
}

static void upload(void *user) {
    struct race *race = user;
    CHECK_OK(reel_upload(race->f.stream, race->earlier, race->found, race->earlier.size));
    CHECK_OK(reel_upload(race->f.stream, race->buffer, race->new_bytes, race->buffer.size));
}

static void download(void *user) {
    struct race *race = user;
    CHECK_OK(reel_download(race->f.stream, race->found, race->buffer, race->buffer.size));
}

static void copy_out(void *user) {
    struct race *race = user;
    CHECK_OK(reel_copy(race->rival.stream, race->snapshot, race->buffer));
}

static void copy_in(void *user) {
    struct race *race = user;
    CHECK_OK(reel_copy(race->rival.stream, race->buffer, race->snapshot));
}

static void upload_too(void *user) {
    struct race *race = user;
    CHECK_OK(reel_upload(race->rival.stream, race->buffer, race->rival_bytes, race->buffer.size));
}

static void begin_capture(void *user) {
    struct race *race = user;
    CHECK_OK(reel_capture_begin(race->rival.stream, NULL));
}

/* It starts with the old bytes in the buffer, and the rival's in the snapshot. */
static void run_race(struct race *race, enum where where, void (*transfer)(void *), void (*rival_call)(void *)) {
    struct worker transferring, rival;
    struct gate gate = new_gate(race->f, race->kernels);
    race->rival = where == ON_THE_SAME_STREAM || where == IN_THE_SAME_STEP ? race->f : race->other;
    CHECK_OK(reel_upload(race->other.stream, race->buffer, race->old_bytes, race->buffer.size));
    CHECK_OK(reel_upload(race->other.stream, race->snapshot, race->rival_bytes, race->buffer.size));
    CHECK_OK(reel_device_sync(race->f.device));
    shut_gate(gate, race->f.stream);
    if (where >= IN_THE_SAME_STEP) CHECK_OK(reel_step_begin(race->f.stream));
    if (where == IN_ANOTHER_STEP) CHECK_OK(reel_step_begin(race->other.stream));
    start_until_blocked(&transferring, transfer, race, 1);
    start_until_blocked(&rival, rival_call, race, 1);
    open_gate(gate);
    join_worker(&transferring);
    join_worker(&rival);
    if (where >= IN_THE_SAME_STEP) CHECK_OK(reel_step_end(race->f.stream));
    if (where == IN_ANOTHER_STEP) CHECK_OK(reel_step_end(race->other.stream));
}

static void fetch(struct race *race, reel_buffer buffer) {
    CHECK_OK(reel_download(race->other.stream, race->found, buffer, buffer.size));
}

static void check_found_either(const struct race *race, enum where where, const void *first, const void *second) {
    static const char *const names[PLACES] = {"on the same stream", "on another stream", "in the same step",
                                              "in another step"};
    size_t size = race->buffer.size;
    CHECK_THAT(memcmp(race->found, first, size) == 0 || memcmp(race->found, second, size) == 0,
               "with the other call %s, %zu bytes are those of neither order", names[where], size);
}

TEST(a_download_sees_all_of_a_write_or_none) {
    for (enum where where = 0; where < PLACES; where++) {
        struct race race = open_race(where == ON_ANOTHER_STREAM ? HUGE_BYTES : MEDIUM_BYTES);
        run_race(&race, where, download, copy_in);
        check_found_either(&race, where, race.old_bytes, race.rival_bytes);
        close_race(&race);
    }
}

TEST(a_download_sees_all_of_an_upload_or_none) {
    struct race race = open_race(MEDIUM_BYTES);
    for (enum where where = 0; where < PLACES; where++) {
        run_race(&race, where, download, upload_too);
        check_found_either(&race, where, race.old_bytes, race.rival_bytes);
    }
    close_race(&race);
}

TEST(a_read_sees_all_of_an_upload_or_none) {
    struct race race = open_race(MEDIUM_BYTES);
    for (enum where where = 0; where < PLACES; where++) {
        run_race(&race, where, upload, copy_out);
        fetch(&race, race.snapshot);
        check_found_either(&race, where, race.old_bytes, race.new_bytes);
    }
    close_race(&race);
}

TEST(a_write_comes_before_or_after_an_upload_beyond_the_staging_bound) {
    struct race race = open_race(HUGE_BYTES);
    for (enum where where = 0; where < PLACES; where++) {
        run_race(&race, where, upload, copy_in);
        fetch(&race, race.buffer);
        check_found_either(&race, where, race.new_bytes, race.rival_bytes);
    }
    close_race(&race);
}

TEST(two_uploads_to_one_buffer_do_not_mix) {
    struct race race = open_race(MEDIUM_BYTES);
    for (enum where where = 0; where < PLACES; where++) {
        run_race(&race, where, upload, upload_too);
        fetch(&race, race.buffer);
        check_found_either(&race, where, race.new_bytes, race.rival_bytes);
    }
    close_race(&race);
}

TEST(a_capture_that_begins_during_an_upload_takes_all_of_it_or_none) {
    struct race race = open_race(HUGE_BYTES);
    run_race(&race, ON_THE_SAME_STREAM, upload, begin_capture);
    reel_graph graph = end_capture(race.f);
    bool has_run = holds(race.f, race.buffer, race.new_bytes);
    CHECK_THAT(has_run || holds(race.f, race.buffer, race.old_bytes), "a part of the upload has run");
    CHECK_OK(reel_copy(race.f.stream, race.buffer, race.snapshot));
    CHECK_OK(reel_graph_launch(race.f.stream, graph));
    CHECK(holds(race.f, race.buffer, has_run ? race.rival_bytes : race.new_bytes));
    close_race(&race);
}
