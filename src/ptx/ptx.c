/* Runs the passes of a load, and lists a module's kernels with the variables that each may touch. */
#include "ptx/ptx.h"

#include "image/tables.h"
#include "ptx/stack.h"

struct ptx_reader {
    struct ptx_module *module;
    const struct ptx_wanted *wanted; /* NULL for all kernels, with their copies in the module itself */
    struct ptx_uses uses;
    struct ptx_early early;
    ARRAY(uint32_t) to_read;
    bool *is_read;    /* for each function */
    bool *unbounded;  /* for each symbol, as in stack.h */
    uint32_t *listed; /* for each symbol: 1 + its index among the module's listed variables, or 0 */
};

static reel_status copy_name(struct ptx_span name, char **out) {
    *out = rl_copy_text(name.start, rl_span_length(name));
    return *out ? REEL_OK : REEL_OUT_OF_MEMORY;
}

static reel_status read_body(struct ptx_reader *reader, uint32_t function) {
    struct ptx_body body;
    TRY(rl_ptx_parse(&reader->module->outline, function, &body));
    for (size_t i = 0; i < body.instructions.count; i++)
        reader->unbounded[function] |= body.instructions.items[i].mnemonic.opcode == PTX_OP_ALLOCA;
    reel_status status = rl_ptx_uses_add(&reader->uses, function, &body);
    if (status == REEL_OK) status = rl_ptx_early_judge(&reader->early, function, &body);
    if (status == REEL_OK && reader->wanted)
        status = rl_ptx_variant_judge(&reader->early, reader->wanted, function, &body);
    if (status == REEL_OK && !reader->wanted) status = rl_ptx_early_draft(&reader->early, function, &body);
    rl_ptx_body_free(&body);
    return status;
}

static reel_status ask_to_read(struct ptx_reader *reader, uint32_t symbol) {
    const struct ptx_outline *outline = &reader->module->outline;
    if (symbol >= outline->functions.count || !outline->functions.items[symbol].is_defined || reader->is_read[symbol])
        return REEL_OK;
    reader->is_read[symbol] = true;
    return PUSH(reader->to_read, symbol);
}

/* A call through a pointer may reach any function, and so any variable. */
static reel_status read_bodies(struct ptx_reader *reader) {
    const struct ptx_outline *outline = &reader->module->outline;
    const struct ptx_wanted *wanted = reader->wanted;
    TRY(NEW(reader->is_read, outline->functions.count));
    for (size_t i = 0; !wanted && i < outline->definitions.count; i++)
        TRY(ask_to_read(reader, outline->definitions.items[i]));
    for (size_t i = 0; wanted && i < wanted->count; i++)
        TRY(ask_to_read(reader, rl_ptx_find_function(outline, rl_span_of(wanted->symbols[i]))));
    for (size_t i = 0; i < reader->to_read.count; i++) {
        struct ptx_symbol *symbol = &reader->uses.symbols[reader->to_read.items[i]];
        TRY(read_body(reader, reader->to_read.items[i]));
        for (uint32_t use = symbol->uses.first; wanted && use < symbol->uses.first + symbol->uses.count; use++) {
            if (reader->uses.used.items[use] == reader->uses.pointed_to) symbol->doubt = "it calls through a pointer";
            TRY(ask_to_read(reader, reader->uses.used.items[use]));
        }
    }
    return REEL_OK;
}

static reel_status list_variables(struct ptx_reader *reader) {
    struct ptx_module *module = reader->module;
    const struct ptx_outline *outline = &module->outline;
    TRY(NEW(reader->listed, reader->uses.pointed_to + 1));
    TRY(NEW(module->variables, outline->variables.count));
    for (size_t i = 0; i < outline->variables.count; i++) {
        const struct ptx_declaration *declared = &outline->variables.items[i];
        struct ptx_variable variable = {.constant = declared->space == PTX_CONST};
        if (declared->is_extern || declared->is_handle || (declared->space != PTX_GLOBAL && !variable.constant))
            continue;
        TRY(copy_name(declared->name, &variable.symbol));
        if (rl_is_compiler_table(variable.symbol, declared->element_type == PTX_B8 && declared->size == 1)) {
            free(variable.symbol);
            continue;
        }
        module->variables[module->variable_count++] = variable;
        reader->listed[outline->functions.count + i] = (uint32_t)module->variable_count;
    }
    return REEL_OK;
}

static int compare_indices(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static reel_status list_touched(struct ptx_reader *reader, struct ptx_kernel *kernel) {
    struct ptx_uses *uses = &reader->uses;
    size_t variable_count = reader->module->variable_count;
    bool all = false;
    for (size_t i = 0; i < uses->reached_count; i++) all |= uses->symbols[uses->reached[i]].doubt != NULL;
    size_t room = all ? variable_count : MIN(variable_count, uses->reached_count);
    TRY(rl_ptx_spend(uses, room));
    TRY(NEW(kernel->variables, room));
    for (uint32_t i = 0; i < (all ? variable_count : uses->reached_count); i++) {
        uint32_t variable = all ? i + 1 : reader->listed[uses->reached[i]];
        if (variable) kernel->variables[kernel->variable_count++] = variable - 1;
    }
    qsort(kernel->variables, kernel->variable_count, sizeof *kernel->variables, compare_indices);
    return REEL_OK;
}

static reel_status list_kernels(struct ptx_reader *reader) {
    struct ptx_module *module = reader->module;
    const struct ptx_outline *outline = &module->outline;
    TRY(NEW(module->kernels, outline->definitions.count));
    for (uint32_t i = 0; i < outline->functions.count; i++) {
        const struct ptx_function *function = &outline->functions.items[i];
        if (!function->is_kernel || !reader->is_read[i]) continue;
        struct ptx_kernel *kernel = &module->kernels[module->kernel_count++];
        *kernel = (struct ptx_kernel){.function = i, .parameter_count = function->parameters.count};
        if (kernel->parameter_count) kernel->parameters = &outline->parameters.items[function->parameters.first];
        TRY(copy_name(function->name, &kernel->symbol));
        TRY(rl_ptx_reach(&reader->uses, i));
        kernel->declined = rl_ptx_early_decide(&reader->early, &reader->uses);
        kernel->may_keep_wait = !kernel->declined && reader->early.functions[i].may_keep_wait;
        kernel->has_own_trigger = reader->early.functions[i].has_own_trigger;
        kernel->may_overflow_stack = reader->unbounded[i];
        TRY(list_touched(reader, kernel));
    }
    return REEL_OK;
}

static reel_status run_passes(struct ptx_reader *reader) {
    struct ptx_module *module = reader->module;
    const struct ptx_outline *outline = &module->outline;
    TRY(rl_ptx_uses_begin(outline, &reader->uses));
    TRY(rl_ptx_early_begin(outline, &reader->early));
    TRY(NEW(reader->unbounded, reader->uses.pointed_to + 1));
    TRY(read_bodies(reader));
    TRY(rl_ptx_uses_finish(&reader->uses));
    TRY(rl_ptx_mark_unbounded_stacks(&reader->uses, reader->unbounded));
    TRY(rl_ptx_mark_callers(&reader->uses, reader->early.needs_copy));
    TRY(list_variables(reader));
    TRY(list_kernels(reader));
    for (size_t i = 0; i < module->kernel_count; i++)
        if (!module->kernels[i].declined)
            return reader->wanted ? rl_ptx_variant_write(&reader->early, &module->shared, &module->rewritten)
                                  : rl_ptx_early_write(&reader->early, &module->rewritten);
    return REEL_OK;
}

reel_status rl_ptx_read(const char *text, struct ptx_module *out) {
    return rl_ptx_read_kernels(text, NULL, out);
}

reel_status rl_ptx_read_kernels(const char *text, const struct ptx_wanted *wanted, struct ptx_module *out) {
    struct ptx_reader reader = {.module = out, .wanted = wanted};
    *out = (struct ptx_module){0};
    reel_status status = rl_ptx_outline(text, &out->outline);
    if (status == REEL_OK && !out->outline.declined) status = run_passes(&reader);
    rl_ptx_uses_free(&reader.uses);
    rl_ptx_early_free(&reader.early);
    free(reader.unbounded);
    free(reader.listed);
    free(reader.to_read.items);
    free(reader.is_read);
    const char *declined = out->outline.declined ? out->outline.declined : reader.uses.declined;
    int version = out->outline.version, target = out->outline.target;
    if (status != REEL_OK || declined) rl_ptx_free(out);
    out->version = version;
    out->target = target;
    out->declined = declined;
    return declined ? REEL_OK : status;
}

void rl_ptx_free(struct ptx_module *module) {
    for (size_t i = 0; i < module->kernel_count; i++) {
        free(module->kernels[i].symbol);
        free(module->kernels[i].variables);
    }
    for (size_t i = 0; i < module->variable_count; i++) free(module->variables[i].symbol);
    free(module->kernels);
    free(module->variables);
    free(module->rewritten);
    free(module->shared.indices.items);
    rl_ptx_outline_free(&module->outline);
    *module = (struct ptx_module){0};
}
