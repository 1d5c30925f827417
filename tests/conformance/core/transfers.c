/* Copies, fills, uploads and downloads, against the same done to an array on the host. */
#include "conformance/basics.h"

enum { MIB = 1 << 20, MARGIN = 48 };

/* Either side of each size at which a transfer changes its way. */
static const size_t small_sizes[] = {1,  2,  3,  4,    7,    8,    15,   16,    17,    31,    47,
                                     48, 49, 64, 1007, 1008, 1009, 4096, 16383, 16384, 16385, 70001};
static const size_t large_sizes[] = {MIB + 4, 4 * MIB - 1, 4 * MIB, 4 * MIB + 1, 8 * MIB + 17};
static const size_t offsets[] = {0, 1, 2, 4, 8, 13};

/* A buffer that is written piece by piece, with a margin behind each piece, and what it should hold. */
struct canvas {
    struct fixture f;
    reel_buffer buffer, source;
    unsigned char *wanted, *data; /* `source` holds `data` */
    size_t used;
};

typedef void painter(struct canvas *canvas, size_t at, size_t size, size_t variant);

static void paint_by_upload(struct canvas *canvas, size_t at, size_t size, size_t variant) {
    const unsigned char *data = canvas->data + offsets[variant % COUNT_OF(offsets)];
    CHECK_OK(reel_upload(canvas->f.stream, reel_slice(canvas->buffer, at, size), data, size));
    memcpy(canvas->wanted + at, data, size);
}

static void paint_by_copy(struct canvas *canvas, size_t at, size_t size, size_t variant) {
    size_t from = offsets[variant % COUNT_OF(offsets)];
    CHECK_OK(reel_copy(canvas->f.stream, reel_slice(canvas->buffer, at, size), reel_slice(canvas->source, from, size)));
    memcpy(canvas->wanted + at, canvas->data + from, size);
}

static void paint_by_fill(struct canvas *canvas, size_t at, size_t size, size_t variant) {
    size_t width = (size_t)1 << variant % 4;
    size -= size % width;
    CHECK_OK(reel_fill(canvas->f.stream, reel_slice(canvas->buffer, at, size), reel_bytes(canvas->data, width)));
    memcpy(canvas->wanted + at, canvas->data, size ? width : 0);
    for (size_t done = width; done < size; done *= 2)
        memcpy(canvas->wanted + at + done, canvas->wanted + at, done < size - done ? done : size - done);
}

static void paint_piece(struct canvas *canvas, painter *paint, size_t offset, size_t size, size_t variant) {
    CHECK(canvas->used + offset + size + MARGIN <= canvas->buffer.size);
    paint(canvas, canvas->used + offset, size, variant);
    canvas->used += (offset + size + MARGIN) / 16 * 16;
}

static void paint_all(struct canvas *canvas, painter *paint, size_t variants) {
    canvas->used = 0;
    for (size_t i = 0; i < COUNT_OF(small_sizes); i++)
        for (size_t j = 0; j < COUNT_OF(offsets); j++)
            for (size_t variant = 0; variant < variants; variant++)
                paint_piece(canvas, paint, offsets[j], small_sizes[i], variant);
    for (size_t i = 0; i < COUNT_OF(large_sizes); i++) paint_piece(canvas, paint, offsets[i], large_sizes[i], 3 * i);
}

static void check_painter(painter *paint, size_t variants, uint32_t to_flags, uint32_t from_flags) {
    struct canvas canvas = {.f = fixture_open(), .data = random_bytes(9 * MIB, 1), .wanted = allocate(26 * MIB)};
    CHECK_OK(reel_buffer_create(canvas.f.device, 26 * MIB, to_flags, &canvas.buffer));
    CHECK_OK(reel_buffer_create(canvas.f.device, 9 * MIB, from_flags, &canvas.source));
    CHECK_OK(reel_upload(canvas.f.stream, canvas.source, canvas.data, 9 * MIB));
    IN_BOTH_MANNERS(manner) {
        CHECK_OK(reel_fill(canvas.f.stream, canvas.buffer, reel_i32(-1)));
        memset(canvas.wanted, 0xFF, canvas.buffer.size);
        begin_ops(canvas.f, manner);
        paint_all(&canvas, paint, variants);
        end_ops(canvas.f, manner);
        CHECK_THAT(holds(canvas.f, canvas.buffer, canvas.wanted), "wrong bytes in manner %d", manner);
    }
    free(canvas.wanted);
    free(canvas.data);
    fixture_close(canvas.f);
}

TEST(uploads_of_every_size_and_alignment) {
    check_painter(paint_by_upload, 2, 0, 0);
}

TEST(uploads_to_a_host_buffer) {
    check_painter(paint_by_upload, 1, REEL_BUFFER_HOST, 0);
}

TEST(copies_of_every_size_and_alignment) {
    check_painter(paint_by_copy, COUNT_OF(offsets), 0, 0);
}

TEST(copies_to_from_and_between_host_buffers) {
    check_painter(paint_by_copy, 2, REEL_BUFFER_HOST, 0);
    check_painter(paint_by_copy, 2, 0, REEL_BUFFER_HOST);
    check_painter(paint_by_copy, 2, REEL_BUFFER_HOST, REEL_BUFFER_HOST);
}

TEST(fills_of_every_size_width_and_alignment) {
    check_painter(paint_by_fill, 4, 0, 0);
}

static void check_download(struct fixture f, reel_buffer buffer, const unsigned char *data, size_t at, size_t size) {
    unsigned char *found = allocate(size + 2);
    CHECK_OK(reel_download(f.stream, found + 1, reel_slice(buffer, at, size), size));
    CHECK_THAT(!found[0] && !found[size + 1] && memcmp(found + 1, data + at, size) == 0, "%zu bytes at %zu", size, at);
    free(found);
}

TEST(downloads_of_every_size_and_alignment) {
    struct fixture f = fixture_open();
    unsigned char *data = random_bytes(9 * MIB, 2);
    reel_buffer buffer = fixture_buffer(f, data, 9 * MIB);
    for (size_t i = 0; i < COUNT_OF(small_sizes); i++)
        for (size_t j = 0; j < COUNT_OF(offsets); j++) check_download(f, buffer, data, offsets[j], small_sizes[i]);
    for (size_t i = 0; i < COUNT_OF(large_sizes); i++) check_download(f, buffer, data, offsets[i], large_sizes[i]);
    free(data);
    fixture_close(f);
}

TEST(a_fill_takes_each_kind_of_value) {
    struct fixture f = fixture_open();
    reel_buffer buffer = fixture_buffer(f, NULL, 16);
    CHECK_OK(reel_fill(f.stream, buffer, reel_f32(1.5F)));
    CHECK(holds(f, buffer, (float[]){1.5F, 1.5F, 1.5F, 1.5F}));
    CHECK_OK(reel_fill(f.stream, buffer, reel_f64(-0.1)));
    CHECK(holds(f, buffer, (double[]){-0.1, -0.1}));
    CHECK_OK(reel_fill(f.stream, buffer, reel_i64(-2)));
    CHECK(holds(f, buffer, (int64_t[]){-2, -2}));
    fixture_close(f);
}

TEST(a_bad_transfer_is_refused_and_writes_nothing) {
    struct fixture f = fixture_open();
    char text[] = "abcdefghijkl";
    reel_buffer buffer = fixture_buffer(f, text, 12);
    CHECK_FAILS(reel_copy(f.stream, reel_slice(buffer, 0, 8), reel_slice(buffer, 4, 8)), REEL_INVALID, "share 4 bytes");
    CHECK_FAILS(reel_copy(f.stream, buffer, buffer), REEL_INVALID, "overlap");
    CHECK_FAILS(reel_fill(f.stream, buffer, reel_u64(0)), REEL_INVALID, "8 bytes", "12 bytes");
    CHECK_FAILS(reel_fill(f.stream, buffer, reel_bytes(text, 3)), REEL_INVALID, "1, 2, 4 or 8", "has 3");
    CHECK_FAILS(reel_fill(f.stream, buffer, reel_in(buffer)), REEL_INVALID, "must be a value", "reel_in");
    CHECK_FAILS(reel_upload(f.stream, buffer, text, 11), REEL_INVALID, "size is 11", "12 bytes");
    CHECK_FAILS(reel_download(f.stream, text, buffer, 13), REEL_INVALID, "size is 13", "12 bytes");
    CHECK_OK(reel_copy(f.stream, word_of(buffer, 0), word_of(buffer, 1)));
    CHECK(holds(f, buffer, "efghefghijkl"));
    fixture_close(f);
}

TEST(a_recorded_upload_keeps_its_bytes) {
    static const size_t sizes[] = {48, 1008, 1009, 5 * MIB};
    struct fixture f = fixture_open();
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        unsigned char *data = random_bytes(sizes[i], i), *wanted = random_bytes(sizes[i], i);
        reel_buffer buffer = fixture_buffer(f, NULL, sizes[i]);
        begin_ops(f, REPLAYED);
        CHECK_OK(reel_upload(f.stream, buffer, data, sizes[i]));
        memset(data, 0, sizes[i]);
        reel_graph graph = end_capture(f);
        for (int round = 0; round < 2; round++) {
            CHECK_OK(reel_upload(f.stream, buffer, data, sizes[i]));
            CHECK_OK(reel_graph_launch(f.stream, graph));
            CHECK(holds(f, buffer, wanted));
        }
        free(data);
        CHECK_OK(reel_graph_launch(f.stream, graph));
        CHECK(holds(f, buffer, wanted));
        free(wanted);
    }
    fixture_close(f);
}

TEST(a_kernel_always_sees_the_upload_before_it) {
    enum { ROUNDS = 200, PROBES = 4 };
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer input = fixture_buffer(f, NULL, MIB), seen = fixture_buffer(f, NULL, 4 * ROUNDS * PROBES);
    unsigned char *data = allocate(MIB);
    uint32_t wanted[ROUNDS * PROBES];
    for (uint32_t round = 0; round < ROUNDS; round++) {
        memset(data, (int)round, MIB);
        CHECK_OK(reel_upload(f.stream, input, data, MIB));
        for (size_t probe = 0; probe < PROBES; probe++) {
            size_t from = (MIB / 4 - 1) * (PROBES - 1 - probe) / (PROBES - 1), to = round * PROBES + probe;
            CHECK_OK(launch_affine(f.stream, affine, word_of(seen, to), word_of(input, from), 1, 1));
            wanted[to] = round * 0x01010101U + 1;
        }
    }
    free(data);
    CHECK(holds(f, seen, wanted));
    fixture_close(f);
}
