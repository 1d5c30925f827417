/* A user's kernel, with its shape and arguments checked against its signature. */
#include "ir/shape.h"
#include "ops/draft.h"
#include "ops/module.h"
#include "plan/footprints.h"

/* Begins the op, with the state that the kernel touches without being told. */
static inline reel_status begin(struct draft *draft, const struct kernel_handle *handle, const char *call,
                                reel_shape *shape, size_t arguments) {
    const struct kernel *kernel = handle->kernel;
    struct module *module = handle->module;
    const char *grid_name;
    TRY(rl_take_grid_name(shape, &grid_name));
    TRY(rl_check_shape(shape, kernel, handle->object.device->backend->max_shared_bytes));
    TRY(rl_draft_begin_large(draft, OP_KERNEL, call, kernel->parameter_bytes,
                             2 * arguments + kernel->variable_count + 1, arguments + 1));
    draft->op.kernel = kernel;
    draft->op.keeps = &module->object.resource;
    draft->op.shape = *shape;
    rl_fill_in_block(kernel, &draft->op.shape);
    if (grid_name) draft->op.names[draft->op.name_count++] = (struct named){grid_name, .at = NOWHERE};
    for (uint32_t i = 0; i < kernel->variable_count; i++) {
        struct buffer *variable = module->variables.items[kernel->variables[i]];
        rl_draft_access(draft, rl_whole(variable), RANGE_HIDDEN | RANGE_READ | (variable->constant ? 0 : RANGE_WRITE),
                        NOWHERE);
    }
    if (module->program->opaque) rl_draft_opaque_module(draft, &module->object, RANGE_READ | RANGE_WRITE);
    if (handle->wrapped) rl_draft_token(draft, TOKEN_WRAPPED_KERNELS); /* their variables cannot be seen */
    return REEL_OK;
}

static bool fits(const struct parameter *parameter, struct value value) {
    return parameter->size == value.size && rl_types_agree(parameter->type, value.type);
}

COLD static reel_status refuse_misfit(const struct kernel *kernel, const struct parameter *parameter,
                                      const struct arg *arg, size_t number, size_t size) {
    if (parameter->size != size)
        return FAIL(REEL_INVALID, "kernel \"%s\" takes %u byte%s as argument %zu, but was given %zu (%s)", kernel->name,
                    parameter->size, parameter->size == 1 ? "" : "s", number, size, rl_arg_maker(arg));
    return FAIL(REEL_INVALID, "kernel \"%s\" takes %s as argument %zu, but was given %s", kernel->name,
                rl_value_type_name(parameter->type), number, rl_arg_maker(arg));
}

static reel_status pass(struct draft *draft, struct device *device, const struct parameter *parameter,
                        const struct arg *arg, size_t number) {
    const struct kernel *kernel = draft->op.kernel;
    struct value value = {NULL, sizeof(void *), VALUE_POINTER};
    if (rl_arg_is_buffer(arg))
        return fits(parameter, value) ? rl_draft_argument(draft, device, arg, number, parameter->offset)
                                      : refuse_misfit(kernel, parameter, arg, number, value.size);
    if (rl_arg_value(arg, &value) != REEL_OK)
        return FAIL(REEL_INVALID, "argument %zu of kernel \"%s\" %s", number, kernel->name, rl_cause());
    if (!fits(parameter, value)) return refuse_misfit(kernel, parameter, arg, number, value.size);
    if (value.type == VALUE_ANY) value.type = parameter->type;
    rl_draft_value(draft, arg, value, parameter->offset);
    return REEL_OK;
}

/* A wrong count is the likely cause of any other misfit, so it is told first. */
COLD static reel_status refuse_arguments(const struct kernel *kernel, const reel_arg *args, size_t count,
                                         reel_status status) {
    size_t given = 0;
    for (size_t i = 0; i < count; i++) given += !(rl_arg(&args[i])->flags & ARG_ALSO);
    if (given == kernel->parameter_count) return status;
    return FAIL(REEL_INVALID, "kernel \"%s\" takes %u arguments, but was given %zu", kernel->name,
                kernel->parameter_count, given);
}

static reel_status pass_all(struct draft *draft, struct device *device, const reel_arg *args, size_t count) {
    const struct kernel *kernel = draft->op.kernel;
    uint32_t given = 0;
    for (size_t i = 0; i < count; i++) {
        const struct arg *arg = rl_arg(&args[i]);
        reel_status status = REEL_INVALID;
        if (arg->flags & ARG_ALSO)
            status = rl_draft_argument(draft, device, arg, i + 1, NOWHERE);
        else if (given < kernel->parameter_count)
            status = pass(draft, device, &kernel->parameters[given++], arg, i + 1);
        if (status != REEL_OK) return refuse_arguments(kernel, args, count, status);
    }
    return given == kernel->parameter_count ? REEL_OK : refuse_arguments(kernel, args, count, REEL_INVALID);
}

static reel_status pass_raw(struct draft *draft, void *const *parameters) {
    const struct kernel *kernel = draft->op.kernel;
    draft->op.flags = OP_BARRIER;
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        if (!parameters || !parameters[i])
            return FAIL(REEL_INVALID, "kernel \"%s\" takes %u parameters, but the pointer to number %u is NULL",
                        kernel->name, kernel->parameter_count, i + 1);
        memcpy((char *)draft->op.bytes + kernel->parameters[i].offset, parameters[i], kernel->parameters[i].size);
    }
    return REEL_OK;
}

/* So streams that only read one buffer do not wait for each other. The first analysis of a kernel takes long. */
static UNLOCKS reel_status submit_with_auto(struct stream *stream, struct op *op) {
    rl_op_hold(op);
    reel_status status = rl_ptx_facts_if_known(op->kernel->code)
                             ? rl_narrow_directions(op)
                             : UNLOCKED(stream->object.device, rl_narrow_directions(op));
    if (status == REEL_OK) status = rl_submit(stream, op);
    rl_op_drop(op);
    return status;
}

/* An empty launch is left out, and a graph would then silently lack it at any other grid. */
static reel_status check_empty_launch(const struct op *op, const struct stream *stream) {
    if (!op->name_count || !rl_names_grid(op->names) || !rl_is_capturing(stream)) return REEL_OK;
    return FAIL(REEL_INVALID, "kernel \"%s\": the grid \"%s\" has no blocks, but a named grid needs one at least",
                op->kernel->name, op->names->name);
}

static UNLOCKS reel_status finish(struct draft *draft, struct stream *stream, reel_status status) {
    if (status == REEL_OK && !draft->op.shape.grid[0]) status = check_empty_launch(&draft->op, stream);
    if (status == REEL_OK && draft->op.shape.grid[0])
        status = rl_op_has_auto(&draft->op) ? submit_with_auto(stream, &draft->op) : rl_submit(stream, &draft->op);
    if (draft->spill) free(draft->spill);
    return status;
}

static UNLOCKS reel_status launch(struct stream *stream, reel_kernel kernel, reel_shape *shape, const reel_arg *args,
                                  size_t count) {
    const struct kernel_handle *handle;
    struct draft draft;
    TRY(FIND(stream->object.device, kernel, KIND_KERNEL, "the kernel", handle));
    TRY(rl_check_argument_list(args, count));
    TRY(begin(&draft, handle, "reel_launch", shape, count));
    return finish(&draft, stream, pass_all(&draft, stream->object.device, args, count));
}

reel_status reel_launch(reel_stream stream, reel_kernel kernel, reel_shape shape, const reel_arg *args, size_t count) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? launch(self, kernel, &shape, args, count) : call.status);
}

static UNLOCKS reel_status launch_raw(struct stream *stream, reel_kernel kernel, reel_shape *shape,
                                      void *const *parameters) {
    const struct kernel_handle *handle;
    struct draft draft;
    TRY(FIND(stream->object.device, kernel, KIND_KERNEL, "the kernel", handle));
    TRY(begin(&draft, handle, "reel_launch_raw", shape, 0));
    return finish(&draft, stream, pass_raw(&draft, parameters));
}

reel_status reel_launch_raw(reel_stream stream, reel_kernel kernel, reel_shape shape, void *const *parameters) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? launch_raw(self, kernel, &shape, parameters) : call.status);
}
