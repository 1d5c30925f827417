/* A loop becomes a series of loops, with its body 16, 8, 4 and 2 times, and then as it was:
 *
 *     MANY:  if the next 15 tests will not all pass, go to FEWER
 *            the body, 16 times
 *            if the test passes go to MANY, and else to DONE
 *     FEWER: ...
 *     DONE:
 */
#include "ptx/rewrite/unroll.h"

#include "ptx/rewrite/edit.h"

/* Past these, the loaded values would not fit into registers, or the code into its cache. */
enum { MOST_LOADED_WORDS = 64, MOST_INSTRUCTIONS = 512 };

struct unroller {
    struct ptx_editor editor;
    size_t registers; /* that the body had */
    bool *feeds_test; /* for each of those: the loop's test depends on it */
    uint32_t *ahead;  /* for each of those: the register that has its value in the round being looked at */
    /* The loop, without its label and its branch. */
    const struct ptx_instruction *first, *branch;
};

/* ---- Choosing ---- */

static bool branches_to_itself(const struct ptx_body *body, uint32_t index) {
    struct ptx_range range = body->blocks.items[index].instructions;
    if (range.count < 2) return false;
    const struct ptx_instruction *last = &body->instructions.items[range.first + range.count - 1];
    return last->mnemonic.opcode == PTX_OP_BRA && last->guard != PTX_NONE &&
           body->labels.items[rl_ptx_operand(body, last, 0)->index].block == index;
}

static bool can_run_ahead(const struct ptx_body *body, const struct ptx_instruction *instruction) {
    FOR_EACH_LEAF (at, body, instruction) {
        if (at.leaf->kind == PTX_SPECIAL && at.leaf->index == PTX_OTHER_SPECIAL) return false;
        bool is_part = rl_span_length(at.leaf->text) || (at.leaf->is_read && at.leaf->is_written);
        if (at.leaf->kind == PTX_REGISTER && (is_part || body->registers.items[at.leaf->index].width > 1)) return false;
    }
    return !rl_ptx_effects(instruction->mnemonic.opcode) && instruction->guard == PTX_NONE &&
           !rl_ptx_is_float(instruction) && !(instruction->mnemonic.flags & PTX_CC);
}

static bool is_counted(struct unroller *self) {
    const struct ptx_body *body = self->editor.body;
    memset(self->feeds_test, 0, self->registers);
    self->feeds_test[self->branch->guard] = true;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (const struct ptx_instruction *at = self->branch; at-- > self->first;) {
            if (!rl_ptx_writes_marked(body, at, self->feeds_test)) continue;
            if (!can_run_ahead(body, at)) return false;
            has_changed |= rl_ptx_mark_inputs(body, at, self->feeds_test);
        }
    }
    return true;
}

/* Threads of one warp may take different loops of the series, so none may hold a barrier or a collective. A pragma
 * marks a loop that the author or the compiler has dealt with. */
static uint32_t times_for(struct unroller *self, uint32_t most) {
    uint32_t words = 0, times = most;
    for (const struct ptx_instruction *at = self->first; at < self->branch; at++) {
        const struct ptx_mnemonic *mnemonic = &at->mnemonic;
        if (rl_ptx_has_effect(at, PTX_BARRIER | PTX_COLLECTIVE | PTX_DIRECTIVE)) return 0;
        if (mnemonic->opcode == PTX_OP_LD && mnemonic->spaces[0] <= PTX_GLOBAL)
            words += mnemonic->width * (rl_ptx_types[mnemonic->types[0]].bytes + 3) / 4;
    }
    while (times * words > MOST_LOADED_WORDS || times * (self->branch - self->first) > MOST_INSTRUCTIONS) times /= 2;
    return words && times >= 2 && is_counted(self) ? times : 0;
}

/* ---- Writing ---- */

static void run_ahead(struct unroller *self, const struct ptx_instruction *instruction) {
    struct ptx_body *body = self->editor.body;
    struct ptx_instruction copy = rl_ptx_copy(&self->editor, *instruction);
    FOR_EACH_LEAF (at, body, &copy)
        if (rl_ptx_reads_register(at.leaf)) at.leaf->index = self->ahead[at.leaf->index];
    FOR_EACH_LEAF (at, body, &copy) {
        if (!rl_ptx_writes_register(at.leaf)) continue;
        uint32_t fresh = rl_ptx_new_register(&self->editor, body->registers.items[at.leaf->index].type).index;
        at.leaf->index = self->ahead[at.leaf->index] = fresh;
    }
    rl_ptx_keep(&self->editor, copy);
}

static void branch_if(struct ptx_editor *editor, uint32_t guard, bool is_negated, struct ptx_operand label) {
    struct ptx_instruction branch = PTX_MAKE(editor, rl_span_of("bra"), 0, label);
    branch.guard = guard;
    branch.guard_is_negated = is_negated;
    rl_ptx_keep(editor, branch);
}

static void leave_unless_tests_pass(struct unroller *self, uint32_t tests, struct ptx_operand label) {
    bool is_negated = self->branch->guard_is_negated;
    struct ptx_operand all = rl_ptx_new_register(&self->editor, PTX_PRED);
    for (uint32_t i = 0; i < self->registers; i++) self->ahead[i] = i;
    for (uint32_t round = 0; round < tests; round++) {
        for (const struct ptx_instruction *at = self->first; at < self->branch; at++)
            if (rl_ptx_writes_marked(self->editor.body, at, self->feeds_test)) run_ahead(self, at);
        struct ptx_operand test = {PTX_REGISTER, .index = self->ahead[self->branch->guard]};
        PTX_EMIT(&self->editor, rl_span_of(is_negated ? "or.pred" : "and.pred"), 1, all, round ? all : test, test);
    }
    branch_if(&self->editor, all.index, !is_negated, label);
}

static void place_label(struct ptx_editor *editor, struct ptx_operand label) {
    struct ptx_instruction placed = PTX_MAKE(editor, rl_span_of(":"), 0, label);
    placed.mnemonic.opcode = PTX_OP_LABEL;
    rl_ptx_keep(editor, placed);
}

static void forbid_unrolling(struct ptx_editor *editor) {
    struct ptx_instruction pragma = PTX_MAKE(editor, rl_span_of(".pragma"), 0, rl_ptx_text("\"nounroll\""));
    pragma.mnemonic.opcode = PTX_OP_PRAGMA;
    rl_ptx_keep(editor, pragma);
}

static void write_series(struct unroller *self, uint32_t most) {
    struct ptx_editor *editor = &self->editor;
    struct ptx_operand again = *rl_ptx_operand(editor->body, self->branch, 0), done = rl_ptx_new_label(editor);
    for (uint32_t times = most; times; times /= 2) {
        struct ptx_operand fewer = times > 1 ? rl_ptx_new_label(editor) : done;
        place_label(editor, again);
        forbid_unrolling(editor);
        if (times > 1) leave_unless_tests_pass(self, times - 1, fewer);
        for (uint32_t round = 0; round < times; round++)
            for (const struct ptx_instruction *at = self->first; at < self->branch; at++)
                rl_ptx_keep(editor, rl_ptx_copy(editor, *at));
        branch_if(editor, self->branch->guard, self->branch->guard_is_negated, again);
        if (times > 1) branch_if(editor, PTX_NONE, false, done);
        again = fewer;
    }
    place_label(editor, done);
}

static reel_status unroll_all(struct unroller *self, uint32_t most, uint32_t *out_times) {
    const struct ptx_body *body = self->editor.body;
    TRY(NEW(self->feeds_test, self->registers));
    TRY(NEW(self->ahead, self->registers));
    for (uint32_t i = 0; i < body->blocks.count; i++) {
        struct ptx_range range = body->blocks.items[i].instructions;
        uint32_t times = 0;
        if (branches_to_itself(body, i)) {
            self->first = &body->instructions.items[range.first + 1];
            self->branch = &body->instructions.items[range.first + range.count - 1];
            times = times_for(self, most);
        }
        if (times) write_series(self, times);
        for (uint32_t at = range.first; !times && at < range.first + range.count; at++)
            rl_ptx_keep(&self->editor, body->instructions.items[at]);
        *out_times = MAX(*out_times, times);
    }
    return rl_ptx_finish_edit(&self->editor);
}

reel_status rl_ptx_unroll(struct ptx_body *body, uint32_t most, uint32_t *out_times) {
    struct unroller self = {{.body = body}, .registers = body->registers.count};
    *out_times = 0;
    reel_status status = unroll_all(&self, most, out_times);
    free(self.feeds_test);
    free(self.ahead);
    return status;
}
