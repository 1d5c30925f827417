/* A slow producer before each kind of load that could run ahead of it, and kernels that share only a variable. */
#include "gpu.h"

#ifdef HAS_CUDA_HEADER
#include <cuda.h>
#include <dlfcn.h>
#endif

enum { ITEMS = 256, BLOCK = 64, BYTES = ITEMS * sizeof(uint32_t), REPLAYS = 3000 };

struct race {
    struct gpu gpu;
    reel_buffer data, sums;
    reel_buffer staged; /* if set, the data is copied there for the consumer */
    const char *producer, *consumer;
    reel_arg source[2]; /* the consumer's arguments after the sums */
    size_t source_count;
};

static struct race open_race(const char *consumer) {
    struct race race = {.gpu = gpu_open(built_by_nvcc("hazards.O3.ptx")), .producer = "produce", .consumer = consumer};
    race.data = gpu_buffer(&race.gpu, BYTES);
    race.sums = gpu_buffer(&race.gpu, BYTES);
    return race;
}

static void queue_round(const struct race *race) {
    reel_stream stream = race->gpu.stream;
    reel_shape shape = reel_cover(ITEMS, BLOCK);
    CHECK_OK(REEL_LAUNCH(stream, gpu_kernel(&race->gpu, race->producer), shape, reel_inout(race->data)));
    if (race->staged.id) CHECK_OK(reel_copy(stream, race->staged, race->data));
    reel_arg args[] = {reel_inout(race->sums), race->source[0], race->source[1]};
    CHECK_OK(reel_launch(stream, gpu_kernel(&race->gpu, race->consumer), shape, args, 1 + race->source_count));
}

/* One stale value in any round changes a sum for good. With no graph, the rounds are eager. */
static void check_rounds(const struct race *race, reel_graph graph) {
    reel_stream stream = race->gpu.stream;
    uint32_t data[ITEMS], sums[ITEMS];
    for (uint32_t i = 0; i < ITEMS; i++) data[i] = i;
    CHECK_OK(reel_upload(stream, race->data, data, BYTES));
    CHECK_OK(reel_fill(stream, race->sums, reel_u32(0)));
    for (int round = 0; round < REPLAYS; round++) {
        if (graph.id) CHECK_OK(reel_graph_launch(stream, graph));
        if (!graph.id) queue_round(race);
    }
    CHECK_OK(reel_download(stream, sums, race->sums, BYTES));
    for (int i = 0; i < ITEMS; i++) {
        uint32_t sum = 0;
        for (int round = 0; round < REPLAYS; round++) {
            data[i] = data[i] * 1664525 + 1013904223;
            sum = sum * 31 + data[i];
        }
        CHECK_THAT(sums[i] == sum, "item %d is wrong when %s", i, graph.id ? "replayed" : "eager");
    }
}

static void check_race(const struct race *race, const char *reason) {
    reel_graph graph;
    CHECK_OK(reel_capture_begin(race->gpu.stream, NULL));
    queue_round(race);
    CHECK_OK(reel_capture_end(race->gpu.stream, &graph));
    check_rounds(race, (reel_graph){0});
    check_rounds(race, graph);
    if (!race->staged.id) {
        check_early_starts(graph, race->consumer, reason);
        return;
    }
    char *picture;
    CHECK_EQUAL(info_of(graph).early_starts, 1); /* the copy's */
    CHECK_OK(reel_graph_dot(graph, &picture));
    CHECK_CONTAINS(picture, reason);
    free(picture);
}

static void check_pointer_race(const char *consumer) {
    struct race race = open_race(consumer);
    race.source[race.source_count++] = reel_in(race.data);
    check_race(&race, NULL);
    CHECK_OK(reel_device_close(race.gpu.device));
}

TEST(a_restricted_pointer_sees_the_slow_producer) {
    check_pointer_race("consume_restricted");
}

TEST(ldg_sees_the_slow_producer) {
    check_pointer_race("consume_ldg");
}

TEST(ldg_in_a_callee_sees_the_slow_producer) {
    check_pointer_race("consume_in_callee");
}

TEST(a_bulk_copy_sees_the_slow_producer) {
    check_pointer_race("consume_bulk");
}

TEST(a_load_before_a_kernels_own_wait_sees_a_producer_that_triggers_at_once) {
    struct race race = open_race("consume_before_own_wait");
    race.producer = "produce_after_own_trigger";
    race.source[race.source_count++] = reel_in(race.data);
    check_race(&race, NULL);
    CHECK_OK(reel_device_close(race.gpu.device));
}

TEST(a_constant_sees_the_slow_producer) {
    struct race race = open_race("consume_constant");
    CHECK_OK(reel_module_get_variable(race.gpu.module, "table", &race.data));
    check_race(&race, "reads constants");
    CHECK_OK(reel_device_close(race.gpu.device));
}

TEST(a_constant_sees_a_copy_from_the_slow_producer) {
    struct race race = open_race("consume_constant");
    CHECK_OK(reel_module_get_variable(race.gpu.module, "table", &race.staged));
    check_race(&race, "reads constants");
    CHECK_OK(reel_device_close(race.gpu.device));
}

TEST(a_texture_sees_the_slow_producer) {
#ifdef HAS_CUDA_HEADER
    struct race race = open_race("consume_texture");
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *address;
    CHECK(driver);
    __typeof__(cuTexObjectCreate) *create = dlsym(driver, "cuTexObjectCreate");
    __typeof__(cuTexObjectDestroy) *destroy = dlsym(driver, "cuTexObjectDestroy");
    CHECK(create && destroy);

    /* A texture's memory needs more alignment than a buffer promises. */
    enum { ALIGNMENT = 512 };
    reel_buffer room = gpu_buffer(&race.gpu, BYTES + ALIGNMENT);
    CHECK_OK(reel_buffer_get_address(room, &address));
    size_t offset = -(uintptr_t)address % ALIGNMENT;
    race.data = reel_slice(room, offset, BYTES);
    CUDA_RESOURCE_DESC memory = {.resType = CU_RESOURCE_TYPE_LINEAR,
                                 .res.linear = {(uintptr_t)address + offset, CU_AD_FORMAT_UNSIGNED_INT32, 1, BYTES}};
    CUtexObject texture;
    CHECK_OK(reel_device_make_current(race.gpu.device));
    CHECK_EQUAL(create(&texture, &memory, &(CUDA_TEXTURE_DESC){.flags = CU_TRSF_READ_AS_INTEGER}, NULL), CUDA_SUCCESS);

    race.source[race.source_count++] = reel_u64(texture);
    race.source[race.source_count++] = reel_also(reel_in(race.data));
    check_race(&race, "reads a texture");
    CHECK_EQUAL(destroy(texture), CUDA_SUCCESS);
    CHECK_OK(reel_device_close(race.gpu.device));
    dlclose(driver);
#else
    test_skip("cuda.h was not found when the tests were built");
#endif
}

static void check_tensor_map_race(const char *consumer, bool in_parameter) {
#ifdef HAS_CUDA_HEADER
    struct race race = open_race(consumer);
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *address;
    CHECK(driver);
    __typeof__(cuTensorMapEncodeTiled) *encode = dlsym(driver, "cuTensorMapEncodeTiled");
    CHECK(encode);
    CUtensorMap map;
    CHECK_OK(reel_buffer_get_address(race.data, &address));
    CHECK_OK(reel_device_make_current(race.gpu.device));
    CHECK_EQUAL(encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 1, address, (cuuint64_t[]){ITEMS}, (cuuint64_t[]){BYTES},
                       (cuuint32_t[]){BLOCK}, (cuuint32_t[]){1}, CU_TENSOR_MAP_INTERLEAVE_NONE,
                       CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
                CUDA_SUCCESS);

    reel_buffer room = gpu_buffer(&race.gpu, 2 * sizeof map);
    CHECK_OK(reel_buffer_get_address(room, &address));
    reel_buffer stored = reel_slice(room, -(uintptr_t)address % sizeof map, sizeof map);
    CHECK_OK(reel_upload(race.gpu.stream, stored, &map, sizeof map));
    race.source[race.source_count++] = in_parameter ? reel_bytes(&map, sizeof map) : reel_in(stored);
    race.source[race.source_count++] = reel_also(reel_in(race.data));
    check_race(&race, NULL);
    CHECK_OK(reel_device_close(race.gpu.device));
    dlclose(driver);
#else
    (void)consumer, (void)in_parameter;
    test_skip("cuda.h was not found when the tests were built");
#endif
}

TEST(a_tensor_map_in_a_parameter_sees_the_slow_producer) {
    check_tensor_map_race("consume_map_in_parameter", true);
}

TEST(a_fenced_tensor_map_in_global_memory_sees_the_slow_producer) {
    check_tensor_map_race("consume_fenced_map", false);
}

static void check_tally(const char *image, const char *reader) {
    enum { STEPS = 32 };
    struct gpu gpu = gpu_open(built_by_nvcc(image));
    uint32_t seen[STEPS], tally = 0;
    reel_buffer out = gpu_buffer(&gpu, sizeof seen);
    reel_graph graph;
    CHECK_OK(reel_capture_begin(gpu.stream, NULL));
    for (size_t i = 0; i < STEPS; i++) {
        reel_buffer slot = reel_slice(out, i * sizeof *seen, sizeof *seen);
        CHECK_OK(reel_launch(gpu.stream, gpu_kernel(&gpu, "raise_tally"), reel_cover(1, 1), NULL, 0));
        CHECK_OK(REEL_LAUNCH(gpu.stream, gpu_kernel(&gpu, reader), reel_cover(1, 1), reel_out(slot)));
    }
    CHECK_OK(reel_capture_end(gpu.stream, &graph));
    for (int round = 0; round < 20; round++) {
        CHECK_OK(reel_graph_launch(gpu.stream, graph));
        CHECK_OK(reel_download(gpu.stream, seen, out, sizeof seen));
        for (size_t i = 0; i < STEPS; i++) {
            tally = tally * 3 + 1;
            CHECK_EQUAL(seen[i], tally);
        }
    }
    CHECK_OK(reel_device_close(gpu.device));
}

TEST(kernels_that_share_only_a_variable_keep_their_order) {
    check_tally("hazards.O3.ptx", "read_tally");
}

TEST(kernels_that_share_a_variable_through_a_stored_pointer_keep_their_order) {
    check_tally("hazards.O3.ptx", "read_tally_through_pointer");
}

TEST(kernels_of_a_fatbin_that_share_only_a_variable_keep_their_order) {
    check_tally("hazards.fatbin", "read_tally");
}
