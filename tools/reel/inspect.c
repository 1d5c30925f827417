/* `reel inspect`: lists a module's kernels. Source and PTX are read as for an sm_90, and the rest is left to a GPU. */
#include "base/demangle.h"
#include "base/limits.h"
#include "command.h"
#include "cuda/compile.h"
#include "cuda/context.h"
#include "cuda/gpu.h"
#include "cuda/image.h"
#include "image/image.h"
#include "output.h"
#include "ptx/ptx.h"

#include <limits.h>

static const char *const kind_names[] = {
    [IMAGE_SOURCE] = "source", [IMAGE_PTX] = "PTX", [IMAGE_CUBIN] = "cubin", [IMAGE_FATBIN] = "fatbin"};
static const char *const type_names[] = {
    [VALUE_ANY] = "bytes", [VALUE_INTEGER] = "integer", [VALUE_FLOAT] = "float", [VALUE_POINTER] = "pointer"};

struct listing {
    const struct request *request;
    struct compiled compiled; /* empty unless the file is source */
    struct text kernels;
    size_t count;
};

static void print_kernel(struct text *out, const struct kernel *kernel) {
    add_plain(out, "\n", kernel->name);
    if (strcmp(kernel->name, kernel->symbol) != 0) add_plain(out, "\n  symbol:       ", kernel->symbol);
    rl_text_print(out, "\n  parameters:   %s", kernel->parameter_count ? "" : "none");
    for (size_t i = 0; i < kernel->parameter_count; i++)
        rl_text_print(out, "%s%s(%u)", i ? ", " : "", type_names[kernel->parameters[i].type],
                      kernel->parameters[i].size);
    rl_text_print(out, "\n  starts early: %s%s\n", kernel->declined ? "no, " : "yes",
                  kernel->declined ? kernel->declined : "");
}

static void kernel_as_json(struct text *out, const struct kernel *kernel) {
    add_json(out, "\n  {\"name\": ", kernel->name);
    add_json(out, ", \"symbol\": ", kernel->symbol);
    rl_text_print(out, ", \"parameters\": [");
    for (size_t i = 0; i < kernel->parameter_count; i++)
        rl_text_print(out, "%s{\"type\": \"%s\", \"bytes\": %u}", i ? ", " : "", type_names[kernel->parameters[i].type],
                      kernel->parameters[i].size);
    rl_text_print(out, "], \"early_start\": %s", kernel->declined ? "false" : "true");
    add_json(out, ", \"reason\": ", kernel->declined);
    rl_text_print(out, "}");
}

static void list_kernel(struct listing *listing, struct kernel kernel) {
    for (size_t i = 0; i < listing->compiled.symbol_count; i++)
        if (!strcmp(listing->compiled.symbols[i], kernel.symbol)) kernel.name = listing->request->kernels[i];
    if (listing->count++ && listing->request->json) rl_text_print(&listing->kernels, ",");
    (listing->request->json ? kernel_as_json : print_kernel)(&listing->kernels, &kernel);
}

static reel_status list_on_gpu(struct listing *listing, struct blob image) {
    struct backend *backend;
    struct program *program;
    TRY(rl_gpu_open(0, &backend));
    reel_status status = backend->calls->load(backend, image.bytes, image.size, &program);
    if (status == REEL_OK) {
        for (size_t i = 0; i < program->kernel_count; i++) list_kernel(listing, *program->kernels[i]);
        status = backend->calls->unload(backend, program);
    }
    backend->calls->close(backend);
    return status;
}

static reel_status list_binary(struct listing *listing, struct blob image) {
    struct binary_facts facts;
    TRY(rl_image_check(image.bytes, image.size, &facts));
    reel_status status = list_on_gpu(listing, image);
    if (status != REEL_NOT_FOUND) return status;
    return FAIL(status, "the kernels of a cubin or a fatbin never start early, and only a GPU can list them, but %s",
                rl_cause());
}

static reel_status list_ptx_kernel(struct listing *listing, const struct ptx_kernel *ptx) {
    struct parameter *parameters;
    TRY(NEW(parameters, ptx->parameter_count));
    for (size_t i = 0; i < ptx->parameter_count; i++)
        parameters[i] =
            (struct parameter){.size = ptx->parameters[i].size, .type = rl_value_type_of(ptx->parameters[i].type)};
    char *name = rl_plain_name(ptx->symbol);
    list_kernel(listing, (struct kernel){.symbol = ptx->symbol,
                                         .name = name ? name : ptx->symbol,
                                         .parameters = parameters,
                                         .parameter_count = ptx->parameter_count,
                                         .declined = ptx->declined});
    free(name);
    free(parameters);
    return REEL_OK;
}

static reel_status list_ptx_module(struct listing *listing, struct blob image, const struct ptx_module *module) {
    for (size_t i = 0; i < module->kernel_count; i++) TRY(list_ptx_kernel(listing, &module->kernels[i]));
    reel_status status = module->declined ? list_on_gpu(listing, image) : REEL_OK;
    if (status != REEL_NOT_FOUND) return status;
    return FAIL(status, "no kernel of this PTX starts early (%s), and only a GPU can list them, but %s",
                module->declined, rl_cause());
}

static reel_status list_ptx(struct listing *listing, struct blob image) {
    struct ptx_module module = {0};
    char *text;
    TRY(rl_ptx_clean(image.bytes, image.size, &text));
    reel_status status = rl_ptx_read(text, &module);
    if (status == REEL_OK) status = list_ptx_module(listing, image, &module);
    rl_ptx_free(&module);
    free(text);
    return status;
}

static reel_status list_source(struct listing *listing, struct blob file) {
    const struct request *request = listing->request;
    const char *text = rl_skip_byte_order_mark(file.bytes, file.size);
    struct source source = {text, request->path, NULL, request->flags, request->kernels};
    TRY(rl_image_check_source(request->path, file.bytes, file.size));
    /* With the newest of drivers the product is PTX. */
    TRY(rl_nvrtc_compile(&source, FIRST_EARLY_START_CHIP, INT_MAX, &listing->compiled));
    return list_ptx(listing, listing->compiled.image);
}

static void print_listing(struct text *out, const struct listing *listing, enum image_kind kind) {
    const char *kernels = listing->kernels.bytes.count ? listing->kernels.bytes.items : "";
    if (listing->request->json) {
        add_json(out, "{\"file\": ", listing->request->path);
        rl_text_print(out, ", \"kind\": \"%s\", \"kernels\": [%s]}\n", kind_names[kind], kernels);
    } else {
        add_plain(out, "", listing->request->path);
        rl_text_print(out, ": %s with %zu kernel%s\n%s", kind_names[kind], listing->count,
                      listing->count == 1 ? "" : "s", kernels);
    }
    out->failed |= listing->kernels.failed;
}

reel_status run_inspect(const struct request *request, struct text *out) {
    struct listing listing = {.request = request};
    struct blob file;
    TRY(rl_file_read(request->path, MAX_MODULE_BYTES, &file));
    enum image_kind kind = rl_image_kind(file.bytes, file.size);
    reel_status status = kind == IMAGE_SOURCE ? list_source(&listing, file)
                         : kind == IMAGE_PTX  ? list_ptx(&listing, file)
                                              : list_binary(&listing, file);
    if (status == REEL_OK) print_listing(out, &listing, kind);
    rl_compiled_free(&listing.compiled);
    free(listing.kernels.bytes.items);
    free(file.bytes);
    return status;
}
