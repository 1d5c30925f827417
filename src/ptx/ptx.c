/* Runs the passes of a load, and lists a module's kernels with the variables that each may touch. */
#include "ptx/ptx.h"

#include "image/tables.h"

struct ptx_reader {
    struct ptx_module *module;
    struct ptx_uses uses;
    struct ptx_early early;
    uint32_t *listed; /* for each symbol: 1 + its index among the module's listed variables, or 0 */
};

static reel_status copy_name(struct ptx_span name, char **out) {
    *out = rl_copy_text(name.start, rl_span_length(name));
    return *out ? REEL_OK : REEL_OUT_OF_MEMORY;
}

static reel_status read_body(struct ptx_reader *reader, uint32_t function) {
    struct ptx_body body;
    TRY(rl_ptx_parse(&reader->module->outline, function, &body));
    reel_status status = rl_ptx_uses_add(&reader->uses, function, &body);
    if (status == REEL_OK) status = rl_ptx_early_judge(&reader->early, function, &body);
    if (status == REEL_OK) status = rl_ptx_early_draft(&reader->early, function, &body);
    rl_ptx_body_free(&body);
    return status;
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
        if (!function->is_kernel || !function->is_defined) continue;
        struct ptx_kernel *kernel = &module->kernels[module->kernel_count++];
        *kernel = (struct ptx_kernel){.function = i, .parameter_count = function->parameters.count};
        if (kernel->parameter_count) kernel->parameters = &outline->parameters.items[function->parameters.first];
        TRY(copy_name(function->name, &kernel->symbol));
        TRY(rl_ptx_reach(&reader->uses, i));
        kernel->declined = rl_ptx_early_decide(&reader->early, &reader->uses);
        kernel->may_keep_wait = !kernel->declined && reader->early.functions[i].may_keep_wait;
        kernel->has_own_trigger = reader->early.functions[i].has_own_trigger;
        TRY(list_touched(reader, kernel));
    }
    return REEL_OK;
}

static reel_status run_passes(struct ptx_reader *reader) {
    struct ptx_module *module = reader->module;
    const struct ptx_outline *outline = &module->outline;
    TRY(rl_ptx_uses_begin(outline, &reader->uses));
    TRY(rl_ptx_early_begin(outline, &reader->early));
    for (size_t i = 0; i < outline->definitions.count; i++) TRY(read_body(reader, outline->definitions.items[i]));
    TRY(rl_ptx_uses_finish(&reader->uses));
    TRY(rl_ptx_mark_callers(&reader->uses, reader->early.needs_copy));
    TRY(list_variables(reader));
    TRY(list_kernels(reader));
    for (size_t i = 0; i < module->kernel_count; i++)
        if (!module->kernels[i].declined) return rl_ptx_early_write(&reader->early, &module->rewritten);
    return REEL_OK;
}

reel_status rl_ptx_read(const char *text, struct ptx_module *out) {
    struct ptx_reader reader = {.module = out};
    *out = (struct ptx_module){0};
    reel_status status = rl_ptx_outline(text, &out->outline);
    if (status == REEL_OK && !out->outline.declined) status = run_passes(&reader);
    rl_ptx_uses_free(&reader.uses);
    rl_ptx_early_free(&reader.early);
    free(reader.listed);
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
    rl_ptx_outline_free(&module->outline);
    *module = (struct ptx_module){0};
}
