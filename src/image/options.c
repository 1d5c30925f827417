/* The options of ptxas, in each of their spellings: one dash or two, and a value after a blank or an equals sign. */
#include "image/options.h"

/* These change only messages, or the table of lines. */
static const char *const HARMLESS[] = {
    "v",
    "verbose",
    "w",
    "disable-warnings",
    "Werror",
    "warning-as-error",
    "warn-spills",
    "warn-on-spills",
    "warn-lmem-usage",
    "warn-on-local-memory-usage",
    "warn-double-usage",
    "warn-on-double-precision-use",
    "suppress-stack-size-warning",
    "lineinfo",
    "generate-line-info",
    "O3",
    "m64",
    NULL,
};

#define OTHER_OPTION                                                                                                   \
    ((struct obstacle){                                                                                                \
        "it was assembled with an option that may change its results",                                                 \
        "build it without -Ofc, and give -Xptxas only --fmad, -maxrregcount, -v and options for warnings"})

static bool is_separator(char letter) {
    return letter == ' ' || letter == '\t' || letter == '=';
}

static void advance(struct bytes *bytes) {
    bytes->start++;
    bytes->size--;
}

/* Empty at the end. */
static struct bytes take_word(struct bytes *rest) {
    while (rest->size && is_separator(*rest->start)) advance(rest);
    struct bytes word = {rest->start, 0};
    for (; rest->size && !is_separator(*rest->start); word.size++) advance(rest);
    return word;
}

static bool is_either(struct bytes name, const char *one, const char *other) {
    return rl_spells(name, one) || rl_spells(name, other);
}

static bool read_registers(struct bytes value, unsigned *out) {
    if (!value.size || value.size > 4) return false;
    for (*out = 0; value.size; advance(&value)) {
        if (*value.start < '0' || *value.start > '9') return false;
        *out = *out * 10 + (unsigned)(*value.start - '0');
    }
    return true;
}

static bool read_fusing(struct bytes value, bool *out_forbids) {
    *out_forbids = is_either(value, "false", "0");
    return *out_forbids || is_either(value, "true", "1");
}

/* Takes the option's value off `rest`, if it has one. */
static bool accept_option(struct bytes name, struct bytes *rest, struct found_ptx *out) {
    for (const char *const *harmless = HARMLESS; *harmless; harmless++)
        if (rl_spells(name, *harmless)) return true;
    if (rl_spells(name, "maxrregcount")) return read_registers(take_word(rest), &out->max_registers);
    if (rl_spells(name, "fmad")) return read_fusing(take_word(rest), &out->forbids_fusing);
    if (is_either(name, "O", "opt-level")) return rl_spells(take_word(rest), "3");
    if (is_either(name, "m", "machine")) return rl_spells(take_word(rest), "64");
    return is_either(name, "arch", "gpu-name") && rl_opens_with(take_word(rest), "sm_");
}

reel_status rl_read_assembler_options(struct bytes options, struct found_ptx *out) {
    for (struct bytes name = take_word(&options); name.size; name = take_word(&options)) {
        if (!rl_opens_with(name, "-")) return rl_obstruct(&out->obstacle, OTHER_OPTION);
        while (rl_opens_with(name, "-")) advance(&name);
        if (is_either(name, "c", "compile-only")) return rl_obstruct(&out->obstacle, RELOCATABLE_CODE);
        if (is_either(name, "g", "device-debug")) return rl_obstruct(&out->obstacle, DEBUG_CODE);
        if (!accept_option(name, &options, out)) return rl_obstruct(&out->obstacle, OTHER_OPTION);
    }
    return REEL_OK;
}
