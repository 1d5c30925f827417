/* Builds and loads a module, and reads its kernels and variables off its symbols. */
#include "cpu/program.h"

#include "base/demangle.h"
#include "cpu/block.h"
#include "cpu/build.h"
#include "cpu/object.h"
#include "cpu/translate.h"

enum { BEST_BLOCK_THREADS = 256 };

struct cpu_program {
    struct program base;
    struct shared_object object;
    ARRAY(struct compiled_kernel) kernels;
    ARRAY(struct variable) variables;
    uint32_t *every_variable; /* 0, 1, 2 and so on */
};

/* The prelude's, the compiler's, or a sanitizer's. */
static bool is_machinery(const char *name) {
    static const char *const prefixes[] = {"_ZG",         "_ZT",    "_ZSt",    "_ZNSt",      "__dso_handle",
                                           "__tls_guard", "__asan", "___asan", "__odr_asan", "__unnamed"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (rl_begins(name, prefixes[i])) return true;
    return strstr(name, "__reel") || (strchr(name, '.') && !rl_begins(name, "_Z"));
}

static bool is_constant(const struct object_symbol *symbol) {
    return rl_begins(symbol->section, CONSTANT_SECTION) || rl_begins(symbol->section, ".rodata") ||
           rl_begins(symbol->section, ".data.rel.ro");
}

/* A function's own static variables count unless they are constant, since they too order the kernels that use them. */
static bool is_variable(const struct object_symbol *symbol) {
    if (symbol->kind != SYMBOL_DATA || is_machinery(symbol->name)) return false;
    if (is_constant(symbol)) return !rl_begins(symbol->name, "_ZZ");
    return rl_begins(symbol->section, ".data") || rl_begins(symbol->section, ".bss");
}

static reel_status list_variables(struct cpu_program *program) {
    for (size_t i = 0; i < program->object.symbols.count; i++) {
        const struct object_symbol *symbol = &program->object.symbols.items[i];
        if (!is_variable(symbol)) continue;
        TRY(rl_object_make_writable(&program->object, symbol));
        TRY(PUSH(program->variables,
                 (struct variable){symbol->name, NULL, symbol->address, symbol->size, is_constant(symbol)}));
        if (!(program->variables.items[program->variables.count - 1].name = rl_plain_name(symbol->name)))
            return REEL_OUT_OF_MEMORY;
    }
    TRY(NEW(program->every_variable, program->variables.count));
    for (uint32_t i = 0; i < program->variables.count; i++) program->every_variable[i] = i;
    program->base.variables = program->variables.items;
    program->base.variable_count = program->variables.count;
    return REEL_OK;
}

static const char *symbol_of(const struct shared_object *object, const struct rl_entry *entry) {
    for (size_t i = 0; i < object->symbols.count; i++) {
        const struct object_symbol *symbol = &object->symbols.items[i];
        if ((uintptr_t)symbol->address == (uintptr_t)entry->function && !strchr(symbol->name, '.')) return symbol->name;
    }
    return NULL;
}

/* A function's static variable is mangled as _ZZ, the function's own encoding, E, and its name. */
static bool is_declared_in(const char *variable, const char *function) {
    if (!rl_begins(variable, "_ZZ")) return false;
    variable += 3;
    if (rl_begins(function, "_Z"))
        function += 2;
    else
        variable += strspn(variable, "L0123456789");
    return rl_begins(variable, function) && variable[strlen(function)] == 'E';
}

/* Shared memory that is declared outside a kernel is counted only where there is no doubt whose it is. */
static void read_limits(const struct cpu_program *program, struct kernel *kernel) {
    kernel->max_block_threads = MAX_BLOCK_THREADS;
    for (size_t i = 0; i < program->object.symbols.count; i++) {
        const struct object_symbol *symbol = &program->object.symbols.items[i];
        bool own = is_declared_in(symbol->name, kernel->symbol);
        if (symbol->kind == SYMBOL_THREAD_DATA && !is_machinery(symbol->name) && (own || program->kernels.count == 1))
            kernel->static_shared_bytes += (uint32_t)symbol->size;
        if (symbol->kind == SYMBOL_DATA && own && strstr(symbol->name, BOUND_NAME)) {
            unsigned bound = *(const unsigned *)symbol->address;
            if (bound > 0 && bound < MAX_BLOCK_THREADS) kernel->max_block_threads = bound;
        }
    }
    kernel->best_block_threads = MIN(kernel->max_block_threads, (uint32_t)BEST_BLOCK_THREADS);
}

static reel_status read_parameters(const struct rl_entry *entry, struct kernel *kernel) {
    static const enum value_type types[] = {
        [RL_OTHER] = VALUE_ANY, [RL_INTEGER] = VALUE_INTEGER, [RL_FLOAT] = VALUE_FLOAT, [RL_POINTER] = VALUE_POINTER};
    struct parameter *parameters;
    TRY(NEW(parameters, entry->slot_count));
    for (unsigned i = 0; i < entry->slot_count; i++)
        parameters[i] = (struct parameter){entry->slots[i].offset, entry->slots[i].size, types[entry->slots[i].kind]};
    kernel->parameters = parameters;
    kernel->parameter_count = entry->slot_count;
    kernel->parameter_bytes = entry->argument_bytes;
    return REEL_OK;
}

static reel_status describe_kernel(const struct cpu_program *program, const struct source *source,
                                   struct compiled_kernel *compiled) {
    struct kernel *kernel = &compiled->cpu.base;
    const char *listed = compiled->entry->listed < 0 ? NULL : source->kernels[compiled->entry->listed];
    kernel->symbol = symbol_of(&program->object, compiled->entry);
    if (!kernel->symbol)
        return FAIL(REEL_COMPILE_FAILED, "%s does not define the kernel %s", source->name, listed ? listed : "");
    kernel->name = listed ? rl_copy_text(listed, strlen(listed)) : rl_plain_name(kernel->symbol);
    if (!kernel->name) return REEL_OUT_OF_MEMORY;
    kernel->variables = program->every_variable;
    kernel->variable_count = (uint32_t)program->variables.count;
    kernel->declined = "the device does not start kernels early";
    compiled->cpu.run_blocks = rl_run_compiled_blocks;
    read_limits(program, kernel);
    return read_parameters(compiled->entry, kernel);
}

/* A kernel that was both found and listed goes by its listed name. One listed under two names appears under both. */
static reel_status add_entry(struct cpu_program *program, const struct source *source, const struct rl_entry *entry) {
    for (size_t i = 0; i < program->kernels.count; i++) {
        const struct rl_entry **known = &program->kernels.items[i].entry;
        if ((*known)->function != entry->function) continue;
        if ((*known)->listed < 0) *known = entry;
        if (entry->listed < 0 || !strcmp(source->kernels[entry->listed], source->kernels[(*known)->listed]))
            return REEL_OK;
    }
    return PUSH(program->kernels, (struct compiled_kernel){.entry = entry});
}

static int compare_kernels(const void *left, const void *right) {
    const struct kernel *a = left, *b = right;
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : strcmp(a->symbol, b->symbol);
}

static reel_status list_kernels(struct cpu_program *program, const struct source *source) {
    for (size_t i = 0; i < program->object.symbols.count; i++) {
        const struct object_symbol *symbol = &program->object.symbols.items[i];
        if (symbol->kind == SYMBOL_DATA && strstr(symbol->name, ENTRY_NAME) && !strchr(symbol->name, '.'))
            TRY(add_entry(program, source, (const struct rl_entry *)symbol->address));
    }
    struct compiled_kernel *kernels = program->kernels.items;
    size_t count = program->kernels.count;
    for (size_t i = 0; i < count; i++) TRY(describe_kernel(program, source, &kernels[i]));
    if (count) qsort(kernels, count, sizeof *kernels, compare_kernels);
    TRY(NEW(program->base.kernels, count));
    for (size_t i = 0; i < count; i++) program->base.kernels[i] = &kernels[i].cpu.base;
    program->base.kernel_count = count;
    return REEL_OK;
}

reel_status rl_cpu_compile(const struct source *source, struct program **out) {
    struct blob image;
    TRY(rl_cpu_build_object(source, &image));
    struct cpu_program *program;
    if (NEW(program, 1) != REEL_OK) {
        free(image.bytes);
        return REEL_OUT_OF_MEMORY;
    }
    reel_status status = rl_object_open(image, &program->object);
    if (status == REEL_OK) status = list_variables(program);
    if (status == REEL_OK) status = list_kernels(program, source);
    if (status == REEL_OK)
        *out = &program->base;
    else
        rl_cpu_unload(&program->base);
    return status;
}

void rl_cpu_unload(struct program *program) {
    struct cpu_program *own = (struct cpu_program *)program;
    for (size_t i = 0; i < own->kernels.count; i++) {
        free((void *)own->kernels.items[i].cpu.base.name);
        free((void *)own->kernels.items[i].cpu.base.parameters);
    }
    for (size_t i = 0; i < own->variables.count; i++) free((void *)own->variables.items[i].name);
    free(own->kernels.items);
    free(own->variables.items);
    free(own->every_variable);
    free(program->kernels);
    rl_object_close(&own->object);
    free(own);
}
