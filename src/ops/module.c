/* A module's life, and the handles of its kernels and variables. */
#include "ops/module.h"

#include "ir/shape.h"
#include "runtime/core/cache.h"
#include "runtime/core/call.h"
#include "runtime/stream/idle.h"
#include "runtime/stream/reclaim.h"

struct module_variable {
    struct buffer buffer;
    struct module *module; /* held */
};

static UNLOCKS reel_status released(struct object *object) {
    struct module *module = (struct module *)object;
    for (size_t i = 0; module->kernels && i < module->program->kernel_count; i++)
        if (module->kernels[i]) (void)rl_handle_revoke(&module->kernels[i]->object);
    for (size_t i = 0; i < module->variables.count; i++) {
        if (module->variables.items[i]->object.id) (void)rl_handle_revoke(&module->variables.items[i]->object);
        DROP(module->variables.items[i]);
    }
    return REEL_OK;
}

static UNLOCKS reel_status destroy(struct object *object) {
    struct module *module = (struct module *)object;
    struct device *device = object->device;
    rl_caches_evict(device, (struct eviction){EVICT_USERS, .module = &object->resource});
    free(module->kernels);
    free(module->variables.items);
    return UNLOCKED(device, device->calls->unload(device->backend, module->program));
}

static reel_status destroy_kernel(struct object *object) {
    DROP(((struct kernel_handle *)object)->module);
    return REEL_OK;
}

static reel_status destroy_variable(struct object *object) {
    rl_buffer_unregister((struct buffer *)object);
    DROP(((struct module_variable *)object)->module);
    return REEL_OK;
}

static reel_status add_variable(struct module *module, const struct variable *variable) {
    static const struct object_class class = {KIND_BUFFER, .destroy = destroy_variable};
    struct module_variable *made;
    TRY(RESERVE(module->variables, module->variables.count + 1));
    TRY(CREATE(module->object.device, &class, made));
    HOLD(made->module = module);
    made->buffer.object.borrowed = true;
    made->buffer.constant = variable->constant;
    made->buffer.opaque_module = module->program->opaque ? &module->object : NULL;
    reel_status status = rl_object_set_label(&made->buffer.object, variable->name);
    if (status == REEL_OK) status = rl_buffer_register(&made->buffer, variable->address, variable->size);
    if (status == REEL_OK)
        module->variables.items[module->variables.count++] = &made->buffer;
    else
        DROP(made);
    return status;
}

static reel_status fill(struct module *module, const char *name) {
    const struct program *program = module->program;
    TRY(rl_object_set_label(&module->object, name));
    TRY(NEW(module->kernels, program->kernel_count));
    for (size_t i = 0; i < program->variable_count; i++) TRY(add_variable(module, &program->variables[i]));
    return REEL_OK;
}

/* Takes the program over, also on failure. */
static UNLOCKS reel_status adopt(struct device *device, struct program *program, struct module **out) {
    static const struct object_class class = {KIND_MODULE, .released = released, .destroy = destroy,
                                              .is_needed_by_ops = true};
    if (CREATE(device, &class, *out) != REEL_OK) {
        (void)UNLOCKED(device, device->calls->unload(device->backend, program));
        return REEL_OUT_OF_MEMORY;
    }
    (*out)->program = program;
    return REEL_OK;
}

reel_status rl_module_create(struct device *device, struct program *program, const char *name, reel_module *out) {
    struct module *module;
    TRY(adopt(device, program, &module));
    reel_status status = fill(module, name);
    if (status == REEL_OK) {
        HOLD(module);
        status = rl_handle_create(&module->object, &out->id);
    }
    if (status != REEL_OK) (void)released(&module->object);
    DROP(module);
    return status;
}

static reel_status create_kernel(struct module *module, size_t index, bool wrapped, reel_kernel *out) {
    static const struct object_class class = {KIND_KERNEL, .destroy = destroy_kernel};
    struct kernel_handle *handle;
    TRY(CREATE(module->object.device, &class, handle));
    HOLD(handle->module = module);
    handle->kernel = module->program->kernels[index];
    handle->wrapped = wrapped;
    handle->object.borrowed = !wrapped;
    TRY(rl_handle_create(&handle->object, &out->id));
    if (!wrapped) module->kernels[index] = handle;
    return REEL_OK;
}

static UNLOCKS reel_status wrap_kernel(struct device *device, void *native_function, reel_kernel *out) {
    struct program *program;
    struct module *module;
    TRY(NOT_NULL(out));
    TRY(rl_check_native(device));
    TRY(NOT_NULL(native_function));
    rl_reclaim(device);
    TRY(UNLOCKED(device, device->backend->native->wrap_kernel(device->backend, native_function, rl_idle_test(device),
                                                              &program)));
    TRY(adopt(device, program, &module));
    reel_status status = create_kernel(module, 0, true, out);
    DROP(module);
    return status;
}

reel_status reel_kernel_wrap(reel_device device, void *native_function, reel_kernel *out) {
    CLEAR(out);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? wrap_kernel(self, native_function, out) : call.status);
}

static reel_status get_kernel(struct module *module, const char *name, reel_kernel *out) {
    size_t index = 0;
    TRY(NOT_NULL(name));
    TRY(NOT_NULL(out));
    TRY(rl_find_kernel(module->program, rl_title(&module->object).text, name, &index));
    if (!module->kernels[index]) return create_kernel(module, index, false, out);
    out->id = module->kernels[index]->object.id;
    return REEL_OK;
}

reel_status reel_module_get_kernel(reel_module module, const char *name, reel_kernel *out) {
    CLEAR(out);
    struct call call;
    struct module *self = rl_enter(&call, __func__, module.id, KIND_MODULE);
    return rl_leave(&call, self ? get_kernel(self, name, out) : call.status);
}

static UNLOCKS reel_status find_opaque_variable(struct module *module, const char *name, size_t *out) {
    struct device *device = module->object.device;
    struct variable variable = {.name = name};
    TRY(UNLOCKED(device, device->calls->find_variable(device->backend, module->program, name, &variable)));
    if (!module->object.id) return FAIL(REEL_STALE, "the module was released during the call");
    for (*out = 0; *out < module->variables.count; ++*out)
        if (module->variables.items[*out]->address == variable.address) return REEL_OK;
    return add_variable(module, &variable);
}

static UNLOCKS reel_status get_variable(struct module *module, const char *name, reel_buffer *out) {
    size_t index = 0;
    TRY(NOT_NULL(name));
    TRY(NOT_NULL(out));
    TRY(module->program->opaque ? find_opaque_variable(module, name, &index)
                                : rl_find_variable(module->program, rl_title(&module->object).text, name, &index));
    struct buffer *buffer = module->variables.items[index];
    if (buffer->object.id) {
        *out = (reel_buffer){buffer->object.id, 0, buffer->size};
        return REEL_OK;
    }
    HOLD(buffer);
    return rl_buffer_publish(buffer, 0, out);
}

reel_status reel_module_get_variable(reel_module module, const char *name, reel_buffer *out) {
    CLEAR(out);
    struct call call;
    struct module *self = rl_enter(&call, __func__, module.id, KIND_MODULE);
    return rl_leave(&call, self ? get_variable(self, name, out) : call.status);
}

static reel_status get_info(const struct kernel_handle *handle, reel_kernel_info *out) {
    const struct kernel *kernel = handle->kernel;
    TRY(NOT_NULL(out));
    *out = (reel_kernel_info){.parameters = kernel->parameter_count,
                              .registers = kernel->registers,
                              .static_shared_bytes = kernel->static_shared_bytes,
                              .max_block_threads = kernel->max_block_threads,
                              .best_block_threads = kernel->best_block_threads};
    return REEL_OK;
}

reel_status reel_kernel_get_info(reel_kernel kernel, reel_kernel_info *out) {
    CLEAR(out);
    struct call call;
    struct kernel_handle *self = rl_enter(&call, __func__, kernel.id, KIND_KERNEL);
    return rl_leave(&call, self ? get_info(self, out) : call.status);
}

static reel_status get_shape(const struct kernel *kernel, reel_shape *out) {
    const struct required_shape *required = &kernel->required;
    TRY(NOT_NULL(out));
    *out = (reel_shape){.grid = {1, 1, 1}, .block = {kernel->best_block_threads, 1, 1}};
    if (required->block[0]) memcpy(out->block, required->block, sizeof out->block);
    if (rl_extent_size(required->cluster) <= 1) return REEL_OK;
    memcpy(out->cluster, required->cluster, sizeof out->cluster);
    memcpy(out->grid, required->cluster, sizeof out->grid);
    return REEL_OK;
}

reel_status reel_kernel_get_shape(reel_kernel kernel, reel_shape *out) {
    CLEAR(out);
    struct call call;
    struct kernel_handle *self = rl_enter(&call, __func__, kernel.id, KIND_KERNEL);
    return rl_leave(&call, self ? get_shape(self->kernel, out) : call.status);
}
