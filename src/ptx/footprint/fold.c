/* Integer arithmetic as PTX defines it. */
#include "ptx/footprint/fold.h"

bool rl_flow_fold_leaf(const struct flow_op *op, const struct ptx_launch *launch, uint64_t *out) {
    *out = 0;
    if (op->opcode == FLOW_CONSTANT)
        *out = op->value;
    else if (op->opcode == FLOW_ARGUMENT)
        memcpy(out, (const char *)launch->arguments + op->value, op->bits / 8);
    else if (op->opcode == FLOW_SPECIAL && op->value >= PTX_NTID_X && op->value <= PTX_NTID_Z)
        *out = launch->block[op->value - PTX_NTID_X];
    else if (op->opcode == FLOW_SPECIAL && op->value >= PTX_NCTAID_X)
        *out = launch->grid[op->value - PTX_NCTAID_X];
    else
        return false;
    return true;
}

static uint64_t multiply_high(uint64_t a, uint64_t b, bool is_signed) {
    uint64_t high = (uint64_t)(__extension__((unsigned __int128)a * b) >> 64);
    if (is_signed) high -= ((int64_t)a < 0 ? b : 0) + ((int64_t)b < 0 ? a : 0);
    return high;
}

/* The inputs are extended to 64 bits. Older chips and the manual disagree on a remainder with a negative input. */
static bool divide(const struct flow_op *op, uint64_t a, uint64_t b, uint64_t *out) {
    bool has_negative = op->is_signed && ((int64_t)a < 0 || (int64_t)b < 0);
    if (b == 0 || (has_negative && (op->opcode == FLOW_REMAINDER || (int64_t)b == -1))) return false;
    *out = has_negative ? (uint64_t)((int64_t)a / (int64_t)b) : op->opcode == FLOW_DIVIDE ? a / b : a % b;
    return true;
}

static uint64_t shift_right(uint64_t value, uint64_t amount, bool is_signed) {
    if (is_signed) return (uint64_t)((int64_t)value >> MIN(amount, (uint64_t)63));
    return amount < 64 ? value >> amount : 0;
}

static bool compute(const struct flow_op *op, const uint64_t in[3], uint64_t a, uint64_t b, uint64_t *out) {
    bool is_less = op->is_signed ? (int64_t)a < (int64_t)b : a < b;
    switch (op->opcode) {
    case FLOW_TO_GLOBAL:
    case FLOW_CONVERT: *out = a; break;
    case FLOW_ADD: *out = a + b; break;
    case FLOW_SUBTRACT: *out = a - b; break;
    case FLOW_MULTIPLY: *out = a * b; break;
    case FLOW_MULTIPLY_HIGH: *out = multiply_high(a, b, op->is_signed); break;
    case FLOW_DIVIDE:
    case FLOW_REMAINDER: return divide(op, a, b, out);
    case FLOW_SHIFT_LEFT: *out = in[1] < 64 ? a << in[1] : 0; break;
    case FLOW_SHIFT_RIGHT: *out = shift_right(a, in[1], op->is_signed); break;
    case FLOW_AND: *out = a & b; break;
    case FLOW_OR: *out = a | b; break;
    case FLOW_XOR: *out = a ^ b; break;
    case FLOW_MIN: *out = is_less ? a : b; break;
    case FLOW_MAX: *out = is_less ? b : a; break;
    case FLOW_EQUAL: *out = a == b; break;
    case FLOW_LESS: *out = is_less; break;
    case FLOW_SELECT: *out = in[0] ? in[1] : in[2]; break;
    default: return false;
    }
    return true;
}

bool rl_flow_fold(const struct flow *flow, const struct flow_op *op, const uint64_t in[3], uint64_t *out) {
    unsigned bits = flow->ops.items[op->in[0]].bits;
    uint64_t a = op->is_signed ? (uint64_t)rl_sign_extend(in[0], bits) : in[0];
    uint64_t b = op->is_signed ? (uint64_t)rl_sign_extend(in[1], bits) : in[1];
    if (!compute(op, in, a, b, out)) return false;
    *out = rl_low_bits(*out, op->bits);
    return true;
}
