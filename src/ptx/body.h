/* One function, parsed: its registers, variables and labels, its instructions, and its basic blocks.
 *
 * Scopes are gone: every name is an index into one of the body's arrays or the outline's, so two registers that inline
 * assembly gave one name are two registers. Registers are not in SSA form. A body belongs to whoever parsed it, who may
 * edit it and print it (print.h). Its spans point into the outline's text, so the outline must outlive it. */
#ifndef REEL_PTX_BODY_H
#define REEL_PTX_BODY_H

#include "ptx/outline.h"

/* A body past one of these is declined. */
enum {
    PTX_MAX_BODY_BYTES = 16 << 20,
    PTX_MAX_SCOPE_DEPTH = 64,
    PTX_MAX_EDGES = 1 << 22, /* between blocks */
};

/* The special registers that say where a thread is. Those of a vector follow each other: x, y, z. */
// clang-format off
enum ptx_special {
    PTX_TID_X, PTX_TID_Y, PTX_TID_Z,
    PTX_NTID_X, PTX_NTID_Y, PTX_NTID_Z,
    PTX_CTAID_X, PTX_CTAID_Y, PTX_CTAID_Z,
    PTX_NCTAID_X, PTX_NCTAID_Y, PTX_NCTAID_Z,
    PTX_LANEID,
    PTX_OTHER_SPECIAL, /* any other name with a % that is not declared, such as %clock, %envreg1 or a whole %tid */
};
// clang-format on

enum ptx_operand_kind {
    /* `index` is into the body's registers. `text` selects a part, as in ".x" or ".b0", and is mostly empty. */
    PTX_REGISTER,
    PTX_SPECIAL, /* `index` is an enum ptx_special, and `text` is its name */
    PTX_SINK,    /* "_", for a result that is dropped */

    PTX_INTEGER,  /* `value`, before the instruction cuts it to its type. A constant expression is given as its value */
    PTX_FLOAT_32, /* `value` has the bits */
    PTX_FLOAT_64, /* the same. A decimal constant is one of these, whatever the instruction's type */

    /* The address of something, plus `value` bytes. */
    PTX_PARAMETER,       /* `index` is into the body's parameters */
    PTX_BODY_VARIABLE,   /* into the body's variables */
    PTX_MODULE_VARIABLE, /* into the outline's variables; it is printed as `text` */
    PTX_FUNCTION,        /* into the outline's functions; it is printed as `text` */
    PTX_LABEL,           /* into the body's labels */

    /* These have `count` elements, which are the body's operands from `index` on. */
    PTX_ADDRESS, /* [base + value]. The one element is the base: a register, an integer or a name, with no offset */
    PTX_INDEXED, /* [handle, coordinates...], of a texture, a surface or a tensor map. Coordinates may be a vector */
    PTX_VECTOR,  /* {a, b, c, d} */
    PTX_PAIR,    /* p|q: two results, of which the second is a predicate */
    PTX_LIST,    /* (a, b), in a call. It may be empty */

    PTX_TEXT, /* `text`: what a directive says, or what stands between the names in an unknown instruction */
};

struct ptx_operand {
    enum ptx_operand_kind kind;
    uint32_t index, count;
    /* Elements have these too. They speak of the operand's own value, never of the memory that it points to. A
     * register of which only a part is written is also read. */
    bool is_read, is_written;
    bool is_negated; /* !%p, or -%r in a video instruction */
    bool has_offset; /* even one of 0, which is then printed: without optimisation it costs an addition */
    int64_t value;
    struct ptx_span text;
};

/* A label or a directive is one of these too, with an opcode that has the effect PTX_DIRECTIVE.
 *
 * An instruction whose mnemonic or operands Reel does not know has the opcode PTX_OP_UNKNOWN. Its operands are then the
 * pieces of its text, in order: each name, which counts as both read and written, and PTX_TEXT for all the rest.
 *
 * A call always has the list of its results, its callee (a PTX_FUNCTION or a register) and the list of its arguments.
 * One through a register has a fourth operand, which names a prototype or the possible callees. */
struct ptx_instruction {
    struct ptx_mnemonic mnemonic;
    uint32_t guard; /* the predicate register under which it runs, or PTX_NONE */
    bool guard_is_negated;
    struct ptx_range operands;
};

/* Of the registers that a declaration such as "%r<100>" makes, only those that are used are listed. */
struct ptx_register {
    struct ptx_span name;
    enum ptx_type type;
    uint32_t width;    /* 4 for .v4, and 1 if it is no vector */
    bool is_parameter; /* a .reg parameter or result of the function, which declares it in its signature */
    bool is_nested;    /* its name may not be unique, so it is printed with its index. Set this for one that you add */
};

struct ptx_label {
    struct ptx_span name;
    bool is_nested;       /* as for a register */
    uint32_t instruction; /* the PTX_OP_LABEL or the list that it names */
    uint32_t block;       /* in which that stands */
};

/* Control enters only at the first instruction and leaves only after the last. Calls do not end a block, although a
 * callee may end the thread. A block may hold nothing but a label, and need not be reachable. */
struct ptx_block {
    struct ptx_range instructions;
    /* In the body's edges. Successors are a branch's targets in order, and then the next block if control can fall
     * into it, so a block may stand there twice. Predecessors are in rising order, and mirror the successors. */
    struct ptx_range successors, predecessors;
};

struct ptx_body {
    /* Why it was not parsed, as in "it is larger than 16 MiB", or NULL. If set, the rest is empty. */
    const char *declined;
    struct ptx_function function; /* a copy. Its parameters are the ones below */
    ARRAY(struct ptx_declaration) parameters;
    ARRAY(struct ptx_declaration) variables; /* .shared and .local ones, and the .param of calls */
    ARRAY(struct ptx_register) registers;
    ARRAY(struct ptx_label) labels;
    ARRAY(struct ptx_instruction) instructions; /* in the order of the text */
    ARRAY(struct ptx_operand) operands;
    ARRAY(struct ptx_block) blocks; /* in the same order. The first is the entry, and has no predecessors */
    ARRAY(uint32_t) edges;
    ARRAY(char *) texts; /* that spans point into, and that the body frees */
};

/* Parses a function that is defined. Fails only for want of memory, and then leaves nothing to free. */
reel_status rl_ptx_parse(const struct ptx_outline *outline, uint32_t function, struct ptx_body *out);
void rl_ptx_body_free(struct ptx_body *body);

/* The printer needs only the instructions. After adding, moving or removing some, this brings the blocks, the edges and
 * the labels' places up to date. It gives REEL_UNSUPPORTED for more than PTX_MAX_EDGES, and for a branch to
 * something that is not a label of the right kind. */
reel_status rl_ptx_find_blocks(struct ptx_body *body);
/* Joins two texts into one that lives as long as the body. */
reel_status rl_ptx_join(struct ptx_body *body, struct ptx_span first, struct ptx_span second, struct ptx_span *out);

static inline struct ptx_operand *rl_ptx_operand(const struct ptx_body *body, const struct ptx_instruction *instruction,
                                                 uint32_t which) {
    return &body->operands.items[instruction->operands.first + which];
}

static inline bool rl_ptx_has_elements(const struct ptx_operand *operand) {
    return operand->kind >= PTX_ADDRESS && operand->kind <= PTX_LIST;
}

static inline struct ptx_operand *rl_ptx_element(const struct ptx_body *body, const struct ptx_operand *operand,
                                                 uint32_t which) {
    return &body->operands.items[operand->index + which];
}

/* What an instruction does at one of its addresses. */
struct ptx_access {
    const struct ptx_operand *address; /* a PTX_ADDRESS or a PTX_INDEXED */
    enum ptx_space space;              /* in which the address is given */
    bool reads, writes;
    bool in_shared; /* it lies in shared memory, even if the address is generic */
    bool
        through_handle; /* a texture, a surface or a tensor map says where the memory is. The operand names only that */
    /* It covers at most `bytes` from the address on, or as many as the register `count` holds. With neither, the
     * extent is not known. */
    uint32_t bytes;
    const struct ptx_operand *count;
};

enum { PTX_MAX_ACCESSES = 3 };

/* Gives their number. Hints and tensor memory are left out, and so is whatever an unknown instruction, a callee or a
 * matrix descriptor (PTX_READS_SHARED) may touch. */
size_t rl_ptx_accesses(const struct ptx_body *body, const struct ptx_instruction *instruction,
                       struct ptx_access out[PTX_MAX_ACCESSES]);

#endif
