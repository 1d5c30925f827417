/* Cutting and copying UTF-8. */
#include "base/utf8.h"
#include "support/test.h"

static const char mixed[] = "a\u0436\u65e5\U0001F39E";

TEST(a_cut_keeps_every_whole_character_that_fits) {
    static const int wanted[] = {0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10, 10};
    for (int most = 0; most < 12; most++) CHECK_EQUAL(rl_utf8_cut(mixed, most), wanted[most]);
}

TEST(a_copy_is_whole_if_it_fits_and_else_ends_with_dots) {
    static const char *const wanted[] = {
        "...", "a...", "a...", "a\u0436...", "a\u0436...", "a\u0436...", "a\u0436\u65e5...", mixed};
    for (size_t size = 4; size <= sizeof mixed; size++) {
        char copy[sizeof mixed];
        rl_utf8_copy(copy, size, mixed);
        CHECK_THAT(!strcmp(copy, wanted[size - 4]), "in %zu bytes it is %s", size, copy);
    }
}
