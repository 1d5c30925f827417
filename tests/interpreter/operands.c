/* Reads and writes operands: registers, constants, special registers and the addresses of names. */
#include "machine.h"

const struct ptx_operand *vm_operand(const struct thread *thread, uint32_t which) {
    if (which >= vm_operand_count(thread)) vm_stop(thread, "an operand is missing");
    return rl_ptx_operand(&thread->frame->function->body, thread->step->source, which);
}

const struct ptx_operand *vm_element(const struct thread *thread, const struct ptx_operand *operand, uint32_t which) {
    if (which >= MAX(operand->count, 1)) vm_stop(thread, "an element is missing");
    return operand->count ? rl_ptx_element(&thread->frame->function->body, operand, which) : operand;
}

static uint64_t read_other_special(struct thread *thread, struct ptx_span name) {
    /* Cooperative groups keep their scratch in the shared memory that the driver reserves. */
    static const struct ptx_declaration reserved = {.size = 1024};
    if (rl_span_is(name, "%reserved_smem_offset_1")) return vm_shared_address(thread, &reserved);
    uint64_t own = 1ULL << thread->index % WARP_SIZE;
    if (rl_span_is(name, "%lanemask_eq")) return own;
    if (rl_span_is(name, "%lanemask_lt")) return own - 1;
    if (rl_span_is(name, "%lanemask_le")) return 2 * own - 1;
    if (rl_span_is(name, "%lanemask_ge")) return ~(own - 1);
    if (rl_span_is(name, "%lanemask_gt")) return ~(2 * own - 1);
    if (rl_span_is(name, "%warpid")) return thread->index / WARP_SIZE;
    if (rl_span_is(name, "%dynamic_smem_size")) return thread->machine->launch->shared_bytes;
    if (rl_span_is(name, "%smid")) return 0;
    if (rl_span_is(name, "%nsmid")) return 1;
    /* Time passes when it is read, so that a loop that waits for it ends. */
    if (rl_span_among(name, "%clock %clock64 %globaltimer")) return thread->machine->clock += 1000;
    vm_stop(thread, "%.*s is not known", (int)rl_span_length(name), name.start);
}

static uint64_t read_special(struct thread *thread, const struct ptx_operand *operand) {
    const struct interpreter_launch *launch = thread->machine->launch;
    uint32_t which = operand->index;
    if (which == PTX_TID_X) return thread->index % launch->block[0];
    if (which == PTX_TID_Y) return thread->index / launch->block[0] % launch->block[1];
    if (which == PTX_TID_Z) return thread->index / launch->block[0] / launch->block[1];
    if (which <= PTX_NTID_Z) return launch->block[which - PTX_NTID_X];
    if (which <= PTX_CTAID_Z) return thread->machine->block[which - PTX_CTAID_X];
    if (which <= PTX_NCTAID_Z) return launch->grid[which - PTX_NCTAID_X];
    return which == PTX_LANEID ? thread->index % WARP_SIZE : read_other_special(thread, operand->text);
}

static uint64_t read_float(const struct ptx_operand *constant, struct type type) {
    struct type written = {constant->kind == PTX_FLOAT_32 ? 32 : 64, 1, 'f'};
    if (type.kind != 'f' || type.bits == written.bits) return (uint64_t)constant->value;
    return vm_from_double(vm_to_double((uint64_t)constant->value, written, false), type, false);
}

/* Gives the register's size in bits. */
static unsigned check_register(const struct thread *thread, const struct ptx_operand *operand) {
    const struct ptx_register *declared = &thread->frame->function->body.registers.items[operand->index];
    unsigned bits = declared->type == PTX_PRED ? 1 : 8 * rl_ptx_types[declared->type].bytes;
    if (declared->width != 1 || bits > 64 || rl_span_length(operand->text))
        vm_stop(thread, "vector registers, 128-bit registers and parts of registers are not known");
    return bits;
}

static uint64_t read_bits(struct thread *thread, const struct ptx_operand *operand, struct type type) {
    switch (operand->kind) {
    case PTX_REGISTER:
        check_register(thread, operand);
        return thread->frame->registers[operand->index] ^ operand->is_negated;
    case PTX_SPECIAL: return read_special(thread, operand);
    case PTX_INTEGER: return type.kind == 'p' ? operand->value != 0 : (uint64_t)operand->value;
    case PTX_FLOAT_32:
    case PTX_FLOAT_64: return read_float(operand, type);
    case PTX_FUNCTION: return FIRST_FUNCTION + operand->index;
    default: return vm_place_of_name(thread, operand).address;
    }
}

uint64_t vm_read(struct thread *thread, const struct ptx_operand *operand, struct type type) {
    return vm_extend(read_bits(thread, operand, type), type);
}

/* A register may be wider than the type, as in a load of one byte. */
void vm_write(struct thread *thread, const struct ptx_operand *operand, uint64_t value, struct type type) {
    if (operand->kind == PTX_SINK) return;
    if (operand->kind != PTX_REGISTER) vm_stop(thread, "the result is not a register");
    thread->frame->registers[operand->index] = vm_extend(value, type) & vm_mask(check_register(thread, operand));
}

uint64_t vm_source(struct thread *thread, uint32_t which, struct type type) {
    return vm_read(thread, vm_operand(thread, which), type);
}

void vm_result(struct thread *thread, uint64_t value, struct type type) {
    vm_write(thread, vm_element(thread, vm_operand(thread, 0), 0), value, type);
}

void vm_second_result(struct thread *thread, bool value) {
    const struct ptx_operand *results = vm_operand(thread, 0);
    if (results->kind == PTX_PAIR) vm_write(thread, vm_element(thread, results, 1), value, PREDICATE);
}
