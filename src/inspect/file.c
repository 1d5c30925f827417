/* Describes a file's kernels without a device. Source and PTX are read as for an sm_90. Only the driver can list the
 * kernels of anything else, so that goes to the first GPU. */
#include "base/arguments.h"
#include "base/callback.h"
#include "base/demangle.h"
#include "base/limits.h"
#include "cuda/compile.h"
#include "cuda/gpu.h"
#include "cuda/image.h"
#include "image/image.h"
#include "observe/description.h"
#include "ops/source.h"
#include "ptx/footprint.h"

#include <limits.h>

struct inspection {
    reel_file_kind kind;
    const char *const *listed; /* the names of `compiled.symbols` */
    struct compiled compiled;  /* empty unless the file is source */
    reel_file_description *description;
};

static reel_status describe_on_gpu(struct inspection *inspection, struct blob image) {
    struct backend *backend;
    struct program *program;
    TRY(rl_gpu_open(0, &backend));
    reel_status status = backend->calls->load(backend, image.bytes, image.size, &program);
    if (status == REEL_OK) {
        status = rl_describe_program(program, inspection->kind, &inspection->description);
        rl_keep_last(&status, backend->calls->unload(backend, program));
    }
    backend->calls->close(backend);
    return status;
}

static reel_status describe_binary(struct inspection *inspection, struct blob image) {
    struct binary_facts facts;
    TRY(rl_image_check(image.bytes, image.size, &facts));
    reel_status status = describe_on_gpu(inspection, image);
    if (status != REEL_NOT_FOUND) return status;
    return FAIL(status, "the kernels of a cubin or a fatbin never start early, and only a GPU can list them, but %s",
                rl_cause());
}

static reel_status describe_unread_ptx(struct inspection *inspection, struct blob image, const char *declined) {
    reel_status status = describe_on_gpu(inspection, image);
    if (status != REEL_NOT_FOUND) return status;
    return FAIL(status, "no kernel of this PTX starts early (%s), and only a GPU can list them, but %s", declined,
                rl_cause());
}

static char *name_of(const struct inspection *inspection, const char *symbol) {
    for (size_t i = inspection->compiled.symbol_count; i-- > 0;)
        if (!strcmp(inspection->compiled.symbols[i], symbol))
            return rl_copy_text(inspection->listed[i], strlen(inspection->listed[i]));
    return rl_plain_name(symbol);
}

/* Fills in as much of a kernel as its PTX shows. Free it afterwards, also on failure. */
static reel_status read_kernel(const struct inspection *inspection, const struct ptx_module *module, size_t index,
                               struct kernel *out) {
    const struct ptx_kernel *ptx = &module->kernels[index];
    struct parameter *parameters;
    TRY(NEW(parameters, ptx->parameter_count));
    for (size_t i = 0; i < ptx->parameter_count; i++) {
        const struct ptx_declaration *declared = &ptx->parameters[i];
        parameters[i] = (struct parameter){declared->offset, declared->size, rl_value_type_of(declared->type)};
    }
    *out = (struct kernel){.symbol = ptx->symbol,
                           .name = name_of(inspection, ptx->symbol),
                           .parameters = parameters,
                           .parameter_count = ptx->parameter_count,
                           .declined = ptx->declined};
    if (!out->name) return FAIL(REEL_OUT_OF_MEMORY, "the host has no memory for a name");
    return rl_ptx_code_create(&module->outline, ptx->function, NULL, &out->code);
}

static void free_kernel(const struct kernel *kernel) {
    rl_ptx_code_free(kernel->code);
    free((void *)kernel->name);
    free((void *)kernel->parameters);
}

static reel_status describe_read_ptx(struct inspection *inspection, const struct ptx_module *module) {
    struct program program = {.kernel_count = module->kernel_count};
    struct kernel *kernels;
    TRY(NEW(kernels, program.kernel_count));
    reel_status status = NEW(program.kernels, program.kernel_count);
    for (size_t i = 0; i < program.kernel_count && status == REEL_OK; i++) {
        program.kernels[i] = &kernels[i];
        status = read_kernel(inspection, module, i, &kernels[i]);
    }
    if (status == REEL_OK) status = rl_describe_program(&program, inspection->kind, &inspection->description);
    for (size_t i = 0; i < program.kernel_count; i++) free_kernel(&kernels[i]);
    free(program.kernels);
    free(kernels);
    return status;
}

static reel_status describe_ptx(struct inspection *inspection, struct blob image) {
    struct ptx_module module = {0};
    char *text;
    TRY(rl_ptx_clean(image.bytes, image.size, &text));
    reel_status status = rl_ptx_read(text, &module);
    free(text);
    if (status == REEL_OK)
        status = module.declined ? describe_unread_ptx(inspection, image, module.declined)
                                 : describe_read_ptx(inspection, &module);
    rl_ptx_free(&module);
    return status;
}

static reel_status describe_source(struct inspection *inspection, const char *path, struct blob file,
                                   const reel_compile_options *options) {
    struct prepared_source prepared = {0};
    reel_status status = rl_source_prepare_file(path, file, options, &prepared);
    inspection->listed = prepared.source.kernels;
    if (status == REEL_OK)
        status = rl_compile_to_ptx(&prepared.source, FIRST_EARLY_START_CHIP, INT_MAX, &inspection->compiled);
    if (status == REEL_OK) status = describe_ptx(inspection, inspection->compiled.image);
    rl_compiled_free(&inspection->compiled);
    rl_source_free(&prepared);
    return status;
}

static reel_status describe_file(const char *path, const reel_compile_options *options, reel_file_description **out) {
    static const reel_file_kind kinds[] = {[IMAGE_SOURCE] = REEL_FILE_SOURCE,
                                           [IMAGE_PTX] = REEL_FILE_PTX,
                                           [IMAGE_CUBIN] = REEL_FILE_CUBIN,
                                           [IMAGE_FATBIN] = REEL_FILE_FATBIN};
    struct blob file;
    TRY(rl_check_not_barred());
    TRY(NOT_NULL(path));
    TRY(NOT_NULL(out));
    TRY(rl_check_compile_options(options));
    TRY(rl_file_read(path, MAX_MODULE_BYTES, &file));
    struct inspection inspection = {.kind = kinds[rl_image_kind(file.bytes, file.size)]};
    reel_status status = inspection.kind == REEL_FILE_SOURCE ? describe_source(&inspection, path, file, options)
                         : inspection.kind == REEL_FILE_PTX  ? describe_ptx(&inspection, file)
                                                             : describe_binary(&inspection, file);
    free(file.bytes);
    if (status == REEL_OK)
        *out = inspection.description;
    else
        free(inspection.description);
    return status;
}

reel_status reel_file_describe(const char *path, const reel_compile_options *options, reel_file_description **out) {
    CLEAR(out);
    return rl_publish(__func__, describe_file(path, options, out));
}
