/* Compiling with NVRTC, which needs no GPU. CI also runs this with REEL_NVRTC set to the oldest and the newest. */
#if __has_include(<nvrtc.h>)
#include <nvrtc.h>
#endif

#include "compiling.h"
#include "cuda/assemble.h"
#include "cuda/nvrtc_api.h"
#include "cuda/toolkit.h"

static const struct nvrtc *nvrtc;
static struct toolkit_headers headers;

/* nvcc would hide what NVRTC refuses. */
static void begin(void) {
    nvrtc = need_nvrtc();
    rl_find_toolkit_headers(nvrtc->library->path, rl_nvrtc_version(nvrtc), &headers);
    setenv("REEL_NVCC", "/nowhere", 1);
    enter_scratch();
}

static void begin_with_headers(void) {
    begin();
    if (!headers.count && !getenv("REEL_NVRTC")) test_skip("the toolkit's headers are not installed");
    CHECK(headers.count > 0);
}

TEST(the_declarations_are_those_of_the_toolkit) {
#ifdef __NVRTC_H__
#define X(result, name, ...) CHECK(__builtin_types_compatible_p(__typeof__(nvrtc##name), result(__VA_ARGS__)));
    NVRTC_FUNCTIONS(X)
    CHECK(NVRTC_SUCCESS == 0 && NVRTC_ERROR_OUT_OF_MEMORY == 1);
#else
    test_skip("nvrtc.h is not installed");
#endif
}

TEST_ALONE(a_missing_library_says_what_to_install) {
    setenv("REEL_NVRTC", "/absent/libnvrtc.so", 1);
    CHECK_FAILS(COMPILE(STORE(1)), REEL_UNSUPPORTED, "NVRTC", "install the CUDA toolkit");
}

TEST_ALONE(the_target_suits_the_device) {
    begin();
    struct source source = {.text = STORE(1)};
    check_ptx(compile_for(90, source), ".target sm_90a\n");
    check_ptx(compile_for(91, source), ".target sm_90\n");
    check_ptx(compile_for(79, source), ".target sm_75\n");
    CHECK_FAILS(compile_for(20, source), REEL_UNSUPPORTED, "compute capability 2.0");
    source.flags = LIST("-arch=sm_86");
    check_ptx(compile_for(90, source), ".target sm_86");
    source.flags = LIST("--gpu-architecture=compute_75");
    check_ptx(compile_for(90, source), ".target sm_75");
}

TEST_ALONE(flags_reach_the_compiler_and_the_key) {
    begin();
    check_ptx(COMPILE(STORE(__cplusplus)), "201703");
    check_ptx(COMPILE(STORE(__cplusplus), .flags = LIST("-std=c++14")), "201402");
    check_ptx(COMPILE(STORE(VALUE), .flags = LIST("-DVALUE=1234")), "1234");
    check_ptx(COMPILE(STORE(VALUE), .flags = LIST("-DVALUE=4321", "--use_fast_math")), "4321");
}

TEST_ALONE(instances_are_named_cold_and_warm) {
    begin();
    const char *text = "namespace ns { template <class T> __global__ void scale(T *x) { *x *= 2; } }";
    ino_t entry = 0;
    for (int turn = 0; turn < 2; turn++) {
        check_ptx(COMPILE(text, .kernels = LIST("ns::scale<float>", "ns::scale<int>")), ".entry _ZN2ns5scaleIiEEvPT_");
        CHECK(compiled.symbol_count == 2 && strncmp(compiled.image.bytes, "//", 2) == 0);
        CHECK_CONTAINS(compiled.symbols[0], "_ZN2ns5scaleIfEEvPT_");
        CHECK_CONTAINS(compiled.symbols[1], "_ZN2ns5scaleIiEEvPT_");
        if (turn == 0) entry = only_entry();
    }
    CHECK_EQUAL(only_entry(), entry);
    check_ptx(COMPILE(text, .kernels = LIST("ns::scale<double>")), "scaleId");
}

TEST_ALONE(errors_carry_the_log) {
    begin();
    CHECK_FAILS(COMPILE("\n" STORE(unknown)), REEL_COMPILE_FAILED, "sample.cu(2)", "\"unknown\" is undefined");
    CHECK_FAILS(COMPILE(STORE(1), .kernels = LIST("absent<int>")), REEL_COMPILE_FAILED, "absent");
    CHECK_FAILS(COMPILE(STORE(1), .flags = LIST("--no-such-flag")), REEL_COMPILE_FAILED, "--no-such-flag");
    CHECK_FAILS(COMPILE(STORE(1), .flags = LIST("-dlto")), REEL_COMPILE_FAILED, "ask for no PTX");
    CHECK(!compiled.image.bytes && count_files("cache/*") == 0);
}

#define STANDARD_HEADERS                                                                                               \
    "#include <stdint.h>\n#include <cstdint>\n#include <stddef.h>\n#include <cstddef>\n#include <math.h>\n"            \
    "#include <cmath>\n#include <float.h>\n#include <cfloat>\n#include <limits.h>\n#include <climits>\n"               \
    "#include <stdio.h>\n#include <cstdio>\n#include <cstdlib>\n#include <cstring>\n#include <assert.h>\n"             \
    "#include <cuda_runtime.h>\n"

TEST_ALONE(ordinary_sources_find_the_standard_headers) {
    begin();
    const char *text = STANDARD_HEADERS
        "#if UINTPTR_MAX != UINT64_MAX || FLT_MAX_10_EXP != 38\n#error a test takes the wrong branch\n#endif\n"
        "struct pair { int8_t a; std::uint64_t b; };\n"
        "static_assert(offsetof(pair, b) == 8 && INT32_MIN == INT_MIN && UINT64_C(1) << 63 > INT64_MAX);\n"
        "static_assert(1 + FLT_EPSILON > 1 && 1 + FLT_EPSILON / 2 == 1 && 1 + DBL_EPSILON / 2 == 1);\n"
        "static_assert(sizeof(std::sqrt(2.0f)) == 4);\n"
        "__constant__ float lowest = -INFINITY;\n"
        "__global__ void all(float *x, std::size_t n) {\n"
        "    assert(x != NULL); std::printf(\"%f\", std::exp(x[0]) * M_PI + lowest);\n"
        "    x[1] = FLT_MAX; x[2] = std::isnan(x[3]) ? NAN : INFINITY; }\n";
    check_ptx(COMPILE(text), "__assertfail");
    CHECK(strstr(compiled.image.bytes, "2139095039") || strstr(compiled.image.bytes, "0f7F7FFFFF"));
}

TEST_ALONE(what_needs_no_include_adds_no_variable) {
    begin();
    check_ptx(COMPILE(STORE(__float_as_int(INFINITY)), .flags = LIST("--use_fast_math")), "2139095040");
    check_ptx(COMPILE(STORE(__float_as_int(NAN)), .flags = LIST("-std=c++11")), "2143289344");
    CHECK(!strstr(compiled.image.bytes, "__reel"));
    check_ptx(COMPILE(STORE(sizeof(ushort) * 1000 + sizeof(uint) * 100 + sizeof(ulong))), "2408");
    check_ptx(COMPILE("typedef char ulong;\n" STORE(sizeof(ulong) * 1111)), "1111");
}

TEST_ALONE(a_source_may_have_names_of_its_own_that_nvcc_would_declare) {
    begin_with_headers();
    check_ptx(COMPILE("enum { uint = 1111 };\n" STORE(uint)), "1111");
    check_ptx(COMPILE("namespace { using ulong = char[2222]; }\n" STORE(sizeof(ulong))), "2222");
    check_ptx(COMPILE("#include <cuda.h>\nstruct CUtensorMap { char a[3333]; };\n" STORE(sizeof(CUtensorMap))), "3333");
    check_ptx(COMPILE("#define width 4443\n#include <cuda.h>\n" STORE(width + (CUDA_VERSION >= 12000))), "4444");
    CHECK_FAILS(COMPILE("#include <cuda.h>\n" STORE(sizeof(CUtensorMap) + sizeof(uint) + unknown)), REEL_COMPILE_FAILED,
                "\"unknown\" is undefined", "1 error detected");
}

TEST_ALONE(the_stand_ins_hide_no_header_of_the_users) {
    begin();
    CHECK(mkdir("own", 0700) == 0 && mkdir("own/deep", 0700) == 0);
    write_text("limits.h", "#define A 1000\n");
    write_text("own/math.h", "#include \"deep/inner.h\"\n");
    write_text("own/deep/inner.h", "#include \"stdint.h\"\n#include <stdint.h>\n");
    write_text("own/deep/stdint.h", "#define B 200\n");
    const char *text = "#include \"limits.h\"\n#include <math.h>\n" STORE(A + B + sizeof(int32_t));
    check_ptx(COMPILE(text, .folder = ".", .flags = LIST("-Iown")), "1204");
}

TEST_ALONE(cuda_h_is_that_of_nvrtcs_own_toolkit_even_if_its_folder_is_named) {
    char wanted[32], flag[PATH_MAX + 2];
    const char *text = "#include <cuda.h>\n#include <stdio.h>\n" STORE(CUDA_VERSION * 1000 + sizeof(CUtensorMap));
    begin_with_headers();
    snprintf(wanted, sizeof wanted, "%d128", rl_nvrtc_version(nvrtc));
    snprintf(flag, sizeof flag, "-I%s", headers.folders[0]);
    check_ptx(COMPILE(text), wanted);
    check_ptx(COMPILE(text, .flags = LIST(flag, "-I/usr/include")), wanted);
}

TEST_ALONE(libcudacxx_compiles_before_and_after_the_standard_headers) {
#define LIBCUDACXX                                                                                                     \
    "#include <cuda/std/cstdint>\n#include <cuda/std/limits>\n#include <cuda/std/array>\n#include <cuda/atomic>\n"
    begin_with_headers();
    check_ptx(COMPILE(LIBCUDACXX STANDARD_HEADERS STORE(cuda::std::numeric_limits<int16_t>::max())), "32767");
    check_ptx(COMPILE(STANDARD_HEADERS LIBCUDACXX STORE(cuda::std::numeric_limits<int16_t>::max())), "32767");
}

TEST_ALONE(without_nvcc_a_refusal_names_the_cause_and_the_remedy) {
    begin_with_headers();
    CHECK_FAILS(COMPILE(STORE(1) "void launch(int *out) { store<<<1, 1>>>(out); }"), REEL_COMPILE_FAILED,
                "it has host code", "#ifndef __CUDACC_RTC__", "nvcc", "sample.cu(2)");
    CHECK_FAILS(COMPILE("#include <vector>\n"), REEL_COMPILE_FAILED, "a header is missing", "nvcc", "\"vector\"");
    write_text("old.h", "// A comment.\r" STORE(1));
    CHECK_FAILS(COMPILE("#include \"old.h\"\n"), REEL_COMPILE_FAILED, "old.h", "carriage return");
    CHECK_FAILS(COMPILE("#define H <cmath>\n#include H\n#include \"old.h\"\n"), REEL_COMPILE_FAILED, "carriage return");
    write_text("marked.h", "\xef\xbb\xbf#pragma once\r\n");
    CHECK_FAILS(COMPILE("#include \"marked.h\"\n"), REEL_COMPILE_FAILED, "byte-order mark", "marked.h(1)");
}

TEST_ALONE(a_header_may_have_carriage_returns_that_part_no_lines) {
    begin();
    write_text("odd.h", "#define A 1000\n\r#define B 200\r\r\n#define C 30\r");
    check_ptx(COMPILE("#include \"odd.h\"\n" STORE(A + B + C)), "1230");
}

TEST_ALONE(nvrtc_assembles_its_own_ptx) {
    const char *text = "__device__ int count;\n__device__ __noinline__ int next() { return count++; }\n"
                       "extern \"C\" __global__ void k() { asm(\"wgmma.fence.sync.aligned;\");\n"
                       "    printf(\"%d \\\"\\\\\", next()); }";
    const struct gpu gpu = {.compute_capability = 90, .driver_version = NEW_DRIVER};
    begin();
    for (const char *const *flag = LIST("-lineinfo", "-G"); *flag; flag++) {
        struct blob cubin;
        check_ptx(compile_for(90, (struct source){text, .flags = LIST(*flag)}), ".entry k");
        const char *const *flags = LIST("-arch=sm_90a");
        struct target_directive head = rl_scan_target((struct bytes){compiled.image.bytes, compiled.image.size});
        CHECK_OK(rl_publish("assemble", rl_nvrtc_assemble(nvrtc, head, flags, &cubin)));
        CHECK(memmem(cubin.bytes, cubin.size, ".text.k", sizeof ".text.k"));
        CHECK(!memmem(cubin.bytes, cubin.size, ".text.__reel", strlen(".text.__reel")));
        free(cubin.bytes);
        CHECK_OK(rl_publish("assemble", rl_assemble_in_toolkit(&gpu, compiled.image.bytes, 64, &cubin)));
        free(cubin.bytes);
    }
}

TEST_ALONE(the_toolkit_s_headers_are_found_and_cached) {
    begin_with_headers();
    const char *text = STANDARD_HEADERS "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n#include <mma.h>\n"
                                        "#include <cooperative_groups.h>\n"
                                        "#if CUDART_VERSION >= 12060 // before, CUB needs nvcc\n"
                                        "#include <cub/block/block_reduce.cuh>\n#endif\n"
                                        "namespace cg = cooperative_groups;\n"
                                        "extern \"C\" __global__ void move(const __half *in, __nv_bfloat16 *out) {\n"
                                        "    auto tile = cg::tiled_partition<32>(cg::this_thread_block());\n"
                                        "    *out = tile.shfl_down(float(in[threadIdx.x]), 1); }\n";
    check_ptx(COMPILE(text), "shfl.sync");
    ino_t entry = only_entry();
    check_ptx(COMPILE(text), "shfl.sync");
    CHECK_EQUAL(only_entry(), entry);
}

TEST_ALONE(a_change_to_any_included_file_shows) {
    begin();
    CHECK(mkdir("source", 0700) == 0 && mkdir("source/deep", 0700) == 0 && mkdir("extra", 0700) == 0);
    write_text("top.h", "#error the working folder is not the source's\n");
    write_text("source/top.h", "#pragma once\n # /* odd */ inc\\\nlude \"deep/middle.h\" // the #include of it\n");
    write_text("source/deep/middle.h", "#include \"../top.h\"\n#include \"value.h\"\n");
    write_text("extra/value.h", "#define VALUE 1111\n");
    struct source source = {"#include \"top.h\"\n" STORE(VALUE), .folder = "source", .flags = LIST("-Iextra")};
    check_ptx(compile_for(80, source), "1111");
    ino_t entry = only_entry();
    check_ptx(compile_for(80, source), "1111");
    CHECK_EQUAL(only_entry(), entry);
    write_text("extra/value.h", "#define VALUE 2222\n");
    check_ptx(compile_for(80, source), "2222");
    write_text("source/deep/value.h", "#define VALUE 3333\n");
    check_ptx(compile_for(80, source), "3333");
}

TEST_ALONE(files_that_are_tested_for_or_forced_count_too) {
    begin();
    const char *text = "#if __has_include(\"option.h\")\n" STORE(1111) "#else\n" STORE(2222) "#endif\n";
    check_ptx(COMPILE(text, .folder = "."), "2222");
    write_text("option.h", "#define VALUE 3333\n");
    check_ptx(COMPILE(text, .folder = "."), "1111");
    check_ptx(COMPILE(STORE(VALUE), .flags = LIST("-I.", "--pre-include=option.h")), "3333");
    write_text("option.h", "#define VALUE 4444\n");
    check_ptx(COMPILE(STORE(VALUE), .flags = LIST("-I.", "--pre-include=option.h")), "4444");
}

TEST_ALONE(a_computed_include_is_not_cached) {
    begin();
    write_text("value.h", "#define VALUE 1111\n");
    check_ptx(COMPILE("#define FILE \"value.h\"\n#include FILE\n" STORE(VALUE), .folder = "."), "1111");
    CHECK_EQUAL(count_files("cache/*"), 0);
}
