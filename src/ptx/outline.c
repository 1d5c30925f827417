/* Reads the top level of a module: its header, variables and functions. Bodies are only measured. */
#include "ptx/outline.h"

#include "base/limits.h"
#include "image/tables.h"

static reel_status expect(struct outline *outline, bool holds) {
    return holds ? REEL_OK : rl_give_up(outline, "its module has syntax that Reel does not know");
}

static bool is_over(const struct scanner *in) {
    return in->token.kind == TOKEN_END || in->token.kind == TOKEN_BAD;
}

/* Moves to the first of the marks in `stops` that lies outside brackets. */
static reel_status skip_to(struct outline *outline, struct scanner *in, const char *stops) {
    for (size_t depth = 0; !is_over(in); rl_take(in)) {
        if (in->token.kind != TOKEN_MARK) continue;
        char mark = *in->token.start;
        if (depth == 0 && strchr(stops, mark)) return REEL_OK;
        if (mark == '{' || mark == '(') depth++;
        if ((mark == '}' || mark == ')') && depth-- == 0) break;
    }
    return expect(outline, false);
}

static reel_status skip_past(struct outline *outline, struct scanner *in, const char *stop) {
    TRY(skip_to(outline, in, stop));
    rl_take(in);
    return REEL_OK;
}

static void skip_literals(struct scanner *in) {
    while (in->token.kind == TOKEN_NUMBER || in->token.kind == TOKEN_STRING || rl_token_is(in->token, ",")) rl_take(in);
}

static reel_status read_version(struct outline *outline, struct scanner *in) {
    TRY(expect(outline, rl_accept(in, ".version") && in->token.kind == TOKEN_NUMBER));
    struct token number = outline->version_token = rl_take(in);
    int major = rl_token_take_digits(&number);
    TRY(expect(outline, rl_token_length(number) == 2 && *number.start++ == '.'));
    outline->version = major * 10 + rl_token_take_digits(&number);
    return expect(outline, number.start == number.end);
}

static reel_status read_target(struct outline *outline, struct scanner *in) {
    TRY(expect(outline, rl_accept(in, ".target")));
    do {
        struct token word = rl_take(in);
        if (rl_token_among(word, "debug texmode_unified texmode_independent")) continue;
        bool is_chip = rl_token_begins(word, "sm_");
        TRY(expect(outline, !outline->target && (is_chip || rl_token_begins(word, "compute_"))));
        outline->target_token = word;
        word.start += strlen(is_chip ? "sm_" : "compute_");
        outline->target = rl_token_take_digits(&word);
    } while (rl_accept(in, ","));
    return expect(outline, outline->target != 0);
}

static reel_status read_header(struct outline *outline, struct scanner *in) {
    TRY(read_version(outline, in));
    TRY(read_target(outline, in));
    if (outline->target < 70)
        rl_decline(&outline->declined, "it was built for a chip before sm_70, where warps run in lockstep");
    if (!rl_accept(in, ".address_size") || !rl_accept(in, "64"))
        return rl_give_up(outline, "its module does not have 64-bit addresses");
    if (strstr(outline->text, PTX_EARLY_SUFFIX))
        rl_decline(&outline->declined, "its module uses a name that Reel keeps for itself");
    return REEL_OK;
}

/* Multiplies `size` by an array's dimensions. Gives 0 where one is missing or the product is beyond any parameter. */
static reel_status read_dimensions(struct outline *outline, struct scanner *in, uint32_t *size) {
    while (rl_accept(in, "[")) {
        uint32_t count = 0;
        if (in->token.kind == TOKEN_NUMBER && !rl_token_integer(rl_take(in), &count)) count = 0;
        *size = (uint64_t)*size * count > MAX_PARAMETER_BYTES ? 0 : *size * count;
        TRY(expect(outline, rl_accept(in, "]")));
    }
    return REEL_OK;
}

static bool read_type(struct token word, struct ptx_parameter *parameter) {
    if (!rl_token_among(word, ".b8 .b16 .b32 .b64 .b128 .u8 .u16 .u32 .u64 .s8 .s16 .s32 .s64 .f16 .f32 .f64"))
        return false;
    char letter = word.start[1];
    word.start += 2;
    parameter->size = (uint32_t)rl_token_take_digits(&word) / 8;
    parameter->alignment = MAX(parameter->alignment, parameter->size);
    parameter->type = letter == 'b' ? PTX_UNTYPED : letter == 'f' ? PTX_FLOAT : PTX_INTEGER;
    return true;
}

static reel_status read_parameter(struct outline *outline, struct scanner *in) {
    struct ptx_parameter parameter = {0};
    bool is_pointer = false;
    TRY(expect(outline, rl_accept(in, ".param")));
    while (in->token.kind == TOKEN_DOTTED) {
        struct token word = rl_take(in);
        if (rl_token_is(word, ".align")) {
            uint32_t bytes;
            TRY(expect(outline, rl_token_integer(rl_take(in), &bytes) && bytes && !(bytes & (bytes - 1))));
            /* After .ptr it is the alignment of what is pointed to. */
            if (!is_pointer) parameter.alignment = MAX(parameter.alignment, bytes);
        } else if (rl_token_is(word, ".ptr")) {
            is_pointer = true;
        } else if (!is_pointer || !rl_token_among(word, ".global .shared .const .local")) {
            TRY(expect(outline, read_type(word, &parameter)));
        }
    }
    TRY(expect(outline, rl_take(in).kind == TOKEN_NAME));
    if (rl_token_is(in->token, "[")) parameter.type = PTX_UNTYPED;
    TRY(read_dimensions(outline, in, &parameter.size));
    TRY(expect(outline, parameter.size != 0));
    return PUSH(outline->parameters, parameter);
}

static reel_status read_parameters(struct outline *outline, struct scanner *in, struct symbol *function) {
    function->signature_end = function->name.end;
    function->parameters.first = outline->parameters.count;
    if (rl_accept(in, "(")) {
        if (function->kind == SYMBOL_FUNCTION) TRY(skip_to(outline, in, ")"));
        if (!rl_token_is(in->token, ")")) {
            do TRY(read_parameter(outline, in));
            while (rl_accept(in, ","));
        }
        function->signature_end = in->token.end;
        TRY(expect(outline, rl_accept(in, ")")));
    }
    function->parameters.end = outline->parameters.count;
    return REEL_OK;
}

/* Those between a function's parameters and its body. */
static void read_directives(struct scanner *in, struct symbol *function) {
    while (in->token.kind == TOKEN_DOTTED) {
        struct token word = rl_take(in);
        skip_literals(in);
        if (rl_token_is(word, ".pragma")) {
            rl_accept(in, ";");
        } else if (rl_token_is(word, ".noreturn")) {
            function->never_returns = true;
        } else if (rl_token_among(word, ".explicitcluster .reqnctapercluster .maxclusterrank .blocksareclusters")) {
            rl_decline(&function->declined, USES_CLUSTERS);
        } else if (!rl_token_among(word, ".maxntid .reqntid .minnctapersm .maxnctapersm .maxnreg")) {
            rl_decline(&function->declined, UNKNOWN_DIRECTIVE);
        }
    }
}

static reel_status read_function(struct outline *outline, struct scanner *in, bool is_extern) {
    struct token keyword = rl_take(in);
    struct symbol function = {.kind = rl_token_is(keyword, ".entry") ? SYMBOL_KERNEL : SYMBOL_FUNCTION,
                              .start = keyword.start};
    if (function.kind == SYMBOL_FUNCTION && rl_accept(in, "(")) TRY(skip_past(outline, in, ")"));
    function.name = rl_take(in);
    TRY(expect(outline, function.name.kind == TOKEN_NAME));
    TRY(read_parameters(outline, in, &function));
    read_directives(in, &function);
    if (!rl_accept(in, ";")) {
        function.body_start = in->token.end;
        TRY(expect(outline, !is_extern && rl_accept(in, "{")));
        TRY(skip_to(outline, in, "}"));
        function.body_end = rl_take(in).start;
        function.defined = true;
    }
    return rl_symbol_declare(outline, &function);
}

static reel_status read_declarator(struct outline *outline, struct scanner *in, struct symbol variable, bool of_bytes) {
    variable.name = rl_take(in);
    TRY(expect(outline, variable.name.kind == TOKEN_NAME));
    uint32_t count = 1;
    TRY(read_dimensions(outline, in, &count));
    char *name = rl_copy_text(variable.name.start, rl_token_length(variable.name));
    if (!name) return REEL_OUT_OF_MEMORY;
    variable.is_table = rl_is_compiler_table(name, of_bytes && count == 1);
    free(name);
    variable.body_start = in->token.start;
    if (rl_accept(in, "=")) TRY(skip_to(outline, in, ",;"));
    variable.body_end = in->token.start;
    return rl_symbol_declare(outline, &variable);
}

static reel_status read_variables(struct outline *outline, struct scanner *in, bool is_extern) {
    struct token space = rl_take(in);
    struct symbol variable = {.kind = SYMBOL_OTHER, .defined = !is_extern};
    if (rl_token_is(space, ".global")) variable.kind = SYMBOL_GLOBAL;
    if (rl_token_is(space, ".const")) variable.kind = SYMBOL_CONSTANT;
    bool of_bytes = false;
    while (in->token.kind == TOKEN_DOTTED) {
        struct token word = rl_take(in);
        of_bytes |= rl_token_is(word, ".b8");
        if (rl_token_among(word, ".texref .surfref .samplerref")) variable.kind = SYMBOL_OTHER;
        if (rl_token_is(word, ".align")) rl_take(in);
        if (rl_token_is(word, ".attribute") && rl_accept(in, "(")) TRY(skip_past(outline, in, ")"));
    }
    do TRY(read_declarator(outline, in, variable, of_bytes));
    while (rl_accept(in, ","));
    return expect(outline, rl_accept(in, ";"));
}

static reel_status read_statement(struct outline *outline, struct scanner *in) {
    if (rl_accept(in, ".file")) {
        skip_literals(in);
        return REEL_OK;
    }
    if (rl_accept(in, ".section")) {
        rl_take(in);
        TRY(expect(outline, rl_accept(in, "{")));
        return skip_past(outline, in, "}");
    }
    /* An alias stays a function with no body, so its callers are declined. */
    if (rl_accept(in, ".pragma") || rl_accept(in, ".alias")) return skip_past(outline, in, ";");
    bool is_extern = rl_accept(in, ".extern");
    if (rl_token_among(in->token, ".visible .weak .common")) rl_take(in);
    if (rl_token_among(in->token, ".entry .func")) return read_function(outline, in, is_extern);
    TRY(expect(outline, rl_token_among(in->token, ".global .const .shared .local")));
    return read_variables(outline, in, is_extern);
}

reel_status rl_outline_read(struct outline *outline) {
    struct scanner in = rl_scan(outline->text, outline->end);
    TRY(read_header(outline, &in));
    TRY(PUSH(outline->symbols, (struct symbol){.kind = SYMBOL_OTHER}));
    while (in.token.kind != TOKEN_END) TRY(read_statement(outline, &in));
    return REEL_OK;
}
