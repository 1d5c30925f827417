/* Which PTX of an image the running code was made from. */
#include "fatbins.h"
#include "image/unpack.h"

#define PLAIN PTX_FOR("sm_90")

/* Works on a copy at an odd address with nothing behind it, so that a sanitizer sees any read past the end. */
static struct found_ptx find(struct image image, struct code_target target) {
    struct found_ptx found;
    char *copy = malloc(image.size + 1);
    CHECK(copy);
    memcpy(copy + 1, image.bytes, image.size);
    CHECK_OK(rl_image_find_ptx((struct image){copy + 1, image.size}, target, &found));
    free(copy);
    return found;
}

static struct found_ptx find_in_file(const char *name, struct code_target target) {
    struct blob file;
    CHECK_OK(rl_file_read(built_by_nvcc(name), 1 << 20, &file));
    struct found_ptx found = find((struct image){file.bytes, file.size}, target);
    free(file.bytes);
    return found;
}

static struct found_ptx find_with_options(const char *options) {
    return find(FATBIN(PTX(90, PLAIN, .options = options)), SM_90);
}

TEST(plain_ptx_serves_its_own_architecture) {
    CHECK_PTX(find(text_image(PLAIN), SM_90), PLAIN);
    CHECK_PTX(find((struct image){PLAIN, sizeof PLAIN}, (struct code_target){90, 100}), PLAIN);
    CHECK_PTX(find(text_image("// .target sm_80\n" PTX_FOR("texmode_independent, sm_90a")), SM_90), "sm_90a");
    CHECK_OBSTACLE(find(text_image(PTX_FOR("sm_80") "// .target sm_90"), SM_90), "another architecture");
    CHECK_OBSTACLE(find(text_image(PTX_FOR("sm_90, debug")), SM_90), "debugging");
    CHECK_OBSTACLE(find(text_image(ELFMAG), SM_90), "from a cubin");
    CHECK_OBSTACLE(find(text_image("int main() {}"), SM_90), "format");
    CHECK_OBSTACLE(find(text_image(""), SM_90), "format");
}

TEST(the_entry_is_that_of_the_architecture_compiled_for) {
    struct image several = FATBIN(PTX(75, PTX_FOR("sm_75")), CUBIN(80), PTX(80, PTX_FOR("sm_80")), PTX(90, PLAIN));
    CHECK_PTX(find(several, SM_90), "sm_90");
    CHECK_PTX(find(several, (struct code_target){80, 86}), "sm_80");
    CHECK_PTX(find(several, (struct code_target){75, 75}), "sm_75");
    struct found_ptx found = find(FATBIN(CUBIN(90), PTX(80, PTX_FOR("sm_80"))), SM_90);
    CHECK_OBSTACLE(found, "no PTX");
    CHECK_CONTAINS(found.obstacle.remedy, "CMAKE_CUDA_ARCHITECTURES");
    CHECK_OBSTACLE(find(FATBIN(PTX(90, PTX_FOR("sm_80"))), SM_90), "damaged");
}

TEST(the_ptx_has_the_suffix_of_the_cubin) {
    const struct made_entry plain = PTX(90, PLAIN), special = PTX(90, PTX_FOR("sm_90a"), .flags = FOR_A);
    CHECK_PTX(find(FATBIN(plain, CUBIN(90, .flags = FOR_A), special), SM_90), "sm_90a");
    CHECK_PTX(find(FATBIN(special, CUBIN(90), plain), SM_90), "sm_90\n");
    CHECK_OBSTACLE(find(FATBIN(plain, CUBIN(90, .flags = FOR_A)), SM_90), "different targets");
    CHECK_OBSTACLE(find(FATBIN(special, CUBIN(90)), SM_90), "different targets");
    CHECK_OBSTACLE(find(FATBIN(plain, CUBIN(90), CUBIN(90, .flags = FOR_A)), SM_90), "several builds");
    CHECK_OBSTACLE(find(FATBIN(plain, special), SM_90), "several builds");
    CHECK_PTX(find(FATBIN(plain, CUBIN(90, .flags = FOR_A), special), (struct code_target){90, 100}), "sm_90\n");
}

TEST(a_family_target_serves_its_family) {
    struct image image =
        FATBIN(PTX(100, PTX_FOR("sm_100")), CUBIN(100, .flags = FOR_F), PTX(100, PTX_FOR("sm_100f"), .flags = FOR_F));
    CHECK_PTX(find(image, (struct code_target){100, 103}), "sm_100f");
    CHECK_PTX(find(image, (struct code_target){100, 120}), "sm_100\n");
}

TEST(options_are_ignored_passed_on_or_an_obstacle) {
    struct found_ptx found = find_with_options("-v --fmad=false --maxrregcount 32 -warn-spills -O3 --opt-level 3 ");
    CHECK(found.forbids_fusing && found.max_registers == 32);
    CHECK_PTX(found, PLAIN);
    found = find_with_options(" --fmad false -fmad true --generate-line-info");
    CHECK(!found.forbids_fusing && !found.max_registers);
    CHECK_PTX(found, PLAIN);
    const char *const others[] = {"-O1", "-O 2", "-v -dlcm=cg", "--fmad", "-maxrregcount=many", "v", "-Ofc max"};
    for (size_t i = 0; i < COUNT_OF(others); i++) CHECK_OBSTACLE(find_with_options(others[i]), "an option");
    CHECK_OBSTACLE(find_with_options("--compile-only  "), "relocatable");
    CHECK_OBSTACLE(find_with_options(" -g --dont-merge-basicblocks"), "debugging");
    CHECK_OBSTACLE(find(FATBIN(PTX(90, PLAIN), {ENTRY_LTO, 90, .text = PLAIN}), SM_90), "relocatable");
}

TEST(the_notes_of_the_cubin_must_agree) {
    const struct made_entry ptx = PTX(90, PLAIN);
    CHECK_PTX(find(FATBIN(ptx, CUBIN(90, "-arch sm_90 -m 64 ", .made_from = 90)), SM_90), PLAIN);
    CHECK_OBSTACLE(find(FATBIN(ptx, CUBIN(90, "-Ofc max -arch sm_90")), SM_90), "an option");
    CHECK_OBSTACLE(find(FATBIN(ptx, CUBIN(90, "-arch sm_90 -fmad false")), SM_90), "not assembled from");
    CHECK_OBSTACLE(find(FATBIN(ptx, CUBIN(90, .made_from = 80)), SM_90), "not assembled from");
}

TEST(a_packed_entry_must_have_its_stated_size) {
    const uint64_t packings[] = {LZ4, ZSTD};
    for (size_t i = 0; i < COUNT_OF(packings); i++) {
        struct made_entry entry = PTX(90, PLAIN, .flags = packings[i]);
        CHECK_PTX(find(FATBIN(entry), SM_90), PLAIN);
        entry.stated_size = sizeof PLAIN - 1;
        CHECK_OBSTACLE(find(FATBIN(entry), SM_90), "damaged");
        entry.stated_size = sizeof PLAIN + 1;
        CHECK_OBSTACLE(find(FATBIN(entry), SM_90), "damaged");
        entry.stated_size = MAX_UNPACKED_BYTES + 1;
        CHECK_OBSTACLE(find(FATBIN(entry), SM_90), "256 MiB");
    }
}

TEST(a_fatbin_that_is_cut_off_is_an_obstacle) {
    struct image image = FATBIN(PTX(90, PLAIN, .flags = ZSTD), CUBIN(90));
    CHECK_PTX(find(image, SM_90), PLAIN);
    while (image.size--) CHECK_OBSTACLE(find(image, SM_90), "damaged");
}

TEST_ALONE(a_missing_library_is_named_with_its_package) {
    setenv("REEL_LIBZSTD", "/nowhere", 1);
    setenv("REEL_LIBLZ4", "/nowhere", 1);
    struct found_ptx found = find(FATBIN(PTX(90, PLAIN, .flags = ZSTD)), SM_90);
    CHECK_OBSTACLE(found, "libzstd.so.1");
    CHECK_CONTAINS(found.obstacle.remedy, "libzstd1");
    found = find(FATBIN(PTX(90, PLAIN, .flags = LZ4)), SM_90);
    CHECK_OBSTACLE(found, "liblz4.so.1");
    CHECK_CONTAINS(found.obstacle.remedy, "liblz4-1");
    CHECK_PTX(find(FATBIN(PTX(90, PLAIN)), SM_90), PLAIN);
}

static void check_not_measured(const void *loaded, const char *cause) {
    struct found_ptx found = {0};
    bool is_static;
    CHECK_EQUAL(rl_image_measure(loaded, &is_static, &found.obstacle).size, 0);
    CHECK_OBSTACLE(found, cause);
}

TEST(an_image_is_measured_by_its_headers) {
    struct image fatbin = FATBIN(CUBIN(90), PTX(90, PLAIN));
    struct fatbin_wrapper wrapper = {0x466243b1, 1, fatbin.bytes, NULL};
    struct obstacle obstacle;
    bool is_static;
    struct image measured = rl_image_measure(&wrapper, &is_static, &obstacle);
    CHECK(measured.bytes == fatbin.bytes && measured.size == fatbin.size && is_static && !obstacle.cause);
    CHECK(rl_image_measure(fatbin.bytes, &is_static, &obstacle).size == fatbin.size && !is_static);
    CHECK_EQUAL(rl_image_measure(PLAIN, &is_static, &obstacle).size, sizeof PLAIN);
    wrapper.version = 2;
    check_not_measured(&wrapper, "relocatable");
    check_not_measured(FATBIN(CUBIN(90)).bytes, "no PTX");
    check_not_measured(ELFMAG, "from a cubin");
    check_not_measured("", "format");
    check_not_measured(NULL, "format");
}

TEST(the_fatbins_of_nvcc_are_read_alike) {
    CHECK_PTX(find_in_file("suffix.fatbin", SM_90), ".target sm_90a\n");
    CHECK_PTX(find_in_file("suffix.fatbin", (struct code_target){90, 100}), ".target sm_90\n");
    CHECK_OBSTACLE(find_in_file("debug.fatbin", SM_90), "debugging");
    struct found_ptx found = find_in_file("options.fatbin", SM_90);
    CHECK(found.forbids_fusing && found.max_registers == 40);
    CHECK_PTX(found, ".entry embedded_scale");
}
