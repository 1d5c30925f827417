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

static int number_after(struct bytes word, const char *prefix) {
    int number = 0;
    if (!rl_opens_with(word, prefix)) return 0;
    for (size_t i = strlen(prefix); i < MIN(word.size, 5 + strlen(prefix)); i++) {
        if (word.start[i] < '0' || word.start[i] > '9') break;
        number = number * 10 + (word.start[i] - '0');
    }
    return number;
}

struct target_directive rl_scan_target(struct bytes ptx) {
    struct ptx_scan scan = {rl_skip_byte_order_mark(ptx.start, ptx.size), ptx.start + ptx.size};
    struct target_directive target = {0};
    if (!rl_spells(take_token(&scan), ".version")) return target;
    target.version = 10 * number_after(take_token(&scan), "");
    target.version += number_after(take_token(&scan), ".");
    if (!rl_spells(take_token(&scan), ".target")) return target;
    struct bytes next;
    do {
        struct bytes word = take_token(&scan);
        target.chip = MAX(target.chip, number_after(word, "sm_"));
        target.is_for_debugging |= rl_spells(word, "debug");
        target.rest = scan.at;
        next = take_token(&scan);
    } while (rl_spells(next, ","));
    if (rl_spells(next, ".address_size") && take_token(&scan).size) target.rest = scan.at;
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
