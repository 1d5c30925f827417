/* Prints recordings and plans. */
#include "fields.h"
#include "text.h"

#include "base/map.h"
#include "support/test.h"

#include <inttypes.h>

struct printer {
    struct text *text;
    const struct op *ops;
    struct map kernels; /* for each, how many earlier ones have its name */
    struct map buffers; /* for each, the lowest address that is used. Both are in the order of first use */
};

static void print_fields(struct text *text, const void *record, const struct field *fields) {
    for (const struct field *field = fields; field->name; field++) {
        size_t count = field->count;
        while (count && get_field(record, field, count - 1) == field->usual) count--;
        if (count) rl_text_print(text, " %s=", field->name);
        for (size_t i = 0; i < count; i++) rl_text_print(text, "%s%" PRIu64, i ? "x" : "", get_field(record, field, i));
    }
}

static void print_flags(struct text *text, const char *before_each, uint32_t bits, const struct flag *flags) {
    for (const struct flag *flag = flags; flag->name; bits &= ~flag++->bit)
        if (bits & flag->bit) rl_text_print(text, "%s%s", before_each, flag->name);
    CHECK_THAT(!bits, "the flags %#x have no name in fields.c", bits);
}

/* As one word, which no other kernel has. */
static void print_kernel_name(const struct printer *printer, const struct kernel *kernel) {
    for (const char *at = kernel->name; *at; at++) rl_text_add(printer->text, *at == ' ' ? "_" : at, 1);
    for (uint64_t i = rl_map_get(&printer->kernels, (uintptr_t)kernel); i > 0; i--) rl_text_print(printer->text, "'");
}

static void declare_kernel(struct printer *printer, const struct kernel *kernel) {
    if (rl_map_find(&printer->kernels, (uintptr_t)kernel)) return;
    size_t namesakes = 0;
    for (size_t i = 0; i < printer->kernels.count; i++) {
        const struct kernel *other = rl_map_pointer(printer->kernels.entries[i].key);
        namesakes += !strcmp(other->name, kernel->name);
    }
    CHECK_OK(rl_map_put(&printer->kernels, (uintptr_t)kernel, namesakes));
    rl_text_print(printer->text, "kernel ");
    print_kernel_name(printer, kernel);
    print_fields(printer->text, kernel, KERNEL_FIELDS);
    if (kernel->declined) rl_text_print(printer->text, " declined: %s", kernel->declined);
    rl_text_print(printer->text, "\n");
}

static void note_buffers(struct printer *printer, const struct op *op) {
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++) {
        const struct map_entry *buffer = rl_map_find(&printer->buffers, (uintptr_t)range->owner);
        if (range->owner && (!buffer || range->address < buffer->value))
            CHECK_OK(rl_map_put(&printer->buffers, (uintptr_t)range->owner, range->address));
    }
}

static void print_range(const struct printer *printer, const struct range *range) {
    const struct map_entry *buffer = rl_map_find(&printer->buffers, (uintptr_t)range->owner);
    size_t offset = range->address - (buffer ? buffer->value : 0);
    rl_text_print(printer->text, " ");
    print_flags(printer->text, "", range->flags, RANGE_FLAGS);
    rl_text_print(printer->text, ":%td", buffer ? buffer - printer->buffers.entries + 1 : 0);
    if (offset) rl_text_print(printer->text, "+%zu", offset);
    rl_text_print(printer->text, ":%zu", range->size);
}

static void print_op(const struct printer *printer, const struct op *op) {
    struct text *text = printer->text;
    rl_text_print(text, "%s%s", rl_kind_of(op)->name, op->kind == OP_KERNEL ? " " : "");
    if (op->kind == OP_KERNEL) print_kernel_name(printer, op->kernel);
    print_fields(text, op_record(op), op_fields(op->kind));
    print_flags(text, " ", op->shape.flags, LAUNCH_FLAGS);
    print_flags(text, " ", op->flags & ~(uint32_t)OP_UNKNOWN, OP_FLAGS);
    for (uint32_t i = 0; i < op->range_count; i++) print_range(printer, &op->ranges[i]);
}

static void print_body(const struct printer *printer, size_t begin, size_t end, int indent) {
    for (size_t i = begin; i < end; i = rl_op_after(printer->ops, i)) {
        rl_text_print(printer->text, "%*s%zu ", indent, "", i + 1);
        print_op(printer, &printer->ops[i]);
        if (printer->ops[i].inner) {
            rl_text_print(printer->text, " {\n");
            print_body(printer, i + 1, rl_op_after(printer->ops, i), indent + 2);
            rl_text_print(printer->text, "%*s}", indent, "");
        }
        rl_text_print(printer->text, "\n");
    }
}

void print_input(struct text *text, const struct traits *traits, const struct op *ops, size_t count) {
    struct printer printer = {.text = text, .ops = ops};
    rl_text_print(text, "traits");
    print_fields(text, traits, TRAITS_FIELDS);
    rl_text_print(text, "\n");
    for (const struct op *op = ops; op < ops + count; op++) {
        if (op->kind == OP_KERNEL) declare_kernel(&printer, op->kernel);
        note_buffers(&printer, op);
    }
    print_body(&printer, 0, count, 0);
    rl_map_free(&printer.kernels);
    rl_map_free(&printer.buffers);
}

void print_plan(struct text *text, const struct plan *plan) {
    static const char *const triggers[] = {[TRIGGER_AT_END] = ", triggers at end",
                                           [TRIGGER_AT_ONCE] = ", triggers at once",
                                           [TRIGGER_AFTER_WAIT] = ", triggers after wait"};
    rl_text_print(text, "plan lanes=%zu early_starts=%zu\n", plan->lanes, plan->early_starts);
    for (size_t i = 0; i < plan->count; i++) {
        const struct node *node = &plan->nodes[i];
        rl_text_print(text, "%zu lane %u", i + 1, node->lane + 1U);
        for (uint32_t edge = 0; edge < node->edge_count; edge++)
            rl_text_print(text, "%s %u", edge ? "" : " after", plan->edges[node->first_edge + edge] + 1);
        if (node->early) rl_text_print(text, ", early");
        if (node->feeds_early || node->trigger != TRIGGER_AT_END) rl_text_print(text, "%s", triggers[node->trigger]);
        if (node->late) rl_text_print(text, ", late: %s", node->late);
        rl_text_print(text, "\n");
    }
}
