/* Sources as people really write them. */
#include "forms.h"
#include "unit/scratch.h"

#define MARK(value) "__global__ void mark(unsigned *out) { *out = " #value "; }\n"
#define FLAGS(...) (&(reel_compile_options){.flags = (const char *const[]){__VA_ARGS__, NULL}})

static uint32_t mark_from(struct fixture f, const char *source, const reel_compile_options *options) {
    reel_module module;
    CHECK_OK(reel_module_compile(f.device, source, options, &module));
    return mark_of(f, module, "mark");
}

TEST(uint_needs_no_include_and_a_source_may_have_its_own) {
    struct fixture f = fixture_open();
    CHECK_EQUAL(mark_from(f, MARK(sizeof(ushort) * 100 + sizeof(uint) * 10 + sizeof(ulong)), NULL), 248);
    CHECK_EQUAL(
        mark_from(f, "typedef unsigned char ulong;\nusing uint = short;\n" MARK(sizeof(ulong) + sizeof(uint)), NULL),
        3);
    static const char *const own[] = {"struct ulong { char a[3]; };", "typedef char ulong[3];",
                                      "namespace my { using ulong = char[3]; }\nusing namespace my;",
                                      "namespace my { using ulong = char[3]; }\nusing my::ulong;",
                                      "enum : char { uint = 3 };\n__device__ char ulong[uint];"};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++) {
        char source[256];
        snprintf(source, sizeof source, "%s\n" MARK(sizeof(ulong)), own[i]);
        CHECK_EQUAL(mark_from(f, source, NULL), 3);
    }
    fixture_close(f);
}

TEST(lines_may_end_in_carriage_returns_alone) {
    struct fixture f = fixture_open();
    CHECK_EQUAL(mark_from(f, "// A comment.\r#define VALUE \\\r 7\r\r" MARK(VALUE), NULL), 7);
    fixture_close(f);
}

TEST(version_tests_see_cuda_12_or_later) {
    struct fixture f = fixture_open();
    const char *source = "#include <cuda.h>\n#include <cuda_runtime.h>\n"
                         "#if CUDA_VERSION >= 12000 && CUDART_VERSION >= 12000 && __CUDACC_VER_MAJOR__ >= 12\n" //
        MARK(1) "#endif\n";
    CHECK_EQUAL(mark_from(f, source, NULL), 1);
    fixture_close(f);
}

TEST(a_version_test_that_leads_outside_the_cpu_devices_subset_takes_its_other_branch) {
    struct fixture f = fixture_open();
    const char *source = "#include <cuda.h>\n#if CUDA_VERSION >= 11080\n#include <cuda_fp8.h>\n#define VALUE 2\n"
                         "#else\n#define VALUE 1\n#endif\n" MARK(VALUE);
    CHECK_EQUAL(mark_from(f, source, NULL), fixture_info(f).is_gpu ? 2 : 1);
    fixture_close(f);
}

TEST_ALONE(a_users_header_is_found_though_reel_has_one_of_its_name) {
    const char *source = "#include \"limits.h\"\n#include <assert.h>\n#include <cuda.h>\n" MARK(A + B + C);
    enter_scratch();
    CHECK(mkdir("own", 0700) == 0);
    struct fixture f = fixture_open();
    reel_module module;
    write_text("any.cu", "#include \"float.h\"\n#ifndef D\n#define D 1\n#endif\n" MARK(D));
    CHECK_EQUAL(mark_of(f, open_module(f, "any.cu", NULL), "mark"), 1);
    write_text("float.h", "#define D 2\n");
    CHECK_EQUAL(mark_of(f, open_module(f, "any.cu", NULL), "mark"), 2);
    write_text("own.cu", source);
    write_text("limits.h", "#define A 100\n");
    write_text("own/assert.h", "#define B 20\n");
    write_text("own/cuda.h", "#define C (INT_MAX % 4)\n");
    CHECK_OK(reel_module_open(f.device, "own.cu", FLAGS("-Iown"), &module));
    CHECK_EQUAL(mark_of(f, module, "mark"), 123);
    fixture_close(f);
}

TEST(host_code_beside_a_kernel_loads_on_a_gpu_and_is_named_on_the_cpu) {
    const char *source = "#include <vector>\n__device__ unsigned bias = 3;\n"
                         "template <int N> __global__ void mark(unsigned *out) { *out = N + bias; }\n"
                         "void launch(std::vector<unsigned *> out) { mark<10><<<1, 1>>>(out[0]); }\n";
    reel_compile_options options = {.kernels = (const char *const[]){"mark<4 * 5>", NULL}};
    reel_module module;
    reel_buffer bias;
    reel_kernel_description *mark;
    need_nvcc();
    struct fixture f = fixture_open();
    reel_status status = reel_module_compile(f.device, source, &options, &module);
    if (f.is_gpu) {
        CHECK_OK(status);
        CHECK_OK(reel_module_get_variable(module, "bias", &bias));
        CHECK_OK(reel_fill(f.stream, bias, reel_u32(4)));
        CHECK(mark_of(f, module, "mark<10>") == 14 && mark_of(f, module, "mark<4 * 5>") == 24);
        CHECK_OK(reel_kernel_describe(fixture_kernel(module, "mark<20>"), &mark));
        CHECK(!mark->untraced && !mark->no_early_start == (fixture_info(f).compute_capability >= 90));
        free(mark);
    } else {
        CHECK_FAILS(status, REEL_COMPILE_FAILED, "source.cu:4", "host code", "__CUDACC_RTC__");
    }
    fixture_close(f);
}

TEST(source_may_use_the_instructions_of_its_own_chip_alone) {
    const char *source = "__global__ void fence(unsigned *out) {\n"
                         "    asm volatile(\"wgmma.fence.sync.aligned;\" ::: \"memory\"); atomicAdd(out, 1); }\n";
    struct fixture f = fixture_open();
    if (!f.is_gpu || fixture_info(f).compute_capability != 90) {
        fixture_close(f);
        test_skip("needs an sm_90");
    }
    reel_kernel fence = fixture_kernel(fixture_module(f, source), "fence");
    IN_BOTH_MANNERS(manner) {
        reel_buffer count = fixture_buffer(f, NULL, 4);
        begin_ops(f, manner);
        for (int i = 0; i < 2; i++) CHECK_OK(REEL_LAUNCH(f.stream, fence, reel_cover(128, 128), reel_inout(count)));
        end_ops(f, manner);
        CHECK_EQUAL(read_word(f, count, 0), 256);
    }
    fixture_close(f);
}
