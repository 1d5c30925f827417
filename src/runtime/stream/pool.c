/* A pool's idle blocks are sorted by their size class, and within a class by the order in which they are handed out. */
#include "runtime/stream/pool.h"

#include "runtime/core/cache.h"
#include "runtime/stream/tracker.h"

enum {
    SMALLEST_SCRATCH = 256,
    SMALLEST_STAGING = 4096,
    STAGING_BLOCKS = 256,
    /* Using a block again orders the ops that use it, so a capture lets a few lie idle before it does. */
    CAPTURE_SLACK_BYTES = 4 << 20,
    CAPTURE_SLACK_BLOCKS = 8,
    BUSY_BLOCKS = 8, /* of one size class, that other streams still use */
    ORDER_BITS = 52,
};

/* Each block holds a reference to it. */
struct block_pool {
    struct object object;
    struct cache cache;
    enum pool_kind kind;
    bool closed;
    struct intervals idle;
    size_t bytes, blocks; /* idle or not */
};

struct pool_block {
    struct buffer buffer;
    struct block_pool *pool;
    size_t capacity;
    struct interval place; /* among the idle */
    bool expelled;         /* it does not go back to the pool */
    bool taken_lately;
};

/* Gives a number for each class: the powers of two, and above 1 MiB seven more sizes between one and the next. */
static uint64_t size_class(size_t size, size_t smallest, size_t *out_capacity) {
    size_t power = smallest;
    uint64_t number = 0;
    for (; power < size && power <= SIZE_MAX / 4; power *= 2) number += 16;
    *out_capacity = power < size ? size : power <= 1 << 20 ? power : rl_round_up(size, power / 16);
    return (number + (*out_capacity - 1) / (power / 16)) << ORDER_BITS;
}

static uint64_t class_of(const struct block_pool *pool, size_t size, size_t *out_capacity) {
    return size_class(size, pool->kind == POOL_STAGING ? SMALLEST_STAGING : SMALLEST_SCRATCH, out_capacity);
}

static struct pool_block *first_idle(const struct block_pool *pool, uint64_t begin, uint64_t end) {
    struct interval *place = rl_intervals_first(&pool->idle, begin, end);
    return place ? CONTAINER_OF(place, struct pool_block, place) : NULL;
}

static struct pool_block *first_of_class(const struct block_pool *pool, uint64_t from) {
    return first_idle(pool, from, ((from >> ORDER_BITS) + 1) << ORDER_BITS);
}

/* ---- Coming back and leaving ---- */

/* A stream's scratch goes out by the age of the blocks, so that each round of a step gets the same addresses. Other
 * blocks go out in the order in which they came back. */
static bool put_back(struct pool_block *block) {
    struct block_pool *pool = block->pool;
    if (pool->closed || block->expelled || !block->buffer.extent.end) return false;
    uint64_t order = pool->kind == POOL_SCRATCH ? block->buffer.object.resource.number : ++pool->object.device->numbers;
    uint64_t key = class_of(pool, block->capacity, &block->capacity) | order;
    rl_intervals_insert(&pool->idle, &block->place, key, key + 1);
    return true;
}

/* A capture holds the blocks that its ops use, so those come back as soon as their handles go. */
static reel_status released(struct object *object) {
    struct pool_block *block = (struct pool_block *)object;
    if (block->pool->kind == POOL_CAPTURE && put_back(block)) HOLD(block);
    return REEL_OK;
}

static bool unused(struct object *object) {
    struct pool_block *block = (struct pool_block *)object;
    if (block->pool->kind != POOL_CAPTURE && put_back(block)) {
        rl_object_set_bytes(object, 0);
        rl_object_set_counted(object, false);
        (void)rl_object_set_label(object, NULL);
        return false;
    }
    block->pool->bytes -= block->capacity;
    block->pool->blocks--;
    DROP(block->pool);
    return true;
}

static const struct object_class block_class = {KIND_BUFFER, released, unused, .destroy = rl_buffer_free};

/* Gives the caller a reference. */
static struct pool_block *take_idle(struct pool_block *block) {
    rl_intervals_remove(&block->pool->idle, &block->place);
    if (block->pool->kind != POOL_CAPTURE) HOLD(block);
    block->taken_lately = true;
    return block;
}

static void expel(struct pool_block *block) {
    block->expelled = true;
    DROP(block);
}

static void expel_idle(struct block_pool *pool, bool all) {
    uint64_t from = 0;
    for (struct pool_block *block; (block = first_idle(pool, from, UINT64_MAX));) {
        from = block->place.end;
        if (all || !block->taken_lately)
            expel(take_idle(block));
        else
            block->taken_lately = false;
    }
}

static void evict(struct cache *cache, const struct eviction *eviction) {
    struct block_pool *pool = CONTAINER_OF(cache, struct block_pool, cache);
    if (pool->kind != POOL_CAPTURE && eviction->what != EVICT_USERS) expel_idle(pool, eviction->what == EVICT_ALL);
}

reel_status rl_pool_create(struct device *device, enum pool_kind kind, struct block_pool **out) {
    static const struct object_class class = {0};
    TRY(CREATE(device, &class, *out));
    (*out)->kind = kind;
    (*out)->cache.evict = evict;
    rl_cache_register(device, &(*out)->cache);
    return REEL_OK;
}

void rl_pool_close(struct block_pool *pool) {
    if (!pool) return;
    pool->closed = true;
    expel_idle(pool, true);
    rl_cache_unregister(&pool->cache);
    DROP(pool);
}

size_t rl_pool_bytes(const struct block_pool *pool) {
    return pool->bytes;
}

void rl_scratch_note_holder(struct resource *resource, const struct block_pool *pool) {
    struct pool_block *block = (struct pool_block *)resource;
    if (resource && rl_object_of(resource)->class == &block_class && block->pool->kind == POOL_CAPTURE)
        block->expelled |= block->pool != pool;
}

/* ---- Going out ---- */

static UNLOCKS reel_status grow(struct block_pool *pool, size_t capacity, struct pool_block **out) {
    TRY(CREATE(pool->object.device, &block_class, *out));
    struct pool_block *block = *out;
    HOLD(block->pool = pool);
    block->taken_lately = true;
    pool->blocks++;
    reel_status status = rl_buffer_allocate(&block->buffer, capacity, pool->kind == POOL_STAGING ? MEMORY_HOST : 0);
    if (status == REEL_OK)
        pool->bytes += block->capacity = capacity;
    else
        expel(block);
    return status;
}

static bool has_slack(const struct block_pool *pool, const struct pool_block *first) {
    size_t count = 0;
    for (const struct pool_block *block = first; block && count < CAPTURE_SLACK_BLOCKS; count++)
        block = first_of_class(pool, block->place.end);
    return count < CAPTURE_SLACK_BLOCKS && count * first->capacity < CAPTURE_SLACK_BYTES &&
           pool->bytes < 2 * CAPTURE_SLACK_BYTES;
}

/* A block that another stream still uses would make this one wait for it. Past a few such, one is given up. */
static struct pool_block *first_without_wait(struct block_pool *pool, const struct timeline *timeline, uint64_t class) {
    struct pool_block *block = first_of_class(pool, class);
    for (size_t busy = 1; block && !rl_is_idle(&block->buffer.object, timeline); busy++) {
        if (busy == BUSY_BLOCKS) {
            expel(take_idle(first_of_class(pool, class)));
            return NULL;
        }
        block = first_of_class(pool, block->place.end);
    }
    return block;
}

reel_status rl_scratch_take(struct block_pool *pool, const struct timeline *timeline, size_t size, reel_buffer *out) {
    size_t capacity;
    struct pool_block *block = first_without_wait(pool, timeline, class_of(pool, size, &capacity));
    if (!block || (pool->kind == POOL_CAPTURE && has_slack(pool, block)))
        TRY(grow(pool, capacity, &block));
    else
        take_idle(block);
    block->buffer.size = size;
    return rl_buffer_publish(&block->buffer, capacity, out);
}

static UNLOCKS reel_status take_staging(struct block_pool *pool, struct timeline *timeline, size_t size,
                                        struct pool_block **out) {
    size_t capacity;
    uint64_t class = class_of(pool, size, &capacity);
    struct pool_block *block = first_of_class(pool, class);
    if (block && !rl_is_idle(&block->buffer.object, NULL)) rl_timeline_poll(timeline);
    for (;;) {
        block = first_of_class(pool, class);
        bool is_full = pool->bytes + capacity > STAGING_BYTES || pool->blocks >= STAGING_BLOCKS;
        if (is_full && !block) block = first_idle(pool, 0, UINT64_MAX);
        if (!block || !(is_full || rl_is_idle(&block->buffer.object, NULL))) return grow(pool, capacity, out);
        *out = take_idle(block);
        reel_status status = rl_await_uses(&block->buffer.object);
        if (status == REEL_OK && block->capacity == capacity) return REEL_OK;
        expel(block);
        TRY(status);
    }
}

reel_status rl_staging_take(struct block_pool *pool, struct timeline *timeline, size_t size, struct buffer **out) {
    struct pool_block *block;
    TRY(take_staging(pool, timeline, size, &block));
    *out = &block->buffer;
    return REEL_OK;
}
