/* A word of the arguments counts as a pointer if it lies in a region, as it would if it lay in an allocation. */
#include "judge.h"

#include "ptx/ptx.h"
#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>

void analyse_kernel(const char *ptx, const char *kernel, struct analysed *out) {
    char *text;
    CHECK_OK(rl_ptx_clean(ptx, strlen(ptx), &text));
    CHECK_OK(rl_ptx_outline(text, &out->outline));
    free(text);
    uint32_t function = rl_ptx_find_function(&out->outline, rl_span_of(kernel));
    CHECK_THAT(function != PTX_NONE, "there is no kernel %s", kernel);
    CHECK_OK(rl_ptx_code_create(&out->outline, function, NULL, &out->code));
    CHECK_OK(rl_ptx_facts(out->code, &out->facts));
}

void analysed_free(struct analysed *analysed) {
    rl_ptx_code_free(analysed->code);
    rl_ptx_outline_free(&analysed->outline);
}

static int region_of(const struct corpus_launch *run, uint64_t address) {
    for (int i = 0; i < CORPUS_REGIONS; i++)
        if (address - run->regions[i].address < run->regions[i].size) return i;
    return -1;
}

static uint64_t value_of(const struct verdict *verdict, uint32_t base) {
    uint64_t word;
    memcpy(&word, verdict->run->parameters + verdict->kernel->facts->bases[base].offset, sizeof word);
    return word;
}

bool extent_covers(const struct ptx_extent *extent, const struct interpreter_access *access) {
    uint64_t in_first_block = access->address;
    for (int i = 0; i < 3; i++) in_first_block -= access->block[i] * (uint64_t)extent->stride[i];
    return extent->use & (access->is_write ? PTX_WRITES : PTX_READS) && extent->begin <= access->address &&
           access->address + access->size <= extent->end && extent->block_begin <= in_first_block &&
           in_first_block + access->size <= extent->block_end;
}

static bool has_its_base(const struct verdict *verdict, const struct ptx_extent *extent, uint64_t address) {
    if (extent->base == PTX_NO_BASE) return true;
    const struct ptx_base *base = &verdict->kernel->facts->bases[extent->base];
    if (base->kind == PTX_BASE_WORD)
        return region_of(verdict->run, value_of(verdict, extent->base)) == region_of(verdict->run, address);
    const struct interpreter_variable *variable;
    for (size_t i = 0; (variable = interpreter_variable_at(verdict->run->module, i)); i++)
        if (rl_span_is(verdict->kernel->outline.variables.items[base->offset].name, variable->name))
            return address - variable->region.address < variable->region.size;
    return false;
}

static void note(char *text, size_t size, const struct verdict *verdict, const struct interpreter_access *access) {
    if (*text) return;
    snprintf(text, size, "%s: block %u, %u, %u %s %u bytes at 0x%" PRIx64, verdict->run->launch.kernel,
             access->block[0], access->block[1], access->block[2], access->is_write ? "writes" : "reads", access->size,
             access->address);
}

/* An address in the upper half would fault on a GPU. */
static void judge_access(void *user, const struct interpreter_access *access) {
    struct verdict *verdict = user;
    bool is_covered = access->address > INT64_MAX, is_placed = !access->is_mapped;
    for (size_t i = 0; i < verdict->footprint.extents.count; i++) {
        const struct ptx_extent *extent = &verdict->footprint.extents.items[i];
        is_covered |= extent_covers(extent, access);
        is_placed |= extent_covers(extent, access) && has_its_base(verdict, extent, access->address);
    }
    if (!is_covered) note(verdict->missed, sizeof verdict->missed, verdict, access);
    if (!is_placed) note(verdict->misplaced, sizeof verdict->misplaced, verdict, access);
    int region = region_of(verdict->run, access->address);
    if (region < 0) return;
    struct touched *touched = &verdict->touched[region][access->is_write];
    touched->begin = touched->end ? MIN(touched->begin, access->address) : access->address;
    touched->end = MAX(touched->end, access->address + access->size);
}

void judge_launch(size_t entry, enum corpus_build build, uint64_t seed, struct verdict *out) {
    static struct analysed *kernels;
    if (!kernels) CHECK_OK(NEW(kernels, corpus_count() * CORPUS_BUILDS));
    struct analysed *kernel = &kernels[entry * CORPUS_BUILDS + build];
    *out = (struct verdict){corpus_prepare(entry, build, seed, NULL), .kernel = kernel};
    if (!kernel->code) analyse_kernel(out->run->ptx, out->run->launch.kernel, kernel);
    out->launch.arguments = out->run->parameters;
    memcpy(out->launch.grid, out->run->launch.grid, sizeof out->launch.grid);
    memcpy(out->launch.block, out->run->launch.block, sizeof out->launch.block);
    for (uint32_t i = 0; i < kernel->facts->base_count; i++)
        if (kernel->facts->bases[i].kind == PTX_BASE_WORD && region_of(out->run, value_of(out, i)) >= 0)
            out->launch.pointers |= (uint64_t)1 << i;
    CHECK_OK(rl_ptx_footprint(kernel->code, &out->launch, &out->footprint));
    corpus_run(out->run, judge_access, out);
}

void verdict_free(struct verdict *verdict) {
    free(verdict->run);
    free(verdict->footprint.extents.items);
}
