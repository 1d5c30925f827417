/* Making and reading arguments. Making one cannot fail: what is wrong with it shows when it is used. */
#include "ir/value.h"

#include "base/arguments.h"

union shell {
    struct arg inside;
    reel_arg outside;
};

static reel_arg shell_of(struct arg arg) {
    return (union shell){.inside = arg}.outside;
}

static reel_arg access_to(enum arg_kind kind, reel_buffer buffer) {
    return shell_of((struct arg){kind, .buffer = buffer});
}

static reel_arg number(enum arg_kind kind, const void *value, size_t size) {
    struct arg arg = {kind, .buffer = {0}};
    memcpy(arg.number, value, size);
    return shell_of(arg);
}

reel_arg reel_in(reel_buffer buffer) {
    return access_to(ARG_IN, buffer);
}

reel_arg reel_out(reel_buffer buffer) {
    return access_to(ARG_OUT, buffer);
}

reel_arg reel_inout(reel_buffer buffer) {
    return access_to(ARG_INOUT, buffer);
}

reel_arg reel_auto(reel_buffer buffer) {
    return access_to(ARG_AUTO, buffer);
}

reel_arg reel_null(void) {
    return number(ARG_NULL, &(void *){NULL}, sizeof(void *));
}

reel_arg reel_i32(int32_t value) {
    return number(ARG_I32, &value, sizeof value);
}

reel_arg reel_u32(uint32_t value) {
    return number(ARG_U32, &value, sizeof value);
}

reel_arg reel_i64(int64_t value) {
    return number(ARG_I64, &value, sizeof value);
}

reel_arg reel_u64(uint64_t value) {
    return number(ARG_U64, &value, sizeof value);
}

reel_arg reel_f32(float value) {
    return number(ARG_F32, &value, sizeof value);
}

reel_arg reel_f64(double value) {
    return number(ARG_F64, &value, sizeof value);
}

reel_arg reel_bytes(const void *data, size_t size) {
    return shell_of((struct arg){ARG_BYTES, .data = data, .size = size});
}

reel_arg reel_also(reel_arg access) {
    union shell shell = {.outside = access};
    shell.inside.flags |= ARG_ALSO;
    return shell.outside;
}

reel_arg reel_named(const char *name, reel_arg value) {
    union shell shell = {.outside = value};
    shell.inside.flags |= ARG_NAMED;
    shell.inside.name = name;
    return shell.outside;
}

static const struct {
    const char *maker;
    size_t size;
    enum value_type type;
} facts[ARG_KINDS] = {
    [0] = {"a reel_arg that none of Reel's functions made", 0, VALUE_ANY},
    [ARG_IN] = {"reel_in", sizeof(void *), VALUE_POINTER},
    [ARG_OUT] = {"reel_out", sizeof(void *), VALUE_POINTER},
    [ARG_INOUT] = {"reel_inout", sizeof(void *), VALUE_POINTER},
    [ARG_AUTO] = {"reel_auto", sizeof(void *), VALUE_POINTER},
    [ARG_NULL] = {"reel_null", sizeof(void *), VALUE_POINTER},
    [ARG_I32] = {"reel_i32", 4, VALUE_INTEGER},
    [ARG_U32] = {"reel_u32", 4, VALUE_INTEGER},
    [ARG_I64] = {"reel_i64", 8, VALUE_INTEGER},
    [ARG_U64] = {"reel_u64", 8, VALUE_INTEGER},
    [ARG_F32] = {"reel_f32", 4, VALUE_FLOAT},
    [ARG_F64] = {"reel_f64", 8, VALUE_FLOAT},
    [ARG_BYTES] = {"reel_bytes", 0, VALUE_ANY},
};

const char *rl_arg_maker(const struct arg *arg) {
    return facts[arg->kind < ARG_KINDS ? arg->kind : 0].maker;
}

reel_status rl_arg_value(const struct arg *arg, struct value *out) {
    if (arg->kind < ARG_NULL || arg->kind >= ARG_KINDS || arg->flags & ~(uint32_t)(ARG_ALSO | ARG_NAMED))
        return FAIL(REEL_INVALID, "must be a value, but is %s", rl_arg_maker(arg));
    if (arg->flags & ARG_ALSO)
        return FAIL(REEL_INVALID, "is reel_also of %s, but that takes reel_in, reel_out or reel_inout",
                    rl_arg_maker(arg));
    if (arg->flags & ARG_NAMED) TRY(rl_check_name("has a name that", arg->name));
    if (arg->kind == ARG_BYTES && !arg->data) return FAIL(REEL_INVALID, "is reel_bytes of a NULL pointer");
    *out = arg->kind == ARG_BYTES ? (struct value){arg->data, arg->size, VALUE_ANY}
                                  : (struct value){arg->number, facts[arg->kind].size, facts[arg->kind].type};
    return REEL_OK;
}

const char *rl_value_type_name(enum value_type type) {
    return type == VALUE_FLOAT ? "a float" : type == VALUE_POINTER ? "a pointer" : "an integer or a pointer";
}
