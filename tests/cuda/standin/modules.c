/* The stand-in's modules: the names and signatures in PTX as compilers lay it out, and only the names in a cubin. */
#include "parts.h"

#include <elf.h>
#include <stdio.h>

static CUfunction add_function(CUmodule module, const char *name, size_t length) {
    CUfunction function = zeroed(sizeof *function);
    snprintf(function->name, sizeof function->name, "%.*s", (int)length, name);
    function->module = module;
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

/* As in ".reqntid 32, 2". */
static void read_extents(const char *text, const char *end, const char *directive, unsigned out[3]) {
    char *at = (char *)find(text, end, directive);
    if (!at) return;
    at += strlen(directive);
    for (int i = 0; i < 3; i++) out[i] = i == 0 || *at == ',' ? (unsigned)strtoul(at + (i > 0), &at, 10) : 1;
}

static void read_directives(CUfunction function, const char *text) {
    const char *end = text + strcspn(text, "{");
    read_extents(text, end, ".reqntid", function->required_block);
    read_extents(text, end, ".reqnctapercluster", function->required_cluster);
    function->blocks_are_clusters = find(text, end, ".blocksareclusters");
}

static void read_ptx(CUmodule module, const char *text) {
    static const char entry[] = ".entry ";
    const char *text_end = text + strlen(text);
    for (const char *at = find(text, text_end, entry), *next; at; at = next) {
        at += strlen(entry);
        next = find(at, text_end, entry);
        CUfunction function = add_function(module, at, strcspn(at, "("));
        const char *end = at + strcspn(at, ")");
        function->waits = find(end, next ? next : text_end, "griddepcontrol.wait");
        read_directives(function, end);
        for (; (at = find(at, end, ".param")); at++) read_parameter(function, at);
    }
    read_variables(module, text);
    module->text = memcpy(zeroed(strlen(text) + 1), text, strlen(text) + 1);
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

int target_of_ptx(const char *text) {
    static const char directive[] = ".target sm_";
    const char *target = strstr(text, directive);
    return target ? (int)strtol(target + strlen(directive), NULL, 10) : 0;
}

bool is_too_new(const char *text) {
    static const char directive[] = ".version ";
    char *version = strstr(text, directive);
    if (!version || !standin.newest_ptx) return false;
    long major = strtol(version + strlen(directive), &version, 10);
    return 10 * major + strtol(version + 1, NULL, 10) > standin.newest_ptx;
}

CUresult cuModuleLoadDataEx(CUmodule *out, const void *image, unsigned count, CUjit_option *options, void **values) {
    ENTER();
    REQUIRE(!count || (options && values));
    bool is_cubin = !memcmp(image, ELFMAG, SELFMAG);
    if (!is_cubin && is_too_new(image)) return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    int target = is_cubin ? standin.chip : target_of_ptx(image);
    REQUIRE(target && target <= standin.chip);
    *out = zeroed(sizeof **out);
    (*out)->target = target;
    (is_cubin ? read_cubin : read_ptx)(*out, image);
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *out, const void *image) {
    return cuModuleLoadDataEx(out, image, 0, NULL, NULL);
}

CUresult cuModuleLoad(CUmodule *out, const char *path) {
    enum { FILE_NOT_FOUND = 301 };
    FILE *file = fopen(path, "rb");
    if (!file) return (CUresult)FILE_NOT_FOUND;
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    char *image = zeroed((size_t)MAX(size, 0) + SELFMAG);
    bool is_read = size > 0 && fseek(file, 0, SEEK_SET) == 0 && fread(image, (size_t)size, 1, file) == 1;
    fclose(file);
    CUresult result = is_read ? cuModuleLoadData(out, image) : CUDA_ERROR_INVALID_IMAGE;
    free(image);
    return result;
}

CUresult cuModuleUnload(CUmodule module) {
    free_variables(module);
    for (CUfunction function = module->functions, next; function; function = next) {
        next = function->next;
        free(function);
    }
    free(module->text);
    free(module);
    return standin.fault;
}

CUresult cuModuleGetFunction(CUfunction *out, CUmodule module, const char *name) {
    ENTER();
    for (*out = module->functions; *out; *out = (*out)->next)
        if (!strcmp((*out)->name, name)) return CUDA_SUCCESS;
    return CUDA_ERROR_NOT_FOUND;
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

/* The stand-in's kernels are its functions. */
CUresult cuKernelGetFunction(CUfunction *out, CUkernel kernel) {
    *out = (CUfunction)kernel;
    return cuFuncLoad(*out);
}

CUresult cuFuncGetModule(CUmodule *out, CUfunction function) {
    ENTER();
    *out = function->module;
    return *out ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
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

int most_dynamic_shared(CUfunction function) {
    return function->most_dynamic_shared ? function->most_dynamic_shared : 48 << 10;
}

CUresult cuFuncGetAttribute(int *out, CUfunction_attribute attribute, CUfunction function) {
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *out = 1024; break;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: *out = 16; break;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: *out = function->module ? function->module->target : standin.chip; break;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: *out = standin.chip; break;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: *out = most_dynamic_shared(function); break;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: *out = function->carveout_plus_one - 1; break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        *out = (int)function->required_cluster[attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH];
        break;
    default: *out = 0;
    }
    return cuFuncLoad(function);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
        REQUIRE(value >= -1 && value <= 100);
        function->carveout_plus_one = value + 1;
    } else if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
        REQUIRE(standin.chip >= 90);
        function->may_have_large_clusters = value;
    } else {
        REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value >= 0 && value <= 227 << 10);
        function->most_dynamic_shared = value;
    }
    return cuFuncLoad(function);
}

CUresult cuOccupancyMaxPotentialBlockSize(int *out_blocks, int *out_threads, CUfunction function,
                                          CUoccupancyB2DSize shared_of, size_t shared_bytes, int limit) {
    REQUIRE(!shared_of && !shared_bytes && !limit);
    *out_blocks = 264;
    *out_threads = 1024;
    return cuFuncLoad(function);
}

CUresult cuOccupancyMaxPotentialClusterSize(int *out, CUfunction function, const CUlaunchConfig *config) {
    REQUIRE(standin.chip >= 90 && !config->numAttrs);
    *out = function->may_have_large_clusters ? MOST_CLUSTER_BLOCKS : PORTABLE_CLUSTER_BLOCKS;
    return cuFuncLoad(function);
}
