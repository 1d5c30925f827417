/* Loads a module: its variables with their initial bytes, and its functions when they are first called. */
#include "machine.h"
#include "ptx/parser.h"
#include "ptx/ptx.h"

#include <stdarg.h>
#include <stdio.h>

#define FIRST_VARIABLE 0x600000000000ULL
#define VARIABLE_DISTANCE (1ULL << 36)

static _Thread_local char last_error[512];

const char *interpreter_error(void) {
    return last_error;
}

bool vm_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
    return false;
}

void *vm_allocate(size_t count, size_t size) {
    void *items = rl_allocate(count, size);
    if (!items) abort();
    return items;
}

/* ---- Variables ---- */

/* Reads "name", "generic(name)" or either with an offset. */
static bool read_address(const struct interpreter_module *module, struct ptx_scanner *in, uint64_t *out) {
    bool is_generic = rl_accept(in, "generic") && rl_accept_mark(in, '(');
    struct ptx_span name = rl_take(in);
    uint32_t variable = rl_ptx_find_variable(&module->outline, name);
    uint32_t function = rl_ptx_find_function(&module->outline, name);
    struct ptx_operand offset = {0};
    if ((variable == PTX_NONE && function == PTX_NONE) || (is_generic && !rl_accept_mark(in, ')'))) return false;
    if (rl_accept_mark(in, '+') && !rl_ptx_read_constant(in, &offset)) return false;
    *out = variable == PTX_NONE ? FIRST_FUNCTION + function : module->variables[variable].region.address;
    *out += (uint64_t)offset.value;
    return true;
}

static bool read_element(const struct interpreter_module *module, struct ptx_scanner *in, enum ptx_type type,
                         uint64_t *out) {
    struct ptx_operand constant;
    if (in->kind == PTX_TOKEN_NAME) return read_address(module, in, out);
    if (!rl_ptx_read_constant(in, &constant)) return false;
    uint64_t value = *out = (uint64_t)constant.value;
    if (constant.kind == PTX_FLOAT_64 && type == PTX_F32)
        *out = vm_from_double(vm_to_double(value, (struct type){64, 1, 'f'}, false), (struct type){32, 1, 'f'}, false);
    if (!rl_accept_mark(in, '(')) return true;
    /* "0xFF00(name)" is the second byte of an address. */
    if (!value || !read_element(module, in, type, out)) return false;
    *out = (*out & value) >> __builtin_ctzll(value);
    return rl_accept_mark(in, ')');
}

/* Takes one value or a flat list, which is all that compilers write. */
static bool initialise(const struct interpreter_module *module, const struct ptx_declaration *declaration,
                       struct interpreter_region region) {
    memset(region.bytes, 0, region.size);
    if (!rl_span_length(declaration->initialiser)) return true;
    struct ptx_scanner in = rl_scan(declaration->initialiser);
    size_t size = rl_ptx_types[declaration->element_type].bytes, at = 0;
    rl_accept_mark(&in, '{');
    do {
        uint64_t value;
        if (size > sizeof value || at + size > region.size) return false;
        if (!read_element(module, &in, declaration->element_type, &value)) return false;
        memcpy(region.bytes + at, &value, size);
        at += size;
    } while (rl_accept_mark(&in, ','));
    rl_accept_mark(&in, '}');
    return in.kind == PTX_TOKEN_END;
}

bool interpreter_reset_variables(struct interpreter_module *module) {
    for (size_t i = 0; i < module->outline.variables.count; i++) {
        const struct interpreter_variable *variable = &module->variables[i];
        if (variable->name && !initialise(module, &module->outline.variables.items[i], variable->region))
            return vm_fail("the initialiser of %s is not understood", variable->name);
    }
    return true;
}

struct interpreter_variable *interpreter_variable_at(struct interpreter_module *module, size_t index) {
    for (size_t i = 0; i < module->outline.variables.count; i++)
        if (module->variables[i].name && index-- == 0) return &module->variables[i];
    return NULL;
}

struct interpreter_variable *interpreter_find_variable(struct interpreter_module *module, const char *name) {
    uint32_t index = rl_ptx_find_variable(&module->outline, rl_span_of(name));
    return index != PTX_NONE && module->variables[index].name ? &module->variables[index] : NULL;
}

static void add_variables(struct interpreter_module *module) {
    module->variables = vm_allocate(module->outline.variables.count, sizeof *module->variables);
    for (size_t i = 0; i < module->outline.variables.count; i++) {
        const struct ptx_declaration *declaration = &module->outline.variables.items[i];
        if (declaration->space != PTX_GLOBAL && declaration->space != PTX_CONST) continue;
        size_t length = rl_span_length(declaration->name);
        module->variables[i] = (struct interpreter_variable){
            memcpy(vm_allocate(length + 1, 1), declaration->name.start, length),
            {FIRST_VARIABLE + i * VARIABLE_DISTANCE, declaration->size, vm_allocate(declaration->size, 1)},
            declaration->space == PTX_CONST,
        };
    }
}

/* ---- Functions ---- */

static uint32_t append(uint32_t *end, const struct ptx_declaration *declaration) {
    uint32_t offset = (uint32_t)rl_round_up(*end, declaration->alignment);
    *end = offset + declaration->size;
    return offset;
}

static void lay_out(struct function *function) {
    const struct ptx_body *body = &function->body;
    uint32_t *offset = function->offsets = vm_allocate(body->parameters.count + body->variables.count, sizeof *offset);
    uint32_t *parameters_end = body->function.is_kernel ? &function->parameter_bytes : &function->frame_bytes;
    for (size_t i = 0; i < body->parameters.count; i++) *offset++ = append(parameters_end, &body->parameters.items[i]);
    for (size_t i = 0; i < body->variables.count; i++)
        if (body->variables.items[i].space != PTX_SHARED)
            offset[i] = append(&function->frame_bytes, &body->variables.items[i]);
}

const struct function *vm_function(struct interpreter_module *module, uint32_t index) {
    struct function *function = &module->functions[index];
    const struct ptx_function *outlined = &module->outline.functions.items[index];
    if (function->steps) return function;
    const char *why = !outlined->is_defined                                               ? "it has no body"
                      : rl_ptx_parse(&module->outline, index, &function->body) != REEL_OK ? "memory ran out"
                                                                                          : function->body.declined;
    if (why) {
        vm_fail("%.*s cannot run: %s", (int)rl_span_length(outlined->name), outlined->name.start, why);
        return NULL;
    }
    lay_out(function);
    function->steps = vm_allocate(function->body.instructions.count, sizeof *function->steps);
    for (size_t i = 0; i < function->body.instructions.count; i++)
        vm_decode(&function->body.instructions.items[i], &function->steps[i]);
    return function;
}

/* ---- Modules ---- */

struct interpreter_module *interpreter_load(const char *ptx) {
    struct interpreter_module *module = vm_allocate(1, sizeof *module);
    char *text = NULL;
    bool is_read =
        rl_ptx_clean(ptx, strlen(ptx), &text) == REEL_OK && rl_ptx_outline(text, &module->outline) == REEL_OK;
    const char *why = is_read ? module->outline.declined : "it could not be read";
    free(text);
    /* The parser declines bodies in a rewritten module for the printer's sake, and nothing is printed here. */
    module->outline.has_reserved_names = false;
    module->functions = vm_allocate(module->outline.functions.count, sizeof *module->functions);
    add_variables(module);
    if (why ? vm_fail("the module is not understood: %s", why) : interpreter_reset_variables(module)) return module;
    interpreter_free(module);
    return NULL;
}

void interpreter_free(struct interpreter_module *module) {
    if (!module) return;
    for (size_t i = 0; i < module->outline.functions.count; i++) {
        rl_ptx_body_free(&module->functions[i].body);
        free(module->functions[i].steps);
        free(module->functions[i].offsets);
    }
    for (size_t i = 0; i < module->outline.variables.count; i++) {
        free(module->variables[i].name);
        free(module->variables[i].region.bytes);
    }
    free(module->functions);
    free(module->variables);
    rl_ptx_outline_free(&module->outline);
    free(module);
}
