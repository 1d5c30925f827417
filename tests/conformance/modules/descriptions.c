/* What reel_kernel_describe says of a loaded kernel. */
#include "forms.h"

static const char source[] =
    "struct pair { char letter; double real; };\n"
    "namespace dsp { template <class T>\n"
    "__global__ void mix(T *to, short gain, const T *from, double by, pair more, T *unused) {\n"
    "    *to = *from * gain * by + more.real;\n"
    "} }";

/* The description outlives the device. */
static reel_kernel_description *describe_mix(bool *out_is_gpu) {
    struct fixture f = fixture_open();
    reel_compile_options options = {.kernels = (const char *[]){"dsp::mix<float>", NULL}};
    reel_module module;
    reel_kernel_description *mix;
    CHECK_OK(reel_module_compile(f.device, source, &options, &module));
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_kernel_describe(fixture_kernel(module, "mix"), &mix));
    end_ops(f, REPLAYED);
    *out_is_gpu = f.is_gpu;
    fixture_close(f);
    CHECK_EQUAL(mix->parameter_count, 6);
    return mix;
}

TEST(a_description_has_the_names_and_each_parameters_type_and_place) {
    static const uint32_t offsets[] = {0, 8, 16, 24, 32, 48}, sizes[] = {8, 2, 8, 8, 16, 8};
    bool is_gpu;
    reel_kernel_description *mix = describe_mix(&is_gpu);
    reel_parameter_type pointer = is_gpu ? REEL_PARAMETER_INTEGER : REEL_PARAMETER_POINTER;
    const reel_parameter_type types[] = {
        pointer, REEL_PARAMETER_INTEGER, pointer, REEL_PARAMETER_FLOAT, REEL_PARAMETER_BYTES, pointer};
    CHECK(!strcmp(mix->name, "dsp::mix<float>"));
    CHECK_CONTAINS(mix->symbol, "_ZN3dsp3mixIf");
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        CHECK_EQUAL(mix->parameters[i].type, types[i]);
        CHECK_EQUAL(mix->parameters[i].offset, offsets[i]);
        CHECK_EQUAL(mix->parameters[i].size, sizes[i]);
    }
    free(mix);
}

TEST(a_description_has_each_parameters_access) {
    enum { NONE = REEL_ACCESS_NONE, READ = REEL_ACCESS_READ, WRITE = REEL_ACCESS_WRITE, BOTH = REEL_ACCESS_READ_WRITE };
    static const int traced[] = {WRITE, NONE, READ, NONE, NONE, NONE};
    static const int assumed[] = {BOTH, NONE, BOTH, NONE, BOTH, BOTH};
    bool is_gpu;
    reel_kernel_description *mix = describe_mix(&is_gpu);
    if (is_gpu)
        CHECK_THAT(!mix->untraced, "%s", mix->untraced);
    else
        CHECK(mix->no_early_start && mix->untraced && strstr(mix->untraced, "CPU"));
    for (size_t i = 0; i < COUNT_OF(assumed); i++)
        CHECK_EQUAL(mix->parameters[i].access, (is_gpu ? traced : assumed)[i]);
    free(mix);
}

static void check_without_ptx(struct fixture f, reel_module module, bool is_source) {
    reel_kernel_description *affine;
    if (f.is_gpu && is_source) return;
    CHECK_OK(reel_kernel_describe(fixture_kernel(module, "affine"), &affine));
    CHECK(affine->untraced && affine->no_early_start && affine->parameter_count == 5);
    for (size_t i = 0; i < 5; i++)
        CHECK_EQUAL(affine->parameters[i].access, i < 2 ? REEL_ACCESS_READ_WRITE : REEL_ACCESS_NONE);
    free(affine);
}

TEST(a_description_without_ptx_allows_for_any_access) {
    check_each_form(check_without_ptx);
}
