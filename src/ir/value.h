/* What a reel_arg holds. */
#ifndef REEL_IR_VALUE_H
#define REEL_IR_VALUE_H

#include "base/error.h"
#include "ir/op.h"

/* Zero is none, so that a zeroed reel_arg is refused. */
enum arg_kind {
    ARG_IN = 1,
    ARG_OUT,
    ARG_INOUT,
    ARG_AUTO,
    ARG_NULL,
    ARG_I32,
    ARG_U32,
    ARG_I64,
    ARG_U64,
    ARG_F32,
    ARG_F64,
    ARG_BYTES,
    ARG_KINDS
};

enum { ARG_ALSO = 1, ARG_NAMED = 2 };

struct __attribute__((may_alias)) arg {
    uint32_t kind, flags;
    const char *name;
    union {
        reel_buffer buffer;
        unsigned char number[8];
        struct {
            const void *data;
            size_t size;
        };
    };
    uint64_t unused;
};

_Static_assert(sizeof(struct arg) == sizeof(reel_arg), "an argument fits its public shell");

struct value {
    const void *bytes; /* may point into the reel_arg */
    size_t size;
    enum value_type type;
};

static inline const struct arg *rl_arg(const reel_arg *shell) {
    return (const struct arg *)shell;
}

static inline bool rl_arg_is_buffer(const struct arg *arg) {
    return arg->kind >= ARG_IN && arg->kind <= ARG_AUTO;
}

/* The flags of a buffer's range. */
static inline uint8_t rl_arg_access(const struct arg *arg) {
    _Static_assert((int)ARG_IN == RANGE_READ && (int)ARG_OUT == RANGE_WRITE && ARG_INOUT == (RANGE_READ | RANGE_WRITE),
                   "the kinds are the flags");
    return arg->kind == ARG_AUTO ? RANGE_READ | RANGE_WRITE | RANGE_AUTO : (uint8_t)arg->kind;
}

/* The function that made it. */
const char *rl_arg_maker(const struct arg *arg);
/* Refuses a buffer. The cause reads on from the argument's name, as in "is ...". */
reel_status rl_arg_value(const struct arg *arg, struct value *out);
const char *rl_value_type_name(enum value_type type);

/* Whether the one may be given for the other. An address may come as an integer, and PTX shows it as one. */
static inline bool rl_types_agree(enum value_type a, enum value_type b) {
    return a == VALUE_ANY || b == VALUE_ANY || (a == VALUE_FLOAT) == (b == VALUE_FLOAT);
}

#endif
