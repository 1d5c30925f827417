/* A stray is an op that runs on another stream while a capture is open. It runs once, and is in no replay. If it
 * conflicts with an op of the capture, earlier or later, it was most likely meant to be captured. */
#include "base/hash.h"
#include "observe/check.h"
#include "ptx/footprint.h"

struct stray {
    struct interval extent;
    uint64_t latest_object; /* one with a higher number was made after it, perhaps at the address of a freed one */
    struct phrase culprit;
    struct title stream;
    struct stray *next;
};

struct strays {
    const struct device *device;
    struct intervals reads, writes;
    struct map known; /* by a hash of the access, so that a loop on another stream takes no more memory */
    struct stray *all;
};

/* ---- What an op is known to touch ---- */

static size_t access_count(const struct op *op) {
    return op->range_count + (rl_op_is_users_kernel(op) && rl_op_is_undeclared(op) ? op->kernel->parameter_count : 0);
}

/* A raw launch counts as using the byte that a parameter points to. Only its code can show that it writes there. */
static reel_status find_raw_access(const struct device *device, const struct op *op, size_t index, struct range *out) {
    const struct parameter *parameter = &op->kernel->parameters[index];
    const struct ptx_kernel_facts *facts = NULL;
    uintptr_t address = 0;
    if (parameter->type != VALUE_FLOAT && parameter->size == sizeof address)
        memcpy(&address, (const char *)op->bytes + parameter->offset, sizeof address);
    struct buffer *buffer = (struct buffer *)rl_buffer_at(device, address);
    if (buffer && op->kernel->code) TRY(rl_ptx_facts(op->kernel->code, &facts));
    uint8_t uses = facts && !facts->untraced ? facts->parameter_uses[index] : PTX_READS;
    if (buffer && uses)
        *out = (struct range){address, 1, &buffer->object.resource, .flags = uses & PTX_WRITES ? RANGE_WRITE : 0};
    return REEL_OK;
}

/* `out` is empty for a token or an opaque module, which stand for what an op might touch. A kernel's ranges make it a
 * writer of every variable that it names, though it may only read it. */
static reel_status find_access(const struct device *device, const struct op *op, size_t index, struct range *out) {
    *out = (struct range){0};
    if (index >= op->range_count) return find_raw_access(device, op, index - op->range_count, out);
    if (rl_buffer_of(op->ranges[index].owner)) *out = op->ranges[index];
    if (out->flags & RANGE_HIDDEN && rl_op_is_users_kernel(op)) out->flags &= (uint8_t)~RANGE_WRITE;
    return REEL_OK;
}

/* ---- Noting strays ---- */

static reel_status note_access(struct strays *strays, const struct timeline *timeline, const struct op *op,
                               size_t index) {
    struct range range;
    TRY(find_access(strays->device, op, index, &range));
    if (!range.size) return REEL_OK;
    bool writes = range.flags & RANGE_WRITE;
    uint64_t key = rl_mix(rl_mix(rl_mix(writes, range.address), range.size), range.owner->number);
    struct stray *stray;
    if (rl_map_find(&strays->known, key)) return REEL_OK;
    TRY(NEW(stray, 1));
    *stray = (struct stray){.latest_object = timeline->object.device->numbers,
                            .culprit = rl_culprit(op),
                            .stream = rl_title(timeline->stream),
                            .next = strays->all};
    strays->all = stray;
    rl_intervals_insert(writes ? &strays->writes : &strays->reads, &stray->extent, range.address,
                        range.address + range.size);
    return rl_map_put(&strays->known, key, 0);
}

reel_status rl_note_stray(const struct timeline *timeline, const struct op *op) {
    const struct map *timelines = &timeline->object.device->timelines;
    for (size_t i = 0; i < timelines->count; i++) {
        const struct timeline *other = rl_map_pointer(timelines->entries[i].value);
        const struct stream *stream = (const struct stream *)other->stream;
        if (other == timeline || !rl_is_capturing(stream)) continue;
        if (!stream->recorder->strays) TRY(NEW(stream->recorder->strays, 1));
        stream->recorder->strays->device = timeline->object.device;
        for (size_t j = 0; j < access_count(op); j++) TRY(note_access(stream->recorder->strays, timeline, op, j));
    }
    return REEL_OK;
}

/* ---- Checking the capture ---- */

/* A stray from before the range's buffer was made is removed, to reach the ones behind it. */
static const struct stray *find_overlap(struct intervals *accesses, const struct range *range) {
    for (struct interval *extent;
         (extent = rl_intervals_first(accesses, range->address, range->address + range->size));) {
        const struct stray *stray = CONTAINER_OF(extent, struct stray, extent);
        if (range->owner->number <= stray->latest_object) return stray;
        rl_intervals_remove(accesses, extent);
    }
    return NULL;
}

static reel_status check_op(struct strays *strays, const struct op *op, size_t number) {
    for (size_t i = 0; i < access_count(op); i++) {
        struct range range;
        TRY(find_access(strays->device, op, i, &range));
        if (!range.size) continue;
        bool writes = range.flags & RANGE_WRITE;
        const struct stray *writer = find_overlap(&strays->writes, &range),
                           *stray = writer || !writes ? writer : find_overlap(&strays->reads, &range);
        if (stray)
            return FAIL(REEL_CHECK_FAILED,
                        "during the capture, %s ran on %s and %s %s, which the capture's op %zu, %s, %s; it ran once, "
                        "and no replay would have it. Queue it on the capturing stream, or before the capture begins",
                        stray->culprit.text, stray->stream.text, writer ? "wrote" : "read",
                        rl_title(rl_object_of(range.owner)).text, number, rl_culprit(op).text,
                        writes ? "writes" : "reads");
    }
    return REEL_OK;
}

reel_status rl_check_strays(struct strays *strays, const struct op *ops, size_t count) {
    reel_status status = REEL_OK;
    for (size_t i = 0; i < count && status == REEL_OK; i++) status = check_op(strays, &ops[i], i + 1);
    for (struct stray *stray = strays->all, *next; stray; stray = next) {
        next = stray->next;
        free(stray);
    }
    rl_map_free(&strays->known);
    free(strays);
    return status;
}
