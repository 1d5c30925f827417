/* Building a list of ops. */
#include "workload.h"

#include <string.h>

enum { ALIGNMENT_WORDS = 64 };

#define AS_TEXT(name) #name,
const char *const KERNEL_NAMES[KERNEL_COUNT] = {KERNELS(AS_TEXT)};

struct workload *workload_create(void) {
    return allocate(sizeof(struct workload));
}

struct region reserve(struct workload *workload, int words) {
    struct region region = {workload->words, (size_t)words, workload->words + (size_t)words};
    workload->words += (region.count + ALIGNMENT_WORDS - 1) / ALIGNMENT_WORDS * ALIGNMENT_WORDS;
    return region;
}

struct region part(struct region whole, int offset, int count) {
    return (struct region){whole.offset + (size_t)offset, (size_t)count, whole.end};
}

void append(struct workload *workload, struct op op) {
    if (workload->count == workload->capacity) {
        workload->capacity = 2 * workload->capacity + 256;
        struct op *ops = allocate(workload->capacity * sizeof op);
        if (workload->count) memcpy(ops, workload->ops, workload->count * sizeof op);
        workload->ops = ops;
    }
    op.lane = workload->lane;
    workload->ops[workload->count++] = op;
}

struct argument in(struct region region) {
    return (struct argument){.kind = ARGUMENT_IN, .region = region};
}

struct argument out(struct region region) {
    return (struct argument){.kind = ARGUMENT_OUT, .region = region};
}

struct argument inout(struct region region) {
    return (struct argument){.kind = ARGUMENT_INOUT, .region = region};
}

struct argument value(int number) {
    return (struct argument){.kind = ARGUMENT_VALUE, .value = number};
}
