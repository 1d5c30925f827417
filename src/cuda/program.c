/* A loaded module's kernels and variables as plain data. Every kernel is loaded in full here, since a first launch
 * that loads one may wait for the whole device. */
#include "cuda/program.h"

#include "base/demangle.h"
#include "base/text.h"
#include "cuda/assemble.h"
#include "cuda/compile.h"
#include "cuda/image.h"
#include "cuda/linking.h"
#include "cuda/shape.h"
#include "cuda/tuning/threads.h"
#include "image/symbols.h"
#include "ptx/footprint.h"

extern const unsigned char rl_builtin_ptx[];

struct cuda_program {
    struct program base;
    struct cuda_program *next_unloaded;
    CUmodule module; /* NULL for a wrapped kernel */
    struct cuda_kernel *kernels;
    struct variable *variables;
    struct ptx_outline outline; /* for its kernels' code */
    bool borrows_code;          /* a wrapped kernel's is the importer's */
};

void rl_kernel_free(struct kernel *kernel) {
    free((void *)kernel->symbol);
    free((void *)kernel->name);
    free((void *)kernel->parameters);
    free((void *)kernel->variables);
    rl_ptx_code_free(kernel->code);
}

static void free_program(struct cuda_program *program) {
    for (size_t i = 0; i < program->base.kernel_count; i++) {
        if (program->borrows_code) program->kernels[i].base.code = NULL;
        rl_kernel_free(&program->kernels[i].base);
    }
    for (size_t i = 0; i < program->base.variable_count; i++) {
        free((void *)program->variables[i].symbol);
        free((void *)program->variables[i].name);
    }
    rl_ptx_outline_free(&program->outline);
    free(program->kernels);
    free(program->variables);
    free(program->base.kernels);
    free(program);
}

static reel_status set_names(const char *given, const char **out_symbol, const char **out_name) {
    *out_symbol = rl_copy_text(given, strlen(given));
    *out_name = rl_plain_name(given);
    return *out_symbol && *out_name ? REEL_OK : FAIL(REEL_OUT_OF_MEMORY, "the host has no memory for a name");
}

static reel_status rename_kernel(struct kernel *kernel, const char *name) {
    char *copy = rl_copy_text(name, strlen(name));
    if (!copy) return REEL_OUT_OF_MEMORY;
    free((void *)kernel->name);
    kernel->name = copy;
    return REEL_OK;
}

/* ---- One kernel ---- */

/* The driver gives no count, but refuses the index after the last. */
static reel_status read_parameters(struct kernel *kernel, CUfunction function, const struct ptx_kernel *ptx) {
    ARRAY(struct parameter) parameters = {0};
    for (;;) {
        size_t offset = 0, size = 0, index = parameters.count;
        CUresult result = rl_cu.FuncGetParamInfo(function, index, &offset, &size);
        if (result == CUDA_ERROR_INVALID_VALUE) return REEL_OK;
        TRY(rl_driver_said("cuFuncGetParamInfo", result));
        enum value_type type =
            ptx && index < ptx->parameter_count ? rl_value_type_of(ptx->parameters[index].type) : VALUE_ANY;
        TRY(PUSH(parameters, (struct parameter){(uint32_t)offset, (uint32_t)size, type}));
        kernel->parameters = parameters.items;
        kernel->parameter_count++;
        kernel->parameter_bytes = MAX(kernel->parameter_bytes, (uint32_t)(offset + size));
    }
}

reel_status rl_kernel_read_signature(struct cuda_kernel *kernel, const struct ptx_kernel *ptx) {
    const char *symbol = NULL;
    TRY(CU(FuncGetName, &symbol, kernel->plain));
    TRY(set_names(symbol, &kernel->base.symbol, &kernel->base.name));
    return read_parameters(&kernel->base, kernel->plain, ptx);
}

static reel_status read_attribute(CUfunction function, CUfunction_attribute attribute, uint32_t *out) {
    int value = 0;
    TRY(CU(FuncGetAttribute, &value, attribute, function));
    *out = (uint32_t)value;
    return REEL_OK;
}

reel_status rl_kernel_prepare(const struct gpu *gpu, CUfunction function, uint32_t *out_static, uint32_t *out_threads) {
    TRY(CU(FuncLoad, function));
    TRY(read_attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, out_static));
    TRY(read_attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, out_threads));
    return CU(FuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              (int)(gpu->backend.max_shared_bytes - *out_static));
}

static reel_status describe(const struct gpu *gpu, struct cuda_kernel *kernel, const struct ptx_kernel *ptx) {
    struct kernel *base = &kernel->base;
    TRY(rl_kernel_prepare(gpu, kernel->plain, &base->static_shared_bytes, &base->max_block_threads));
    TRY(rl_kernel_read_signature(kernel, ptx));
    TRY(read_attribute(kernel->plain, CU_FUNC_ATTRIBUTE_NUM_REGS, &base->registers));
    return rl_kernel_read_shape(gpu, kernel, ptx != NULL);
}

reel_status rl_kernel_find_early_copy(const struct gpu *gpu, CUmodule module, struct cuda_kernel *kernel) {
    struct text text = {0};
    char *symbol;
    uint32_t static_bytes = 0;
    rl_text_print(&text, "%s" PTX_EARLY_SUFFIX, kernel->base.symbol);
    TRY(rl_text_finish(&text, &symbol));
    reel_status status = CU(ModuleGetFunction, &kernel->early, module, symbol);
    free(symbol);
    TRY(status);
    TRY(rl_kernel_prepare(gpu, kernel->early, &static_bytes, &kernel->base.early_block_threads));
    if (static_bytes > kernel->base.static_shared_bytes)
        kernel->base.declined = "its early copy needs more shared memory";
    return REEL_OK;
}

/* The analysis reads the arguments, so it must see them as the driver lays them out. */
reel_status rl_kernel_attach_code(const struct ptx_outline *outline, const struct ptx_kernel *ptx,
                                  struct kernel *kernel) {
    uint32_t *offsets;
    bool agrees = ptx->parameter_count == kernel->parameter_count;
    TRY(NEW(offsets, ptx->parameter_count));
    for (uint32_t i = 0; agrees && i < ptx->parameter_count; i++) {
        offsets[i] = kernel->parameters[i].offset;
        agrees = ptx->parameters[i].size <= kernel->parameters[i].size;
    }
    reel_status status = agrees ? rl_ptx_code_create(outline, ptx->function, offsets, &kernel->code) : REEL_OK;
    free(offsets);
    kernel->may_keep_wait = kernel->code && !kernel->declined && ptx->may_keep_wait;
    kernel->has_own_trigger = ptx->has_own_trigger;
    kernel->may_overflow_stack = ptx->may_overflow_stack;
    return status;
}

/* ---- A module ---- */

static reel_status make_room(struct cuda_program *program, size_t kernels) {
    TRY(NEW(program->kernels, kernels));
    TRY(NEW(program->base.kernels, kernels));
    program->base.kernel_count = kernels;
    for (size_t i = 0; i < kernels; i++) program->base.kernels[i] = &program->kernels[i].base;
    return REEL_OK;
}

static reel_status read_variable(CUmodule module, const struct ptx_variable *ptx, struct variable *variable) {
    CUdeviceptr pointer = 0;
    CUresult result = rl_cu.ModuleGetGlobal(&pointer, &variable->size, module, ptx->symbol);
    variable->constant = ptx->constant;
    variable->address = rl_address(pointer);
    if (result != CUDA_ERROR_NOT_FOUND) {
        TRY(rl_driver_said("cuModuleGetGlobal", result));
        return set_names(ptx->symbol, &variable->symbol, &variable->name);
    }
    /* One that the driver hides cannot be asked for, but still orders its kernels, under an address of no buffer. */
    variable->address = variable;
    variable->size = 1;
    return set_names("(a private variable)", &variable->symbol, &variable->name);
}

static reel_status read_from_ptx(const struct gpu *gpu, struct cuda_program *program, struct loaded *loaded) {
    struct ptx_module *ptx = &loaded->ptx;
    program->outline = ptx->outline;
    ptx->outline = (struct ptx_outline){0};
    TRY(make_room(program, ptx->kernel_count));
    for (size_t i = 0; i < ptx->kernel_count; i++) {
        struct cuda_kernel *kernel = &program->kernels[i];
        TRY(CU(ModuleGetFunction, &kernel->plain, program->module, ptx->kernels[i].symbol));
        kernel->base.required = rl_shape_in_ptx(&program->outline.functions.items[ptx->kernels[i].function]);
        TRY(describe(gpu, kernel, &ptx->kernels[i]));
        kernel->base.variables = ptx->kernels[i].variables;
        kernel->base.variable_count = ptx->kernels[i].variable_count;
        ptx->kernels[i].variables = NULL;
        kernel->base.declined = ptx->kernels[i].declined ? ptx->kernels[i].declined : loaded->declined;
        if (!kernel->base.declined) TRY(rl_kernel_find_early_copy(gpu, program->module, kernel));
        TRY(rl_kernel_attach_code(&program->outline, &ptx->kernels[i], &kernel->base));
    }
    TRY(NEW(program->variables, ptx->variable_count));
    program->base.variables = program->variables;
    program->base.variable_count = ptx->variable_count;
    for (size_t i = 0; i < ptx->variable_count; i++)
        TRY(read_variable(program->module, &ptx->variables[i], &program->variables[i]));
    return REEL_OK;
}

static reel_status read_from_driver(const struct gpu *gpu, struct cuda_program *program, const char *declined) {
    unsigned count = 0;
    CUfunction *functions;
    TRY(CU(ModuleGetFunctionCount, &count, program->module));
    TRY(make_room(program, count));
    TRY(NEW(functions, count));
    reel_status status = count ? CU(ModuleEnumerateFunctions, functions, count, program->module) : REEL_OK;
    for (unsigned i = 0; i < count && status == REEL_OK; i++) {
        program->kernels[i] = (struct cuda_kernel){
            .base = {.declined = declined, .remedy = "give Reel its source or its PTX"}, .plain = functions[i]};
        status = describe(gpu, &program->kernels[i], NULL);
    }
    free(functions);
    return status;
}

/* A cubin does not show which functions recurse, but the assembler inlines nearly all others. */
static reel_status suspect_stack(void *context, struct bytes caller) {
    struct cuda_program *program = context;
    for (size_t i = 0; i < program->base.kernel_count; i++)
        program->kernels[i].base.may_overflow_stack |= rl_spells(caller, program->kernels[i].base.symbol);
    return REEL_OK;
}

static void discard(struct cuda_program *program) {
    if (program->module) (void)rl_cu.ModuleUnload(program->module);
    free_program(program);
}

static reel_status load(struct gpu *gpu, const void *image, size_t size, struct program **out) {
    struct cuda_program *program;
    struct loaded loaded;
    TRY(rl_gpu_unload_modules(gpu));
    TRY(NEW(program, 1));
    reel_status status = rl_image_load(gpu, image, size, &loaded);
    if (status == REEL_OK) {
        program->module = loaded.module;
        program->base.opaque = loaded.opaque;
        status =
            loaded.understood ? read_from_ptx(gpu, program, &loaded) : read_from_driver(gpu, program, loaded.declined);
    }
    rl_ptx_free(&loaded.ptx);
    if (status == REEL_OK)
        status = rl_image_list((struct image){image, size}, gpu->compute_capability, CUBIN_CALLERS,
                               (struct kernel_visitor){suspect_stack, program});
    if (status == REEL_OK)
        *out = &program->base;
    else
        discard(program);
    return rl_explain_unlinked_image(gpu, image, size, status);
}

reel_status rl_gpu_load(struct backend *backend, const void *image, size_t size, struct program **out) {
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, load((struct gpu *)backend, image, size, out));
}

static struct kernel *kernel_linked_as(struct program *program, const char *symbol) {
    for (size_t i = 0; i < program->kernel_count; i++)
        if (!strcmp(program->kernels[i]->symbol, symbol)) return &((struct cuda_program *)program)->kernels[i].base;
    return NULL;
}

reel_status rl_gpu_compile(struct backend *backend, const struct source *source, struct program **out) {
    const struct gpu *gpu = (struct gpu *)backend;
    struct compiled compiled;
    struct program *program = NULL;
    TRY(rl_explain_unlinked_text(rl_compile_to_ptx(source, gpu->compute_capability, gpu->driver_version, &compiled)));
    reel_status status = rl_gpu_load(backend, compiled.image.bytes, compiled.image.size, &program);
    for (size_t i = 0; i < compiled.symbol_count && status == REEL_OK; i++) {
        struct kernel *kernel = kernel_linked_as(program, compiled.symbols[i]);
        if (kernel) status = rename_kernel(kernel, source->kernels[i]);
    }
    rl_compiled_free(&compiled);
    if (status == REEL_OK) *out = program;
    if (status != REEL_OK && program) (void)rl_gpu_unload(backend, program);
    return status;
}

reel_status rl_gpu_assemble_builtins(struct gpu *gpu) {
    const char *text = (const char *)rl_builtin_ptx;
    struct ptx_module ptx;
    TRY(rl_ptx_read(text, &ptx));
    reel_status status =
        rl_assemble(gpu, gpu->backend.traits.early_start ? ptx.rewritten : text, 0, &gpu->builtin_cubin);
    rl_ptx_free(&ptx);
    TRY(status);
    return gpu->builtin_cubin.bytes ? REEL_OK : FAIL(REEL_UNSUPPORTED, "the driver cannot assemble Reel's own kernels");
}

reel_status rl_gpu_load_builtins(struct gpu *gpu) {
    static const char *const symbols[] = {
#define X(constant, function, job) [constant] = #function,
        BUILTINS(X)
#undef X
    };
    TRY(load(gpu, rl_builtin_ptx, strlen((const char *)rl_builtin_ptx), &gpu->builtins));
    for (size_t i = 0; i < BUILTIN_COUNT; i++) {
        struct kernel *kernel = kernel_linked_as(gpu->builtins, symbols[i]);
        if (!kernel) return FAIL(REEL_DRIVER_FAILED, "Reel's own kernel %s is missing from its module", symbols[i]);
        TRY(rename_kernel(kernel, symbols[i] + strlen("builtin_")));
        gpu->backend.builtins[i] = kernel;
    }
    return REEL_OK;
}

static reel_status find_variable(CUmodule module, const char *name, struct variable *out) {
    CUdeviceptr pointer = 0;
    CUresult result = rl_cu.ModuleGetGlobal(&pointer, &out->size, module, name);
    if (result == CUDA_ERROR_NOT_FOUND)
        return FAIL(REEL_NOT_FOUND,
                    "the module has no variable \"%s\"; in a cubin or a fatbin, a C++ variable in a "
                    "namespace goes by its mangled name",
                    name);
    out->address = rl_address(pointer);
    return rl_driver_said("cuModuleGetGlobal", result);
}

reel_status rl_gpu_find_variable(struct backend *backend, struct program *program, const char *name,
                                 struct variable *out) {
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, find_variable(rl_gpu_module_of(program), name, out));
}

reel_status rl_find_named_variable(CUmodule module, struct ptx_span name, struct range *out) {
    CUdeviceptr address = 0;
    size_t size = 0;
    char *symbol = rl_copy_text(name.start, rl_span_length(name));
    if (!symbol) return REEL_OUT_OF_MEMORY;
    CUresult result = rl_cu.ModuleGetGlobal(&address, &size, module, symbol);
    free(symbol);
    *out = (struct range){address, result == CUDA_SUCCESS ? size : 0, .at = NOWHERE};
    return result == CUDA_ERROR_NOT_FOUND ? REEL_OK : rl_driver_said("cuModuleGetGlobal", result);
}

/* cuModuleUnload waits for the whole device, so it is left for a call that does so anyway. */
reel_status rl_gpu_unload(struct backend *backend, struct program *program) {
    struct gpu *gpu = (struct gpu *)backend;
    struct cuda_program *own = (struct cuda_program *)program;
    if (program->kernel_count) rl_end_code_epoch(gpu);
    if (!own->module) {
        free_program(own);
        return REEL_OK;
    }
    own->next_unloaded = gpu->unloaded;
    while (!atomic_compare_exchange_weak(&gpu->unloaded, &own->next_unloaded, own)) continue;
    return REEL_OK;
}

reel_status rl_gpu_unload_modules(struct gpu *gpu) {
    reel_status status = REEL_OK;
    for (struct cuda_program *program = atomic_exchange(&gpu->unloaded, NULL), *next; program; program = next) {
        next = program->next_unloaded;
        rl_keep_last(&status, CU(ModuleUnload, program->module));
        free_program(program);
    }
    return status;
}

reel_status rl_gpu_load_variant(struct gpu *gpu, const void *cubin, struct program **out) {
    struct cuda_program *program;
    CUmodule module = NULL;
    TRY(rl_gpu_unload_modules(gpu));
    TRY(NEW(program, 1));
    reel_status status = CU(ModuleLoadDataEx, &module, cubin, 0, NULL, NULL);
    program->module = module;
    if (status == REEL_OK)
        *out = &program->base;
    else
        free_program(program);
    return status;
}

reel_status rl_gpu_wrap_kernel(const struct gpu *gpu, const struct cuda_kernel *found, struct program **out) {
    struct cuda_program *program;
    TRY(NEW(program, 1));
    program->borrows_code = true;
    reel_status status = make_room(program, 1);
    if (status == REEL_OK) {
        struct kernel *base = &program->kernels[0].base;
        program->kernels[0] = *found;
        base->symbol = base->name = NULL;
        base->parameters = NULL;
        base->parameter_count = 0;
        status = describe(gpu, &program->kernels[0], NULL);
    }
    if (status == REEL_OK)
        *out = &program->base;
    else
        discard(program);
    return status;
}

void *rl_gpu_module_of(struct program *program) {
    return ((struct cuda_program *)program)->module;
}
