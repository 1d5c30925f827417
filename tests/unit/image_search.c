/* Finding a module's PTX by its kernels' names, in given images and in loaded libraries. */
#include "fatbins.h"
#include "image/search.h"
#include "scratch.h"

#include <dlfcn.h>
#include <pthread.h>

#define KERNEL(name) ".visible .entry " name "() { ret; }\n"
#define BOTH PTX_FOR("sm_90") KERNEL("embedded_scale") KERNEL("embedded_clear")
#define TIMES_3 ", 3;"
#define TIMES_5 ", 5;"

static _Thread_local int listings;

static reel_status list_both(struct wanted_module *module, const char *const **out, size_t *out_count) {
    static const char *const symbols[] = {"embedded_clear", "embedded_scale"};
    (void)module;
    listings++;
    *out = symbols;
    *out_count = COUNT_OF(symbols);
    return REEL_OK;
}

static struct found_ptx search_for(struct code_target target, const struct image *images, size_t count) {
    struct wanted_module module = {target, "embedded_scale", .list_kernels = list_both};
    struct found_ptx found;
    CHECK_OK(rl_search_ptx(&module, images, count, &found));
    return found;
}

static struct found_ptx search(void) {
    return search_for(SM_90, NULL, 0);
}

#define SEARCH_IN(...)                                                                                                 \
    search_for(SM_90, (const struct image[]){__VA_ARGS__}, COUNT_OF(((const struct image[]){__VA_ARGS__})))

static void *load(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    CHECK_THAT(library, "%s", dlerror());
    return library;
}

static void copy_library(const char *name, const char *path) {
    struct blob file;
    CHECK_OK(rl_file_read(built_by_nvcc(name), 1 << 26, &file));
    unlink(path);
    CHECK_OK(rl_file_write(path, file.bytes, file.size));
    free(file.bytes);
}

TEST(a_miss_names_both_causes_and_lists_no_kernels) {
    listings = 0;
    struct found_ptx found = SEARCH_IN(text_image(PTX_FOR("sm_90") KERNEL("embedded_scale2")));
    CHECK_OBSTACLE(found, "no PTX for it was found");
    CHECK_CONTAINS(found.obstacle.remedy, "-arch=sm_XX");
    CHECK_CONTAINS(found.obstacle.remedy, "reel_import_options.images");
    CHECK_EQUAL(listings, 0);
}

TEST(the_image_must_have_exactly_the_kernels) {
    struct image fewer = text_image(PTX_FOR("sm_90") KERNEL("embedded_scale")), more = text_image(BOTH KERNEL("third"));
    CHECK_OBSTACLE(SEARCH_IN(fewer, more), "no PTX for it was found");
    CHECK_PTX(SEARCH_IN(fewer, text_image(BOTH "// this one"), more), "this one");
}

TEST(only_definitions_count_as_kernels) {
    CHECK_PTX(SEARCH_IN(text_image(BOTH "// .entry a() {}\n/* .entry b() {} */ .file 1 \"/*.entry c() {}\"\n"
                                        ".extern .entry d(.param .u32 x);\n.func e() { ret; }")),
              BOTH);
    CHECK_OBSTACLE(SEARCH_IN(text_image(BOTH ".entry a .pragma \"nounroll\"; { ret; }")), "no PTX for it was found");
}

TEST(twins_are_ambiguous_unless_text_and_options_are_equal) {
    struct image text = text_image(BOTH);
    CHECK_PTX(SEARCH_IN(text, FATBIN(PTX(90, BOTH, .flags = LZ4))), BOTH);
    CHECK_OBSTACLE(SEARCH_IN(text, text_image(BOTH ".global .u32 x;")), "two different images");
    CHECK_OBSTACLE(SEARCH_IN(text, FATBIN(PTX(90, BOTH, .options = "--fmad false"))), "two different images");
    CHECK_OBSTACLE(SEARCH_IN(FATBIN(PTX(90, BOTH, .options = "-O1")), text), "two different images");
    CHECK_OBSTACLE(SEARCH_IN(FATBIN(PTX(90, BOTH, .options = "-O1"))), "an option");
}

TEST(an_image_that_cannot_be_read_may_be_a_twin) {
    CHECK_OBSTACLE(SEARCH_IN(text_image(BOTH), FATBIN(PTX(90, BOTH, .flags = ZSTD, .stated_size = 1 << 30))),
                   "256 MiB");
}

static reel_status fail_to_list(struct wanted_module *module, const char *const **out, size_t *out_count) {
    TRY(list_both(module, out, out_count));
    return REEL_IO_FAILED;
}

TEST(a_failure_to_list_the_kernels_is_passed_on) {
    struct wanted_module module = {SM_90, "embedded_scale", .list_kernels = fail_to_list};
    struct image image = text_image(BOTH);
    struct found_ptx found;
    CHECK_STATUS(rl_search_ptx(&module, &image, 1, &found), REEL_IO_FAILED);
    CHECK(!found.text);
}

TEST_ALONE(the_index_follows_loading_and_unloading) {
    CHECK_OBSTACLE(search(), "no PTX for it was found");
    void *library = load(built_by_nvcc("stripped.so"));
    CHECK_PTX(search(), TIMES_3);
    CHECK_PTX(search_for((struct code_target){90, 100}, NULL, 0), TIMES_3);
    CHECK_OBSTACLE(search_for((struct code_target){80, 90}, NULL, 0), "no PTX for it was found");
    uint64_t unloads = rl_library_unloads();
    dlclose(library);
    CHECK(rl_library_unloads() != unloads);
    library = load(built_by_nvcc("other_factor.so"));
    CHECK_PTX(search(), TIMES_5);
    dlclose(library);
    CHECK_OBSTACLE(search(), "no PTX for it was found");
}

TEST_ALONE(libraries_are_twins_only_if_they_differ) {
    load(built_by_nvcc("stripped.so"));
    enter_scratch();
    copy_library("stripped.so", "copy.so");
    load("./copy.so");
    CHECK_PTX(search(), TIMES_3);
    CHECK_OBSTACLE(SEARCH_IN(text_image(BOTH)), "two different images");
    load(built_by_nvcc("other_factor.so"));
    CHECK_OBSTACLE(search(), "two different images");
}

TEST_ALONE(a_build_with_only_a_cubin_is_a_twin) {
    load(built_by_nvcc("only_cubin.so"));
    CHECK_OBSTACLE(search(), "built without");
    load(built_by_nvcc("stripped.so"));
    CHECK_OBSTACLE(search(), "two different images");
    CHECK_PTX(search_for((struct code_target){90, 100}, NULL, 0), TIMES_3);
}

TEST_ALONE(relocatable_code_is_an_obstacle) {
    load(built_by_nvcc("relocatable.so"));
    CHECK_OBSTACLE(search(), "relocatable");
}

TEST_ALONE(a_library_whose_file_was_replaced_or_deleted_may_be_a_twin) {
    load(built_by_nvcc("stripped.so"));
    enter_scratch();
    for (int deletes = 0; deletes < 2; deletes++) {
        copy_library("other_factor.so", "changing.so");
        void *library = load("./changing.so");
        copy_library("relocatable.so", "changing.so");
        if (deletes) unlink("changing.so");
        CHECK_OBSTACLE(search(), "replaced");
        dlclose(library);
        CHECK_PTX(search(), TIMES_3);
    }
}

TEST_ALONE(a_miss_for_want_of_a_library_says_so) {
    setenv("REEL_LIBZSTD", "/nowhere", 1);
    setenv("REEL_LIBLZ4", "/nowhere", 1);
    load(built_by_nvcc("stripped.so"));
    for (int i = 0; i < 2; i++) CHECK_OBSTACLE(search(), "which is missing");
}

static _Atomic bool is_done;

static void *search_until_done(void *unused) {
    while (!is_done) {
        struct found_ptx found = search();
        if (found.text) {
            CHECK_PTX(found, TIMES_3);
        } else {
            CHECK_OBSTACLE(found, "no PTX for it was found");
        }
    }
    return unused;
}

TEST_ALONE(threads_search_while_a_library_comes_and_goes) {
    const char *path = built_by_nvcc("stripped.so");
#ifdef __SANITIZE_THREAD__
    test_skip("ThreadSanitizer does not see the dynamic loader's lock");
#endif
    pthread_t threads[2];
    for (size_t i = 0; i < COUNT_OF(threads); i++) CHECK(!pthread_create(&threads[i], NULL, search_until_done, NULL));
    for (int i = 0; i < 100; i++) {
        void *library = load(path);
        CHECK_PTX(search(), TIMES_3);
        dlclose(library);
    }
    is_done = true;
    for (size_t i = 0; i < COUNT_OF(threads); i++) pthread_join(threads[i], NULL);
}
