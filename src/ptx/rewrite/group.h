/* A group is a kernel that runs the launches of other kernels. Every rewritten kernel is one, also that of one launch.
 *
 * Its own thread blocks are called *real* blocks, to tell them from the blocks of the launches, which they emulate.
 * Each launch is a *stage*. A *strand* is a list of stages that some real blocks run one after another, with a barrier
 * between them: that is fusing. A group's strands share out its grid and run side by side: that is merging.
 *
 * The code knows the kinds of strand and how many there are of each. Everything else is in the group's one parameter,
 * so one kernel serves all launches of the same form, and a patch only rewrites those bytes:
 *
 *     prefetches   what to ask L2 for, before the wait
 *     firsts       a u32 for each strand: its first real block. Then one more: the first that only prefetches
 *     rows         one for each stage of each strand: a shape, the arguments, and the addresses of variables
 */
#ifndef REEL_PTX_REWRITE_GROUP_H
#define REEL_PTX_REWRITE_GROUP_H

#include "base/text.h"
#include "ptx/rewrite/member.h"

/* The kernel's second parameter is an early copy's trigger (ptx/early.h). */
#define PTX_GROUP_NAME "tuned" PTX_RESERVED

enum {
    PTX_MAX_PERIOD = 8,
    PTX_MAX_STRAND_KINDS = 16,
    PTX_MAX_PREFETCHES = 4,
    PTX_MAX_SIDE_BY_SIDE = 15, /* each needs one of a block's 16 barriers, and the real block keeps the first */
    PTX_MAX_GROUP_BYTES = 32000,
};

/* What a group's code knows of one launch. Stages are compared by their bytes, so begin with a zeroed one. */
struct ptx_stage {
    const struct ptx_member *member;
    uint32_t block[3], dynamic_shared_bytes;
    uint32_t is_flat; /* its grid has one dimension */
    uint32_t is_specialised, unrolled;
    struct ptx_constants constants;
};

enum ptx_walk {
    PTX_ONE_EACH,     /* real block b runs block b of each stage that has one */
    PTX_SEVERAL_EACH, /* of n real blocks, b runs blocks b, b + n and so on */
    PTX_SIDE_BY_SIDE, /* one real block runs all blocks, as many at a time as it has threads for */
};

struct ptx_strand_kind {
    const struct ptx_stage *stages[PTX_MAX_PERIOD];
    uint32_t period, length; /* those stages repeat until there are `length` */
    enum ptx_walk walk;
    uint32_t count; /* of such strands */
};

struct ptx_group {
    struct ptx_strand_kind kinds[PTX_MAX_STRAND_KINDS];
    uint32_t kind_count, threads;
    /* The limit for each thread, or 0. Without one the assembler uses few registers, and overlaps fewer loads. */
    uint32_t registers;
    /* Every warp pays for the first instructions, so a group has only those that it needs. */
    bool prefetches, may_trigger;
};

/* A size of 0 ends the list. */
struct ptx_prefetch {
    uint64_t address, size;
};

/* The start of a row. */
struct ptx_row_shape {
    uint32_t grid_x;
    uint16_t grid_y, grid_z, block[3];
    uint16_t zero; /* which the assembler cannot fold */
};

enum { PTX_FIRSTS_AT = PTX_MAX_PREFETCHES * sizeof(struct ptx_prefetch) };

/* The cache of parameters is too small for such a strand's rows, so its blocks copy them to shared memory. */
static inline bool rl_strand_repeats(const struct ptx_strand_kind *kind) {
    return kind->length > kind->period;
}

static inline uint32_t rl_stage_threads(const struct ptx_stage *stage) {
    return stage->block[0] * stage->block[1] * stage->block[2];
}

/* Whether anything may follow it in its real block: another stage, or another of its own blocks. */
bool rl_stage_can_go_on(const struct ptx_stage *stage);
/* For each of its blocks that runs at a time. */
uint32_t rl_stage_shared_bytes(const struct ptx_stage *stage);
uint32_t rl_stage_side_by_side(const struct ptx_stage *stage, enum ptx_walk walk, uint32_t real_threads);
uint32_t rl_row_variables_at(const struct ptx_member *member);
uint32_t rl_row_bytes(const struct ptx_member *member);
/* Of the first `length` rows of such a strand. */
uint32_t rl_strand_bytes(const struct ptx_strand_kind *kind, uint32_t length);
/* Where the rows of that kind begin. With the count of kinds, it gives the size of the parameter. */
uint32_t rl_group_rows_at(const struct ptx_group *group, uint32_t kind);
/* Of its stages, and of those and the copy of a strand's rows, which follows them. */
uint32_t rl_group_stage_shared_bytes(const struct ptx_group *group);
uint32_t rl_group_shared_bytes(const struct ptx_group *group);

/* Gives a module with its kernel, for sm_90 and later. */
reel_status rl_ptx_write_group(const struct ptx_group *group, char **out);

/* ---- stage.c ---- */

/* While a group is written, '#' stands for PTX_RESERVED in its own names. A stage reads three of its registers: %row#
 * is the address of its row, and this real block is number %rank# of the %team# that its strand has. */
struct ptx_stage_place {
    enum ptx_walk walk;
    uint32_t real_threads;
    enum ptx_space rows; /* PTX_PARAM, or PTX_SHARED for a copy of them */
    bool is_alone;       /* it is all that its real block runs, so its threads simply end */
};

reel_status rl_ptx_write_stage(const struct ptx_stage *stage, struct ptx_stage_place place, struct text *out);

#endif
