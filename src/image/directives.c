/* Splits PTX into words, strings and single characters. */
#include "image/directives.h"

#include "base/text.h"
#include "image/blanks.h"

struct ptx_scan {
    const char *at, *end;
};

static bool is_in_word(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
           letter == '_' || letter == '$';
}

/* A word may begin with any character but a quote, so it includes a directive's dot. Empty at the end. */
static struct bytes take_token(struct ptx_scan *scan) {
    const char *start = rl_skip_blanks(scan->at, scan->end), *at = start, *end = scan->end;
    if (at == end || rl_is_pair(at, end, "/*")) return (struct bytes){end, 0};
    char first = *at++;
    if (first == '"') {
        while (at < end && *at != '"' && *at != '\n') at++;
        if (at < end) at++;
    } else if (is_in_word(first) || first == '.' || first == '%') {
        while (at < end && is_in_word(*at)) at++;
    }
    scan->at = at;
    return (struct bytes){start, (size_t)(at - start)};
}

static int chip_of_name(struct bytes name) {
    int chip = 0;
    if (!rl_opens_with(name, "sm_")) return 0;
    for (size_t i = strlen("sm_"); i < MIN(name.size, 8) && name.start[i] >= '0' && name.start[i] <= '9'; i++)
        chip = chip * 10 + (name.start[i] - '0');
    return chip;
}

struct target_directive rl_scan_target(struct bytes ptx) {
    struct ptx_scan scan = {rl_skip_byte_order_mark(ptx.start, ptx.size), ptx.start + ptx.size};
    struct target_directive target = {0};
    if (!rl_spells(take_token(&scan), ".version")) return target;
    take_token(&scan); /* the major version */
    take_token(&scan); /* the dot and the minor one */
    if (!rl_spells(take_token(&scan), ".target")) return target;
    do {
        struct bytes word = take_token(&scan);
        target.chip = MAX(target.chip, chip_of_name(word));
        target.is_for_debugging |= rl_spells(word, "debug");
    } while (rl_spells(take_token(&scan), ","));
    return target;
}

/* A pragma may stand before the body, and its semicolon does not end the kernel's declaration. */
static bool has_body(struct ptx_scan *scan) {
    bool follows_string = false;
    for (struct bytes token = take_token(scan); token.size; token = take_token(scan)) {
        if (*token.start == '{') return true;
        if (*token.start == ';' && !follows_string) break;
        follows_string = *token.start == '"';
    }
    return false;
}

reel_status rl_scan_kernels(struct bytes ptx, struct kernel_visitor visitor) {
    struct ptx_scan scan = {ptx.start, ptx.start + ptx.size};
    for (struct bytes token = take_token(&scan); token.size; token = take_token(&scan)) {
        if (!rl_spells(token, ".entry")) continue;
        struct bytes name = take_token(&scan);
        if (has_body(&scan)) TRY(visitor.visit(visitor.context, name));
    }
    return REEL_OK;
}
