/* Check mode names the first changed byte of a large buffer, although it compares most of it by digests. */
#include "checked.h"

#define MIB ((size_t)1 << 20)

enum { CHUNK = 256 << 10, DECLARED = 64 };

/* The places come from memory, so that nothing but running the kernel shows them. */
static const char SOURCE[] = "extern \"C\" __global__ void flip(unsigned *words, const unsigned *places) {\n"
                             "    words[places[threadIdx.x]] ^= 0x10000;\n"
                             "}\n"
                             "extern \"C\" __global__ void exchange(unsigned *words, const unsigned *places) {\n"
                             "    unsigned first = words[places[0]];\n"
                             "    words[places[0]] = words[places[1]];\n"
                             "    words[places[1]] = first;\n"
                             "}\n";

struct arena {
    struct fixture f;
    reel_kernel flip, exchange;
    reel_buffer bytes, places;
};

/* It is large enough for digests on the CPU device, and for several launches of them on a GPU. */
static struct arena open_arena(void) {
    struct arena arena = {.f = open_checked()};
    reel_module module = fixture_module(arena.f, SOURCE);
    arena.flip = fixture_kernel(module, "flip");
    arena.exchange = fixture_kernel(module, "exchange");
    arena.bytes = labelled_buffer(arena.f, "arena", (arena.f.is_gpu ? 2500 : 34) * MIB + 100);
    arena.places = fixture_buffer(arena.f, NULL, 8);
    return arena;
}

/* Runs a kernel on the words at two offsets, with the arena's first bytes declared. */
static reel_status run_at(const struct arena *arena, reel_kernel kernel, uint32_t threads, size_t first,
                          size_t second) {
    uint32_t places[] = {(uint32_t)(first / 4), (uint32_t)(second / 4)};
    CHECK_OK(reel_upload(arena->f.stream, arena->places, places, sizeof places));
    return REEL_LAUNCH(arena->f.stream, kernel, reel_cover(threads, threads),
                       reel_inout(reel_slice(arena->bytes, 0, DECLARED)), reel_in(arena->places));
}

static reel_status flip(const struct arena *arena, size_t offset) {
    return run_at(arena, arena->flip, 1, offset, 0);
}

static void check_names_byte(reel_status status, size_t offset) {
    CHECK_FAILS(status, REEL_CHECK_FAILED, "wrote outside", "argument 1 declares 64 bytes at offset 0");
    CHECK_EQUAL(strtoull(behind(reel_error(), "first at byte "), NULL, 10), offset);
}

TEST(one_changed_bit_is_named_anywhere_in_an_arena) {
    struct arena arena = open_arena();
    size_t size = arena.bytes.size, edge = 2 * CHUNK - (uintptr_t)address_of(arena.bytes) % CHUNK;
    const size_t offsets[] = {DECLARED, edge - 4, edge, edge + CHUNK - 4, size / 8 * 4, size - CHUNK - 4, size - 4};
    for (int is_filled = 0; is_filled < 2; is_filled++) {
        if (is_filled) CHECK_OK(reel_fill(arena.f.stream, arena.bytes, reel_u32(0x01020304)));
        for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++) {
            CHECK_OK(flip(&arena, DECLARED - 4));
            check_names_byte(flip(&arena, offsets[i]), offsets[i] + 2);
        }
    }
    close_checked(arena.f);
}

TEST(changes_that_would_cancel_in_a_sum_are_caught_and_the_first_is_named) {
    struct arena arena = open_arena();
    size_t at = 3 * CHUNK - (uintptr_t)address_of(arena.bytes) % CHUNK + 32;
    check_names_byte(run_at(&arena, arena.flip, 2, at + 16, at), at + 2);
    check_names_byte(run_at(&arena, arena.flip, 2, at + 16, at), at + 2); /* back to zeros */
    check_names_byte(run_at(&arena, arena.flip, 2, at + 2 * MIB, at + 4096), at + 4096 + 2);
    check_names_byte(run_at(&arena, arena.exchange, 1, at + 4096, at), at + 2);
    CHECK_OK(run_at(&arena, arena.exchange, 1, at + 16, at + 32)); /* both are 0 */
    close_checked(arena.f);
}

TEST(what_earlier_ops_wrote_to_an_arena_is_not_blamed_on_a_later_one) {
    struct arena arena = open_arena();
    for (uint32_t round = 1; round <= 3; round++) {
        CHECK_OK(reel_fill(arena.f.stream, reel_slice(arena.bytes, MIB, 2 * MIB), reel_u32(round % 3)));
        CHECK_OK(flip(&arena, 0));
        CHECK_OK(reel_fill(arena.f.stream, word_of(arena.bytes, 2 * MIB / 4), reel_u32(7)));
        check_names_byte(flip(&arena, 2 * MIB + 8), 2 * MIB + 10);
    }
    close_checked(arena.f);
}

TEST(an_arena_that_takes_the_place_of_a_released_one_starts_from_its_own_bytes) {
    struct arena arena = open_arena();
    for (uint32_t round = 0; round < 3; round++) {
        CHECK_OK(reel_fill(arena.f.stream, reel_slice(arena.bytes, 0, 4 * MIB), reel_u32(2 - round)));
        check_names_byte(flip(&arena, 2 * MIB + 8), 2 * MIB + 10);
        CHECK_OK(reel_release(arena.bytes.id));
        CHECK_OK(reel_device_sync(arena.f.device));
        arena.bytes = fixture_buffer(arena.f, NULL, arena.bytes.size);
    }
    close_checked(arena.f);
}
