/* The results are worked out from the manual's definitions, by hand or by the C compiler. */
#include "cases.h"

#include "support/test.h"

#include <stdio.h>

char *module_around(const char *code) {
    char *text;
    CHECK(asprintf(&text,
                   ".version 8.0\n.target sm_90\n.address_size 64\n"
                   ".visible .entry run(.param .u64 a, .param .u64 b, .param .u64 c, .param .u64 result) {\n"
                   ".reg .b64 %%a, %%b, %%c, %%d, %%t; .reg .b32 %%a32, %%b32, %%c32, %%d32;\n"
                   ".reg .b16 %%a16, %%b16, %%c16, %%d16; .reg .pred %%p, %%q;\n"
                   "ld.param.u64 %%a, [a]; ld.param.u64 %%b, [b]; ld.param.u64 %%c, [c];\n"
                   "ld.param.u32 %%a32, [a]; ld.param.u32 %%b32, [b]; ld.param.u32 %%c32, [c];\n"
                   "ld.param.u16 %%a16, [a]; ld.param.u16 %%b16, [b]; ld.param.u16 %%c16, [c];\n"
                   "mov.b64 %%d, 0; mov.b32 %%d32, 0; mov.b16 %%d16, 0; mov.pred %%p, 0; mov.pred %%q, 0;\n"
                   "%s;\n"
                   "cvt.u64.u32 %%t, %%d32; or.b64 %%d, %%d, %%t; cvt.u64.u16 %%t, %%d16; or.b64 %%d, %%d, %%t;\n"
                   "@%%p or.b64 %%d, %%d, 1; @%%q or.b64 %%d, %%d, 2;\n"
                   "ld.param.u64 %%t, [result]; st.u64 [%%t], %%d; ret;\n}\n",
                   code) > 0);
    return text;
}

#define OF_2 " %d32, %a32, %b32"
#define OF_3 OF_2 ", %c32"
#define MINUS(value) (0 - (uint64_t)(value))
#define LOW(value) ((uint32_t)(value))

enum { ONE = 0x3F800000, THREE = 0x40400000, QUIET_NAN = 0x7FC00000 };

const struct instruction_case instruction_cases[] = {
    {"add.s32" OF_2, {INT32_MAX, 1}, 0x80000000},
    {"add.sat.s32" OF_2, {INT32_MAX, 1}, INT32_MAX},
    {"sub.sat.s32" OF_2, {0x80000000, 1}, 0x80000000},
    {"sub.u16 %d16, %a16, %b16", {1, 2}, 0xFFFF},
    {"add.cc.u32 %c32, %a32, %b32; addc.u32 %d32, 5, 0", {UINT32_MAX, 1}, 6},
    {"add.cc.s64 %c, %a, %b; addc.cc.s64 %c, %a, 0; addc.s64 %d, 0, 0", {UINT64_MAX, 1}, 1},
    {"sub.cc.u32 %c32, %a32, %b32; subc.u32 %d32, 5, 0", {1, 2}, 4},
    {"sub.cc.u32 %c32, %a32, %b32; subc.u32 %d32, 5, 0", {2, 2}, 5},
    {"mad.lo.cc.u32 %c32, %a32, %b32, %c32; madc.hi.u32 %d32, %a32, %b32, 0", {UINT32_MAX, 3, 4}, 3},
    {"mul.hi.s32" OF_2, {MINUS(7), 0x40000000}, LOW(-2)},
    {"mul.hi.u32" OF_2, {MINUS(7), 0x40000000}, 0x3FFFFFFE},
    {"mul.hi.u64 %d, %a, %b", {UINT64_MAX, UINT64_MAX}, UINT64_MAX - 1},
    {"mul.hi.s64 %d, %a, %b", {MINUS(1), 5}, MINUS(1)},
    {"mul.wide.s32 %d, %a32, %b32", {MINUS(3), INT32_MAX}, MINUS(3ULL * INT32_MAX)},
    {"mul.wide.u32 %d, %a32, -1", {2}, 2ULL * UINT32_MAX},
    {"mul.wide.s16 %d32, %a16, %b16", {0x8000, 2}, LOW(-65536)},
    {"mad.wide.s32 %d, %a32, %b32, %c", {MINUS(1), 4, 1ULL << 32}, (1ULL << 32) - 4},
    {"mad.hi.sat.s32" OF_3, {INT32_MAX, INT32_MAX, INT32_MAX}, INT32_MAX},
    {"mul24.lo.s32" OF_2, {0x12FFFFFF, 5}, LOW(-5)},
    {"mul24.hi.u32" OF_2, {0xFFFFFF, 0xFFFFFF}, (0xFFFFFFULL * 0xFFFFFF) >> 16},
    {"mad24.lo.u32" OF_3, {0x1000002, 3, 4}, 10},
    {"div.s32" OF_2, {MINUS(7), 2}, LOW(-7 / 2)},
    {"div.u32" OF_2, {MINUS(7), 2}, LOW(-7) / 2},
    {"rem.s64 %d, %a, %b", {MINUS(7), 4}, MINUS(3)},
    {"min.s32" OF_2, {MINUS(1), 1}, UINT32_MAX},
    {"min.u32" OF_2, {MINUS(1), 1}, 1},
    {"max.relu.s32" OF_2, {MINUS(1), MINUS(2)}, 0},
    {"abs.s32 %d32, %a32", {0x80000000}, 0x80000000},
    {"neg.s16 %d16, %a16", {1}, 0xFFFF},
    {"sad.s32" OF_3, {MINUS(3), 4, 10}, 17},
    {"dp4a.s32.u32" OF_3, {0xFF020304, 0xFF010101, 1000}, 1000 - 255 + 2 + 3 + 4},
    {"dp2a.hi.s32.s32" OF_3, {0xFFFF0002, 0x03FF0000, 10}, 10 - 2 - 3},

    {"shl.b32" OF_2, {1, 33}, 0},
    {"shl.b64 %d, %a, %b32", {3, 63}, 1ULL << 63},
    {"shr.s32" OF_2, {0x80000000, 200}, UINT32_MAX},
    {"shr.u64 %d, %a, %b32", {UINT64_MAX, 64}, 0},
    {"shr.s16 %d16, %a16, %b32", {0x8000, 3}, 0xF000},
    {"shf.l.wrap.b32" OF_3, {0x89ABCDEF, 0x01234567, 40}, 0x23456789},
    {"shf.r.clamp.b32" OF_3, {0x89ABCDEF, 0x01234567, 40}, 0x01234567},
    {"bfe.u32" OF_3, {0xABCD1234, 28, 8}, 0xA},
    {"bfe.s32" OF_3, {0xABCD1234, 28, 8}, 0xFFFFFFFA},
    {"bfe.s32" OF_3, {0xABCD1234, 16, 4}, 0xFFFFFFFD},
    {"bfe.s32" OF_3, {0xABCD1234, 16, 0}, 0},
    {"bfe.s64 %d, %a, %b32, %c32", {1ULL << 63, 100, 1}, UINT64_MAX},
    {"bfi.b32" OF_3 ", 8", {0x1FF, 0x12345678, 28}, 0xF2345678},
    {"bfi.b32" OF_3 ", 8", {0x1FF, 0x12345678, 32}, 0x12345678},
    {"prmt.b32" OF_3, {0x33221180, 0x77665544, 0x8741}, 0xFF774411},
    {"prmt.b32.b4e" OF_3, {0x33221100, 0x77665544, 1}, 0x66770011},
    {"prmt.b32.ecr" OF_3, {0x33221100, 0x77665544, 2}, 0x22221100},
    {"lop3.b32" OF_3 ", 0xCA", {0xFF00FF00, 0x12345678, 0x9ABCDEF0}, 0x12BC56F0},
    {"popc.b64 %d32, %a", {0xF00000000000000F}, 8},
    {"clz.b32 %d32, %a32", {0}, 32},
    {"brev.b32 %d32, %a32", {6}, 0x60000000},
    {"bfind.s32 %d32, %a32", {MINUS(9)}, 3},
    {"bfind.shiftamt.u64 %d32, %a", {1}, 63},
    {"bfind.u32 %d32, %a32", {0}, UINT32_MAX},
    {"cnot.b32 %d32, %a32", {0}, 1},
    {"bmsk.clamp.b32" OF_2, {4, 40}, 0xFFFFFFF0},
    {"bmsk.wrap.b32" OF_2, {4, 40}, 0xFF0},
    {"szext.wrap.s32" OF_2, {0x1A, 4}, LOW(-6)},
    {"fns.b32" OF_3, {0xAAAAAAAA, 3, 2}, 5},
    {"mov.b64 %d, {%a32, %b32}", {1, 2}, 0x200000001},
    {"mov.b32 {%c16, %d16}, %a32", {0x12345678}, 0x1234},

    {"setp.lt.s32 %p|%q, %a32, %b32", {MINUS(1), 0}, 1},
    {"setp.lo.u32 %p|%q, %a32, %b32", {MINUS(1), 0}, 2},
    {"setp.gt.u64 %p, %a, %b", {UINT64_MAX, UINT64_MAX - 1}, 1},
    {"setp.lt.and.s32 %p|%q, %a32, %b32, %p", {1, 0}, 0},
    {"setp.lt.or.s32 %p|%q, %a32, %b32, !%p", {1, 0}, 3},
    {"setp.lt.xor.s32 %p|%q, %a32, %b32, !%p", {1, 0}, 1},
    {"setp.ne.f32 %p, %a32, %b32; setp.ltu.f32 %q, %a32, %b32", {QUIET_NAN, ONE}, 2},
    {"setp.gt.f16x2 %p|%q, %a32, %b32", {0x40003C00, 0x3C004000}, 2},
    {"set.le.u32.s32" OF_2, {MINUS(1), 0}, UINT32_MAX},
    {"set.le.f32.s32" OF_2, {MINUS(1), 0}, ONE},
    {"selp.b32" OF_2 ", %p", {5, 6}, 6},
    {"slct.b32.s32" OF_3, {5, 6, MINUS(1)}, 6},
    {"slct.b32.f32" OF_3, {5, 6, 0x80000000}, 5},
    {"testp.subnormal.f32 %p, %a32; testp.finite.f32 %q, %b32", {1, QUIET_NAN}, 1},

    {"cvt.s64.s32 %d, %a32", {0x80000000}, MINUS(0x80000000)},
    {"cvt.u64.s32 %d, %a32", {UINT32_MAX}, UINT64_MAX},
    {"cvt.s64.u32 %d, %a32", {UINT32_MAX}, UINT32_MAX},
    {"cvt.s8.s32 %d32, %a32", {0x180}, LOW(-128)},
    {"cvt.sat.u8.s32 %d32, %a32", {MINUS(5)}, 0},
    {"cvt.sat.s32.u64 %d32, %a", {UINT64_MAX}, INT32_MAX},
    {"cvt.rzi.s32.f32 %d32, %a32", {0xFF000000}, 0x80000000},
    {"cvt.rzi.s32.f32 %d32, %a32", {QUIET_NAN}, 0},
    {"cvt.rni.s32.f32 %d32, %a32", {0x40200000}, 2},
    {"cvt.rmi.s32.f32 %d32, %a32", {0xBF000000}, UINT32_MAX},
    {"cvt.rpi.f32.f32 %d32, %a32", {0x40200000}, THREE},
    {"cvt.rn.f32.u64 %d32, %a", {0x8000008000000001}, 0x5F000001},
    {"cvt.rz.f32.s32 %d32, %a32", {INT32_MAX}, 0x4EFFFFFF},
    {"cvt.sat.f32.f32 %d32, %a32", {THREE}, ONE},
    {"cvt.rn.f16.f32 %d16, %a32", {0x477FF000}, 0x7C00},
    {"cvt.rz.f16.f32 %d16, %a32", {0x7F000000}, 0x7BFF},
    {"cvt.rn.f16.f32 %d16, %a32", {0x33C00000}, 2},
    {"cvt.f32.f16 %d32, %a16", {0x8001}, 0xB3800000},
    {"cvt.rn.bf16x2.f32" OF_2, {0x3F818000, 0x3F808000}, 0x3F823F80},

    {"div.rn.f32" OF_2, {ONE, THREE}, 0x3EAAAAAB},
    {"div.rz.f32" OF_2, {ONE, THREE}, 0x3EAAAAAA},
    {"div.rp.f64 %d, %a, %b", {0x3FF0000000000000, 0x4008000000000000}, 0x3FD5555555555556},
    {"add.rp.f32" OF_2, {ONE, 1}, ONE + 1},
    {"sub.rm.f32" OF_2, {ONE, ONE}, 0x80000000},
    {"add.rn.ftz.f32" OF_2, {1, 1}, 0},
    {"mul.rn.f32" OF_2, {0, 0x7F800000}, INT32_MAX},
    {"mul.rn.f32 %d32, %a32, 1.5", {0x40000000}, THREE},
    {"sqrt.rn.f32 %d32, %a32", {0x40000000}, 0x3FB504F3},
    /* The product is a tie, and only the tiny addend decides it. */
    {"fma.rn.f32" OF_3, {0x3F800800, 0x3F800800, 1}, 0x3F801001},
    {"fma.rn.f64 %d, %a, %a, %b", {0x3FF0000000000001, 0xBFF0000000000002}, 0x3970000000000000},
    {"min.f32" OF_2, {0, 0x80000000}, 0x80000000},
    {"max.f32" OF_2, {QUIET_NAN, ONE}, ONE},
    {"max.NaN.f32" OF_2, {QUIET_NAN, ONE}, INT32_MAX},
    {"copysign.f32" OF_2, {0x80000000, THREE}, 0xC0400000},
    {"add.rn.f16x2" OF_2, {0x3C004000, 0x3C003C00}, 0x40004200},
    {"fma.rn.bf16 %d16, %a16, %b16, %c16", {0x4000, 0x4040, 0x3F80}, 0x40E0},
    {"ex2.approx.f32 %c32, %a32; cvt.rni.s32.f32 %d32, %c32", {THREE}, 8},

    {".local .b32 x; st.local.u32 [x], %a32; ld.local.s8 %d, [x+1]", {0x8000}, MINUS(128)},
    {".shared .b32 x; st.shared.u32 [x], %a32; atom.shared.inc.u32 %c32, [x], %b32; ld.shared.u32 %d32, [x]",
     {7, 7},
     0},
    {".shared .b32 x; st.shared.u32 [x], %a32; red.shared.dec.u32 [x], %b32; ld.shared.u32 %d32, [x]", {9, 7}, 7},
    {".shared .b32 x; cvta.shared.u64 %t, x; isspacep.shared %p, %t; isspacep.global %q, %t", {0}, 1},
    {0},
};
