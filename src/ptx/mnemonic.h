/* What the words of an instruction mean: its opcode, state spaces, types and other modifiers. */
#ifndef REEL_PTX_MNEMONIC_H
#define REEL_PTX_MNEMONIC_H

#include "ptx/tokens.h"

// clang-format off
enum ptx_type {
    PTX_NO_TYPE, PTX_PRED,
    PTX_B8, PTX_B16, PTX_B32, PTX_B64, PTX_B128,
    PTX_U8, PTX_U16, PTX_U32, PTX_U64, PTX_U16X2,
    PTX_S8, PTX_S16, PTX_S32, PTX_S64, PTX_S16X2,
    PTX_F16, PTX_F32, PTX_F64, PTX_BF16, PTX_TF32, PTX_F16X2, PTX_BF16X2, PTX_F32X2,
    PTX_E4M3, PTX_E5M2, PTX_E4M3X2, PTX_E5M2X2, PTX_E4M3X4, PTX_E5M2X4,
    PTX_TYPE_COUNT
};
// clang-format on

struct ptx_type_facts {
    const char *name;
    uint32_t bytes;
    char kind; /* 'b', 'u', 's', 'f', 'p', or 0 for no type. Packed integers are 'b', since they are not one number */
};

extern const struct ptx_type_facts rl_ptx_types[PTX_TYPE_COUNT];

/* PTX_NO_TYPE if the word, with its dot, is not a type. */
enum ptx_type rl_ptx_type_named(struct ptx_span word);

enum ptx_space {
    PTX_GENERIC, /* none is named */
    PTX_GLOBAL,
    PTX_CONST,
    PTX_PARAM, /* also .param::entry and .param::func */
    PTX_LOCAL,
    PTX_SHARED,         /* also .shared::cta */
    PTX_SHARED_CLUSTER, /* the shared memory of any block of the cluster */
    PTX_REG,            /* only in declarations */
};

/* PTX_GENERIC if the word is not a state space. */
enum ptx_space rl_ptx_space_named(struct ptx_span word);

/* Of setp, set and the video instructions. The type says whether the order is signed: .lo, .ls, .hi and .hs are given
 * as LT, LE, GT and GE. Those that end in U also hold if an operand is NaN. */
// clang-format off
enum ptx_comparison {
    PTX_NO_COMPARISON,
    PTX_EQ, PTX_NE, PTX_LT, PTX_LE, PTX_GT, PTX_GE,
    PTX_EQU, PTX_NEU, PTX_LTU, PTX_LEU, PTX_GTU, PTX_GEU,
    PTX_NUM, PTX_NAN,
};
// clang-format on

/* The modifiers that change what an integer instruction computes, or how an access is ordered. */
enum ptx_flag {
    PTX_LO = 1 << 0,
    PTX_HI = 1 << 1,
    PTX_WIDE = 1 << 2,
    PTX_SAT = 1 << 3,
    PTX_RELU = 1 << 4,
    PTX_CC = 1 << 5,  /* it writes the carry */
    PTX_AND = 1 << 6, /* these three say how setp, atom and the like combine values */
    PTX_OR = 1 << 7,
    PTX_XOR = 1 << 8,
    PTX_TO = 1 << 9,       /* cvta goes from a generic address to the state space */
    PTX_ROUNDED = 1 << 10, /* .rn, .rzi and the like */
    PTX_UNI = 1 << 11,
    PTX_SYNC = 1 << 12,
    PTX_ALIGNED = 1 << 13,
    PTX_NC = 1 << 14,
    PTX_VOLATILE = 1 << 15, /* also .mmio and .cv */
    PTX_ORDERED = 1 << 16,  /* .relaxed, .acquire, .release, .acq_rel or .sc */
    PTX_SYS = 1 << 17,      /* its scope is the whole system */
    /* It has a modifier that is not decoded and is not known to be a hint or an atomic operation. Read the text. */
    PTX_OTHER_MODIFIER = 1 << 18,
};

enum ptx_effect {
    PTX_READS_MEMORY = 1 << 0, /* these two follow from an opcode's operands; see rl_ptx_effects */
    PTX_WRITES_MEMORY = 1 << 1,
    PTX_READS_SHARED = 1 << 2, /* through a matrix descriptor, which is no address */
    PTX_IN_SHARED = 1 << 3,    /* its addresses lie in shared memory, even if they are generic */
    PTX_ATOMIC = 1 << 4,
    PTX_ASYNC = 1 << 5,      /* it may finish after later instructions */
    PTX_BULK = 1 << 6,       /* it accesses memory through the async proxy */
    PTX_TENSOR_MAP = 1 << 7, /* it reads a tensor map, which has a cache and a proxy of its own */
    PTX_MULTICAST = 1 << 8,  /* its address stands for memory on several devices */
    PTX_TEXTURE = 1 << 9,
    PTX_SURFACE = 1 << 10,
    PTX_FENCE = 1 << 11,      /* it orders accesses, or waits for asynchronous ones */
    PTX_BARRIER = 1 << 12,    /* it waits for other warps, or they for it */
    PTX_COLLECTIVE = 1 << 13, /* the threads of a warp or a warpgroup run it together */
    PTX_READS_CARRY = 1 << 14,
    PTX_VARIES = 1 << 15, /* its result depends on the stack, and not on its operands alone */
    PTX_BRANCHES = 1 << 16,
    PTX_CALLS = 1 << 17,
    PTX_LEAVES = 1 << 18,    /* it ends the function or the thread */
    PTX_DIRECTIVE = 1 << 19, /* it is not an instruction */
    PTX_TOUCHES_ANYTHING = 1 << 20,
};

enum ptx_opcode {
#define OPCODE(constant, name, operands, bytes, effects) PTX_OP_##constant,
#include "ptx/opcodes.def"
#undef OPCODE
    PTX_OPCODE_COUNT
};

enum { PTX_TYPED_BYTES = -1 };

/* A row of opcodes.def, which explains the columns. */
struct ptx_opcode_facts {
    const char *name, *operands;
    int bytes;
    uint32_t effects;
};

extern const struct ptx_opcode_facts rl_ptx_opcodes[PTX_OPCODE_COUNT];

/* All of an opcode's enum ptx_effect. An unknown one reads and writes memory; what a callee does is not counted. */
uint32_t rl_ptx_effects(enum ptx_opcode opcode);

struct ptx_mnemonic {
    struct ptx_span text; /* all of it, with no blanks, as in "ld.global.nc.v4.f32". Only this is printed */
    enum ptx_opcode opcode;
    enum ptx_space spaces[2]; /* in the order written, so a copy has its destination's first */
    enum ptx_type types[2];   /* the first two that are in the enum, so cvt has its destination's first */
    uint32_t width;           /* 4 for .v4, and 1 if it is no vector */
    enum ptx_comparison comparison;
    uint32_t flags; /* enum ptx_flag */
};

/* The result refers to the text. */
struct ptx_mnemonic rl_ptx_decode(struct ptx_span text);
/* Finds a modifier, given with its dot. The span is empty if the mnemonic lacks it. */
struct ptx_span rl_ptx_find_modifier(const struct ptx_mnemonic *mnemonic, const char *modifier);

#endif
