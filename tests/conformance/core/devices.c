/* Statuses and errors, and choosing, describing and closing a device. */
#include "conformance/basics.h"

#include <pthread.h>

TEST(every_status_has_its_own_name) {
    for (reel_status status = REEL_OK; status <= REEL_IO_FAILED; status++) {
        CHECK(strncmp(reel_status_name(status), "REEL_", 5) == 0);
        for (reel_status other = REEL_OK; other < status; other++)
            CHECK(strcmp(reel_status_name(status), reel_status_name(other)) != 0);
    }
    CHECK(strcmp(reel_status_name(REEL_DEVICE_LOST), "REEL_DEVICE_LOST") == 0);
    CHECK_CONTAINS(reel_status_name((reel_status)(REEL_IO_FAILED + 1)), "unknown");
}

TEST(the_version_is_three_numbers) {
    int length = 0;
    (void)sscanf(reel_version(), "%*[0-9].%*[0-9].%*[0-9]%n", &length);
    CHECK(length > 0 && !reel_version()[length]);
}

static void *fail_on_this_thread(void *unused) {
    CHECK(!*reel_error());
    CHECK_FAILS(reel_stream_sync((reel_stream){0}), REEL_INVALID, "reel_stream_sync");
    return unused;
}

TEST(an_error_belongs_to_its_thread_and_outlasts_successes) {
    pthread_t thread;
    CHECK_STATUS(reel_gpu_count(NULL), REEL_INVALID);
    CHECK(pthread_create(&thread, NULL, fail_on_this_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
    CHECK_OK(reel_release(0));
    CHECK_CONTAINS(reel_error(), "reel_gpu_count: out is NULL");
}

TEST(an_error_names_the_call_the_label_and_both_values) {
    struct fixture f = fixture_open();
    reel_buffer weights = fixture_buffer(f, NULL, 64), biases = fixture_buffer(f, NULL, 48);
    char label[] = "weights";
    CHECK_OK(reel_set_label(weights.id, "replaced"));
    CHECK_OK(reel_set_label(weights.id, label));
    label[0] = '\0';
    CHECK_OK(reel_set_label(biases.id, "100%s of biases"));
    CHECK_FAILS(reel_copy(f.stream, weights, biases), REEL_INVALID, "reel_copy: ", "\"weights\") has 64",
                "\"100%s of biases\") has 48");
    fixture_close(f);
}

static reel_status open_spec(const char *spec, reel_device_info *out_info) {
    reel_device device = {1};
    reel_status status = reel_device_open(&(reel_device_options){.spec = spec}, &device);
    CHECK((status == REEL_OK) == (device.id != 0));
    if (status != REEL_OK) return status;
    CHECK_OK(reel_device_get_info(device, out_info));
    return reel_device_close(device);
}

TEST(a_spec_chooses_the_device) {
    struct fixture f = fixture_open();
    reel_device_info info = {.is_gpu = true};
    CHECK_OK(open_spec("cpu", &info));
    CHECK(!info.is_gpu);
    static const char *const specs[] = {"cuda", "cuda:0"};
    for (size_t i = 0; f.is_gpu && i < COUNT_OF(specs); i++) {
        CHECK_OK(open_spec(specs[i], &info));
        CHECK(info.is_gpu && info.ordinal == 0);
    }
    CHECK(open_spec("cuda:9999", &info) != REEL_OK);
    fixture_close(f);
}

TEST(a_misspelt_spec_is_refused) {
    static const char *const specs[] = {"gpu", "CPU", "cpu:0", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"};
    reel_device_info info;
    for (size_t i = 0; i < COUNT_OF(specs); i++)
        CHECK_FAILS(open_spec(specs[i], &info), REEL_INVALID, specs[i], "cuda:N");
}

TEST_ALONE(without_a_gpu_the_default_is_the_cpu) {
    reel_device_info info = {.is_gpu = true};
    int gpus = -1;
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    unsetenv("REEL_DEVICE");
    CHECK_OK(reel_gpu_count(&gpus));
    CHECK_EQUAL(gpus, 0);
    CHECK_OK(open_spec(NULL, &info));
    CHECK(!info.is_gpu);
    CHECK(open_spec("cuda", &info) != REEL_OK);
}

TEST_ALONE(the_environment_is_read_at_each_open_and_checked) {
    reel_device_info info = {.is_gpu = true};
    setenv("REEL_DEVICE", "abacus", 1);
    CHECK_FAILS(open_spec(NULL, &info), REEL_INVALID, "REEL_DEVICE", "abacus");
    CHECK_OK(open_spec("cpu", &info));
    setenv("REEL_DEVICE", "cpu", 1);
    setenv("REEL_CPU_THREADS", "3", 1);
    CHECK_OK(open_spec(NULL, &info));
    CHECK(!info.is_gpu && info.multiprocessors == 3);
    setenv("REEL_PLAN", "no-branches,sideways", 1);
    CHECK_FAILS(open_spec(NULL, &info), REEL_INVALID, "REEL_PLAN", "\"sideways\"");
    setenv("REEL_CPU_THREADS", "0", 1);
    CHECK_FAILS(open_spec(NULL, &info), REEL_INVALID, "REEL_CPU_THREADS");
}

TEST(info_describes_the_device) {
    struct fixture f = fixture_open();
    reel_device_info info = fixture_info(f);
    CHECK(info.name[0] && memchr(info.name, 0, sizeof info.name));
    CHECK(info.multiprocessors > 0 && info.memory_free > 0 && info.memory_free <= info.memory_total);
    CHECK(f.is_gpu ? info.compute_capability >= 50 && info.driver_version >= 12040 : info.compute_capability == 0);
    CHECK(info.live_objects == 1 && info.memory_used == 0);
    fixture_close(f);
}

TEST(each_open_stands_alone) {
    struct fixture first = fixture_open(), second = fixture_open();
    reel_buffer lost = fixture_buffer(first, NULL, 4096), kept = fixture_buffer(second, &(uint32_t){7}, 4);
    CHECK_EQUAL(fixture_info(second).memory_used, 4);
    fixture_close(first);
    CHECK_STATUS(reel_buffer_sync(lost), REEL_STALE);
    CHECK_EQUAL(read_word(second, kept, 0), 7);
    struct fixture third = fixture_open();
    CHECK(fixture_buffer(third, NULL, 4096).id != lost.id);
    CHECK_STATUS(reel_device_close(first.device), REEL_STALE);
    CHECK_STATUS(reel_stream_sync(first.stream), REEL_STALE);
    fixture_close(third);
    fixture_close(second);
}

TEST(unknown_flags_and_reserved_words_are_refused) {
    struct fixture f = fixture_open();
    reel_buffer buffer = fixture_buffer(f, NULL, 64);
    reel_gemm_layout product = {.type = REEL_F32, .reserved[1] = 1};
    reel_fft_layout transform = {.kind = REEL_FFT_FORWARD, .type = REEL_F32, .size = {8}, .reserved[2] = 1};
    reel_compile_options compile = {.reserved[0] = 1};
    CHECK_FAILS(reel_device_open(&(reel_device_options){.reserved[3] = 1}, &(reel_device){0}), REEL_INVALID,
                "reserved[3]");
    CHECK_FAILS(reel_stream_create(f.device, &(reel_stream_options){.reserved[0] = 1}, &(reel_stream){0}), REEL_INVALID,
                "reserved[0]");
    CHECK_FAILS(reel_module_compile(f.device, "", &compile, &(reel_module){0}), REEL_INVALID, "reserved");
    CHECK_FAILS(reel_module_open(f.device, "any.cu", &compile, &(reel_module){0}), REEL_INVALID, "reserved");
    CHECK_FAILS(reel_gemm(f.stream, &product, 1, buffer, buffer, 0, buffer), REEL_INVALID, "reserved[1]");
    CHECK_FAILS(reel_fft(f.stream, &transform, buffer, buffer), REEL_INVALID, "reserved[2]");
    CHECK_FAILS(reel_buffer_create(f.device, 4, 2, &buffer), REEL_INVALID, "flags", "0x2");
    CHECK_FAILS(reel_event_create(f.device, 2, &(reel_event){0}), REEL_INVALID, "flags", "0x2");
    static const reel_capture_options captures[] = {
        {.plan = 32}, {.native_mode = REEL_NATIVE_GLOBAL + 1}, {.native_flags = 1ULL << 40}, {.reserved[0] = 1}};
    for (size_t i = 0; i < COUNT_OF(captures); i++)
        CHECK_STATUS(reel_capture_begin(f.stream, &captures[i]), REEL_INVALID);
    CHECK_OK(reel_stream_sync(f.stream));
    fixture_close(f);
}
