/* Reads the top level of a module. Bodies are only measured. A function here that gives REEL_UNSUPPORTED has set
 * `declined`, to give up on the whole text. */
#include "ptx/outline.h"

#include "base/limits.h"

static reel_status give_up(struct ptx_outline *outline, const char *why) {
    outline->declined = why;
    return REEL_UNSUPPORTED;
}

static reel_status expect(struct ptx_outline *outline, bool holds) {
    return holds ? REEL_OK : give_up(outline, "its module has syntax that Reel does not know");
}

/* ---- Names ---- */

/* A name leads to twice the index of a function, or to twice that of a variable plus 1. */
static uint32_t find(const struct ptx_outline *outline, struct ptx_span name, bool is_variable) {
    const struct map_entry *entry = rl_map_find(&outline->names, rl_span_hash(name));
    if (!entry || entry->value % 2 != is_variable) return PTX_NONE;
    uint32_t index = (uint32_t)(entry->value / 2);
    struct ptx_span known = is_variable ? outline->variables.items[index].name : outline->functions.items[index].name;
    return rl_spans_equal(known, name) ? index : PTX_NONE;
}

uint32_t rl_ptx_find_function(const struct ptx_outline *outline, struct ptx_span name) {
    return find(outline, name, false);
}

uint32_t rl_ptx_find_variable(const struct ptx_outline *outline, struct ptx_span name) {
    return find(outline, name, true);
}

static reel_status require_one_definition(struct ptx_outline *outline, bool holds) {
    return holds ? REEL_OK : give_up(outline, "its module defines a name twice");
}

static reel_status add_name(struct ptx_outline *outline, struct ptx_span name, uint64_t entry) {
    uint64_t key = rl_span_hash(name);
    TRY(require_one_definition(outline, !rl_map_find(&outline->names, key)));
    return rl_map_put(&outline->names, key, entry);
}

static reel_status add_function(struct ptx_outline *outline, const struct ptx_function *function) {
    uint32_t index = rl_ptx_find_function(outline, function->name);
    if (index == PTX_NONE) {
        index = (uint32_t)outline->functions.count;
        TRY(add_name(outline, function->name, 2 * (uint64_t)index));
        TRY(PUSH(outline->functions, *function));
    } else {
        struct ptx_function *known = &outline->functions.items[index];
        TRY(require_one_definition(outline, known->is_kernel == function->is_kernel &&
                                                !(known->is_defined && function->is_defined)));
        if (function->is_defined) *known = *function;
    }
    return function->is_defined ? PUSH(outline->definitions, index) : REEL_OK;
}

static reel_status add_variable(struct ptx_outline *outline, const struct ptx_declaration *variable) {
    uint32_t index = rl_ptx_find_variable(outline, variable->name);
    if (index == PTX_NONE) {
        TRY(add_name(outline, variable->name, 2 * (uint64_t)outline->variables.count + 1));
        return PUSH(outline->variables, *variable);
    }
    struct ptx_declaration *known = &outline->variables.items[index];
    TRY(require_one_definition(outline, known->space == variable->space && (known->is_extern || variable->is_extern)));
    if (!variable->is_extern) *known = *variable;
    return REEL_OK;
}

/* ---- The header ---- */

static reel_status read_version(struct ptx_outline *outline, struct ptx_scanner *in) {
    TRY(expect(outline, rl_accept(in, ".version") && in->kind == PTX_TOKEN_NUMBER));
    struct ptx_span number = outline->version_text = rl_take(in);
    uint32_t major = rl_span_take_digits(&number);
    TRY(expect(outline, major < 1000 && rl_span_length(number) == 2 && *number.start++ == '.'));
    outline->version = (int)(major * 10 + rl_span_take_digits(&number));
    return expect(outline, number.start == number.end);
}

static reel_status read_target(struct ptx_outline *outline, struct ptx_scanner *in) {
    TRY(expect(outline, rl_accept(in, ".target")));
    do {
        struct ptx_span word = rl_take(in);
        outline->is_for_debugging |= rl_span_is(word, "debug");
        if (rl_span_among(word, "debug texmode_unified texmode_independent")) continue;
        bool is_chip = rl_span_begins(word, "sm_");
        TRY(expect(outline, !outline->target && (is_chip || rl_span_begins(word, "compute_"))));
        outline->target_text = word;
        word.start += strlen(is_chip ? "sm_" : "compute_");
        outline->target = (int)rl_span_take_digits(&word);
    } while (rl_accept_mark(in, ','));
    return expect(outline, outline->target != 0);
}

/* ---- Functions ---- */

static reel_status place_parameter(struct ptx_outline *outline, struct ptx_function *kernel,
                                   struct ptx_declaration *parameter) {
    size_t offset = rl_round_up(kernel->parameter_bytes, parameter->alignment);
    TRY(expect(outline, parameter->space == PTX_PARAM && parameter->size));
    if (offset + parameter->size > MAX_PARAMETER_BYTES)
        return give_up(outline, "its module has a kernel with more parameters than CUDA allows");
    parameter->offset = (uint32_t)offset;
    kernel->parameter_bytes = parameter->offset + parameter->size;
    return REEL_OK;
}

static reel_status read_parameters(struct ptx_outline *outline, struct ptx_scanner *in, struct ptx_function *function,
                                   bool are_results) {
    if (!rl_accept_mark(in, '(') || rl_accept_mark(in, ')')) return REEL_OK;
    do {
        struct ptx_declaration parameter;
        TRY(expect(outline, rl_ptx_read_qualifiers(in, &parameter) && rl_ptx_read_declarator(in, &parameter)));
        TRY(expect(outline, !parameter.name_count && !parameter.initialiser.start));
        parameter.is_result = are_results;
        if (function->is_kernel) TRY(place_parameter(outline, function, &parameter));
        TRY(PUSH(outline->parameters, parameter));
        function->parameters.count++;
    } while (rl_accept_mark(in, ','));
    return expect(outline, rl_accept_mark(in, ')'));
}

static void skip_literals(struct ptx_scanner *in) {
    while (in->kind == PTX_TOKEN_NUMBER || in->kind == PTX_TOKEN_STRING || rl_at_mark(in, ',')) rl_take(in);
}

/* A dimension that is left out is 1. */
static void read_block_shape(struct ptx_scanner *in, uint32_t shape[3]) {
    for (int i = 0; i < 3; i++) {
        uint64_t threads = 1;
        if (in->kind == PTX_TOKEN_NUMBER) rl_span_integer(rl_take(in), &threads);
        shape[i] = (uint32_t)MIN(threads, UINT32_MAX);
        rl_accept_mark(in, ',');
    }
}

static void read_directives(struct ptx_scanner *in, struct ptx_function *function) {
    const char *start = in->token.start;
    while (in->kind == PTX_TOKEN_DOTTED) {
        struct ptx_span word = rl_take(in);
        if (rl_span_is(word, ".maxntid")) {
            read_block_shape(in, function->max_threads);
        } else if (rl_span_is(word, ".reqntid")) {
            read_block_shape(in, function->required_threads);
        } else if (rl_span_is(word, ".noreturn")) {
            function->never_returns = true;
        } else if (rl_span_is(word, ".reqnctapercluster")) {
            const uint32_t *cluster = function->required_cluster;
            read_block_shape(in, function->required_cluster);
            function->needs_clusters |= cluster[0] != 1 || cluster[1] != 1 || cluster[2] != 1;
        } else if (rl_span_is(word, ".blocksareclusters")) {
            function->blocks_are_clusters = true;
        } else if (rl_span_among(word, ".explicitcluster .maxclusterrank")) {
            function->needs_clusters = true;
        } else if (!rl_span_among(word, ".minnctapersm .maxnctapersm .maxnreg .pragma")) {
            function->has_unknown_directive = true;
        }
        skip_literals(in);
        if (rl_span_is(word, ".pragma")) rl_accept_mark(in, ';');
    }
    function->directives = rl_taken_since(in, start);
}

static reel_status read_function(struct ptx_outline *outline, struct ptx_scanner *in, struct ptx_span linkage) {
    struct ptx_function function = {.linkage = linkage, .parameters.first = (uint32_t)outline->parameters.count};
    function.is_kernel = rl_span_is(rl_take(in), ".entry");
    if (!function.is_kernel) TRY(read_parameters(outline, in, &function, true));
    TRY(expect(outline, in->kind == PTX_TOKEN_NAME));
    function.name = rl_take(in);
    TRY(read_parameters(outline, in, &function, false));
    read_directives(in, &function);
    if (!rl_accept_mark(in, ';')) {
        function.body.start = in->token.end;
        TRY(expect(outline, !rl_span_is(linkage, ".extern") && rl_skip_braces(in)));
        function.body.end = in->taken - 1;
        function.is_defined = true;
    }
    function.whole = rl_taken_since(in, linkage.start);
    return add_function(outline, &function);
}

/* ---- The module ---- */

static reel_status read_variables(struct ptx_outline *outline, struct ptx_scanner *in, struct ptx_span linkage) {
    struct ptx_declaration qualified;
    TRY(expect(outline, rl_span_among(in->token, ".global .const .shared .local")));
    TRY(expect(outline, rl_ptx_read_qualifiers(in, &qualified)));
    qualified.is_extern = rl_span_is(linkage, ".extern");
    do {
        struct ptx_declaration variable = qualified;
        TRY(expect(outline, rl_ptx_read_declarator(in, &variable) && !variable.name_count));
        TRY(add_variable(outline, &variable));
    } while (rl_accept_mark(in, ','));
    return expect(outline, rl_accept_mark(in, ';'));
}

static reel_status read_statement(struct ptx_outline *outline, struct ptx_scanner *in) {
    if (rl_accept(in, ".file")) {
        skip_literals(in);
        return REEL_OK;
    }
    if (rl_accept(in, ".section")) {
        rl_take(in);
        return expect(outline, rl_skip_braces(in));
    }
    if (rl_accept(in, ".pragma") || rl_accept(in, ".alias"))
        return expect(outline, rl_skip_to(in, ";") && rl_accept_mark(in, ';'));
    const char *start = in->token.start;
    if (rl_span_among(in->token, ".extern .visible .weak .common")) rl_take(in);
    struct ptx_span linkage = rl_taken_since(in, start);
    return (rl_span_among(in->token, ".entry .func") ? read_function : read_variables)(outline, in, linkage);
}

static reel_status read_module(struct ptx_outline *outline) {
    struct ptx_scanner in = rl_scan((struct ptx_span){outline->text, outline->text + outline->length});
    TRY(read_version(outline, &in));
    TRY(read_target(outline, &in));
    if (!rl_accept(&in, ".address_size") || !rl_accept(&in, "64"))
        return give_up(outline, "its module does not have 64-bit addresses");
    outline->has_reserved_names = strstr(outline->text, PTX_RESERVED) != NULL;
    while (in.kind != PTX_TOKEN_END) TRY(read_statement(outline, &in));
    return REEL_OK;
}

reel_status rl_ptx_outline(const char *text, struct ptx_outline *out) {
    *out = (struct ptx_outline){.length = strlen(text)};
    out->text = rl_copy_text(text, out->length);
    reel_status status = out->text ? read_module(out) : REEL_OUT_OF_MEMORY;
    if (!out->declined) return status;
    out->variables.count = out->functions.count = out->parameters.count = out->definitions.count = 0;
    rl_map_free(&out->names);
    return REEL_OK;
}

void rl_ptx_outline_free(struct ptx_outline *outline) {
    free(outline->text);
    free(outline->variables.items);
    free(outline->functions.items);
    free(outline->parameters.items);
    free(outline->definitions.items);
    rl_map_free(&outline->names);
    *outline = (struct ptx_outline){0};
}
