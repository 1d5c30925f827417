/* Asynchronous copies, which here finish at once, and the mbarriers that count them. */
#include "machine.h"

enum { COPY, REDUCE, EXPECT, COMPLETE };
enum { BULK_UNIT = 16 };

/* The manual leaves an mbarrier's 64 bits open. */
struct mbarrier {
    int64_t expected : 21, pending : 21, bytes : 21;
    uint64_t phase : 1;
};

_Static_assert(sizeof(struct mbarrier) == 8, "an mbarrier has 64 bits");

static struct place mbarrier_place(struct thread *thread, uint32_t which, enum ptx_space space) {
    return vm_place(thread, which, space, sizeof(struct mbarrier));
}

/* Gives the phase in which the change was made. */
static uint64_t update(struct thread *thread, struct place place, int64_t arrivals, int64_t bytes) {
    struct mbarrier barrier;
    vm_load(thread, place, &barrier, sizeof barrier);
    uint64_t phase = barrier.phase;
    barrier.pending -= arrivals;
    barrier.bytes += bytes;
    if (!barrier.pending && !barrier.bytes) {
        barrier.phase = !phase;
        barrier.pending = barrier.expected;
    }
    vm_store(thread, place, &barrier, sizeof barrier);
    return phase;
}

static void initialise(struct thread *thread, const struct step *step) {
    int64_t count = (int64_t)vm_source(thread, 1, U32);
    struct mbarrier barrier = {count, count, 0, 0};
    vm_store(thread, mbarrier_place(thread, 0, step->spaces[0]), &barrier, sizeof barrier);
}

static void arrive(struct thread *thread, const struct step *step) {
    struct place place = mbarrier_place(thread, 1, step->spaces[0]);
    int64_t count = vm_operand_count(thread) > 2 ? (int64_t)vm_source(thread, 2, U32) : 1;
    vm_result(thread, step->has[MOD_expect_tx] ? update(thread, place, 1, count) : update(thread, place, count, 0),
              U64);
}

static void count_bytes(struct thread *thread, const struct step *step) {
    int64_t bytes = (int64_t)vm_source(thread, 1, U32);
    update(thread, mbarrier_place(thread, 0, step->spaces[0]), 0, step->rule->operation == EXPECT ? bytes : -bytes);
}

/* Without .noinc it adds the arrival that it then makes. */
static void arrive_after_copies(struct thread *thread, const struct step *step) {
    update(thread, mbarrier_place(thread, 0, step->spaces[0]), step->has[MOD_noinc], 0);
}

/* The state that an arrival gives is its phase's parity, so both forms are one. */
static void test_phase(struct thread *thread, const struct step *step) {
    struct mbarrier barrier;
    vm_load(thread, mbarrier_place(thread, 1, step->spaces[0]), &barrier, sizeof barrier);
    vm_result(thread, barrier.phase != (vm_source(thread, 2, U32) & 1), PREDICATE);
    thread->state = YIELDED;
}

/* A fourth operand says how many bytes to read, or as a predicate that none are. The rest are written as zeros. */
static void copy(struct thread *thread, const struct step *step) {
    unsigned char bytes[16] = {0};
    uint32_t size = (uint32_t)vm_source(thread, 2, U32), read = size;
    if (vm_operand_count(thread) - step->has_cache_policy > 3) {
        const struct ptx_operand *limit = vm_operand(thread, 3);
        const struct ptx_register *registers = thread->frame->function->body.registers.items;
        read = (uint32_t)vm_read(thread, limit, U32);
        if (limit->kind == PTX_REGISTER && registers[limit->index].type == PTX_PRED) read = read ? 0 : size;
    }
    if (size > sizeof bytes || read > size) vm_stop(thread, "the copy's size is wrong");
    if (read) vm_load(thread, vm_place(thread, 1, step->spaces[1], size), bytes, read);
    vm_store(thread, vm_place(thread, 0, step->spaces[0], size), bytes, size);
}

static void reduce_unit(struct thread *thread, struct place to, unsigned char bytes[BULK_UNIT]) {
    unsigned char before[BULK_UNIT];
    uint32_t size = thread->step->types[0].bits / 8;
    vm_load(thread, to, before, BULK_UNIT);
    for (uint32_t at = 0; at < BULK_UNIT; at += size) {
        uint64_t old = 0, value = 0;
        memcpy(&old, before + at, size);
        memcpy(&value, bytes + at, size);
        value = vm_combine(thread->step, old, value, 0, true);
        memcpy(bytes + at, &value, size);
    }
}

/* It is reported as accesses of 16 bytes each. */
static void copy_in_bulk(struct thread *thread, const struct step *step) {
    struct place to = vm_place(thread, 0, step->spaces[0], BULK_UNIT);
    struct place from = vm_place(thread, 1, step->spaces[1], BULK_UNIT);
    uint32_t size = (uint32_t)vm_source(thread, 2, U32);
    if (size % BULK_UNIT) vm_stop(thread, "the copy's size is wrong");
    for (uint32_t done = 0; done < size; done += BULK_UNIT, to.address += BULK_UNIT, from.address += BULK_UNIT) {
        unsigned char bytes[BULK_UNIT];
        vm_load(thread, from, bytes, BULK_UNIT);
        if (step->rule->operation == REDUCE) reduce_unit(thread, to, bytes);
        vm_store(thread, to, bytes, BULK_UNIT);
    }
    if (to.space == PTX_SHARED) update(thread, mbarrier_place(thread, 3, PTX_SHARED), 0, -(int64_t)size);
}

#define ORDERS ".relaxed .acquire .release .cta .cluster"
#define COMPLETIONS ".mbarrier::complete_tx::bytes .bulk_group"

const struct rule vm_copy_rules[] = {
    {"mbarrier.init", "b", "", initialise, 0},
    {"mbarrier.arrive", "b", ORDERS " .expect_tx .noComplete", arrive, 0},
    {"mbarrier.expect_tx", "b", ORDERS, count_bytes, EXPECT},
    {"mbarrier.complete_tx", "b", ORDERS, count_bytes, COMPLETE},
    {"mbarrier.test_wait", "b", ORDERS " .parity", test_phase, 0},
    {"mbarrier.try_wait", "b", ORDERS " .parity", test_phase, 0},
    {"cp.async.mbarrier.arrive", "b", ".noinc", arrive_after_copies, 0},
    {"cp.async.ca", "-", "", copy, 0},
    {"cp.async.cg", "-", "", copy, 0},
    {"cp.async.bulk", "-", COMPLETIONS, copy_in_bulk, COPY},
    {"cp.reduce.async.bulk", "busfh", COMPLETIONS " .add .and .or .xor .inc .dec .min .max .noftz", copy_in_bulk,
     REDUCE},
    {0},
};
