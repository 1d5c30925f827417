/* Kernel parameters of every size and number, and shared memory up to the limit. */
#include "forms.h"

static void check_struct(struct fixture f, reel_module module, bool is_source) {
    (void)is_source;
    IN_BOTH_MANNERS(manner) {
        reel_buffer out = fixture_buffer(f, NULL, 24);
        struct {
            char letter;
            double real;
            short pair[2];
            void *where;
        } record = {2, 3, {0, -4}, address_of(out)};
        begin_ops(f, manner);
        CHECK_OK(REEL_LAUNCH(f.stream, fixture_kernel(module, "unpack"), ONE_THREAD, reel_bytes("\1", 1),
                             reel_bytes(&record, sizeof record), reel_bytes("\5", 1),
                             reel_bytes(((float[]){0, 0, 0, 6}), 16), reel_also(reel_out(out))));
        end_ops(f, manner);
        CHECK(holds(f, out, (int32_t[]){1, 2, 3, -4, 5, 6}));
    }
}

TEST(structs_and_vectors_are_passed_by_value_with_their_padding) {
    check_each_form(check_struct);
}

/* With the pointer they come to CUDA's earlier limit, to 4 bytes below today's, and to that limit. */
static void check_large(struct fixture f, reel_module module, bool is_source) {
    static const size_t counts[] = {1086, 8188, 8189};
    (void)is_source;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        reel_kernel spill = fixture_kernel(module, numeral("spill_", counts[i]).text);
        size_t size = 4 * counts[i];
        IN_BOTH_MANNERS(manner) {
            unsigned char *words = random_bytes(size, manner);
            reel_buffer out = fixture_buffer(f, NULL, size);
            begin_ops(f, manner);
            CHECK_OK(reel_fill(f.stream, out, reel_u32(1)));
            CHECK_OK(REEL_LAUNCH(f.stream, spill, reel_cover(1, 64), reel_out(out), reel_bytes(words, size)));
            end_ops(f, manner);
            CHECK(holds(f, out, words));
            free(words);
        }
    }
}

TEST(parameters_may_fill_the_drivers_limit) {
    check_each_form(check_large);
}

TEST(parameters_past_the_drivers_limit_do_not_compile) {
    static const char source[] = "struct big { char bytes[32765]; };\n__global__ void take(big) {}";
    struct fixture f = fixture_open();
    CHECK_FAILS(reel_module_compile(f.device, source, NULL, &(reel_module){0}), REEL_COMPILE_FAILED, "32764");
    fixture_close(f);
}

static void check_many(struct fixture f, reel_module module, bool is_source) {
    (void)is_source;
    uint32_t values[40];
    reel_arg args[1 + COUNT_OF(values)];
    IN_BOTH_MANNERS(manner) {
        reel_buffer out = fixture_buffer(f, NULL, sizeof values);
        args[0] = reel_out(out);
        for (uint32_t i = 0; i < COUNT_OF(values); i++) args[1 + i] = reel_u32(values[i] = 7 * i + manner);
        begin_ops(f, manner);
        CHECK_OK(reel_fill(f.stream, out, reel_u32(1)));
        CHECK_OK(reel_launch(f.stream, fixture_kernel(module, "forty"), ONE_THREAD, args, COUNT_OF(args)));
        end_ops(f, manner);
        CHECK(holds(f, out, values));
    }
}

TEST(a_kernel_may_have_many_parameters) {
    check_each_form(check_many);
}

static void check_sizes(struct fixture f, reel_module module, bool is_source) {
    static const char words[8];
    (void)is_source;
    reel_kernel spill = fixture_kernel(module, "spill_1086");
    CHECK_FAILS(REEL_LAUNCH(f.stream, fixture_kernel(module, "raise_tally"), ONE_THREAD, reel_i32(1)), REEL_INVALID,
                "\"raise_tally\" takes 0 arguments, but was given 1");
    CHECK_FAILS(reel_launch(f.stream, spill, ONE_THREAD, NULL, 0), REEL_INVALID, "takes 2 arguments, but was given 0");
    CHECK_FAILS(REEL_LAUNCH(f.stream, spill, ONE_THREAD, reel_null(), reel_bytes(words, sizeof words)), REEL_INVALID,
                "\"spill_1086\" takes 4344 bytes as argument 2, but was given 8");
}

TEST(arguments_are_checked_in_every_form_of_module) {
    check_each_form(check_sizes);
}

TEST(a_float_for_an_integer_is_refused_where_the_module_shows_the_type) {
    struct fixture f = fixture_open();
    reel_module module;
    if (f.is_gpu)
        CHECK_OK(reel_module_load(f.device, AFFINE_PTX, sizeof AFFINE_PTX, &module));
    else
        module = source_module(f);
    reel_kernel affine = fixture_kernel(module, "affine");
    reel_buffer word = fixture_buffer(f, NULL, 4);
    reel_arg args[] = {reel_out(word), reel_f64(1), reel_f32(1), reel_i32(7), reel_u32(1)};
    CHECK_FAILS(reel_launch(f.stream, affine, ONE_THREAD, args, 5), REEL_INVALID, "pointer as argument 2", "reel_f64");
    args[1] = reel_in(word);
    CHECK_FAILS(reel_launch(f.stream, affine, ONE_THREAD, args, 5), REEL_INVALID, "\"affine\" takes an integer",
                "argument 3", "reel_f32");
    args[2] = reel_bytes(&(float){1}, 4);
    CHECK_OK(reel_launch(f.stream, affine, ONE_THREAD, args, 5));
    CHECK_EQUAL(read_word(f, word, 0), 7);
    fixture_close(f);
}

static reel_status launch_reverse(struct fixture f, reel_kernel reverse, reel_buffer data, size_t shared_bytes) {
    reel_shape shape = reel_cover(1, 256);
    shape.shared_bytes = (uint32_t)shared_bytes;
    return REEL_LAUNCH(f.stream, reverse, shape, reel_inout(data), reel_u32((uint32_t)(data.size / 4)));
}

static void check_reversed_thrice(struct fixture f, reel_kernel reverse, size_t size) {
    uint32_t *words = (uint32_t *)random_bytes(size, size), *wanted = allocate(size);
    for (size_t i = 0; i < size / 4; i++) wanted[i] = words[size / 4 - 1 - i] + 3;
    IN_BOTH_MANNERS(manner) {
        reel_buffer data = fixture_buffer(f, words, size);
        begin_ops(f, manner);
        for (int i = 0; i < 3; i++) CHECK_OK(launch_reverse(f, reverse, data, size));
        end_ops(f, manner);
        CHECK_THAT(holds(f, data, wanted), "%zu bytes of dynamic shared memory give a wrong result", size);
    }
    free(words), free(wanted);
}

/* Only a refusal tells the limit. */
static size_t shared_limit(struct fixture f, reel_kernel reverse, reel_buffer data) {
    static const char words[] = "the limit for both is ";
    CHECK_STATUS(launch_reverse(f, reverse, data, 1 << 30), REEL_INVALID);
    const char *place = strstr(reel_error(), words);
    CHECK_THAT(place, "no limit is in: %s", reel_error());
    return strtoul(place + strlen(words), NULL, 10);
}

static void check_shared(struct fixture f, reel_module module, bool is_source) {
    (void)is_source;
    reel_kernel reverse = fixture_kernel(module, "reverse");
    reel_buffer word = fixture_buffer(f, NULL, 4);
    reel_kernel_info info;
    CHECK_OK(reel_kernel_get_info(reverse, &info));
    size_t limit = shared_limit(f, reverse, word), most = limit - info.static_shared_bytes;
    if (!f.is_gpu || fixture_info(f).compute_capability == 90) CHECK_EQUAL(limit, 227 << 10);
    check_reversed_thrice(f, reverse, 48 << 10);
    if (most > 100 << 10) check_reversed_thrice(f, reverse, 100 << 10);
    check_reversed_thrice(f, reverse, most);
    CHECK_FAILS(launch_reverse(f, reverse, word, most + 1), REEL_INVALID, "\"reverse\"",
                numeral("has ", info.static_shared_bytes).text, numeral("given ", most + 1).text,
                numeral("is ", limit).text);
}

TEST(dynamic_shared_memory_up_to_the_limit_and_one_byte_past_it) {
    check_each_form(check_shared);
}
