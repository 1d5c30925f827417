/* A rewriting says how a list of ops runs as fewer and better kernels: which launches form each group (ptx/rewrite/
 * group.h), and what is compiled into it. It is made from the ops and a recipe, and never edits the ops.
 *
 * Its order comes from the conflicts of the ops' first schedule, so it holds whenever that schedule's guards do. All
 * else that it relies on is checked by rl_rewriting_holds. */
#ifndef REEL_PLAN_REWRITE_REWRITING_H
#define REEL_PLAN_REWRITE_REWRITING_H

#include "ir/recording.h"
#include "plan/rewrite/report.h"
#include "plan/rewrite/touches.h"
#include "plan/schedule.h"
#include "ptx/rewrite/group.h"

/* A larger graph is not rewritten, and nor is one that would need more kernels. */
enum { MOST_REWRITTEN_OPS = 8192, MOST_GROUP_KERNELS = 256 };

/* Which rewrites to use, and how far. Any recipe gives a right result. */
struct recipe {
    bool specialises, merges, fuses;
    bool stacks; /* independent launches that each fill the device are fused too, so that fewer blocks must start */
    bool always_triggers;   /* a group triggers its dependents early even if its grid fills the device */
    uint32_t registers;     /* the limit for each thread of a group that has loops, or 0 */
    uint32_t most_unrolled; /* a power of two, or 0 */
    uint32_t blocks_each;   /* if over 1: the blocks for each real block, in a group too large to trigger early */
    uint32_t prefetch_ahead, prefetch_each; /* how many bytes ahead to ask, and how many in one node */
};

/* What has become of an op since its graph began to be watched. */
struct op_history {
    uint32_t first_byte; /* its place among the changed bytes */
    bool has_changed;
    bool may_have_moved;      /* its pointers, or the sizes of its buffers, may have changed */
    bool has_changed_block;   /* its block or its shared memory */
    bool has_changed_grid_yz; /* the second or third dimension of its grid */
    bool broke_fusing;
};

struct rewrite_input {
    const struct op *ops;
    const struct conflicts *conflicts;
    const struct conflicts *given; /* as in struct planning */
    const struct traits *traits;
    struct allocation_finder finder;
    const struct ptx_member *const *members; /* for each op; NULL for one that stays as it is */
    const struct op_history *histories;
    const bool *changed_bytes;
};

/* Where an op went. */
struct placement {
    uint32_t node, strand;
    const struct ptx_stage *stage; /* NULL if its node is the op as it was */
    struct touches touches;        /* for one that is fused */
    bool is_prefetched;
};

struct strand {
    ARRAY(uint32_t) ops; /* in order. It is empty once they have gone to another */
    uint32_t phase;      /* it follows only strands of earlier phases */
    uint32_t period, threads;
    bool is_blockwise; /* each block of an op conflicts only with the same block of the others */
    bool is_small;     /* each of its stages is */
    enum ptx_walk walk;
    uint32_t next; /* in its node, or NOWHERE */
};

struct rewritten_node {
    uint32_t op;     /* its first */
    uint32_t group;  /* NOWHERE if it is that op as it was */
    uint32_t strand; /* its first; they stand in the order of the group's kinds */
    struct ptx_prefetch prefetches[PTX_MAX_PREFETCHES];
};

/* A zeroed one is empty. */
struct rewriting {
    struct recipe recipe;
    size_t op_count;
    struct placement *placements;
    struct ptx_stage *stages; /* the distinct ones */
    size_t stage_count;
    ARRAY(struct strand) strands;
    ARRAY(struct rewritten_node) nodes;
    ARRAY(struct ptx_group) groups;    /* the distinct ones. Without any, there is nothing to try */
    struct conflicts conflicts, given; /* between the nodes. The second has none for ops in a line */
};

/* ---- rewriting.c ---- */

/* It points to the members. Free `out` afterwards, also on failure. */
reel_status rl_rewrite(const struct rewrite_input *input, const struct recipe *recipe, struct rewriting *out);
void rl_rewriting_free(struct rewriting *rewriting);
/* Gives the REWRITE flags of an op. */
uint32_t rl_rewrites_of(const struct rewriting *rewriting, size_t op);

/* ---- order.c ---- */

/* Gives the conflicts for an input: those of the first schedule, and the order of its library calls within each lane,
 * since those share a workspace. Free `out` afterwards, also on failure. */
reel_status rl_find_order_to_keep(const struct op *ops, const struct schedule *first, struct conflicts *out);
/* Fills in the rewriting's `conflicts` and `given`, once it has its nodes. */
reel_status rl_order_nodes(const struct rewrite_input *input, struct rewriting *rewriting);

/* ---- stages.c ---- */

/* Looks only at the launch. Its kernel's code may still be declined, when it is read as a member. */
bool rl_may_rewrite(const struct op *op);
reel_status rl_choose_stages(const struct rewrite_input *input, struct rewriting *rewriting);
/* Whether all that is compiled into the stage is true of the op. */
bool rl_stage_fits(const struct ptx_stage *stage, const struct op *op);

/* ---- sections.c ---- */

/* Gives a number for each op. Only ops with the same one may share a node. */
reel_status rl_find_sections(const struct rewrite_input *input, uint32_t **out);

/* ---- strands.c and groups.c ---- */

/* Whether one real block can run all blocks of the op without losing time. */
bool rl_is_small_stage(const struct ptx_stage *stage, const struct op *op);
reel_status rl_form_strands(const struct rewrite_input *input, const uint32_t *sections, struct rewriting *rewriting);
reel_status rl_form_groups(const struct rewrite_input *input, const uint32_t *sections, struct rewriting *rewriting);

/* ---- prefetch.c ---- */

reel_status rl_choose_prefetches(const struct rewrite_input *input, struct rewriting *rewriting);

/* ---- guards.c ---- */

/* Takes the ops that have changed since it was made or last asked, and says whether it is still right. If not, it is
 * good only for freeing, and the histories say what to avoid next time. */
bool rl_rewriting_holds(struct rewriting *rewriting, const struct op *ops, const uint32_t *changed, size_t count,
                        const struct allocation_finder *finder, struct op_history *histories);

/* ---- lower.c ---- */

/* What a device has made of the groups. */
struct group_kernels {
    const struct kernel *const *kernels;
    const uint64_t *(*variables_of)(const struct ptx_member *member); /* their addresses */
};

/* An op for each node, and their plan. */
struct lowered {
    struct recording recording;
    struct plan plan;
};

/* Free `out` afterwards, also on failure. */
reel_status rl_lower(const struct rewriting *rewriting, const struct op *ops, const struct schedule *first,
                     const struct group_kernels *kernels, struct lowered *out);
/* Brings the op of one node into line with the ops as they are now. */
void rl_lower_again(const struct rewriting *rewriting, const struct op *ops, const struct traits *traits,
                    const struct group_kernels *kernels, size_t node, struct op *out);
void rl_lowered_free(struct lowered *lowered);

/* ---- verify.c ---- */

/* Gives REEL_CHECK_FAILED unless each conflict of the ops is kept by a path of the plan, or within a strand. */
reel_status rl_verify_rewriting(const struct rewriting *rewriting, const struct conflicts *conflicts,
                                const struct plan *plan);

#endif
