/* From text, bytes and files to a module, and what is refused on the way. */
#include "forms.h"

#include <sys/mman.h>
#include <unistd.h>

#define AFFINE_SOURCE                                                                                                  \
    "extern \"C\" __global__ void affine(unsigned *to, const unsigned *from, unsigned a, unsigned b, unsigned n) {\n"  \
    "    if (threadIdx.x < n) to[threadIdx.x] = from[threadIdx.x] * a + \\\n b;\n}"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static reel_module module; /* the result of the next two */

/* Through a file whose name ends in `suffix`. */
static reel_status open_bytes(struct fixture f, const char *suffix, const void *bytes, size_t size) {
    char path[128];
    snprintf(path, sizeof path, "/tmp/reel-module-XXXXXX%s", suffix);
    int file = mkstemps(path, (int)strlen(suffix));
    CHECK(file >= 0 && write(file, bytes, size) == (ssize_t)size && close(file) == 0);
    reel_status status = reel_module_open(f.device, path, NULL, &module);
    CHECK(unlink(path) == 0);
    return status;
}

/* From memory that ends at a page which cannot be read, and which is gone after the call. */
static reel_status load_bytes(struct fixture f, const void *bytes, size_t size) {
    size_t page = (size_t)getpagesize(), room = (size / page + 1) * page;
    char *pages = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + room, page, PROT_NONE) == 0);
    reel_status status = reel_module_load(f.device, memcpy(pages + room - size, bytes, size), size, &module);
    CHECK(munmap(pages, room + page) == 0);
    return status;
}

static reel_status load_text(struct fixture f, const char *text) {
    return load_bytes(f, text, strlen(text));
}

/* A sound image runs on a GPU. The CPU device knows it for an image, and says so. */
static void check_loaded(struct fixture f, reel_status status) {
    if (f.is_gpu) {
        CHECK_OK(status);
        check_affine(f, module);
    } else {
        CHECK_FAILS(status, REEL_UNSUPPORTED, "CUDA source only");
    }
}

static void check_damaged(struct fixture f, reel_status status, const char *words) {
    CHECK_FAILS(status, f.is_gpu ? REEL_INVALID : REEL_UNSUPPORTED, f.is_gpu ? words : "CUDA source only");
    CHECK_EQUAL(module.id, 0);
}

/* As some editors save it: with a byte-order mark and CRLF. To free(). */
static char *as_saved(const char *text) {
    char *saved = allocate(2 * strlen(text) + 3), *next = stpcpy(saved, BYTE_ORDER_MARK);
    for (; *text; *next++ = *text++)
        if (*text == '\n') *next++ = '\r';
    return saved;
}

TEST(ptx_is_known_by_its_content) {
    static const char ptx[] = "// A comment comes first.\n/* And another. */\n" AFFINE_PTX;
    struct fixture f = fixture_open();
    check_loaded(f, open_bytes(f, ".cu", ptx, strlen(ptx)));
    fixture_close(f);
}

TEST(cubins_and_fatbins_are_known_by_their_content) {
    need_nvcc();
    struct fixture f = fixture_open();
    const char *names[] = {"all.fatbin", f.is_gpu ? cubin_for(f) : "sm_90.cubin"};
    for (size_t i = 0; i < COUNT_OF(names) && names[i]; i++) {
        struct image image = read_image(names[i]);
        check_loaded(f, open_bytes(f, ".ptx", image.bytes, image.size));
        check_loaded(f, load_bytes(f, image.bytes, image.size + 1)); /* at an odd address */
        free(image.bytes);
    }
    fixture_close(f);
}

TEST(source_is_known_by_its_content_however_it_was_saved) {
    struct fixture f = fixture_open();
    char *source = as_saved("// .version 7.0, café\n" AFFINE_SOURCE);
    CHECK_OK(open_bytes(f, " \"café\" $x.ptx", source, strlen(source) + 1));
    check_affine(f, module);
    CHECK_OK(reel_module_compile(f.device, source, &(reel_compile_options){.name = "café.cu"}, &module));
    check_affine(f, module);
    free(source);
    fixture_close(f);
}

TEST(ptx_loads_however_it_ends_or_was_saved) {
    struct fixture f = fixture_open();
    char *saved = as_saved("// café\n" AFFINE_PTX "\n.file 1 \"café.cu\"\n");
    check_loaded(f, load_text(f, AFFINE_PTX));
    check_loaded(f, load_bytes(f, AFFINE_PTX, sizeof AFFINE_PTX));
    check_loaded(f, load_text(f, saved));
    check_loaded(f, open_bytes(f, "café.ptx", saved, strlen(saved)));
    free(saved);
    fixture_close(f);
}

TEST(a_nul_in_the_middle_of_text_is_refused) {
    static const char ptx[] = AFFINE_PTX_WITH("7.0\0", "sm_70", ""), source[] = "int a;\0int b;";
    struct fixture f = fixture_open();
    check_damaged(f, load_bytes(f, ptx, sizeof ptx), "NUL at byte 12");
    CHECK_FAILS(open_bytes(f, ".cu", source, sizeof source), REEL_INVALID, "reel-module-", "byte 6 is a NUL");
    static const char wide[] = "\xff\xfe/\0/\0\n";
    CHECK_FAILS(open_bytes(f, ".cu", wide, sizeof wide), REEL_INVALID, "UTF-16", "save it as UTF-8");
    CHECK_FAILS(load_bytes(f, wide, sizeof wide), REEL_INVALID, "UTF-16", "save it as UTF-8");
    fixture_close(f);
}

TEST(a_cut_off_cubin_or_fatbin_is_refused) {
    static const char *const names[] = {"sm_90.cubin", "all.fatbin"};
    need_nvcc();
    struct fixture f = fixture_open();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct image image = read_image(names[i]);
        const size_t cuts[] = {4, 15, 64, 1000, image.size / 2, image.size - 1};
        for (size_t j = 0; j < COUNT_OF(cuts); j++) check_damaged(f, load_bytes(f, image.bytes, cuts[j]), "cut off");
        CHECK_FAILS(load_bytes(f, image.bytes, 3), REEL_INVALID, "3 bytes are not PTX");
        free(image.bytes);
    }
    fixture_close(f);
}

TEST(ptx_that_is_newer_than_the_driver) {
    struct fixture f = fixture_open();
    fixture_need_gpu(f);
    CHECK_FAILS(load_text(f, AFFINE_PTX_WITH("99.9", "sm_70", "")), REEL_UNSUPPORTED, "version 99.9",
                numeral("made for CUDA ", (size_t)fixture_info(f).driver_version / 1000).text);
    check_loaded(f, load_text(f, AFFINE_PTX));
    fixture_close(f);
}

TEST(ptx_for_a_newer_chip) {
    struct fixture f = fixture_open();
    fixture_need_gpu(f);
    reel_device_info info = fixture_info(f);
    if (info.compute_capability >= 120 || info.driver_version < 12080) {
        fixture_close(f);
        test_skip("needs a chip before sm_120, and a driver that knows that one");
    }
    CHECK_FAILS(load_text(f, AFFINE_PTX_WITH("8.7", "sm_120", "")), REEL_UNSUPPORTED, "PTX is for sm_120",
                numeral("this GPU is an sm_", (size_t)info.compute_capability).text);
    fixture_close(f);
}

TEST(ptx_with_a_syntax_error) {
    struct fixture f = fixture_open();
    fixture_need_gpu(f);
    CHECK_FAILS(load_text(f, AFFINE_PTX_WITH("7.0", "sm_70", "mov.u32 %r0 %r1;")), REEL_COMPILE_FAILED,
                "cannot compile the PTX", numeral("line ", PTX_OPENING_LINE).text);
    fixture_close(f);
}

TEST(a_cubin_for_another_chip) {
    need_nvcc();
    struct fixture f = fixture_open();
    fixture_need_gpu(f);
    size_t chip = (size_t)fixture_info(f).compute_capability;
    struct image image = read_image(chip / 10 == 8 ? "sm_90.cubin" : "sm_80.cubin");
    CHECK_FAILS(load_bytes(f, image.bytes, image.size), REEL_UNSUPPORTED,
                numeral("the cubin has code for sm_", chip / 10 == 8 ? 90 : 80).text,
                numeral("this GPU is an sm_", chip).text);
    free(image.bytes);
    fixture_close(f);
}

TEST(what_is_no_module_is_refused) {
    struct fixture f = fixture_open();
    CHECK_FAILS(load_text(f, AFFINE_SOURCE), REEL_INVALID, "source goes to reel_module_compile");
    CHECK_FAILS(load_text(f, ""), REEL_INVALID, "0 bytes");
    CHECK_FAILS(reel_module_open(f.device, MODULES_DIR "absent.cu", NULL, &module), REEL_NOT_FOUND, "absent.cu");
    CHECK_FAILS(reel_module_open(f.device, MODULES_DIR "headers", NULL, &module), REEL_IO_FAILED, "headers");
    check_damaged(f, reel_module_open(f.device, "/proc/self/exe", NULL, &module), "CUDA chip");
    fixture_close(f);
}

TEST(quoted_includes_are_found_beside_their_file_and_flags_reach_the_compiler) {
    static const char *const joined[] = {"-DFIRST=1", "-DSECOND=2", "--use_fast_math", NULL};
    static const char folder[] = MODULES_DIR "headers";
    static const char *const apart[] = {"-D", "FIRST=3", "-D", "SECOND=4", "-I", folder, "-std=c++20", NULL};
    struct fixture f = fixture_open();
    module = open_module(f, MODULES_DIR "including.cu", &(reel_compile_options){.flags = joined, .name = "other.cu"});
    CHECK_EQUAL(mark_of(f, module, "show_flags"), 120);
    CHECK_OK(reel_module_compile(f.device, "#include <outer.cuh>", &(reel_compile_options){.flags = apart}, &module));
    CHECK_EQUAL(mark_of(f, module, "show_flags"), 341);
    fixture_close(f);
}

TEST(a_compile_error_carries_the_log) {
    struct fixture f = fixture_open();
    reel_compile_options options = {.name = "broken.cu"};
    CHECK_FAILS(reel_module_compile(f.device, "\n\n__device__ int a = undeclared;", &options, &module),
                REEL_COMPILE_FAILED, f.is_gpu ? "broken.cu(3)" : "broken.cu:3", "undeclared");
    CHECK_FAILS(reel_module_compile(f.device, "#include \"absent.cuh\"", &options, &module), REEL_COMPILE_FAILED,
                "absent.cuh");
    options.kernels = (const char *const[]){"absent<int>", NULL};
    CHECK_FAILS(reel_module_compile(f.device, AFFINE_SOURCE, &options, &module), REEL_COMPILE_FAILED, "absent");
    fixture_close(f);
}

TEST(bad_compile_options_are_refused) {
    const struct {
        reel_compile_options options;
        const char *words;
    } cases[] = {
        {{.flags = (const char *const[]){"-DA", "other.cu", NULL}}, "\"other.cu\""},
        {{.flags = (const char *const[]){"-I", NULL}}, "-I, needs a value"},
        {{.reserved[1] = 1}, "reserved"},
    };
    struct fixture f = fixture_open();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(reel_module_compile(f.device, AFFINE_SOURCE, &cases[i].options, &module), REEL_INVALID,
                    cases[i].words);
    fixture_close(f);
}

TEST(a_module_may_be_empty) {
    struct fixture f = fixture_open();
    CHECK_FAILS(reel_module_get_kernel(fixture_module(f, ""), "any", &(reel_kernel){0}), REEL_NOT_FOUND, "has none");
    fixture_close(f);
}
