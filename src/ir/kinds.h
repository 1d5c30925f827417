/* The kinds of op, and one table of what the code above the devices knows of each. */
#ifndef REEL_IR_KINDS_H
#define REEL_IR_KINDS_H

#include <stdbool.h>
#include <stdint.h>

struct op;
struct text;

/* Ops lie in one flat array. Some kinds have a body: the `inner` ops that follow them. */
enum op_kind {
    OP_KERNEL, /* bytes: laid out as kernel->parameters says */
    OP_COPY,   /* struct copy_op */
    OP_GEMM,   /* struct gemm_op */
    OP_FFT,    /* struct fft_op */
    OP_CALL,   /* struct call_op */
    OP_NATIVE, /* struct native_op */
    OP_SWITCH, /* struct switch_op; its body is made of OP_CASEs */
    OP_CASE,   /* struct case_op */
    OP_WHILE,  /* struct while_op */
    OP_EMPTY,  /* only in an imported graph: a node that does nothing but pass order on */
};

enum { OP_KINDS = OP_EMPTY + 1 };

enum body_kind { BODY_NONE, BODY_OF_OPS, BODY_OF_CASES };

enum work_unit { WORK_THREADS, WORK_BYTES, WORK_PRODUCTS, WORK_BUTTERFLIES, WORK_UNITS };

struct kind_facts {
    const char *name;
    enum body_kind body;
    bool is_conditional;  /* it reads a selector */
    bool is_library_call; /* a vendor's library chooses its kernels */
    uint32_t launches;    /* at its smallest, it takes as long as this many small kernels */
    enum work_unit unit;
    double (*work)(const struct op *op); /* in that unit, without its body. NULL if it has no size */
    void (*add_shape)(struct text *text, const struct op *op); /* as for rl_op_add_shape; may be NULL */
};

extern const struct kind_facts rl_op_kinds[OP_KINDS];

#endif
