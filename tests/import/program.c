/* What the steps of a program touch, and the program as text. */
#include "program.h"

#include "base/heap.h"

const char *const kernel_names[KERNELS] = {"mix",     "layer",        "stir",          "gather", "bundle",
                                           "chase",   "tally",        "keep",          "weigh",  "delegate",
                                           "reverse", "withheld_mix", "withheld_layer"};

const char *const area_names[AREAS] = {"a",       "b",        "c",      "d",           "state",
                                       "weights", "pointers", "pinned", "pageable_in", "pageable_out"};

struct slice pointed_at(size_t index) {
    return (struct slice){index % DEVICE_AREAS, index / DEVICE_AREAS * 600, 4 * MAX_COUNT, 1, 0};
}

static uint32_t end_of(struct slice slice) {
    return slice.offset + (slice.rows - 1) * slice.pitch + slice.width;
}

/* The gaps between rows count too. */
bool slices_overlap(struct slice a, struct slice b) {
    return a.width && b.width && a.area == b.area && a.offset < end_of(b) && b.offset < end_of(a);
}

static void mark(struct bytes *bytes, struct slice slice) {
    for (size_t row = 0; row < slice.rows; row++) {
        size_t at = slice.area * AREA_BYTES + slice.offset + row * slice.pitch, end = at + slice.width;
        for (size_t run; at < end; at += run) {
            run = MIN(end - at, 64 - at % 64);
            bytes->bits[at / 64] |= UINT64_MAX >> (64 - run) << at % 64;
        }
    }
}

bool has_byte(const struct bytes *bytes, size_t area, size_t offset) {
    size_t at = area * AREA_BYTES + offset;
    return bytes->bits[at / 64] >> at % 64 & 1;
}

bool bytes_meet(const struct bytes *a, const struct bytes *b) {
    for (size_t i = 0; i < COUNT_OF(a->bits); i++)
        if (a->bits[i] & b->bits[i]) return true;
    return false;
}

bool conflict(const struct touched *a, const struct touched *b) {
    return bytes_meet(&a->writes, &b->reads) || bytes_meet(&a->reads, &b->writes);
}

void find_touched(const struct program *program, struct touched *out) {
    memset(out, 0, program->count * sizeof *out);
    for (int i = 0; i < (int)program->count; i++) {
        const struct step *step = &program->steps[i];
        if (has_own_wait(step)) mark(&out[i].before_wait, step->extra);
        for (int owner = i; owner >= 0; owner = program->steps[owner].parent) {
            mark(&out[owner].writes, step->to);
            mark(&out[owner].reads, step->to);
            mark(&out[owner].reads, step->from);
            mark(&out[owner].reads, step->extra);
        }
    }
}

static void print_slice(const char *label, struct slice slice, FILE *file) {
    if (!slice.width) return;
    fprintf(file, " %s=%s+%u:%u", label, area_names[slice.area], slice.offset, slice.width);
    if (slice.rows > 1) fprintf(file, "x%u/%u", slice.rows, slice.pitch);
}

void print_program(const struct program *program, FILE *file) {
    static const char *const kinds[] = {"kernel", "memset", "copy", "host", "record", "wait", "empty", "child"};
    for (size_t i = 0; i < program->count; i++) {
        const struct step *step = &program->steps[i];
        for (int parent = step->parent; parent >= 0; parent = program->steps[parent].parent) fputs("    ", file);
        fprintf(file, "  %zu %s", i, step->kind == KERNEL ? kernel_names[step->kernel] : kinds[step->kind]);
        print_slice("to", step->to, file);
        print_slice("from", step->from, file);
        print_slice("extra", step->extra, file);
        if (step->kind == KERNEL) fprintf(file, " grid=%u block=%u delay=%u", step->grid, step->block, step->delay);
        if (step->cluster) fprintf(file, " cluster=%u", step->cluster);
        if (step->shared_bytes) fprintf(file, " shared=%u", step->shared_bytes);
        if (step->kind == MEMSET) fprintf(file, " element=%u", step->element_size);
        if (step->after) fputs(" after", file);
        FOR_EACH_STEP(j, step->after) fprintf(file, " %s%d", step->programmatic & STEP(j) ? "~" : "", (int)j);
        fputc('\n', file);
    }
}
