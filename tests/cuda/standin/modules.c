/* The stand-in's modules: the names and signatures in PTX as compilers lay it out, and only the names in a cubin. */
#include "parts.h"

#include <elf.h>
#include <stdio.h>

static CUfunction add_function(CUmodule module, const char *name, size_t length) {
    CUfunction function = zeroed(sizeof *function);
    snprintf(function->name, sizeof function->name, "%.*s", (int)length, name);
    function->next = module->functions;
    return module->functions = function;
}

/* As in ".param .u32 a" and ".param .align 8 .b8 b[24]". */
static void read_parameter(CUfunction function, const char *text) {
    size_t alignment = 0, index = function->parameter_count++;
    char *rest = strchr(text + 1, '.');
    if (!strncmp(rest, ".align", 6)) alignment = strtoul(rest + 6, &rest, 10);
    size_t size = strtoul(strchr(rest, '.') + 2, &rest, 10) / 8;
    if (!alignment) alignment = size;
    rest += strcspn(rest, "[,)");
    if (*rest == '[') size *= strtoul(rest + 1, NULL, 10);
    if (index >= MAX_PARAMETERS || !alignment) abort();
    size_t end = index ? function->offsets[index - 1] + function->sizes[index - 1] : 0;
    function->offsets[index] = rl_round_up(end, alignment);
    function->sizes[index] = size;
}

static const char *find(const char *text, const char *end, const char *part) {
    return memmem(text, (size_t)(end - text), part, strlen(part));
}

static void read_ptx(CUmodule module, const char *text) {
    static const char entry[] = ".entry ", variable[] = "\n.global .align 4 .u32 ";
    const char *text_end = text + strlen(text);
    for (const char *at = find(text, text_end, entry), *next; at; at = next) {
        at += strlen(entry);
        next = find(at, text_end, entry);
        CUfunction function = add_function(module, at, strcspn(at, "("));
        const char *end = at + strcspn(at, ")");
        function->waits = find(end, next ? next : text_end, "griddepcontrol.wait");
        for (; (at = find(at, end, ".param")); at++) read_parameter(function, at);
    }
    const char *name = find(text, text_end, variable);
    if (name) sscanf(name + strlen(variable), "%63[^;]", module->variable_name);
}

static void read_cubin(CUmodule module, const char *image) {
    const Elf64_Ehdr *header = (const void *)image;
    const Elf64_Shdr *sections = (const void *)(image + header->e_shoff);
    module->is_cubin = true;
    for (size_t i = 0; i < header->e_shnum; i++) {
        const char *name = image + sections[header->e_shstrndx].sh_offset + sections[i].sh_name;
        if (!strncmp(name, ".text.", 6)) add_function(module, name + 6, strlen(name + 6))->waits = standin.cubins_wait;
    }
}

CUresult cuModuleLoadDataEx(CUmodule *out, const void *image, unsigned count, CUjit_option *options, void **values) {
    ENTER();
    REQUIRE(!count || (options && values));
    bool is_cubin = !memcmp(image, ELFMAG, SELFMAG);
    const char *target = is_cubin ? NULL : strstr(image, ".target sm_");
    REQUIRE(is_cubin || (target && strtol(target + strlen(".target sm_"), NULL, 10) <= standin.chip));
    *out = zeroed(sizeof **out);
    (is_cubin ? read_cubin : read_ptx)(*out, image);
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
    for (CUfunction function = module->functions, next; function; function = next) {
        next = function->next;
        free(function);
    }
    free(module);
    return standin.fault;
}

CUresult cuModuleGetFunction(CUfunction *out, CUmodule module, const char *name) {
    ENTER();
    for (*out = module->functions; *out; *out = (*out)->next)
        if (!strcmp((*out)->name, name)) return CUDA_SUCCESS;
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleGetGlobal(CUdeviceptr *out, size_t *out_size, CUmodule module, const char *name) {
    ENTER();
    if (strcmp(module->variable_name, name) != 0) return CUDA_ERROR_NOT_FOUND;
    *out = (uintptr_t)&module->variable;
    *out_size = sizeof module->variable;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunctionCount(unsigned *out, CUmodule module) {
    ENTER();
    *out = 0;
    for (CUfunction function = module->functions; function; function = function->next) ++*out;
    return CUDA_SUCCESS;
}

CUresult cuModuleEnumerateFunctions(CUfunction *out, unsigned count, CUmodule module) {
    ENTER();
    for (CUfunction function = module->functions; function && count--; function = function->next) *out++ = function;
    return CUDA_SUCCESS;
}

CUresult cuFuncLoad(CUfunction function) {
    ENTER();
    REQUIRE(function);
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **out, CUfunction function) {
    *out = function->name;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *out_offset, size_t *out_size) {
    if (index >= function->parameter_count) return CUDA_ERROR_INVALID_VALUE;
    *out_offset = function->offsets[index];
    *out_size = function->sizes[index];
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *out, CUfunction_attribute attribute, CUfunction function) {
    *out = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024
           : attribute == CU_FUNC_ATTRIBUTE_NUM_REGS            ? 16
                                                                : 0;
    return cuFuncLoad(function);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value >= 0 && value <= 227 << 10);
    return cuFuncLoad(function);
}

CUresult cuOccupancyMaxPotentialBlockSize(int *out_blocks, int *out_threads, CUfunction function,
                                          CUoccupancyB2DSize shared_of, size_t shared_bytes, int limit) {
    REQUIRE(!shared_of && !shared_bytes && !limit);
    *out_blocks = 264;
    *out_threads = 1024;
    return cuFuncLoad(function);
}
