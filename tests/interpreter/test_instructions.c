/* What single instructions compute. */
#include "base/hash.h"
#include "cases.h"
#include "cpu/half.h"
#include "interpreter.h"
#include "support/test.h"

#include <inttypes.h>
#include <math.h>

static struct interpreter_module *load_around(const char *code) {
    char *text = module_around(code);
    struct interpreter_module *module = interpreter_load(text);
    free(text);
    CHECK_THAT(module, "%s: %s", code, interpreter_error());
    return module;
}

static void check_result(struct interpreter_module *module, struct instruction_case wanted) {
    uint64_t result = 0;
    struct interpreter_region region = {4096, sizeof result, (unsigned char *)&result};
    uint64_t parameters[] = {wanted.inputs[0], wanted.inputs[1], wanted.inputs[2], region.address};
    struct interpreter_launch launch = {"run",     parameters,         sizeof parameters, {1, 1, 1},
                                        {1, 1, 1}, .regions = &region, .region_count = 1};
    CHECK_THAT(interpreter_run(module, &launch), "%s: %s", wanted.code, interpreter_error());
    CHECK_THAT(result == wanted.result,
               "%s of %" PRIx64 ", %" PRIx64 " and %" PRIx64 " gives %" PRIx64 ", not %" PRIx64, wanted.code,
               parameters[0], parameters[1], parameters[2], result, wanted.result);
}

TEST(instructions_give_the_results_of_the_manual) {
    for (const struct instruction_case *wanted = instruction_cases; wanted->code; wanted++) {
        struct interpreter_module *module = load_around(wanted->code);
        check_result(module, *wanted);
        interpreter_free(module);
    }
}

static float as_float(uint64_t bits) {
    return (union f32_bits){.bits = (uint32_t)bits}.value;
}

static uint32_t bits_of(float value) {
    return isnan(value) ? INT32_MAX : (union f32_bits){value}.bits;
}

/* The host's own arithmetic on floats, and the CPU device's conversions, share no code with the interpreter's. */
TEST(random_floats_give_the_bits_of_the_host) {
    static const char *const codes[] = {
        "add.rn.f32 %d32, %a32, %b32",       "mul.rn.f32 %d32, %a32, %b32", "div.rn.f32 %d32, %a32, %b32",
        "fma.rn.f32 %d32, %a32, %b32, %c32", "sqrt.rn.f32 %d32, %a32",      "cvt.rn.f16.f32 %d16, %a32",
        "cvt.rn.bf16.f32 %d16, %a32",        "cvt.f32.f16 %d32, %a16",
    };
    for (size_t which = 0; which < COUNT_OF(codes); which++) {
        struct interpreter_module *module = load_around(codes[which]);
        for (uint64_t seed = 0; seed < 3000; seed++) {
            uint64_t x = rl_mix(seed, 12345), y = rl_mix(x, 1), z = rl_mix(y, 2);
            float a = as_float(x), b = as_float(y), c = as_float(z);
            uint64_t results[] = {bits_of(a + b),    bits_of(a * b), bits_of(a / b), bits_of(fmaf(a, b, c)),
                                  bits_of(sqrtf(a)), rl_to_f16(a),   rl_to_bf16(a),  bits_of(rl_from_f16((uint16_t)x))};
            check_result(module, (struct instruction_case){codes[which], {x, y, z}, results[which]});
        }
        interpreter_free(module);
    }
}
