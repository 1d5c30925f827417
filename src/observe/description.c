/* Describes kernels. A description is one allocation, so that one free() ends it and it outlives its module: the
 * structs come first, then the parameters of all kernels, and then their texts. */
#include "observe/description.h"

#include "ops/module.h"
#include "ptx/footprint.h"
#include "runtime/core/call.h"

#define NOT_FROM_PTX "it comes from a cubin, a fatbin, or PTX that Reel cannot read"

/* What is known of a kernel's accesses, and its name in full. */
struct known_accesses {
    char *name;
    const uint8_t *uses; /* for each parameter; NULL without PTX */
    const char *untraced;
};

/* The parts of an allocation that are still to be filled. */
struct description_space {
    reel_parameter *parameters;
    char *texts;
};

static size_t text_bytes(const char *text) {
    return text ? strlen(text) + 1 : 0;
}

static const char *copy_text(struct description_space *space, const char *text) {
    if (!text) return NULL;
    const char *copy = memcpy(space->texts, text, text_bytes(text));
    space->texts += text_bytes(text);
    return copy;
}

static reel_parameter_access traced_access(uint8_t uses) {
    if (uses & PTX_WRITES) return uses & PTX_READS ? REEL_ACCESS_READ_WRITE : REEL_ACCESS_WRITE;
    return uses & PTX_READS ? REEL_ACCESS_READ : REEL_ACCESS_NONE;
}

/* An integer may hold a pointer too, since a kernel may cast it. */
static reel_parameter_access assumed_access(const struct parameter *parameter) {
    return parameter->size >= sizeof(void *) && parameter->type != VALUE_FLOAT ? REEL_ACCESS_READ_WRITE
                                                                               : REEL_ACCESS_NONE;
}

static reel_parameter describe_parameter(const struct kernel *kernel, struct known_accesses known, size_t index) {
    static const reel_parameter_type types[] = {[VALUE_ANY] = REEL_PARAMETER_BYTES,
                                                [VALUE_INTEGER] = REEL_PARAMETER_INTEGER,
                                                [VALUE_FLOAT] = REEL_PARAMETER_FLOAT,
                                                [VALUE_POINTER] = REEL_PARAMETER_POINTER};
    const struct parameter *parameter = &kernel->parameters[index];
    return (reel_parameter){.type = types[parameter->type],
                            .access = known.uses ? traced_access(known.uses[index]) : assumed_access(parameter),
                            .offset = parameter->offset,
                            .size = parameter->size};
}

static reel_kernel_description describe_into(struct description_space *space, const struct kernel *kernel,
                                             struct known_accesses known) {
    reel_kernel_description description = {.parameters = space->parameters, .parameter_count = kernel->parameter_count};
    for (size_t i = 0; i < kernel->parameter_count; i++) *space->parameters++ = describe_parameter(kernel, known, i);
    description.name = copy_text(space, known.name);
    description.symbol = copy_text(space, kernel->symbol);
    description.untraced = copy_text(space, known.untraced);
    description.no_early_start = copy_text(space, kernel->declined);
    return description;
}

/* The kernels' descriptions begin `head_bytes` into the allocation. */
static reel_status pack(const struct program *program, const struct known_accesses *known, size_t head_bytes,
                        void **out) {
    size_t count = program->kernel_count, parameters = 0, texts = 0;
    for (size_t i = 0; i < count; i++) {
        const struct kernel *kernel = program->kernels[i];
        parameters += kernel->parameter_count;
        texts += text_bytes(known[i].name) + text_bytes(kernel->symbol) + text_bytes(known[i].untraced) +
                 text_bytes(kernel->declined);
    }
    char *block;
    TRY(NEW(block, head_bytes + count * sizeof(reel_kernel_description) + parameters * sizeof(reel_parameter) + texts));
    reel_kernel_description *descriptions = (void *)(block + head_bytes);
    struct description_space space = {.parameters = (void *)(descriptions + count)};
    space.texts = (char *)(space.parameters + parameters);
    for (size_t i = 0; i < count; i++) descriptions[i] = describe_into(&space, program->kernels[i], known[i]);
    *out = block;
    return REEL_OK;
}

static WITHOUT_LOCK reel_status find_accesses(const struct kernel *kernel, const char *why_no_ptx,
                                              struct known_accesses *out) {
    const struct ptx_kernel_facts *facts;
    *out = (struct known_accesses){rl_readable_name(kernel->name, kernel->symbol), .untraced = why_no_ptx};
    if (!out->name) return FAIL(REEL_OUT_OF_MEMORY, "the host has no memory for a name");
    if (!kernel->code) return REEL_OK;
    TRY(rl_ptx_facts(kernel->code, &facts));
    *out = (struct known_accesses){out->name, facts->parameter_uses, facts->untraced};
    return REEL_OK;
}

static WITHOUT_LOCK reel_status describe(const struct program *program, const char *why_no_ptx, size_t head_bytes,
                                         void **out) {
    struct known_accesses *known;
    TRY(NEW(known, program->kernel_count));
    reel_status status = REEL_OK;
    for (size_t i = 0; i < program->kernel_count && status == REEL_OK; i++)
        status = find_accesses(program->kernels[i], why_no_ptx, &known[i]);
    if (status == REEL_OK) status = pack(program, known, head_bytes, out);
    for (size_t i = 0; i < program->kernel_count; i++) free(known[i].name);
    free(known);
    return status;
}

reel_status rl_describe_program(const struct program *program, reel_file_kind kind, reel_file_description **out) {
    void *block;
    TRY(describe(program, NOT_FROM_PTX, sizeof **out, &block));
    *out = block;
    **out = (reel_file_description){.kind = kind, .kernels = (void *)(*out + 1), .kernel_count = program->kernel_count};
    return REEL_OK;
}

/* The call holds the handle, and the handle its module, so the kernel stays while the lock is released. */
static UNLOCKS reel_status describe_loaded(const struct kernel_handle *handle, reel_kernel_description **out) {
    struct device *device = handle->object.device;
    const struct kernel *kernel = handle->kernel;
    const struct program alone = {.kernels = &kernel, .kernel_count = 1};
    const char *why_no_ptx = !device->backend->native ? "the CPU device has no PTX"
                             : handle->wrapped        ? "it is a wrapped function"
                                                      : NOT_FROM_PTX;
    void *block = NULL;
    TRY(NOT_NULL(out));
    TRY(UNLOCKED(device, describe(&alone, why_no_ptx, 0, &block)));
    *out = block;
    return REEL_OK;
}

reel_status reel_kernel_describe(reel_kernel kernel, reel_kernel_description **out) {
    CLEAR(out);
    struct call call;
    struct kernel_handle *self = rl_enter(&call, __func__, kernel.id, KIND_KERNEL);
    return rl_leave(&call, self ? describe_loaded(self, out) : call.status);
}
