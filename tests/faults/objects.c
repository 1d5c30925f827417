/* The stages of devices, memory, streams, modules and eager ops. */
#include "sweep.h"
#include "unit/scratch.h"

STAGE(opening, NEEDS_NO_DEVICE | NEEDS_WHOLE_BUILTINS) {
    reel_device_options options = {.spec = scene->target == ON_CPU ? "cpu" : "cuda:current"};
    int gpus = 0;
    if (scene->target != ON_CPU) SURVIVE(reel_gpu_count(&gpus));
    SURVIVE(reel_device_open(&options, &scene->device));
    EXPECT(*reel_version() && !strcmp(reel_status_name(REEL_OK), "REEL_OK"));
}

static void count_call(void *user) {
    ++*(int *)user;
}

STAGE(memory, 0) {
    enum { WORDS = 8192 };
    static uint32_t data[WORDS] = {[WORDS - 1] = 77};
    reel_buffer device, host, temporary, wrapped;
    uint32_t *address;
    int releases = 0;
    MAKE(device, reel_buffer_create(scene->device, sizeof data, 0, &device));
    MAKE(host, reel_buffer_create(scene->device, sizeof data, REEL_BUFFER_HOST, &host));
    MAKE(temporary, reel_buffer_scratch(scene->stream, sizeof data, &temporary));
    SURVIVE(reel_set_label(device.id, "a label"));
    SURVIVE(reel_retain(device.id));
    ONCE(reel_release(device.id));
    SURVIVE(reel_upload(scene->stream, temporary, data, sizeof data));
    SURVIVE(reel_fill(scene->stream, reel_slice(temporary, 0, 8), reel_u64(5)));
    SURVIVE(reel_copy(scene->stream, device, temporary));
    SURVIVE(reel_copy(scene->stream, host, device));
    SURVIVE(reel_buffer_sync(host));
    SURVIVE(reel_buffer_get_address(host, (void **)&address));
    EXPECT(address[0] == 5 && address[WORDS - 1] == 77);
    SURVIVE(reel_buffer_wrap(scene->device, address, 8, count_call, &releases, &wrapped));
    EXPECT(word_in(scene, wrapped, 0) == 5);
    ONCE(reel_release(wrapped.id));
    SURVIVE(reel_device_sync(scene->device));
    EXPECT(releases == 1);
}

STAGE(ordering, 0) {
    reel_stream other;
    reel_event start, end;
    double seconds = -1;
    int calls = 0;
    MAKE(other, reel_stream_create(scene->device, &(reel_stream_options){.priority = 1}, &other));
    MAKE(start, reel_event_create(scene->device, REEL_EVENT_TIMED, &start));
    MAKE(end, reel_event_create(scene->device, REEL_EVENT_TIMED, &end));
    SURVIVE(reel_stream_record(scene->stream, start));
    SURVIVE(reel_fill(scene->stream, word_of(scene->words, 0), reel_i32(3)));
    SURVIVE(reel_copy(other, word_of(scene->words, 1), word_of(scene->words, 0)));
    SURVIVE(reel_call(other, count_call, &calls, (reel_arg[]){reel_inout(scene->words), reel_auto(scene->words)}, 2));
    SURVIVE(reel_stream_wait(other, start));
    SURVIVE(reel_stream_record(other, end));
    SURVIVE(reel_event_poll(start, REEL_FOREVER));
    SURVIVE(reel_event_sync(end));
    SURVIVE(reel_event_elapsed(start, end, &seconds));
    SURVIVE(reel_stream_sync(other));
    EXPECT(seconds >= 0 && calls == 1 && word_in(scene, scene->words, 1) == 3);
}

static void use_module(const struct scene *scene, reel_module module) {
    reel_kernel add;
    reel_kernel_info info;
    reel_buffer total;
    void *words;
    SURVIVE(reel_module_get_kernel(module, "add", &add));
    SURVIVE(reel_kernel_get_info(add, &info));
    SURVIVE(reel_kernel_get_shape(add, &(reel_shape){0}));
    SURVIVE(reel_module_get_variable(module, "total", &total));
    reel_arg arguments[] = {reel_out(total), reel_in(scene->words), reel_bytes(&(uint32_t){6}, 4),
                            reel_also(reel_in(scene->words))};
    SURVIVE(reel_launch(scene->stream, add, reel_cover(1, 1), arguments, COUNT_OF(arguments)));
    EXPECT(info.parameters == 3 && word_in(scene, total, 0) == 6);
    SURVIVE(reel_buffer_get_address(scene->words, &words));
    SURVIVE(reel_launch_raw(scene->stream, add, reel_grid(1, 1, 1, 1, 1, 1), (void *[]){&words, &words, &(int){2}}));
    EXPECT(word_in(scene, scene->words, 0) == 2);
}

/* Outside the heap, so that reading it is no part of a stage. */
static const char *text_of(const char *path) {
    static char text[2048];
    FILE *file = fopen(path, "r");
    CHECK(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    CHECK(feof(file) && fclose(file) == 0);
    return text;
}

STAGE(opening_a_module, 0) {
    reel_module module;
    MAKE(module, reel_module_open(scene->device, scene->target == ON_CPU ? KERNELS_CU : KERNELS_PTX, NULL, &module));
    use_module(scene, module);
}

STAGE(compiling_a_module, 0) {
    const char *source = text_of(scene->target == ON_STANDIN ? KERNELS_PTX : KERNELS_CU);
    reel_compile_options options = {.flags = (const char *[]){"-DUNUSED=1", NULL},
                                    .kernels = (const char *[]){"add", NULL}};
    reel_module module;
    MAKE(module, reel_module_compile(scene->device, source, &options, &module));
}

static void compile_anew(struct scene *scene) {
    static size_t compilations;
    struct numeral flag = numeral("-DNUMBER=", compilations++);
    reel_compile_options options = {.flags = (const char *[]){flag.text, NULL}};
    reel_module module;
    MAKE(module, reel_module_compile(scene->device, text_of(KERNELS_PTX), &options, &module));
}

TEST_ALONE(filling_the_cache_survives_every_failure) {
    if (use_target() != ON_STANDIN) test_skip("a real compiler is too slow to run for every N");
    enter_scratch();
    sweep(compile_anew, 0);
}

STAGE(loading_a_module, NEEDS_CUDA) {
    const char *image = text_of(KERNELS_PTX);
    reel_module module;
    MAKE(module, reel_module_load(scene->device, image, strlen(image), &module));
}

STAGE(describing_a_kernel, 0) {
    reel_module module;
    reel_kernel add;
    reel_kernel_description *description;
    MAKE(module, reel_module_open(scene->device, scene->target == ON_CPU ? KERNELS_CU : KERNELS_PTX, NULL, &module));
    SURVIVE(reel_module_get_kernel(module, "add", &add));
    SURVIVE(reel_kernel_describe(add, &description));
    EXPECT(description->parameter_count == 3 && description->parameters[0].access & REEL_ACCESS_WRITE);
    free(description);
}

STAGE(describing_a_file_and_dependencies, NEEDS_NO_DEVICE) {
    reel_file_description *description;
    reel_dependency_info info;
    SURVIVE(reel_file_describe(KERNELS_PTX, NULL, &description));
    EXPECT(description->kernel_count == 2);
    free(description);
    if (scene->target == ON_CPU) return;
    for (size_t i = 0; i < 2; i++) { /* the driver, and NVRTC, which depends on it */
        SURVIVE(reel_dependency_get_info(i, &info));
        EXPECT(*info.path || *info.problem);
    }
}

/* The stand-in draws nothing, so there this checks only the statuses. */
STAGE(drawing, 0) {
    reel_rng rng;
    MAKE(rng, reel_rng_create(scene->device, 1, &rng));
    SURVIVE(reel_rng_bits(scene->stream, rng, word_of(scene->words, 0)));
    SURVIVE(reel_rng_uniform(scene->stream, rng, REEL_F32, word_of(scene->words, 2)));
    SURVIVE(reel_rng_normal(scene->stream, rng, REEL_F32, 0, 1, word_of(scene->words, 3)));
    SURVIVE(reel_rng_seek(scene->stream, rng, 1, 0));
    SURVIVE(reel_rng_bits(scene->stream, rng, word_of(scene->words, 1)));
    uint32_t first = word_in(scene, scene->words, 0), again = word_in(scene, scene->words, 1);
    EXPECT(first == again && (first || scene->target == ON_STANDIN));
}

/* A refusal stays one, or gives way to the failure. */
STAGE(refusing, NEEDS_KERNEL) {
    reel_arg arguments[] = {reel_null(), reel_i64(1), reel_f64(1), reel_f32(1)};
    reel_status status = reel_launch(scene->stream, scene->add, ONE_THREAD, arguments, COUNT_OF(arguments));
    EXPECT(status == REEL_INVALID || ONCE(status));
    SURVIVE(scene_add(scene, scene->stream, 0, 0, reel_u32(1)));
    EXPECT(word_in(scene, scene->words, 0) == 1);
}
