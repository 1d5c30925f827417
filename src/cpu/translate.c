/* Replaces the CUDA keywords that no macro can stand for, and puts an entry after each kernel. It only matches
 * brackets: the compiler works out every name and type. */
#include "cpu/translate.h"

#include "cpu/edits.h"
#include "cpu/volatiles.h"

#include <stdio.h>

#define HOST_CODE_REMEDY "put it under #ifndef __CUDACC_RTC__"

/* On one line, since the lines after an edit must keep their numbers. */
static void print_tokens(struct text *text, const struct cxx_token *first, const struct cxx_token *end) {
    for (const struct cxx_token *token = first; token < end; token++) {
        if (token[-1].start + token[-1].length != token->start) rl_text_add(text, " ", 1);
        rl_text_add(text, token->start, token->length);
    }
}

static bool begins_with(const struct cxx_token *token, const char *prefix) {
    return token->length >= strlen(prefix) && rl_begins(token->start, prefix);
}

/* Braces that an expression or a template's arguments go on after do not end a declaration. */
static const struct cxx_token *declaration_start(const struct cxx_token *token) {
    while (token[-1].length) {
        bool inner = rl_token_is(token - 1, ")") || (rl_token_is(token - 1, "}") && rl_token_among(token, ",>"));
        if (!inner && rl_token_among(token - 1, ";{}")) break;
        token = inner ? rl_token_opener(token - 1) : token - 1;
        if (!token->length) return token + 1;
    }
    return token;
}

/* The first `word` from `first` up to `end`, or NULL. */
static const struct cxx_token *find(const struct cxx_token *first, const struct cxx_token *end, const char *word) {
    for (; first < end; first++)
        if (rl_token_is(first, word)) return first;
    return NULL;
}

/* The first token of the name that ends before `end`, with its scopes and template arguments. */
static const struct cxx_token *name_before(const struct cxx_token *end) {
    const struct cxx_token *name = end - 1;
    for (int depth = 0; name->length && (depth > 0 || rl_token_is(name, ">")); name--)
        depth += rl_token_is(name, ">") - rl_token_is(name, "<");
    while (name->length && rl_token_is(name - 1, ":") && rl_token_is(name - 2, ":") && name[-3].length) name -= 3;
    return name->length ? name : end;
}

static bool surely_waits(const struct cxx_token *body, const struct cxx_token *end) {
    for (; body < end; body++)
        if (begins_with(body, "__sync") || begins_with(body, "__shfl")) return true;
    return false;
}

/* The declaration of a function with the same parameters picks the kernel out from its overloads. */
static void add_entry(struct edits *edits, const struct cxx_token *parameters, const struct cxx_token *end) {
    unsigned serial = edits->serial++;
    struct text *text = rl_after(edits, end);
    rl_text_print(text, " void __reel_like_%u", serial);
    print_tokens(text, parameters, rl_token_closer(parameters) + 1);
    rl_text_print(text, "; " ENTRY_DEFINITION "%u = ::__reel::__describe<static_cast<decltype(&__reel_like_%u)>(",
                  serial, serial);
    print_tokens(text, name_before(parameters), parameters);
    rl_text_print(text, ")>(-1);");
}

static void translate_kernel(struct edits *edits, const struct cxx_token *keyword) {
    const struct cxx_token *start = declaration_start(keyword), *parameters = rl_token_next_of(keyword, "(;{");
    const struct cxx_token *body = rl_token_next_of(parameters, ";{");
    bool defined = rl_token_is(body, "{");
    const struct cxx_token *end = defined ? rl_token_closer(body) : body;
    if (!end->length || !rl_token_is(parameters, "(")) return; /* for the compiler to refuse */
    struct text *text = rl_replace(edits, keyword);
    /* Inlined, a kernel and the loop over its threads become one loop. */
    if (defined && !surely_waits(body, end) && !find(start, parameters, "__noinline__"))
        rl_text_print(text, "__attribute__((always_inline))");

    const struct cxx_token *bounds = find(start, body, "__launch_bounds__");
    if (defined && bounds && rl_token_is(bounds + 1, "(")) {
        text = rl_after(edits, body);
        rl_text_print(text, " __attribute__((used)) static const unsigned " BOUND_NAME " = ::__reel::first_of");
        print_tokens(text, bounds + 1, rl_token_closer(bounds + 1) + 1);
        rl_text_print(text, ";");
    }

    const struct cxx_token *head = find(start, keyword, "template");
    bool instantiated = head && !rl_token_is(head + 1, "<") && !rl_token_is(head - 1, "extern");
    bool specialized = head && rl_token_is(head + 1, "<") && rl_token_is(head + 2, ">");
    if (instantiated || (defined && (!head || specialized))) add_entry(edits, parameters, end);
}

static bool is_memory_space(const struct cxx_token *token) {
    return rl_token_is(token, "__device__") || rl_token_is(token, "__constant__") || rl_token_is(token, "__managed__");
}

/* Takes a keyword out, and gives the place for its replacement: C++ allows alignas only before the specifiers. */
static struct text *replace_specifier(struct edits *edits, const struct cxx_token *keyword) {
    const struct cxx_token *last = keyword;
    for (const struct cxx_token *next = keyword + 1; next->length; next++) {
        if (rl_token_is(next, "alignas"))
            next = last = rl_token_closer(next + 1);
        else if (!is_memory_space(next) && !rl_token_is(next, "__shared__"))
            break;
        if (!next->length) break;
    }
    rl_replace(edits, keyword);
    return rl_after(edits, last);
}

static bool is_in_linkage_block(const struct cxx_token *token) {
    const struct cxx_token *scope = rl_token_opener(token);
    return scope->length && scope[-1].length && *scope[-1].start == '"';
}

/* Whether the same braces hold an earlier `extern __shared__` of that name, as when a header has one too. */
static bool is_declared_again(const struct cxx_token *start, const struct cxx_token *name) {
    for (const struct cxx_token *token = rl_token_opener(start) + 1; token < start; token++) {
        if (rl_token_is(token, "{")) token = rl_token_closer(token);
        if (!rl_token_is(token, "__shared__")) continue;
        for (const struct cxx_token *other = rl_declared_name(token); other; other = rl_next_declared_name(other))
            if (rl_tokens_equal(other, name)) return true;
    }
    return false;
}

/* A name for dynamic shared memory becomes a reference, with a symbol that keeps it out of the count of static shared
 * memory. A name with C's linkage takes no tag, and one in a template takes no label. */
static void bind_to_dynamic_shared(struct edits *edits, const struct cxx_token *start, const struct cxx_token *name) {
    unsigned serial = edits->serial++;
    char spare[32];
    snprintf(spare, sizeof spare, "__reel_again_%u", serial);
    struct cxx_token bound =
        is_declared_again(start, name) ? (struct cxx_token){spare, .length = (unsigned)strlen(spare)} : *name;
    rl_text_print(rl_replace(edits, name), "(&%.*s)", (int)bound.length, bound.start);
    struct text *text = rl_after(edits, rl_token_next_of(name, ",;") - 1);
    if (is_in_linkage_block(start))
        rl_text_print(text, " __asm__(\"__reel_shared_%u\")", serial);
    else
        rl_text_print(text, " __attribute__((abi_tag(\"__reel\")))");
    rl_text_print(text, " = reinterpret_cast<decltype(%.*s)>(*::__reel::launch->dynamic_shared)", (int)bound.length,
                  bound.start);
}

/* A block runs on one host thread from start to end, so what it shares is that thread's. */
static void translate_shared(struct edits *edits, const struct cxx_token *keyword) {
    const struct cxx_token *start = declaration_start(keyword), *end = rl_token_next_of(keyword, "[;");
    const struct cxx_token *external = find(start, end, "extern");
    rl_text_print(replace_specifier(edits, keyword), " %s thread_local", find(start, end, "static") ? "" : "static");
    if (!external) return;
    rl_replace(edits, external);
    if (*external[1].start == '"') rl_replace(edits, external + 1);
    for (const struct cxx_token *name = rl_declared_name(keyword); name; name = rl_next_declared_name(name))
        bind_to_dynamic_shared(edits, start, name);
}

/* The host reads and writes a variable unseen by the compiler, which `used` tells it. */
static void translate_memory_space(struct edits *edits, const struct cxx_token *keyword) {
    const struct cxx_token *start = declaration_start(keyword), *stop = rl_token_next_of(keyword, "([{=;");
    while (rl_token_compares(stop)) stop = rl_token_next_of(stop + 1, "([{=;"); /* in a template's arguments */
    struct text *text = replace_specifier(edits, keyword);
    bool is_function = rl_token_is(stop, "(") && !rl_token_is(stop + 1, "*");
    if (is_function || rl_token_is(keyword - 1, "]") || find(keyword, stop, "operator")) return;
    if (find(start, stop, "__shared__")) return;
    const struct cxx_token *external = find(start, stop, "extern"), *end = rl_token_next_of(stop, ";");
    bool has_c_linkage = external && *external[1].start == '"';
    if (external && !has_c_linkage) return;
    rl_text_print(text, " __attribute__((used))");
    if (rl_token_is(keyword, "__constant__"))
        rl_text_print(text, " __attribute__((section(\"" CONSTANT_SECTION "%u\")))", edits->serial++);
    /* In CUDA, extern "C" before a variable still defines it. */
    if (has_c_linkage && keyword == external + 2 && end->length) {
        rl_text_print(rl_after(edits, external + 1), " {");
        rl_text_print(rl_after(edits, end), " }");
    }
}

static void translate_token(struct edits *edits, const struct cxx_token *token) {
    if (begins_with(token, "#pragma unroll")) rl_replace(edits, token);
    if (!begins_with(token, "__")) return;
    if (rl_token_is(token, "__global__")) {
        translate_kernel(edits, token);
    } else if (rl_token_is(token, "__shared__")) {
        translate_shared(edits, token);
    } else if (is_memory_space(token)) {
        translate_memory_space(edits, token);
    } else if (rl_token_is(token, "__noinline__") && !rl_token_among(token - 1, "(,:")) {
        rl_text_print(rl_replace(edits, token), "__attribute__((noinline))");
    } else if (rl_token_is(token, "__launch_bounds__") && rl_token_is(token + 1, "(")) {
        for (const struct cxx_token *end = rl_token_closer(token + 1); token <= end && token->length; token++)
            rl_replace(edits, token);
    }
}

/* An empty asm statement only steers the compiler, and means the same here. */
static bool is_inline_ptx(const struct cxx_token *token) {
    if (!rl_token_is(token, "asm") && !rl_token_is(token, "__asm__") && !rl_token_is(token, "__asm")) return false;
    const struct cxx_token *open = rl_token_next_of(token, "(;");
    return rl_token_is(open, "(") && (!rl_token_is(open + 1, "\"\"") || *open[2].start == '"');
}

static bool is_in_device_code(const struct cxx_token *token) {
    for (const struct cxx_token *scope = rl_token_opener(token); scope->length; scope = rl_token_opener(scope)) {
        const struct cxx_token *start = declaration_start(scope);
        if (find(start, scope, "__global__") || find(start, scope, "__device__")) return true;
    }
    return false;
}

static const char *missing_feature(const struct cxx_token *token) {
    static const struct {
        const char *word, *feature;
    } words[] = {
        {"cudaTextureObject_t", "textures"},
        {"cudaSurfaceObject_t", "surfaces"},
        {"tex1D", "textures"},
        {"tex1Dfetch", "textures"},
        {"tex2D", "textures"},
        {"tex3D", "textures"},
        {"nvcuda", "tensor cores (wmma)"},
        {"__cluster_dims__", "thread block clusters"},
        {"__block_size__", "required block sizes (__block_size__)"},
        {"this_cluster", "thread block clusters"},
        {"cudaGridDependencySynchronize", "programmatic dependent launch"},
        {"cudaTriggerProgrammaticLaunchCompletion", "programmatic dependent launch"},
    };
    if (token->in_system_header) return NULL;
    if (is_inline_ptx(token)) return "inline PTX (asm)";
    if (token->length && !strncmp(token->start, "<<<", 3) && !rl_token_is(token - 1, "operator"))
        return is_in_device_code(token) ? "launches from a kernel with <<<...>>>"
                                        : "host code, such as this launch with <<<...>>>; " HOST_CODE_REMEDY;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (rl_token_is(token, words[i].word)) return words[i].feature;
    return NULL;
}

/* Whether an error is about a name of the runtime's, such as cudaMalloc. Compilers quote it in one of two ways. */
static bool misses_runtime(const char *log) {
    for (const char *line = log; (line = strstr(line, "error: ")); line++) {
        const char *quote = line + strcspn(line, "'\xE2\n");
        const char *name = *quote == '\'' ? quote + 1 : rl_begins(quote, "\xE2\x80\x98") ? quote + 3 : "";
        if (rl_begins(name, "cuda") && name[4] >= 'A' && name[4] <= 'Z') return true;
    }
    return false;
}

const char *rl_missing_library(const char *log) {
    static const struct {
        const char *header, *library;
    } headers[] = {
        {"cub/", "CUB"},
        {"thrust/", "Thrust"},
        {"cuda/std/", "libcu++"},
        {"cuda/atomic", "libcu++"},
        {"cuda/barrier", "libcu++"},
        {"cuda/pipeline", "libcu++"},
        {"cooperative_groups/", "the collectives of cooperative groups"},
        {"mma.h", "tensor cores (wmma)"},
        {"curand_kernel.h", "cuRAND's device functions"},
        {"cuda_pipeline", "asynchronous copies"},
        {"cuda_fp8.h", "8-bit floats"},
    };
    /* The header is missing, or a toolkit has it and the errors are inside. The first one in the log is the user's. */
    static const char *const leads[] = {"error: ", "error: '", "/include/", "/cccl/"};
    for (const char *at = log; *at; at++)
        for (size_t lead = 0; lead < COUNT_OF(leads); lead++)
            for (size_t i = 0; rl_begins(at, leads[lead]) && i < COUNT_OF(headers); i++)
                if (rl_begins(at + strlen(leads[lead]), headers[i].header)) return headers[i].library;
    return misses_runtime(log) ? "host code that uses CUDA's runtime; " HOST_CODE_REMEDY : NULL;
}

static reel_status check_subset(const struct tokens *tokens) {
    for (const struct cxx_token *token = tokens->all.items + 1; token->length; token++) {
        const char *feature = missing_feature(token);
        if (!feature) continue;
        char *file = rl_token_file(token);
        if (!file) return REEL_OUT_OF_MEMORY;
        rl_set_cause("%s:%u: error: the CPU device does not support %s", file, token->line, feature);
        free(file);
        return REEL_COMPILE_FAILED;
    }
    return REEL_OK;
}

reel_status rl_translate(const struct tokens *tokens, char **out) {
    TRY(check_subset(tokens));
    struct edits edits = {0};
    for (const struct cxx_token *token = tokens->all.items + 1; token->length; token++) translate_token(&edits, token);
    rl_translate_volatiles(&edits, tokens);
    return rl_edits_apply(&edits, tokens->all.items[0].start, out);
}
