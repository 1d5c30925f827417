/* An op as plain data: a kind, parameter bytes, and the memory that it reads and writes. Its arguments are checked,
 * and it is never empty. */
#ifndef REEL_IR_OP_H
#define REEL_IR_OP_H

#include "base/resource.h"
#include "ir/kernel.h"
#include "ir/kinds.h"

#include <reel/library.h>
#include <reel/op.h>

enum {
    OP_BARRIER = 1,           /* no op moves past it */
    OP_UNKNOWN = 2,           /* its node's parameters are not known, after a failed patch: it differs from every op */
    OP_HARMLESS_PROLOGUE = 4, /* only as the passes see it: it may keep its own wait (plan/prologues.h) */
    OP_MAY_SIGNAL = 8,        /* or wait, while it runs, so neither it nor the kernel behind it starts early */
    OP_ANY_VALUES = 16,       /* its footprint must hold for any shape, and any arguments in the same allocations */
    OP_UNTRACED = 32,         /* it stays a barrier, whatever its code shows */
};

enum {
    RANGE_READ = 1,
    RANGE_WRITE = 2,
    RANGE_APART = 4,     /* it may overlap no other range of its op... */
    RANGE_OR_SAME = 8,   /* ...unless the two are the same */
    RANGE_CONSTANT = 16, /* it lies in a __constant__ variable */
    RANGE_HIDDEN = 32,   /* state that the user did not name: it cannot be bound, and check mode leaves it alone */
    RANGE_AUTO = 64,     /* from reel_auto: the kernel's footprint says which of its bytes count */
};

/* What a stamp is of. A launch's stamps pair with each other, since a step may be cut in the middle of a span. Higher
 * values are the observer's. */
enum { STAMP_END = 1, STAMP_LAUNCH_END = 2, FIRST_OBSERVER_STAMP = 3 };

#define NOWHERE UINT32_MAX

/* Addresses that no memory has, for ops that must keep their order without sharing any. */
enum { TOKEN_HOST_ORDER = 1, TOKEN_WRAPPED_KERNELS = 2 };

struct range {
    uintptr_t address;
    size_t size;
    struct resource *owner; /* NULL for a token */
    uint32_t at;            /* where in the op's bytes the address is stored, or NOWHERE */
    uint16_t argument;      /* its place in the call, from 1; 0 if it has none */
    uint8_t flags, alignment;
};

/* A value that reel_graph_set can change, or a grid. */
struct named {
    const char *name;
    uint32_t at, size;
    enum value_type type;
};

static inline bool rl_names_grid(const struct named *named) {
    return named->at == NOWHERE;
}

struct op {
    enum op_kind kind;
    uint32_t flags, inner;
    uint32_t stamp; /* for a kernel that takes the time: what the time is of. Else 0 */
    uint32_t byte_count, range_count, name_count;
    void *bytes; /* aligned to 16; padding is zero, so that ops compare by their bytes */
    struct range *ranges;
    struct named *names;
    const char *call;       /* the public function that made it */
    struct resource *keeps; /* what it needs besides its ranges: a module, or a native op's graph */
    const struct kernel *kernel;
    reel_shape shape;
};

struct copy_op {
    void *to;
    const void *from;
    size_t size;
    /* Numbers of the two allocations. A driver's node may outlive memory whose address is then used again. */
    uint64_t to_allocation, from_allocation;
};

/* Column-major, as BLAS has it, with every default filled in. m, n, k and batch are at least 1, and they and the
 * leading dimensions fit an int. With beta 0, c is not read; with alpha 0, a and b are not. */
struct gemm_op {
    const void *a, *b;
    void *c;
    double alpha, beta;
    size_t m, n, k, lda, ldb, ldc, batch, stride_a, stride_b, stride_c;
    reel_type type, type_c; /* equal, or f32 from f16 or bf16 */
    uint32_t transpose_a, transpose_b, allow_tf32;
    uint16_t as_cublas; /* with the workspace and the math mode that a new handle has */
    uint16_t by_rows;   /* only for describing it: the caller's m and n are these, swapped */
};

/* Packed, unscaled, and `from` survives unless it is `to`. The complex side of a real transform has
 * size[rank - 1] / 2 + 1 numbers in its last dimension. Both addresses are aligned to one real number only. */
struct fft_op {
    void *to;
    const void *from;
    struct fft_shape {
        size_t rank, size[3], batch; /* slowest first; the used ones are at least 1 */
        reel_fft_kind kind;
        reel_type type;
    } shape;
};

struct call_op {
    void (*function)(void *user);
    void *user;
};

struct native_op {
    void *graph;     /* the device's */
    uint64_t number; /* of the object that keeps it, since a step compares ops whose graphs are gone */
    uint64_t is_new; /* it was captured for this very recording, whose end plans its nodes */
};

struct switch_op {
    const uint32_t *selector; /* read once, before any case runs */
};

/* Its body runs if low <= selector <= high. The cases of one switch do not overlap. */
struct case_op {
    uint32_t low, high;
};

struct while_op {
    const uint32_t *selector; /* read before each round */
    uint64_t max_rounds;
};

static inline const struct kind_facts *rl_kind_of(const struct op *op) {
    return &rl_op_kinds[op->kind];
}

/* The op after this one and its body. */
static inline size_t rl_op_after(const struct op *ops, size_t index) {
    return index + 1 + ops[index].inner;
}

/* Its body is a graph of ops, as opposed to a switch's list of cases. */
static inline bool rl_op_has_own_graph(const struct op *op) {
    return rl_kind_of(op)->body == BODY_OF_OPS;
}

static inline uint64_t rl_blocks(const reel_shape *shape) {
    return (uint64_t)shape->grid[0] * shape->grid[1] * shape->grid[2];
}

static inline uint64_t rl_block_threads(const reel_shape *shape) {
    return (uint64_t)shape->block[0] * shape->block[1] * shape->block[2];
}

static inline bool rl_ranges_overlap(const struct range *a, const struct range *b) {
    return a->size && b->size && a->address < b->address + b->size && b->address < a->address + a->size;
}

static inline bool rl_op_is_users_kernel(const struct op *op) {
    return op->kind == OP_KERNEL && op->keeps;
}

/* It may touch memory that it does not name. */
static inline bool rl_op_is_undeclared(const struct op *op) {
    return op->flags & OP_BARRIER && !op->stamp;
}

static inline bool rl_op_is_conditional(const struct op *op) {
    return rl_kind_of(op)->is_conditional;
}

static inline bool rl_op_is_library_call(const struct op *op) {
    return rl_kind_of(op)->is_library_call;
}

static inline size_t rl_type_bytes(reel_type type) {
    return type == REEL_F64 ? 8 : type == REEL_F32 ? 4 : 2;
}

static inline const char *rl_type_name(reel_type type) {
    static const char *const names[] = {"none", "f32", "f64", "f16", "bf16"};
    return (unsigned)type <= REEL_BF16 ? names[type] : "unknown";
}

/* The size of a transform's output or input. False if it overflows. */
bool rl_fft_bytes(const struct fft_shape *shape, bool of_output, size_t *out);
/* The kernel's name, or the kind in a word. */
const char *rl_op_name(const struct op *op);
/* Writes the address of one of its ranges into its bytes. */
void rl_op_store_address(const struct op *op, const struct range *range);
void rl_op_hold(const struct op *op);
void rl_op_drop(const struct op *op);
/* Checks its ranges' alignment and RANGE_APART. */
reel_status rl_op_check_ranges(const struct op *op);

#endif
