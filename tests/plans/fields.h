/* The numbers and flags that the text form has, for its reader and its printer alike. */
#ifndef REEL_TESTS_PLANS_FIELDS_H
#define REEL_TESTS_PLANS_FIELDS_H

#include "ir/op.h"

/* A member of a struct, written as "name=4". An array is written as "name=4x2". Each list ends with a NULL name. */
struct field {
    const char *name;
    size_t offset, size, count;
    uint64_t usual; /* the value of an element that is left out */
};

struct flag {
    const char *name;
    uint32_t bit;
};

/* Room for the bytes of any op that has fields there. */
union op_bytes {
    struct copy_op copy;
    struct gemm_op gemm;
    struct fft_op fft;
};

extern const struct field TRAITS_FIELDS[], KERNEL_FIELDS[];
extern const struct flag OP_FLAGS[], LAUNCH_FLAGS[], RANGE_FLAGS[];

const struct field *op_fields(enum op_kind kind);
/* A kernel's fields are in its shape, and any other op's in its bytes. */
static inline const void *op_record(const struct op *op) {
    return op->kind == OP_KERNEL ? &op->shape : op->bytes;
}

uint64_t get_field(const void *record, const struct field *field, size_t index);
void set_field(void *record, const struct field *field, size_t index, uint64_t value);

#endif
