/* Reads declarations, and works out their sizes. */
#include "ptx/declaration.h"

static bool read_count(struct ptx_scanner *in, uint32_t *out) {
    uint64_t value;
    if (!rl_span_integer(rl_take(in), &value) || value > UINT32_MAX) return false;
    *out = (uint32_t)value;
    return true;
}

bool rl_ptx_read_qualifiers(struct ptx_scanner *in, struct ptx_declaration *out) {
    const char *start = in->token.start;
    *out = (struct ptx_declaration){.space = rl_ptx_space_named(rl_take(in)), .width = 1, .alignment = 1};
    bool is_pointer = false, is_known = true;
    while (in->kind == PTX_TOKEN_DOTTED) {
        struct ptx_span word = rl_take(in);
        enum ptx_type type = rl_ptx_type_named(word);
        if (type) {
            out->element_type = type;
        } else if (rl_span_is(word, ".align")) {
            uint32_t bytes;
            if (!read_count(in, &bytes) || !bytes || (bytes & (bytes - 1))) return false;
            /* After .ptr it is the alignment of what is pointed to. */
            if (!is_pointer) out->alignment = MAX(out->alignment, bytes);
        } else if (rl_span_among(word, ".v2 .v4 .v8")) {
            out->width = (uint32_t)(word.start[2] - '0');
        } else if (rl_span_is(word, ".attribute")) {
            if (!rl_accept_mark(in, '(') || !rl_skip_to(in, ")")) return false;
            rl_take(in);
        } else {
            is_pointer |= rl_span_is(word, ".ptr");
            out->is_handle |= rl_span_among(word, ".texref .surfref .samplerref");
            is_known &= is_pointer && rl_span_among(word, ".ptr .global .shared .const .local");
        }
    }
    if (!is_known) out->element_type = PTX_NO_TYPE;
    out->qualifiers = rl_taken_since(in, start);
    out->type = out->width == 1 ? out->element_type : PTX_NO_TYPE;
    out->size = rl_ptx_types[out->element_type].bytes * out->width;
    out->alignment = MAX(out->alignment, out->size);
    return out->space != PTX_GENERIC;
}

static bool read_dimensions(struct ptx_scanner *in, struct ptx_declaration *declaration) {
    while (rl_accept_mark(in, '[')) {
        uint32_t count = 0;
        if (in->kind == PTX_TOKEN_NUMBER && !read_count(in, &count)) count = 0;
        if (__builtin_mul_overflow(declaration->size, count, &declaration->size)) declaration->size = 0;
        declaration->type = PTX_NO_TYPE;
        if (!rl_accept_mark(in, ']')) return false;
    }
    return true;
}

bool rl_ptx_read_declarator(struct ptx_scanner *in, struct ptx_declaration *declaration) {
    if (in->kind != PTX_TOKEN_NAME) return false;
    declaration->name = rl_take(in);
    const char *tail = in->token.start;
    if (rl_accept_mark(in, '<') && !(read_count(in, &declaration->name_count) && rl_accept_mark(in, '>'))) return false;
    if (!read_dimensions(in, declaration)) return false;
    if (rl_accept_mark(in, '=')) {
        const char *start = in->token.start;
        /* A table can be most of its module. */
        if (rl_at_mark(in, '{') ? !rl_skip_braces(in) : !rl_skip_to(in, ",;")) return false;
        declaration->initialiser = rl_taken_since(in, start);
    }
    declaration->tail = rl_taken_since(in, tail);
    return true;
}
