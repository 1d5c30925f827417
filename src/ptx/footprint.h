/* Footprints: which bytes a launch may read and write, worked out from its kernel's PTX. A footprint is never too
 * small. What the analysis does not understand, it reports for that access alone, as an access without bounds or
 * without a base. docs/reference/optimiser.md says what that means for users. The work is done in ptx/footprint/:
 *
 * 1. translate.c turns the kernel into a flow graph of integer ops, with its callees inlined. order.c sorts the blocks
 *    and finds the loops. ssa.c puts the graph in SSA form, and keeps only what addresses and branches need.
 *    driver_state.c marks the accesses that reach only the driver's own memory.
 * 2. bases.c traces each address to its bases. PTX does not tell pointers from integers, so the caller says which words
 *    of the arguments are pointers. An address has a base if exactly one pointer is summed in it on every path.
 * 3. For a launch, extents.c walks the blocks once. Each value is a linear form over the indices of the thread and the
 *    block, the rounds of loops, and a symbol for whatever is not linear (values.c). Branches and the tests of loops
 *    give constraints on those forms (conditions.c), and the constraints give bounds (linear.c).
 * 4. For check mode, witness.c halves the grid until one block may stray, and thread.c follows that block's threads. */
#ifndef REEL_PTX_FOOTPRINT_H
#define REEL_PTX_FOOTPRINT_H

#include "ptx/outline.h"

/* A kernel past one of these, with its callees inlined, has one access without a base. */
enum {
    PTX_MAX_ANALYSED_INSTRUCTIONS = 200000,
    PTX_MAX_ANALYSED_BLOCKS = 1 << 15,
    PTX_MAX_LOOP_DEPTH = 32,
    PTX_MAX_CALL_DEPTH = 16,
};

enum ptx_use {
    PTX_READS = 1,
    PTX_WRITES = 2,
    PTX_BEFORE_WAIT = 4, /* some thread may get there without having run griddepcontrol.wait */
    /* It prints, or sets a graph's condition. That touches no byte of the user's, but its order can be seen, so it is
     * given as an access without bounds or a base. */
    PTX_SIDE_EFFECT = 8,
};

/* Where an address may come from. */
struct ptx_base {
    enum {
        PTX_BASE_WORD,     /* the 8 bytes at `offset` of the arguments: a parameter, or a field of one */
        PTX_BASE_ARRAY,    /* some word of the `size` bytes at `offset`, which the kernel chooses while it runs */
        PTX_BASE_VARIABLE, /* the variable at index `offset` of the outline */
    } kind;
    uint32_t offset, size;
};

enum { PTX_MAX_BASES = 63 };

/* What holds for every launch of a kernel. */
struct ptx_kernel_facts {
    struct ptx_base bases[PTX_MAX_BASES];
    uint32_t base_count;
    uint8_t *parameter_uses; /* for each parameter: PTX_READS and PTX_WRITES, through it or a field of it */
    const char *untraced;    /* why some access has no base, as in "it reads a texture": static text. Or NULL */
    /* It may talk to something that runs beside it: it has a volatile or system-scope access, a managed variable,
     * a grid's barrier, or a loop that may wait for memory to change. */
    bool may_signal;
    bool has_side_effects; /* as for PTX_SIDE_EFFECT. They do not make it untraced */
};

/* A kernel's PTX, which is analysed when it is first needed. Any thread may use it, several at once. */
struct ptx_code;

/* The outline must outlive the code. `offsets` says where each parameter lies in the arguments, or is NULL for the
 * places that the outline gives. */
reel_status rl_ptx_code_create(const struct ptx_outline *outline, uint32_t function, const uint32_t *offsets,
                               struct ptx_code **out);
void rl_ptx_code_free(struct ptx_code *code);
const struct ptx_outline *rl_ptx_code_outline(const struct ptx_code *code, uint32_t *out_function);
/* The first call does the analysis. It fails only for want of memory. The facts live as long as the code. */
reel_status rl_ptx_facts(struct ptx_code *code, const struct ptx_kernel_facts **out);
/* Does not analyse, and gives NULL if that has not been done. */
const struct ptx_kernel_facts *rl_ptx_facts_if_known(const struct ptx_code *code);

struct ptx_launch {
    const void *arguments; /* NULL stands for any arguments and any shape, and then no access has bounds */
    uint32_t grid[3], block[3];
    /* PTX does not tell pointers from integers. Bit i says that base i, a PTX_BASE_WORD, is a pointer. */
    uint64_t pointers;
};

#define PTX_NO_BASE UINT32_MAX

/* The accesses of one use through one base. They lie between `begin` and `end`, which are addresses, and, on trust,
 * inside the allocation that the base points into. Without bounds these are 0 and UINT64_MAX, as for any variable. */
struct ptx_extent {
    uint32_t base; /* among the kernel's, or PTX_NO_BASE */
    uint32_t use;  /* PTX_READS or PTX_WRITES, perhaps with PTX_BEFORE_WAIT and PTX_SIDE_EFFECT */
    uint64_t begin, end;
    /* Those of block (x, y, z) also lie between these two, each plus x * stride[0] + y * stride[1] + z * stride[2]. */
    uint64_t block_begin, block_end;
    int64_t stride[3];
};

/* A zeroed one is empty. Free `items` when done. */
struct ptx_footprint {
    ARRAY(struct ptx_extent) extents;
};

/* Replaces what `out` holds. Recent answers are remembered. It fails only for want of memory. */
reel_status rl_ptx_footprint(struct ptx_code *code, const struct ptx_launch *launch, struct ptx_footprint *out);

/* Bytes that a launch is allowed to read, or to read and write. */
struct ptx_allowance {
    uint64_t begin, end;
    bool is_writable;
};

/* An access that one thread is sure to make, whatever memory holds. */
struct ptx_witness {
    bool found, writes;
    uint32_t base; /* as in an extent, but never a variable */
    uint64_t address, size;
    uint32_t block[3], thread[3];
};

/* Looks for a sure access that is not allowed. The search is short, so to find none proves nothing. */
reel_status rl_ptx_find_witness(struct ptx_code *code, const struct ptx_launch *launch,
                                const struct ptx_allowance *allowed, size_t count, struct ptx_witness *out);

#endif
