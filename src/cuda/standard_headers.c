/* The text of the standard headers for NVRTC. Their functions are built into it, so these add only types, macros and
 * the names in std. */
#include "cuda/standard_headers.h"

#include "base/limits.h"
#include "base/tool.h"

#define ONCE "#pragma once\n"
/* The toolkit's headers, a flag or the source may have defined it first. */
#define DEFINE(name, value) "#ifndef " #name "\n#define " #name " " #value "\n#endif\n"

// clang-format off
#define INTEGERS(bits, type)                                                                                           \
    "typedef signed " #type " int" #bits "_t, int_least" #bits "_t;\n"                                                 \
    "typedef unsigned " #type " uint" #bits "_t, uint_least" #bits "_t;\n"                                             \
    "namespace std { using ::int" #bits "_t; using ::uint" #bits "_t; using ::int_least" #bits "_t;"                   \
    " using ::uint_least" #bits "_t; }\n"

/* 64 bits are long long, as CCCL declares them for NVRTC. */
static const char stdint_text[] = ONCE
    INTEGERS(8, char) INTEGERS(16, short) INTEGERS(32, int) INTEGERS(64, long long)
    "typedef long long intptr_t, intmax_t;\ntypedef unsigned long long uintptr_t, uintmax_t;\n"
    "namespace std { using ::intptr_t; using ::uintptr_t; using ::intmax_t; using ::uintmax_t; }\n"
    DEFINE(INT8_MIN, (-128)) DEFINE(INT8_MAX, 127) DEFINE(UINT8_MAX, 255)
    DEFINE(INT16_MIN, (-32768)) DEFINE(INT16_MAX, 32767) DEFINE(UINT16_MAX, 65535)
    DEFINE(INT32_MIN, (-2147483647 - 1)) DEFINE(INT32_MAX, 2147483647) DEFINE(UINT32_MAX, 4294967295U)
    DEFINE(INT64_MIN, (-9223372036854775807LL - 1)) DEFINE(INT64_MAX, 9223372036854775807LL)
    DEFINE(UINT64_MAX, 18446744073709551615ULL) DEFINE(SIZE_MAX, 18446744073709551615UL)
    DEFINE(INTPTR_MIN, INT64_MIN) DEFINE(INTPTR_MAX, INT64_MAX) DEFINE(UINTPTR_MAX, UINT64_MAX)
    DEFINE(INTMAX_MIN, INT64_MIN) DEFINE(INTMAX_MAX, INT64_MAX) DEFINE(UINTMAX_MAX, UINT64_MAX)
    DEFINE(PTRDIFF_MIN, LONG_MIN) DEFINE(PTRDIFF_MAX, LONG_MAX)
    "#ifndef INT64_C\n#define INT32_C(n) n\n#define UINT32_C(n) n##U\n"
    "#define INT64_C(n) n##LL\n#define UINT64_C(n) n##ULL\n#endif\n";

static const char stddef_text[] = ONCE
    "namespace std { using ::size_t; using ::ptrdiff_t; typedef decltype(nullptr) nullptr_t; }\n"
    "#ifndef offsetof\n#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))\n#endif\n";

#define LIMITS                                                                                                         \
    DEFINE(CHAR_BIT, 8) DEFINE(SCHAR_MIN, (-128)) DEFINE(SCHAR_MAX, 127) DEFINE(UCHAR_MAX, 255)                        \
    DEFINE(CHAR_MIN, ((char)-1 < 0 ? -128 : 0)) DEFINE(CHAR_MAX, ((char)-1 < 0 ? 127 : 255))                           \
    DEFINE(SHRT_MIN, (-32768)) DEFINE(SHRT_MAX, 32767) DEFINE(USHRT_MAX, 65535)                                        \
    DEFINE(INT_MIN, (-2147483647 - 1)) DEFINE(INT_MAX, 2147483647) DEFINE(UINT_MAX, 4294967295U)                       \
    DEFINE(LONG_MIN, (-9223372036854775807L - 1)) DEFINE(LONG_MAX, 9223372036854775807L)                               \
    DEFINE(ULONG_MAX, 18446744073709551615UL)                                                                          \
    DEFINE(LLONG_MIN, (-9223372036854775807LL - 1)) DEFINE(LLONG_MAX, 9223372036854775807LL)                           \
    DEFINE(ULLONG_MAX, 18446744073709551615ULL)

static const char float_text[] =
    DEFINE(FLT_RADIX, 2) DEFINE(FLT_MANT_DIG, 24) DEFINE(DBL_MANT_DIG, 53) DEFINE(FLT_DIG, 6) DEFINE(DBL_DIG, 15)
    DEFINE(FLT_MIN_EXP, (-125)) DEFINE(FLT_MAX_EXP, 128) DEFINE(DBL_MIN_EXP, (-1021)) DEFINE(DBL_MAX_EXP, 1024)
    DEFINE(FLT_MIN, 1.17549435e-38F) DEFINE(FLT_MAX, 3.40282347e+38F) DEFINE(FLT_EPSILON, 1.19209290e-7F)
    DEFINE(DBL_MIN, 2.2250738585072014e-308) DEFINE(DBL_MAX, 1.7976931348623157e+308)
    DEFINE(DBL_EPSILON, 2.2204460492503131e-16) DEFINE(FLT_EVAL_METHOD, 0)
    DEFINE(FLT_MIN_10_EXP, (-37)) DEFINE(FLT_MAX_10_EXP, 38) DEFINE(DBL_MIN_10_EXP, (-307)) DEFINE(DBL_MAX_10_EXP, 308);

/* glibc's, which every source has under nvcc. */
#define SHORT_NAME(name, type) "#ifndef " #name "\ntypedef unsigned " #type " " #name ";\n#endif\n"

/* NVRTC has no built-in for these two numbers, and folds the divisions only in a constant. They are functions because
 * it would make each constant a variable of the module. */
#define CONSTANT(name, value) "__device__ constexpr float " #name "() { return " #value "; }\n"

const char rl_implicit_header[] = LIMITS
    "#ifndef " FEWER_NAMES "\n" SHORT_NAME(ushort, short) SHORT_NAME(uint, int) SHORT_NAME(ulong, long) "#endif\n"
    "#if __cplusplus >= 201103L\n" CONSTANT(__reel_infinity, 1.0F / 0.0F) CONSTANT(__reel_nan, -(0.0F / 0.0F)) "#endif\n"
    DEFINE(INFINITY, (__reel_infinity())) DEFINE(NAN, (__reel_nan()))
    DEFINE(HUGE_VALF, (__reel_infinity())) DEFINE(HUGE_VAL, ((double)__reel_infinity()))
    DEFINE(M_E, 2.7182818284590452354) DEFINE(M_LOG2E, 1.4426950408889634074) DEFINE(M_LOG10E, 0.43429448190325182765)
    DEFINE(M_LN2, 0.69314718055994530942) DEFINE(M_LN10, 2.30258509299404568402) DEFINE(M_PI, 3.14159265358979323846)
    DEFINE(M_PI_2, 1.57079632679489661923) DEFINE(M_PI_4, 0.78539816339744830962)
    DEFINE(M_1_PI, 0.31830988618379067154) DEFINE(M_2_PI, 0.63661977236758134308)
    DEFINE(M_2_SQRTPI, 1.12837916709551257390) DEFINE(M_SQRT2, 1.41421356237309504880)
    DEFINE(M_SQRT1_2, 0.70710678118654752440);

#define IN_STD(name) "namespace std { using ::" #name "; }\n"
#define MATH(name) "namespace std { using ::" #name "; using ::" #name "f; }\n"

static const char cmath_text[] =
    MATH(acos) MATH(acosh) MATH(asin) MATH(asinh) MATH(atan) MATH(atan2) MATH(atanh) MATH(cbrt) MATH(ceil)
    MATH(copysign) MATH(cos) MATH(cosh) MATH(erf) MATH(erfc) MATH(exp) MATH(exp2) MATH(expm1) MATH(fabs) MATH(fdim)
    MATH(floor) MATH(fma) MATH(fmax) MATH(fmin) MATH(fmod) MATH(frexp) MATH(hypot) MATH(ilogb) MATH(ldexp)
    MATH(lgamma) MATH(llrint) MATH(llround) MATH(log) MATH(log10) MATH(log1p) MATH(log2) MATH(logb) MATH(lrint)
    MATH(lround) MATH(modf) MATH(nearbyint) MATH(nextafter) MATH(pow) MATH(remainder) MATH(remquo) MATH(rint)
    MATH(round) MATH(scalbn) MATH(sin) MATH(sinh) MATH(sqrt) MATH(tan) MATH(tanh) MATH(tgamma) MATH(trunc)
    IN_STD(abs) IN_STD(isfinite) IN_STD(isinf) IN_STD(isnan) IN_STD(signbit);

struct standard_header {
    const char *name, *text;
};

static const struct standard_header standard_headers[] = {
    {"stdint.h", stdint_text}, {"cstdint", "#include \"stdint.h\"\n"},
    {"stddef.h", stddef_text}, {"cstddef", "#include \"stddef.h\"\n"},
    {"limits.h", LIMITS},      {"climits", LIMITS},
    {"float.h", float_text},   {"cfloat", float_text},
    {"math.h", cmath_text},    {"cmath", cmath_text},
    {"stdio.h", ""},           {"cstdio", IN_STD(printf) IN_STD(size_t)},
    {"stdlib.h", ""},          {"cstdlib", IN_STD(abs) IN_STD(malloc) IN_STD(free) IN_STD(size_t)},
    {"string.h", ""},          {"cstring", IN_STD(memcpy) IN_STD(memset) IN_STD(size_t)},
    {"assert.h", ""},          {"cassert", ""},
    {"stdbool.h", ""},
};

#define VERSION_ALONE DEFINE(CUDA_VERSION, (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10))

/* For where a toolkit's headers are not installed. What kernels take from the last two is built into NVRTC. */
static const struct standard_header toolkit_headers[] = {
    {"cuda.h", VERSION_ALONE}, {"cuda_runtime.h", ""}, {"device_launch_parameters.h", ""},
};
// clang-format on

static reel_status write_all(const struct work_folder *folder, const struct standard_header *headers, size_t count) {
    for (size_t i = 0; i < count; i++) TRY(rl_work_write(folder, headers[i].name, headers[i].text));
    return REEL_OK;
}

/* NVRTC refuses even the prototype of a host function. In this copy of the real cuda.h, the macro that stands in each
 * prototype makes it a device function's, which is an error only if it is called. */
static reel_status write_cuda_h(const struct work_folder *folder, const char *real_path) {
    static const char definition[] = "#define CUDAAPI\n";
    struct blob real;
    TRY(rl_file_read(real_path, MAX_MODULE_BYTES, &real));
    const char *found = strstr(real.bytes, definition);
    size_t before = found ? (size_t)(found - real.bytes) + strlen(definition) - 1 : real.size;
    struct text copy = {0};
    rl_text_print(&copy, "#ifdef " FEWER_NAMES "\n" VERSION_ALONE "#else\n");
    rl_add_line_directive(&copy, real_path);
    rl_text_add(&copy, real.bytes, before);
    if (found) rl_text_print(&copy, " __device__");
    rl_text_add(&copy, real.bytes + before, real.size - before);
    rl_text_print(&copy, "\n#endif\n");
    free(real.bytes);
    return rl_work_write_text(folder, "cuda.h", &copy);
}

reel_status rl_standard_headers_write(const struct work_folder *folder, const char *real_cuda_h) {
    TRY(write_all(folder, standard_headers, COUNT_OF(standard_headers)));
    return real_cuda_h ? write_cuda_h(folder, real_cuda_h)
                       : write_all(folder, toolkit_headers, COUNT_OF(toolkit_headers));
}

void rl_standard_headers_identify(struct digester *digester) {
    rl_digest_add_text(digester, rl_implicit_header);
    for (size_t i = 0; i < COUNT_OF(standard_headers); i++) rl_digest_add_text(digester, standard_headers[i].text);
    for (size_t i = 0; i < COUNT_OF(toolkit_headers); i++) rl_digest_add_text(digester, toolkit_headers[i].text);
}
