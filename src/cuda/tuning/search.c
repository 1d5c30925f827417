/* The moves, and the cached choice. */
#include "cuda/tuning/search.h"

#include "base/cache.h"

enum { MB = 1 << 20 };

/* A move sets the one part of the recipe that it has. All come with specialising, which costs nothing once a kernel
 * is compiled anyway. The likeliest stand first. */
static const struct move {
    enum { GROUPING, TRIGGERS, REGISTERS, UNROLLING, PACKING, PREFETCHING } part;
    struct recipe recipe;
} moves[MOVE_COUNT] = {
    {GROUPING, {.merges = true, .fuses = true}},
    {REGISTERS, {.registers = 64}},
    {GROUPING, {.merges = true, .fuses = true, .stacks = true}},
    {GROUPING, {.merges = true}},
    {GROUPING, {.fuses = true}},
    {GROUPING, {.merges = false}},
    {UNROLLING, {.most_unrolled = 16}},
    {UNROLLING, {.most_unrolled = 4}},
    {REGISTERS, {.registers = 128}},
    {TRIGGERS, {.always_triggers = true}},
    {PACKING, {.blocks_each = 4}},
    {PREFETCHING, {.prefetch_ahead = 8 * MB, .prefetch_each = 2 * MB}},
    {PREFETCHING, {.prefetch_ahead = 16 * MB, .prefetch_each = 4 * MB}},
};

static void make_move(const struct move *move, struct recipe *recipe) {
    switch (move->part) {
    case GROUPING:
        recipe->merges = move->recipe.merges;
        recipe->fuses = move->recipe.fuses;
        recipe->stacks = move->recipe.stacks;
        break;
    case REGISTERS: recipe->registers = move->recipe.registers; break;
    case TRIGGERS: recipe->always_triggers = true; break;
    case UNROLLING: recipe->most_unrolled = move->recipe.most_unrolled; break;
    case PACKING: recipe->blocks_each = move->recipe.blocks_each; break;
    case PREFETCHING:
        recipe->prefetch_ahead = move->recipe.prefetch_ahead;
        recipe->prefetch_each = move->recipe.prefetch_each;
        break;
    }
}

static uint32_t moves_to_try(const struct search *search) {
    return search->known ? search->known : search->won | 1U << search->next;
}

struct recipe rl_search_recipe(const struct search *search) {
    struct recipe recipe = {.specialises = true};
    for (uint32_t i = 0; i < MOVE_COUNT; i++)
        if (moves_to_try(search) >> i & 1) make_move(&moves[i], &recipe);
    return recipe;
}

/* REEL_REWRITE names only five rewrites. Each further part of the recipe is tied to one of them, so that the tests run
 * it both on and off. */
struct recipe rl_forced_recipe(uint32_t rewrites) {
    bool prefetches = rewrites & REWRITE_PREFETCH;
    return (struct recipe){.specialises = rewrites & REWRITE_SPECIALISE,
                           .merges = rewrites & REWRITE_MERGE,
                           .fuses = rewrites & REWRITE_FUSE,
                           .stacks = rewrites & REWRITE_FUSE && rewrites & REWRITE_UNROLL,
                           .always_triggers = prefetches,
                           .registers = rewrites & REWRITE_SPECIALISE ? 64 : 0,
                           .most_unrolled = rewrites & REWRITE_UNROLL ? 16 : 0,
                           .blocks_each = rewrites & (REWRITE_MERGE | REWRITE_FUSE) ? 4 : 0,
                           .prefetch_ahead = prefetches ? 8 * MB : 0,
                           .prefetch_each = prefetches ? 2 * MB : 0};
}

bool rl_search_is_over(const struct search *search) {
    return !search->known && search->next == MOVE_COUNT;
}

bool rl_search_has_tried(const struct search *search, const struct digest *candidate) {
    for (size_t i = 0; i < search->tried_count; i++)
        if (!memcmp(&search->tried[i], candidate, sizeof *candidate)) return true;
    return false;
}

void rl_search_skip(struct search *search) {
    search->next = search->known ? 0 : search->next + 1;
    search->known = 0;
}

void rl_search_note_trial(struct search *search, const struct digest *candidate, bool has_won) {
    bool is_confirmed = has_won && search->known;
    if (!search->known) search->tried[search->tried_count++] = *candidate;
    if (has_won) search->won = moves_to_try(search);
    rl_search_skip(search);
    if (is_confirmed) search->next = MOVE_COUNT;
}

/* ---- The cache ---- */

/* To the nearest power of two, since a decoder's grids grow with each token. */
static size_t size_class(const struct op *ops, size_t count) {
    double threads = 1;
    size_t bits = 0;
    for (size_t i = 0; i < count; i++)
        threads += (double)rl_blocks(&ops[i].shape) * (double)rl_block_threads(&ops[i].shape);
    for (; threads > 1; bits++) threads /= 2;
    return bits;
}

/* The length of a kernel's code tells nearly every edit, and costs a launch less than its text would. */
static void add_op(struct digester *digester, const struct op *op, const struct op_history *history) {
    uint32_t function = 0;
    const struct ptx_outline *outline =
        op->kind == OP_KERNEL && op->kernel->code ? rl_ptx_code_outline(op->kernel->code, &function) : NULL;
    size_t length = outline ? rl_span_length(outline->functions.items[function].body) : 0;
    rl_digest_add_text(digester, op->kind == OP_KERNEL ? op->kernel->symbol : rl_kind_of(op)->name);
    rl_digest_add(digester, &length, sizeof length);
    rl_digest_add(digester, &history->has_changed, sizeof history->has_changed);
}

/* Addresses differ from run to run, so the arguments are left out. Which ops change does count: their values cannot be
 * compiled in, and then other moves may win. */
static struct digest key_of(const struct gpu *gpu, const struct op *ops, const struct op_history *histories,
                            const struct schedule *schedule) {
    const struct conflicts *conflicts = &schedule->guards.conflicts;
    const size_t facts[] = {
        (size_t)gpu->compute_capability, (size_t)gpu->multiprocessors, gpu->memory_total,
        (size_t)gpu->driver_version,     schedule->plan.policy.lanes,  size_class(ops, conflicts->count)};
    struct digester digester;
    rl_digest_begin(&digester);
    rl_digest_add_text(&digester, "the tuner's choice, 1");
    rl_digest_add(&digester, facts, sizeof facts);
    for (size_t i = 0; i < conflicts->count; i++) add_op(&digester, &ops[i], &histories[i]);
    rl_digest_add(&digester, conflicts->before, conflicts->count * sizeof *conflicts->before);
    return rl_digest_end(&digester);
}

void rl_search_begin(const struct gpu *gpu, const struct op *ops, const struct op_history *histories,
                     const struct schedule *schedule, struct search *search) {
    struct blob entry;
    uint32_t won = UINT32_MAX, earlier = rl_search_is_over(search) ? search->won : search->known;
    *search = (struct search){key_of(gpu, ops, histories, schedule), .known = earlier};
    if (!rl_cache_get(&search->key, &entry)) return;
    if (entry.size == sizeof won) memcpy(&won, entry.bytes, sizeof won);
    free(entry.bytes);
    if (won < 1U << MOVE_COUNT) search->known = won;
    if (!won) search->next = MOVE_COUNT;
}

void rl_search_save(const struct search *search) {
    if (!search->has_gaps && search->tried_count)
        rl_cache_put(&search->key, &search->won, sizeof search->won, NULL, 0, rl_cache_now());
}
