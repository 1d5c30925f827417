/* A branch on an unknown value is followed both ways. The thread is sure to reach a block if all the edges that are
 * still open lead there. A loop is taken to end. */
#include "ptx/footprint/thread.h"

#include "ptx/footprint/fold.h"

struct thread_value {
    uint64_t number, next_number; /* the second is a phi's, while the others of its block still read the first */
    bool is_known, is_next_known;
};

struct thread_block {
    bool may_take[2];
    /* For a header. In a summary its phis are unknown, so that one round stands for all that are left. */
    bool is_summary;
    uint32_t open_edges;
};

reel_status rl_flow_thread_init(struct flow_thread *self) {
    TRY(NEW(self->values, self->flow->ops.count));
    return NEW(self->blocks, self->flow->blocks.count);
}

void rl_flow_thread_free(struct flow_thread *self) {
    free(self->values);
    free(self->blocks);
}

static bool compute(const struct flow_thread *self, const struct flow_op *op, uint64_t *out) {
    uint32_t count = rl_flow_input_count(op->opcode);
    uint64_t in[3] = {0};
    if (!count && rl_flow_fold_leaf(op, self->launch, out)) return true;
    if (op->opcode == FLOW_SPECIAL)
        *out = op->value <= PTX_TID_Z ? self->thread[op->value] : self->block[op->value - PTX_CTAID_X];
    for (uint32_t i = 0; i < count; i++) {
        if (!self->values[op->in[i]].is_known) return false;
        in[i] = self->values[op->in[i]].number;
    }
    return count ? rl_flow_fold(self->flow, op, in, out) : op->opcode == FLOW_SPECIAL;
}

/* `from` has a bit for each predecessor that the thread may come from. */
static void set_phis(struct flow_thread *self, uint32_t block, unsigned from) {
    struct ptx_range range = self->flow->blocks.items[block].ops;
    const struct flow_op *ops = self->flow->ops.items;
    struct thread_value *values = self->values;
    uint32_t end = range.first;
    for (; end < range.first + range.count && ops[end].opcode == FLOW_PHI; end++) {
        const struct thread_value *a = &values[ops[end].in[from == 2]], *b = &values[ops[end].in[from >= 2]];
        values[end].next_number = a->number;
        values[end].is_next_known = from && a->is_known && b->is_known && a->number == b->number;
    }
    for (uint32_t i = range.first; i < end; i++) {
        values[i].number = values[i].next_number;
        values[i].is_known = values[i].is_next_known;
    }
}

static bool run_ops(struct flow_thread *self, uint32_t block, bool is_sure) {
    struct ptx_range range = self->flow->blocks.items[block].ops;
    struct thread_value *values = self->values;
    self->steps_left -= MIN((size_t)range.count, self->steps_left);
    for (uint32_t i = range.first; i < range.first + range.count; i++) {
        const struct flow_op *op = &self->flow->ops.items[i];
        if (op->bits && op->opcode != FLOW_PHI) values[i].is_known = compute(self, op, &values[i].number);
        if (op->opcode != FLOW_ACCESS || !is_sure || !(op->value & FLOW_IS_EXACT)) continue;
        const struct thread_value *address = &values[op->in[0]], *size = &values[op->in[1]];
        if (address->is_known && size->is_known && self->on_access(self, op, address->number, size->number))
            return true;
    }
    return false;
}

static void open_edges(struct flow_thread *self, uint32_t block) {
    bool *may_take = self->blocks[block].may_take;
    may_take[0] = true;
    if (self->flow->blocks.items[block].successors[1] != PTX_NONE) {
        const struct thread_value *condition = &self->values[rl_flow_condition(self->flow, block)];
        may_take[0] = !condition->is_known || condition->number;
        may_take[1] = !condition->is_known || !condition->number;
    }
    self->open_edges += (uint32_t)may_take[0] + may_take[1];
}

/* A bit for each predecessor but a latch whose edge is open. */
static unsigned edges_into(const struct flow_thread *self, uint32_t index) {
    const struct flow_block *blocks = self->flow->blocks.items;
    unsigned from = 0;
    for (unsigned i = 0; i < 2; i++) {
        uint32_t before = blocks[index].predecessors[i];
        if (before < index && self->blocks[before].may_take[blocks[before].successors[0] != index]) from |= 1U << i;
    }
    return from;
}

/* After a latch. Gives the block whose turn is next. */
static uint32_t go_round(struct flow_thread *self, uint32_t latch, uint32_t header, bool is_sure) {
    struct thread_block *state = &self->blocks[header];
    if (state->is_summary) {
        self->open_edges--;
        return latch + 1;
    }
    state->is_summary = !is_sure;
    self->open_edges = state->open_edges;
    set_phis(self, header, is_sure ? 2 : 0);
    return header;
}

bool rl_flow_thread_run(struct flow_thread *self) {
    const struct flow_block *blocks = self->flow->blocks.items;
    bool goes_round = false;
    self->open_edges = 1;
    for (uint32_t index = 0; index < self->flow->blocks.count && self->steps_left;
         self->steps_left -= self->steps_left > 0) {
        struct thread_block *state = &self->blocks[index];
        unsigned from = index == 0 ? 1 : edges_into(self, index);
        if (!goes_round) *state = (struct thread_block){.open_edges = self->open_edges};
        if (!from) {
            index++;
            continue;
        }
        if (!goes_round) set_phis(self, index, from);
        self->open_edges -= from == 3 ? 2 : 1;
        bool is_sure = self->open_edges == 0;
        uint32_t next = blocks[index].successors[0];
        if (run_ops(self, index, is_sure)) return true;
        if (next == PTX_NONE) return false; /* it may have ended, so nothing later is sure */
        open_edges(self, index);
        next = next <= index ? go_round(self, index, next, is_sure) : index + 1;
        goes_round = next <= index;
        index = next;
    }
    return false;
}
