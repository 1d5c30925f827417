/* A quick run of random programs of several threads. */
#include "support/fixture.h"
#include "threaded/trial.h"

/* ThreadSanitizer makes the large transfers many times slower. */
#ifdef __SANITIZE_THREAD__
enum { QUICK_PROGRAMS = 24 };
#else
enum { QUICK_PROGRAMS = 96 };
#endif

TEST_ALONE(random_programs_of_several_threads_have_a_legal_order) {
    static struct objects objects;
    struct tally tally = {0};
    fixture_need_device();
    CHECK_OK(objects_open(&objects));
    name_the_seed_on_signals();
    for (uint64_t seed = 0; seed < QUICK_PROGRAMS; seed++) {
        const char *message;
        CHECK_THAT(try_seed(&objects, seed, &tally, &message) == PASSED, "%s", message);
    }
    for (int kind = 0; kind < KINDS; kind++) CHECK_THAT(tally.calls[kind], "no program has \"%s\"", kind_name(kind));
    CHECK_THAT(tally.undecided <= QUICK_PROGRAMS / 4, "%zu histories were too long to search", tally.undecided);
    CHECK(tally.overlapping > 0);
    CHECK_OK(reel_device_close(objects.device));
}
