/* Draws a plan: a box for each op, coloured by lane, and on each edge what makes the one op wait for the other. */
#include "plan/dot.h"

#include "base/format.h"
#include "base/map.h"
#include "ir/describe.h"

enum { NAME_CHARACTERS = 80, LISTED_BUFFERS = 4, LINE_BYTES = 40 };

#define EARLY_COLOUR "#1a7f37"
#define QUIET_COLOUR "#6e7781"

struct drawing {
    const struct picture *picture;
    struct text text;
    struct map numbers; /* of the buffers without a label, in the order of their first use */
};

/* The first few of some slices, each once. */
struct buffers {
    const struct range *ranges[LISTED_BUFFERS];
    size_t count;
    bool more;
};

static void add_name(struct drawing *drawing, const char *name) {
    rl_text_escape_short(&drawing->text, SYNTAX_DOT, name, NAME_CHARACTERS);
}

static size_t number_of(struct drawing *drawing, const struct resource *buffer) {
    if (!rl_map_find(&drawing->numbers, buffer->number))
        drawing->text.failed |= rl_map_put(&drawing->numbers, buffer->number, drawing->numbers.count + 1) != REEL_OK;
    return rl_map_get(&drawing->numbers, buffer->number);
}

static void add_buffer(struct drawing *drawing, const struct range *range) {
    if (!range->owner && range->address > TOKEN_WRAPPED_KERNELS)
        rl_text_print(&drawing->text, "0x%zx", (size_t)range->address);
    else if (!range->owner)
        add_name(drawing, range->address == TOKEN_HOST_ORDER ? "host order" : "wrapped kernels");
    else if (range->owner->label)
        add_name(drawing, range->owner->label);
    else
        rl_text_print(&drawing->text, "%s %zu", range->flags & RANGE_HIDDEN ? "state" : "buffer",
                      number_of(drawing, range->owner));
    size_t offset = range->owner ? range->address - drawing->picture->base(range->owner) : 0;
    if (offset) rl_text_print(&drawing->text, "+%zu", offset);
}

static void note_buffer(struct buffers *buffers, const struct range *range) {
    for (size_t i = 0; i < buffers->count; i++)
        if (buffers->ranges[i]->owner == range->owner && buffers->ranges[i]->address == range->address) return;
    if (buffers->count < LISTED_BUFFERS)
        buffers->ranges[buffers->count++] = range;
    else
        buffers->more = true;
}

static void add_buffers(struct drawing *drawing, const struct buffers *buffers) {
    size_t line = drawing->text.bytes.count;
    for (size_t i = 0; i < buffers->count; i++) {
        bool wraps = drawing->text.bytes.count - line > LINE_BYTES;
        if (i) rl_text_print(&drawing->text, wraps ? ",\\n" : ", ");
        if (wraps) line = drawing->text.bytes.count;
        add_buffer(drawing, buffers->ranges[i]);
    }
    if (buffers->more) rl_text_print(&drawing->text, ", ...");
}

/* ---- Nodes ---- */

static struct buffers accessed(const struct op *op, bool written) {
    struct buffers buffers = {0};
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
        if (!(range->flags & RANGE_HIDDEN) && (range->flags & (written ? RANGE_WRITE : RANGE_READ)))
            note_buffer(&buffers, range);
    return buffers;
}

static void add_accesses(struct drawing *drawing, const struct op *op) {
    struct buffers read = accessed(op, false), written = accessed(op, true);
    if (!read.count && !written.count) return;
    rl_text_print(&drawing->text, "\\n");
    add_buffers(drawing, &read);
    if (written.count) rl_text_print(&drawing->text, "%s&rarr; ", read.count ? " " : "");
    add_buffers(drawing, &written);
}

static void draw_stamp(struct drawing *drawing, size_t index) {
    const struct picture *picture = drawing->picture;
    const char *name = picture->span_name(picture->context, picture->ops[index].stamp);
    rl_text_print(&drawing->text, "  n%zu [style=\"rounded,dashed\", label=\"%s", index,
                  name ? "span " : "end of span");
    if (name) add_name(drawing, name);
    rl_text_print(&drawing->text, "\"];\n");
}

static bool is_rewritten(const struct picture *picture) {
    return picture->tuning && picture->tuning->nodes && picture->tuning->outcomes.count == picture->plan->count;
}

static void draw_node(struct drawing *drawing, size_t index) {
    static const char *const colours[] = {"#dbeafe", "#fef3c7", "#dcfce7", "#fce7f3",
                                          "#ede9fe", "#ffedd5", "#cffafe", "#e5e7eb"};
    const struct picture *picture = drawing->picture;
    const struct op *op = &picture->ops[index];
    const struct node *node = &picture->plan->nodes[index];
    struct text *text = &drawing->text;
    rl_text_print(text, "  n%zu [group=lane%u, fillcolor=\"%s\", label=\"%zu: ", index, node->lane,
                  rl_kind_of(op)->body ? "white" : colours[node->lane % COUNT_OF(colours)], index + 1);
    add_name(drawing, rl_op_title(op));
    rl_text_print(text, "   ");
    rl_op_add_shape(text, op);
    if (picture->plan->lanes > 1 && op->kind != OP_CASE) rl_text_print(text, "   lane %u", node->lane + 1U);
    add_accesses(drawing, op);
    if (picture->early_start && node->late && !node->early) {
        rl_text_print(text, "\\nnot early: ");
        rl_text_escape(text, SYNTAX_DOT, node->late);
    }
    if (is_rewritten(picture) && picture->tuning->outcomes.items[index].rewrites) {
        rl_text_print(text, "\\nnow ");
        rl_print_outcome(&picture->tuning->outcomes.items[index], text);
    }
    rl_text_print(text, "\"];\n");
}

/* ---- Edges ---- */

static void note_conflicts(struct buffers *buffers, const struct op *a, const struct op *b) {
    for (const struct range *x = a->ranges; x < a->ranges + a->range_count; x++)
        for (const struct range *y = b->ranges; y < b->ranges + b->range_count && !buffers->more; y++)
            if (((x->flags | y->flags) & RANGE_WRITE) && rl_ranges_overlap(x, y)) note_buffer(buffers, y);
}

static bool holds_barrier(const struct op *op) {
    for (size_t i = 0; i <= op->inner; i++)
        if (op[i].flags & OP_BARRIER) return true;
    return false;
}

static void draw_edge(struct drawing *drawing, size_t from, size_t to) {
    const struct op *earlier = &drawing->picture->ops[from], *later = &drawing->picture->ops[to];
    struct buffers buffers = {0};
    for (size_t i = 0; i <= earlier->inner; i++)
        for (size_t j = 0; j <= later->inner; j++) note_conflicts(&buffers, &earlier[i], &later[j]);
    rl_text_print(&drawing->text, "  n%zu -> n%zu [label=\" ", from, to);
    add_buffers(drawing, &buffers);
    if (buffers.count)
        rl_text_print(&drawing->text, "\"");
    else if (holds_barrier(earlier) || holds_barrier(later))
        rl_text_print(&drawing->text, "barrier\", fontcolor=\"" QUIET_COLOUR "\"");
    else
        rl_text_print(&drawing->text, "lane order\", style=dashed, fontcolor=\"" QUIET_COLOUR "\"");
    if (drawing->picture->plan->nodes[to].early)
        rl_text_print(&drawing->text, ", class=early, color=\"" EARLY_COLOUR "\", penwidth=2.5");
    rl_text_print(&drawing->text, "];\n");
}

/* ---- The whole ---- */

/* `head` is the op whose body this is, or NULL. */
static void draw_body(struct drawing *drawing, size_t begin, size_t end, const size_t *head) {
    const struct op *ops = drawing->picture->ops;
    const struct plan *plan = drawing->picture->plan;
    for (size_t i = begin; i < end; i = rl_op_after(ops, i)) {
        const struct node *node = &plan->nodes[i];
        if (ops[i].inner) rl_text_print(&drawing->text, "  subgraph cluster_%zu {\n  label=\"\";\n", i);
        (ops[i].stamp ? draw_stamp : draw_node)(drawing, i);
        draw_body(drawing, i + 1, rl_op_after(ops, i), &i);
        if (ops[i].inner) rl_text_print(&drawing->text, "  }\n");
        for (uint32_t j = 0; j < node->edge_count; j++) draw_edge(drawing, plan->edges[node->first_edge + j], i);
        if (head && !node->edge_count)
            rl_text_print(&drawing->text, "  n%zu -> n%zu [style=dotted, arrowhead=none];\n", *head, i);
    }
}

static void draw_heading(struct drawing *drawing) {
    const struct picture *picture = drawing->picture;
    const struct plan *plan = picture->plan;
    struct text *text = &drawing->text;
    rl_text_print(text, "digraph reel {\n"
                        "  graph [fontname=Helvetica, fontsize=12, labelloc=t, ranksep=0.15, nodesep=0.25, "
                        "color=\"" QUIET_COLOUR "\", style=rounded];\n"
                        "  node [fontname=Helvetica, fontsize=10, shape=box, style=\"rounded,filled\", height=0.2, "
                        "margin=\"0.1,0.04\"];\n"
                        "  edge [fontname=Helvetica, fontsize=9, arrowsize=0.6];\n"
                        "  label=\"");
    rl_text_escape(text, SYNTAX_DOT, picture->title ? picture->title : "graph");
    rl_text_print(text, "\\n%zu node%s in %zu lane%s\\n", plan->count, plan->count == 1 ? "" : "s", plan->lanes,
                  plan->lanes == 1 ? "" : "s");
    if (is_rewritten(picture)) {
        rl_text_print(text, "rewritten as %zu nodes", picture->tuning->nodes);
        rl_print_gain(&picture->tuning->tuning, text);
        rl_text_print(text, "\\n");
    }
    if (picture->early_start)
        rl_text_print(text, "early starts, drawn as thick green edges: %zu\";\n", plan->early_starts);
    else
        rl_text_print(text, "no kernel starts early on this device\";\n");
}

reel_status rl_dot(const struct picture *picture, char **out_text) {
    struct drawing drawing = {.picture = picture};
    draw_heading(&drawing);
    draw_body(&drawing, 0, picture->plan->count, NULL);
    rl_text_print(&drawing.text, "}\n");
    rl_map_free(&drawing.numbers);
    return rl_text_finish(&drawing.text, out_text);
}
