/* Readable names of the symbols that nvcc and the host's compilers make. */
#include "base/demangle.h"
#include "base/spelling.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>

static void check_name(const char *symbol, const char *wanted) {
    char *found = rl_plain_name(symbol);
    CHECK_THAT(found && strcmp(found, wanted) == 0, "%s gave %s, not %s", symbol, found ? found : "NULL", wanted);
    free(found);
}

TEST(parameters_and_template_arguments_are_left_out) {
    check_name("_Z5scalePfi", "scale");
    check_name("_Z5scaleIfLi4EEvPT_", "scale");
    check_name("_ZN2ns5scaleIfEEvPT_", "ns::scale");
    check_name("_ZN1a1b5tableE", "a::b::table");
    check_name("_ZN2ns4fillB5cxx11Ev", "ns::fill");
    check_name("_Z4step3Box", "step");
}

TEST(internal_linkage_does_not_show) {
    check_name("_ZL5localPi", "local");
    check_name("_ZN2nsL5localEPi", "ns::local");
    check_name("_ZN12_GLOBAL__N_16hiddenEv", "hidden");
    check_name("_ZN37_GLOBAL__N__d842b88f_5_tc_cu_195e9ad92anEPi", "an");
    check_name("_ZN35_INTERNAL_d842b88f_5_tc_cu_195e9ad92ns1wE", "ns::w");
    check_name("__nv_static_26__d842b88f_5_tc_cu_195e9ad9__ZN2ns2s2EPi", "ns::s2");
}

TEST(any_other_symbol_is_kept) {
    const char *symbols[] = {"",
                             "scale",
                             "_Z",
                             "_ZN",
                             "_ZN2ns",
                             "_Z9short",
                             "_Z0",
                             "_Z99999999999999999999999x",
                             "_Z1aB",
                             "_ZZ4mainE5count",
                             "_ZN12_GLOBAL__N_1E",
                             "__nv_static_",
                             "__nv_static_3_ab"};
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) check_name(symbols[i], symbols[i]);
}

static void check_instance(const char *symbol, const char *wanted) {
    char *found = rl_instance_name(symbol);
    CHECK_THAT(found && strcmp(found, wanted) == 0, "%s gave %s, not %s", symbol, found ? found : "NULL", wanted);
    free(found);
}

TEST(an_instance_shows_its_arguments) {
    check_instance("_Z5scaleIfLi4EEvPT_", "scale<float, 4>");
    check_instance("_ZN2ns1kILb1ELin3ELj7ELc97EEEvv", "ns::k<true, -3, 7, 97>");
    check_instance("_Z1kIPKfS1_6__halfPS2_Evv", "k<float const*, float const*, __half, __half*>");
    check_instance("_ZN2ns1kINS_3BoxIiEENS1_IS2_EEEEvv", "ns::k<ns::Box<int>, ns::Box<ns::Box<int>>>");
    check_instance("_Z1kISt4pairIidEA3_hEvv", "k<std::pair<int, double>, unsigned char[3]>");
    check_instance("_Z1kIL4Mode1EJEEvv", "k<(Mode)1>");
    check_instance("_Z1kIiJfLi2EEEvv", "k<int, float, 2>");
    check_instance("_Z1kIXadL_Z3add3BoxS0_EES0_Evv", "k<&add, Box>");
    check_instance("_ZN12_GLOBAL__N_11kINS_2OpEEEvv", "k<Op>");
    check_instance("_Z5plainPf", "plain");
    check_instance("plain", "plain");
}

TEST(an_instance_that_cannot_be_written_keeps_its_plain_name) {
    char deep[4096] = "_Z1kI", vast[4096] = "_Z1kI1a";
    memset(deep + strlen(deep), 'P', 4000);
    for (int i = 0; i < 10; i++) /* each argument has the one before it eight times */
        for (int j = -1; j <= 8; j++) snprintf(vast + strlen(vast), 16, j < 0 ? "S0_I" : j < 8 ? "S%d_" : "E", i);
    snprintf(vast + strlen(vast), 16, "Evv");
    const char *symbols[] = {"_Z1kIZ4mainEUliE_Evv", "_Z1kI", "_Z1kIS5_E", "_Z1kILi", "_Z1kIN", "_Z1kINSt", deep, vast};
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) check_instance(symbols[i], "k");
}

static bool fits(const char *wanted, const char *name, bool may_omit) {
    char *left = rl_normal_spelling(wanted), *right = rl_normal_spelling(name);
    bool matches = rl_spellings_match(left, right, may_omit);
    free(left);
    free(right);
    return matches;
}

TEST(arguments_match_however_they_are_spelt) {
    static const char *const same[][2] = {
        {"k<const float *, 0x10u, 0b11, true>", "k<float const*, 16, 3, true>"},
        {"k<unsigned, long unsigned int, signed short>", "k<unsigned int, unsigned long, short>"},
        {"k<std::uint8_t, int64_t, int64_t, half>", "k<unsigned char, long, long long, __half>"},
        {"&::k< const Box<const int> >", "k<Box<int const> const>"},
        {"k<1, 'a', add, -2>", "k<(Mode)1, 97, &add, -2>"}};
    static const char *const different[][2] = {{"k<float>", "k<float, 4>"},
                                               {"k<float *const>", "k<float const*>"},
                                               {"k<char>", "k<signed char>"},
                                               {"k<int>", "k<unsigned int>"},
                                               {"k<2>", "k<-2>"},
                                               {"k<(3)-2>", "k<-2>"},
                                               {"k<a::Op>", "k<b::Op>"},
                                               {"a::k<int>", "a::b::k<int>"},
                                               {"k<float>", "k<float&>"},
                                               {"k<", "k<int>"}};
    for (size_t i = 0; i < sizeof same / sizeof *same; i++)
        CHECK_THAT(fits(same[i][0], same[i][1], false), "%s does not fit", same[i][0]);
    for (size_t i = 0; i < sizeof different / sizeof *different; i++)
        CHECK_THAT(!fits(different[i][0], different[i][1], true), "%s fits", different[i][0]);
    CHECK(fits("k<b::Op>", "k::k<a::b::Op>", true) && !fits("k<Op>", "k<a::Op>", false));
}
