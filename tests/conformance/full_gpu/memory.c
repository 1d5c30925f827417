/* What happens when the GPU's memory is used up, and when it is released again. These tests fill the GPU and read its
 * free memory, so nothing else may use it meanwhile. Each has a process of its own, in which no library is loaded yet.
 */
#include "conformance/rounds.h"

#include <dlfcn.h>
#include <math.h>

#define MIB ((size_t)1 << 20)

/* The length is prime, for which cuFFT needs a work area several times as large as the data. */
enum { MAX_BUFFERS = 8192, FFT_LENGTH = 4194301, GEMM_SIZE = 256 };

static struct fixture f;
static reel_buffer fillers[MAX_BUFFERS], impulse, spectrum, ones, product;
static size_t filler_count;

static void open_gpu(void) {
    f = fixture_open();
    fixture_need_gpu(f);
    CHECK_OK(reel_device_make_current(f.device));
    impulse = fixture_buffer(f, NULL, 8 * (size_t)FFT_LENGTH);
    spectrum = fixture_buffer(f, NULL, impulse.size);
    ones = fixture_buffer(f, NULL, 4 * GEMM_SIZE * GEMM_SIZE);
    product = fixture_buffer(f, NULL, ones.size);
    CHECK_OK(reel_fill(f.stream, word_of(impulse, 0), reel_f32(1)));
    CHECK_OK(reel_fill(f.stream, ones, reel_f32(1)));
    CHECK_OK(reel_device_sync(f.device));
}

/* It asks the driver, since reel_device_get_info might itself give memory back. */
static size_t free_in_the_driver(void) {
    int (*get_info)(size_t * free_bytes, size_t * total_bytes);
    size_t free_bytes = 0, total_bytes = 0;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    CHECK(driver);
    *(void **)&get_info = dlsym(driver, "cuMemGetInfo_v2");
    CHECK(get_info);
    CHECK_EQUAL(get_info(&free_bytes, &total_bytes), 0);
    dlclose(driver);
    return free_bytes;
}

static void fill_the_gpu(void) {
    for (size_t size = 8192 * MIB; size >= 8192; size /= 4) {
        reel_status status;
        while ((status = reel_buffer_create(f.device, size, 0, &fillers[filler_count])) == REEL_OK)
            CHECK_THAT(++filler_count < MAX_BUFFERS, "the GPU still has room for buffers of %zu bytes", size);
        CHECK_STATUS(status, REEL_OUT_OF_MEMORY);
    }
}

static void release_the_fillers(void) {
    while (filler_count) CHECK_OK(reel_release(fillers[--filler_count].id));
}

static void check_the_driver_has_it_back(size_t free_before) {
    size_t free_now = free_in_the_driver();
    CHECK_THAT(free_now + 64 * MIB >= free_before, "the driver has %zu MiB free, and had %zu MiB before",
               free_now / MIB, free_before / MIB);
}

static float read_float(reel_buffer buffer, size_t index) {
    float value = 0;
    CHECK_OK(reel_download(f.stream, &value, word_of(buffer, index), sizeof value));
    return value;
}

static reel_status queue_fft(void) {
    return reel_fft(f.stream, &(reel_fft_layout){.kind = REEL_FFT_FORWARD, .type = REEL_F32, .size = {FFT_LENGTH}},
                    spectrum, impulse);
}

static reel_status queue_gemm(void) {
    reel_gemm_layout layout = {.m = GEMM_SIZE, .n = GEMM_SIZE, .k = GEMM_SIZE, .type = REEL_F32};
    return reel_gemm(f.stream, &layout, 1, ones, ones, 0, product);
}

/* With memory to spare, only a missing library may keep the op from being queued. */
static void check_queued(reel_status status) {
    if (status == REEL_UNSUPPORTED) {
        printf("    %s\n", reel_error());
        fixture_close(f);
        test_skip("a library is missing");
    }
    CHECK_OK(status);
}

static void check_fft_works(void) {
    check_queued(queue_fft());
    CHECK(fabsf(read_float(spectrum, 2 * 12345) - 1) < 1e-2F);
}

static void check_gemm_works(void) {
    check_queued(queue_gemm());
    CHECK(read_float(product, 12345) == GEMM_SIZE);
}

static void check_a_large_module_loads(void) {
    reel_module module = fixture_module(f, "__device__ int table[1 << 26];"
                                           "__global__ void look_up(int *word) { *word = table[*word] + 3; }");
    CHECK_OK(REEL_LAUNCH(f.stream, fixture_kernel(module, "look_up"), ONE_THREAD, reel_inout(word_of(impulse, 1))));
    CHECK_EQUAL(read_word(f, impulse, 1), 3);
}

TEST_ALONE(the_driver_has_released_memory_back_after_a_device_sync) {
    open_gpu();
    size_t free_before = free_in_the_driver();
    for (int round = 0; round < 2; round++) {
        fill_the_gpu();
        CHECK(free_in_the_driver() < free_before / 2);
        release_the_fillers();
        CHECK_OK(reel_device_sync(f.device));
        check_the_driver_has_it_back(free_before);
    }
    fixture_close(f);
}

TEST_ALONE(the_driver_has_memory_back_that_was_released_under_queued_work) {
    open_gpu();
    size_t free_before = free_in_the_driver();
    IN_BOTH_MANNERS(manner) {
        for (filler_count = 0; filler_count < 16; filler_count++)
            fillers[filler_count] = fixture_buffer(f, NULL, 64 * MIB);
        hold_up(f.stream);
        begin_ops(f, manner);
        for (size_t i = 0; i < filler_count; i++) CHECK_OK(reel_fill(f.stream, fillers[i], reel_u32(1)));
        release_the_fillers();
        end_ops(f, manner);
        CHECK_OK(reel_device_sync(f.device));
        check_the_driver_has_it_back(free_before);
    }
    fixture_close(f);
}

/* The place comes from memory, so that the whole arena has to be compared. */
TEST_ALONE(check_mode_works_on_a_full_gpu) {
    f = fixture_open_with(&(reel_device_options){.check = true});
    fixture_need_gpu(f);
    reel_module module = fixture_module(f, "__global__ void count(int *words, const int *at) { words[*at]++; }");
    reel_kernel count = fixture_kernel(module, "count");
    reel_buffer arena = fixture_buffer(f, NULL, 512 * MIB), place = fixture_buffer(f, NULL, 4);
    CHECK_OK(reel_fill(f.stream, arena, reel_u32(1)));
    CHECK(stderr = fopen("/dev/null", "w")); /* that mode prints every failure */
    fill_the_gpu();
    CHECK_OK(REEL_LAUNCH(f.stream, count, ONE_THREAD, reel_inout(word_of(arena, 0)), reel_in(place)));
    CHECK_OK(reel_fill(f.stream, place, reel_u32(100000000)));
    CHECK_FAILS(REEL_LAUNCH(f.stream, count, ONE_THREAD, reel_inout(word_of(arena, 0)), reel_in(place)),
                REEL_CHECK_FAILED, "first at byte 400000000 ");
    fixture_close(f);
}

static void check_without_a_sync(void (*check)(void)) {
    open_gpu();
    fill_the_gpu();
    release_the_fillers();
    check();
    fixture_close(f);
}

TEST_ALONE(a_module_gets_released_memory_without_a_sync) {
    check_without_a_sync(check_a_large_module_loads);
}

TEST_ALONE(a_first_gemm_gets_released_memory_without_a_sync) {
    check_without_a_sync(check_gemm_works);
}

TEST_ALONE(a_first_fft_gets_released_memory_without_a_sync) {
    check_without_a_sync(check_fft_works);
}

/* The status is judged last, so that a missing library is a skip. */
static void check_lack_of_memory(reel_status (*queue)(void), void (*check_it_works)(void), bool may_fit) {
    char error[512];
    fill_the_gpu();
    reel_status status = queue();
    snprintf(error, sizeof error, "%s", reel_error());
    release_the_fillers();
    check_it_works();
    CHECK_THAT(status == REEL_OUT_OF_MEMORY || (may_fit && status == REEL_OK),
               "on a full GPU it gave %s; the last error was: %s", reel_status_name(status), error);
    fixture_close(f);
}

TEST_ALONE(a_first_fft_that_lacks_memory_says_so_and_works_after_a_release) {
    open_gpu();
    check_lack_of_memory(queue_fft, check_fft_works, false);
}

TEST_ALONE(a_later_fft_that_lacks_memory_says_so_and_works_after_a_release) {
    open_gpu();
    reel_fft_layout small = {.kind = REEL_FFT_FORWARD, .type = REEL_F32, .size = {8}};
    check_queued(reel_fft(f.stream, &small, reel_slice(spectrum, 0, 64), reel_slice(impulse, 0, 64)));
    check_lack_of_memory(queue_fft, check_fft_works, false);
}

/* How much memory cuBLAS needs is its own affair, so the GEMM may also fit into what is left. */
TEST_ALONE(a_first_gemm_that_lacks_memory_says_so_and_works_after_a_release) {
    open_gpu();
    check_lack_of_memory(queue_gemm, check_gemm_works, true);
}
