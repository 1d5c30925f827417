/* Draws programs and changes to them, and adds the edges without which they would race. */
#include "program.h"

#include "base/hash.h"

enum { LONGEST_DELAY = 400 }; /* about 6 microseconds */
enum shape { LINE, FORKS, TANGLE, SHAPES };

#define BIT(index) (1U << (index))

uint32_t draw(uint64_t *random, uint32_t limit) {
    *random += 0x9E3779B97F4A7C15U;
    return (uint32_t)(rl_mix(rl_mix(0, *random), 1) >> 32) % limit;
}

static bool one_in(uint64_t *random, uint32_t count) {
    return draw(random, count) == 0;
}

static uint32_t draw_among(uint64_t *random, uint64_t set) {
    for (uint32_t skipped = draw(random, (uint32_t)__builtin_popcountll(set)); skipped; skipped--) set &= set - 1;
    return (uint32_t)__builtin_ctzll(set);
}

/* ---- Operands ---- */

static uint32_t device_area(uint64_t *random) {
    return one_in(random, 16) ? STATE_AREA : draw(random, DEVICE_AREAS);
}

static uint32_t mapped_area(uint64_t *random) {
    return one_in(random, 20) ? PINNED_AREA : device_area(random);
}

/* Some slices lie on a grid or at an end of their area, so that they often meet exactly or only just. */
static struct slice place(uint64_t *random, uint32_t area, struct slice shape, uint32_t unit) {
    uint32_t last = AREA_BYTES - (shape.rows > 1 ? shape.rows * shape.pitch : shape.width);
    uint32_t offset = draw(random, last + 1), line = offset / 256 * 256;
    switch (draw(random, 8)) {
    case 0:
    case 1: offset = line; break;
    case 2: offset = line > shape.width ? line - shape.width + unit * draw(random, 2) : 0; break;
    case 3: offset = last; break;
    default: break;
    }
    shape.area = area;
    shape.offset = MIN(offset, last) / unit * unit;
    return shape;
}

static struct slice words(uint64_t *random, uint32_t area, uint32_t count) {
    return place(random, area, (struct slice){.width = 4 * count, .rows = 1}, 4);
}

static void place_kernel(struct step *step, uint64_t *random) {
    step->to = words(random, mapped_area(random), step->count);
    step->from = words(random, mapped_area(random), step->count);
    step->extra = words(random, device_area(random), step->count);
    switch (step->kernel) {
    case LAYER:
    case WITHHELD_LAYER:
    case GATHER:
    case BUNDLE: return;
    case CHASE: {
        uint32_t pointer = draw(random, POINTERS);
        step->extra = (struct slice){POINTERS_AREA, 8 * pointer, 8, 1, 0};
        step->to = pointed_at(pointer);
        step->to.width = 4 * step->count;
        return;
    }
    case WEIGH:
        step->extra = words(random, WEIGHTS_AREA, step->count);
        step->first = step->extra.offset / 4;
        return;
    case STIR: step->from = (struct slice){0}; break;
    case TALLY: step->to = words(random, device_area(random), MIN(step->count, TALLY_WORDS)); break;
    case KEEP:
        step->to = words(random, STATE_AREA, step->count);
        step->first = step->to.offset / 4;
        break;
    default: break;
    }
    step->extra = (struct slice){0};
}

static struct slice draw_rows(uint64_t *random, struct slice shape) {
    shape.pitch = shape.rows > 1 ? (uint32_t)rl_round_up(shape.width, 16) + 16 * draw(random, 4) : 0;
    return shape;
}

static void place_copy(struct step *step, uint64_t *random, const struct program *program) {
    uint32_t to = device_area(random), from = device_area(random), unit = one_in(random, 3) ? 1 : 4;
    switch (draw(random, 12)) {
    case 0: to = PINNED_AREA; break;
    case 1: from = PINNED_AREA; break;
    case 2: to = PAGEABLE_TARGET_AREA; break;
    case 3: from = PAGEABLE_SOURCE_AREA; break;
    default: break;
    }
    if (program->palette & BIT(WEIGH) && one_in(random, 2)) to = WEIGHTS_AREA;
    step->to = place(random, to, step->to, unit);
    step->from = place(random, from, step->from, unit);
}

static bool races_with_itself(const struct step *step) {
    if (step->kind == KERNEL && step->kernel == REVERSE) return false;
    return slices_overlap(step->to, step->from) || slices_overlap(step->to, step->extra);
}

/* A memset or a copy has no argument to spare for its index, so the checks know it by where it writes. */
static bool has_twin(const struct program *program, const struct step *step) {
    if (step->kind != MEMSET && step->kind != COPY) return false;
    for (const struct step *other = program->steps; other < program->steps + program->count; other++)
        if (other != step && other->kind == step->kind && other->to.area == step->to.area &&
            other->to.offset == step->to.offset)
            return true;
    return false;
}

static void draw_pointers(struct program *program, struct step *step, uint64_t *random) {
    do {
        if (step->kind == KERNEL) place_kernel(step, random);
        if (step->kind == MEMSET) step->to = place(random, device_area(random), step->to, step->element_size);
        if (step->kind == COPY) place_copy(step, random, program);
        if (step->kind == HOST) step->to = words(random, PINNED_AREA, step->count);
    } while (races_with_itself(step) || has_twin(program, step));
}

static void draw_launch(struct step *step, uint64_t *random) {
    bool has_word_per_thread = step->kernel <= LAYER || is_withheld(step);
    step->block = 32 << draw(random, 2);
    step->grid = has_word_per_thread ? (step->count + step->block - 1) / step->block : 1 + draw(random, 2);
    step->cluster = step->kernel == MIX && one_in(random, 8) ? 2 : 0;
    if (step->cluster) step->grid = (uint32_t)rl_round_up(step->grid, step->cluster);
    step->shared_bytes = step->first = 0;
    if (step->kernel != REVERSE) return;
    step->grid = 1;
    step->shared_bytes = one_in(random, 4) ? LARGE_SHARED_BYTES : 4 * step->count;
    step->first = step->shared_bytes / 4 - step->count;
}

/* Draws the pointers too, since the old ones may not have room. */
static void draw_sizes(struct program *program, struct step *step, uint64_t *random) {
    step->count = one_in(random, 3) ? 64 : 1 + draw(random, MAX_COUNT);
    if (step->kind == KERNEL) draw_launch(step, random);
    if (step->kind == MEMSET || step->kind == COPY) {
        struct slice shape = {.rows = one_in(random, 4) ? 2 + draw(random, 4) : 1};
        step->element_size = 1 << draw(random, 3);
        shape.width = step->element_size * (shape.rows > 1 ? 1 + step->count / 4 : step->count);
        step->to = draw_rows(random, shape);
        if (step->kind == COPY) step->from = draw_rows(random, shape);
        step->is_unified = one_in(random, 2);
        step->has_origin = one_in(random, 4);
    }
    draw_pointers(program, step, random);
}

static void draw_value(struct program *program, struct step *step, uint64_t *random) {
    step->value = draw(random, UINT32_MAX / MAX_STEPS) * MAX_STEPS + (uint32_t)(step - program->steps);
    step->delay = one_in(random, 2) ? draw(random, LONGEST_DELAY) : 0;
}

static void draw_work(struct program *program, struct step *step, uint64_t *random, enum step_kind kind) {
    *step = (struct step){.kind = kind, .parent = step->parent, .after = step->after};
    if (kind == KERNEL) step->kernel = draw_among(random, program->palette);
    draw_value(program, step, random);
    draw_sizes(program, step, random);
}

/* ---- Edges ---- */

static steps earlier_peers(const struct program *program, size_t index) {
    steps peers = 0;
    for (size_t i = 0; i < index; i++)
        if (program->steps[i].parent == program->steps[index].parent) peers |= STEP(i);
    return peers;
}

static size_t last_of(steps set) {
    return 63 - (size_t)__builtin_clzll(set);
}

static void draw_edges(struct program *program, size_t index, uint64_t *random, enum shape shape) {
    struct step *step = &program->steps[index];
    steps peers = earlier_peers(program, index);
    step->after = step->programmatic = 0;
    if (!peers || (shape != LINE && one_in(random, 8))) return;
    if (shape == LINE || one_in(random, 2)) step->after = STEP(last_of(peers));
    uint32_t more = shape == TANGLE ? 1 + draw(random, 4) : shape == FORKS ? !step->after : one_in(random, 10);
    while (more--) step->after |= STEP(draw_among(random, peers));
    size_t last = last_of(step->after);
    if (has_own_wait(step) && program->steps[last].kind == KERNEL && !one_in(random, 4))
        step->programmatic = STEP(last);
}

/* What has finished by the time that a step starts, and by the time that it passes its wait. */
struct finished {
    steps at_start, at_wait;
};

static struct finished finished_before(const struct step *step, const struct finished *earlier) {
    struct finished found = {0};
    FOR_EACH_STEP(i, step->after) {
        found.at_wait |= STEP(i) | earlier[i].at_wait;
        found.at_start |= step->programmatic & STEP(i) ? earlier[i].at_start : STEP(i) | earlier[i].at_wait;
    }
    return found;
}

static void add_missing_edges(struct program *program) {
    static _Thread_local struct touched touched[MAX_STEPS];
    struct finished finished[MAX_STEPS] = {0};
    find_touched(program, touched);
    for (size_t i = 0; i < program->count; i++) {
        struct step *step = &program->steps[i];
        FOR_EACH_STEP(j, step->programmatic) if (program->steps[j].kind != KERNEL) step->programmatic = 0;
        finished[i] = finished_before(step, finished);
        for (steps peers = earlier_peers(program, i); peers; peers ^= STEP(last_of(peers))) {
            size_t j = last_of(peers);
            bool races = !(finished[i].at_wait & STEP(j)) && conflict(&touched[i], &touched[j]);
            if (!(finished[i].at_start & STEP(j))) races |= bytes_meet(&touched[i].before_wait, &touched[j].writes);
            if (!races) continue;
            step->after |= STEP(j);
            step->programmatic &= ~STEP(j);
            finished[i] = finished_before(step, finished);
        }
    }
}

/* ---- Programs ---- */

static enum step_kind draw_kind(const struct program *program, uint64_t *random) {
    return one_in(random, 3) ? draw_among(random, program->kinds) : KERNEL;
}

static void add_steps(struct program *program, uint64_t *random, int parent, size_t end) {
    enum shape shape = draw(random, SHAPES);
    while (program->count < end) {
        size_t index = program->count++, room = end - program->count;
        enum step_kind kind = draw_kind(program, random);
        program->steps[index] = (struct step){.parent = parent};
        draw_work(program, &program->steps[index], random, kind == CHILD && !room ? EMPTY : kind);
        draw_edges(program, index, random, shape);
        if (kind == CHILD && room) add_steps(program, random, (int)index, index + 2 + draw(random, MIN(room, 6)));
    }
}

/* Reel assembles a module for each set of kernels that it meets. Few palettes make few sets. */
static uint32_t draw_palette(uint64_t *random) {
    static const uint32_t palettes[] = {
        BIT(MIX) | BIT(STIR) | BIT(BUNDLE) | BIT(REVERSE), BIT(MIX) | BIT(LAYER) | BIT(STIR) | BIT(WEIGH),
        BIT(MIX) | BIT(KEEP) | BIT(WEIGH) | BIT(DELEGATE), BIT(MIX) | BIT(GATHER) | BIT(TALLY) | BIT(KEEP),
        BIT(MIX) | BIT(LAYER) | BIT(CHASE) | BIT(BUNDLE),
    };
    uint32_t palette = palettes[draw(random, COUNT_OF(palettes))];
    if (one_in(random, 4)) palette |= BIT(WITHHELD_MIX);
    if (one_in(random, 6)) palette |= BIT(WITHHELD_LAYER);
    return palette;
}

void generate(struct program *out, uint64_t *random) {
    uint32_t most = one_in(random, 5) ? 60 : 20;
    *out = (struct program){.palette = draw_palette(random), .kinds = BIT(KERNEL) | BIT(MEMSET) | BIT(COPY)};
    for (enum step_kind kind = HOST; kind <= CHILD; kind++)
        if (one_in(random, 3)) out->kinds |= BIT(kind);
    if (one_in(random, 2)) out->order_of_adding = 1 + draw(random, UINT32_MAX);
    add_steps(out, random, -1, 1 + draw(random, most));
    add_missing_edges(out);
}

/* ---- Changes ---- */

enum change { VALUES, POINTERS_MOVED, OVERLAP, SIZES, WORK, EDGES, EVERYTHING, CHANGES };

/* Draws pointers until the step writes what another touches, if its kind allows that. */
static void move_onto_another(struct program *program, struct step *step, uint64_t *random) {
    const struct step *other = &program->steps[draw(random, (uint32_t)program->count)];
    for (int tries = 0; tries < 40; tries++) {
        draw_pointers(program, step, random);
        if (slices_overlap(step->to, other->from) || slices_overlap(step->from, other->to)) return;
    }
}

static void change_step(struct program *program, size_t index, uint64_t *random, enum change how) {
    struct step *step = &program->steps[index];
    enum step_kind kind = one_in(random, 4) ? draw_kind(program, random) : step->kind;
    switch (how) {
    case VALUES: draw_value(program, step, random); break;
    case POINTERS_MOVED: draw_pointers(program, step, random); break;
    case OVERLAP: move_onto_another(program, step, random); break;
    case SIZES: draw_sizes(program, step, random); break;
    case WORK:
        if (step->kind != CHILD && kind != CHILD) draw_work(program, step, random, kind);
        break;
    default: draw_edges(program, index, random, draw(random, SHAPES));
    }
}

const char *change(struct program *program, uint64_t *random) {
    static const char *const names[CHANGES] = {"new values",  "new pointers", "pointers that overlap", "new sizes",
                                               "new kernels", "new edges",    "another graph"};
    enum change how = draw(random, CHANGES);
    if (how == EVERYTHING) {
        generate(program, random);
        return names[how];
    }
    for (uint32_t left = 1 + draw(random, how == VALUES ? 20 : 4); left; left--)
        change_step(program, draw(random, (uint32_t)program->count), random, how);
    add_missing_edges(program);
    return names[how];
}
