/* Draws a program from a seed, as a row of episodes. It only aims at what is allowed: the model has the last word. */
#include "model/model.h"

#include <reel/reel.h>

enum { HALF = WORDS / 2, MAX_STEP_OPS = 10 };

struct generator {
    uint64_t state;
    struct program *program;
    unsigned slots;  /* how many of its own it uses: the fewer, the more conflicts */
    unsigned graphs; /* how many it has captured */
    bool plain;      /* only ops that a conditional's body may hold */
};

static uint32_t below(struct generator *generator, uint32_t bound) {
    generator->state = generator->state * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (generator->state ^ generator->state >> 31) * 0x9E3779B97F4A7C15U;
    return (uint32_t)((mixed >> 32) * bound >> 32);
}

static bool one_in(struct generator *generator, uint32_t count) {
    return below(generator, count) == 0;
}

static void emit(struct generator *generator, struct statement statement) {
    struct program *program = generator->program;
    if (program->count < MAX_DRAFT) program->statements[program->count++] = statement;
}

/* ---- Operands ---- */

static uint16_t any_slot(struct generator *generator) {
    return one_in(generator, 10) ? HOST_SLOT + below(generator, 3) : below(generator, generator->slots);
}

/* Mostly within one half of the buffer, so that halves can be bound. */
static struct slice slice_in(struct generator *generator, uint16_t slot, uint16_t count) {
    if (!count) count = one_in(generator, 3) ? 32U << below(generator, 3) : 1 + below(generator, HALF);
    if (one_in(generator, 12)) return (struct slice){slot, below(generator, WORDS - count + 1), count};
    uint16_t offset = below(generator, HALF - count + 1);
    if (one_in(generator, 2)) offset -= offset % 32;
    return (struct slice){slot, HALF * below(generator, 2) + offset, count};
}

static struct slice any_slice(struct generator *generator, uint16_t count) {
    return slice_in(generator, any_slot(generator), count);
}

/* One of a few words, so that a loop's body often counts its selector down. */
static struct slice selector(struct generator *generator) {
    return (struct slice){below(generator, 2), 0, 1};
}

static uint8_t any_graph(struct generator *generator) {
    return below(generator, generator->graphs < GRAPHS ? generator->graphs : GRAPHS);
}

static uint8_t any_stream(struct generator *generator) {
    return below(generator, STREAMS);
}

/* ---- Ops ---- */

static void choose_slices(struct generator *generator, struct statement *op) {
    struct slice *at = op->at, state = {GENERATOR_SLOT + below(generator, 2), 0, 2};
    for (size_t i = 0; i < kinds[op->kind].slices; i++) at[i] = any_slice(generator, op->kind == GEMM ? GEMM_WORDS : 0);
    switch (op->kind) {
    case STIR_ON_HOST: at[0].buffer = HOST_SLOT + below(generator, 2); break;
    case INTO_VARIABLE: at[0] = (struct slice){VARIABLE_SLOT, 0, WORDS}; break;
    case FROM_VARIABLE: at[1] = (struct slice){VARIABLE_SLOT, 0, WORDS}; break;
    case FROM_CONSTANT: at[1] = (struct slice){CONSTANT_SLOT, 0, WORDS}; break;
    case LOWER: at[0] = selector(generator); break;
    case COPY_NATIVE: at[0].buffer = below(generator, generator->slots); /* fall through */
    case COPY: at[1] = any_slice(generator, at[0].count); break;
    case FFT:
        at[0] = any_slice(generator, fft_words(op->variant, true));
        at[1] = any_slice(generator, fft_words(op->variant, false));
        if (op->variant >= FORWARD && one_in(generator, 3)) at[1] = at[0];
        break;
    case BITS: at[1] = state; break;
    case SEEK: at[0] = state; break;
    default: break;
    }
    if ((op->kind == COPY || op->kind == UPLOAD) && one_in(generator, 6)) at[0].buffer = CONSTANT_SLOT;
}

static struct statement any_op(struct generator *generator, uint8_t stream) {
    static const uint8_t weights[SEEK + 1] = {
        [MIX] = 40,         [MAP] = 20,          [STIR] = 16,         [STIR_ALSO] = 3,     [STIR_RAW] = 2,
        [STIR_ON_HOST] = 2, [INTO_VARIABLE] = 3, [FROM_VARIABLE] = 3, [FROM_CONSTANT] = 4, [LOWER] = 5,
        [COPY] = 10,        [COPY_NATIVE] = 1,   [FILL] = 4,          [UPLOAD] = 5,        [GEMM] = 2,
        [FFT] = 2,          [BITS] = 4,          [SEEK] = 2};
    struct statement op = {.stream = stream};
    do op.kind = (enum kind)below(generator, SEEK + 1);
    while (below(generator, weights[MIX]) >= weights[op.kind] || (generator->plain && kinds[op.kind].not_in_body));
    op.variant = below(generator, op.kind == LOWER ? 2 : op.kind == FILL ? 3 : 4);
    op.value = below(generator, 100000);
    op.slow = op.kind <= FROM_CONSTANT && one_in(generator, 8);
    op.in_span = !generator->plain && one_in(generator, 60);
    if (op.kind <= STIR && one_in(generator, 3)) op.name = 1 + below(generator, NAMES);
    if (op.kind <= FROM_CONSTANT && one_in(generator, 3)) op.automatic = 1 + below(generator, 7);
    choose_slices(generator, &op);
    return op;
}

static struct statement any_use_of_graphs(struct generator *generator, uint8_t stream) {
    struct statement use = {one_in(generator, 2) ? LAUNCH : (enum kind)(IF + below(generator, 3)), .stream = stream};
    for (size_t i = 0; i < kinds[use.kind].graphs; i++)
        use.graphs[i] = use.kind != LAUNCH && one_in(generator, 5) ? NO_GRAPH : any_graph(generator);
    if (use.kind != LAUNCH) use.at[0] = selector(generator);
    if (use.kind == WHILE) use.variant = 1 + below(generator, 3);
    return use;
}

static struct statement any_work(struct generator *generator, uint8_t stream) {
    if (generator->graphs && one_in(generator, 10)) return any_use_of_graphs(generator, stream);
    if (!one_in(generator, 30)) return any_op(generator, stream);
    struct statement scratch = {SCRATCH, stream, .at = {{generator->slots - 1, 0, WORDS}}};
    scratch.value = below(generator, 1000);
    return scratch;
}

/* Few words are below 4 unless they are made so. */
static void emit_work(struct generator *generator, struct statement work) {
    if (work.kind >= IF && work.kind <= WHILE && !one_in(generator, 4))
        emit(generator, (struct statement){LOWER, work.stream, .at = {work.at[0]}});
    emit(generator, work);
}

/* ---- Episodes ---- */

static void create(struct generator *generator, uint16_t slot) {
    struct statement statement = {CREATE, any_stream(generator), .at = {{slot, 0, WORDS}}};
    emit(generator, statement);
    statement.kind = UPLOAD;
    statement.value = below(generator, 1000);
    if (!one_in(generator, 8)) emit(generator, statement);
}

/* Something that may happen at any moment. */
static void interrupt(struct generator *generator) {
    static const enum kind choices[] = {CREATE, CREATE, CREATE,      RELEASE,       DOWNLOAD,     DOWNLOAD,
                                        PEEK,   PEEK,   RECORD,      RECORD,        WAIT,         WAIT,
                                        MIX,    MIX,    STREAM_SYNC, GRAPH_RELEASE, GRAPH_UPLOAD, DEVICE_SYNC};
    struct statement statement = {.kind = choices[below(generator, sizeof choices / sizeof *choices)]};
    statement.stream = any_stream(generator);
    statement.graphs[0] = any_graph(generator);
    statement.at[0] = any_slice(generator, 0);
    if (statement.kind == RELEASE) statement.at[0] = (struct slice){generator->slots - 1, 0, WORDS};
    if (statement.kind == PEEK) statement.at[0].buffer = HOST_SLOT + below(generator, 2);
    if (statement.kind == PEEK || statement.kind == RECORD || statement.kind == WAIT)
        statement.variant = below(generator, EVENTS);
    if (one_in(generator, 100))
        statement = (struct statement){STREAM_RENEW, statement.stream, .variant = below(generator, 4)};
    if (statement.kind == CREATE)
        create(generator, below(generator, generator->slots));
    else
        emit_work(generator, statement.kind == MIX ? any_work(generator, statement.stream) : statement);
}

static void maybe_interrupt(struct generator *generator) {
    if (one_in(generator, 12)) interrupt(generator);
}

static void eager_ops(struct generator *generator, unsigned count) {
    for (; count; count--) {
        emit_work(generator, any_work(generator, any_stream(generator)));
        maybe_interrupt(generator);
    }
}

static void change(struct generator *generator, uint8_t graph) {
    struct statement statement = {one_in(generator, 3) ? SET : BIND, any_stream(generator), .graphs = {graph}};
    if (statement.kind == SET) {
        statement.name = 1 + below(generator, NAMES);
        statement.value = below(generator, 100000);
    } else if (one_in(generator, 2)) {
        statement.at[0] = (struct slice){below(generator, generator->slots), 0, WORDS};
        statement.at[1] = (struct slice){any_slot(generator), 0, WORDS};
    } else {
        statement.at[0] = (struct slice){below(generator, generator->slots), 0, HALF};
        statement.at[0].offset = HALF * below(generator, 2);
        statement.at[1] = any_slice(generator, HALF);
    }
    emit(generator, statement);
}

static void launches(struct generator *generator, uint8_t graph) {
    uint8_t stream = any_stream(generator);
    for (unsigned count = 1 + below(generator, 4); count; count--) {
        if (one_in(generator, 3)) stream = any_stream(generator);
        emit(generator, (struct statement){LAUNCH, stream, .graphs = {graph}});
        while (one_in(generator, 2)) change(generator, graph);
        if (one_in(generator, 3)) eager_ops(generator, 1);
    }
}

static void capture(struct generator *generator) {
    uint8_t stream = any_stream(generator), graph = generator->graphs % GRAPHS;
    uint8_t switches = one_in(generator, 4) ? below(generator, 8) : 0;
    if (one_in(generator, 2)) switches |= REEL_PLAN_INFER;
    emit(generator, (struct statement){CAPTURE_BEGIN, stream, .variant = switches});
    generator->plain = one_in(generator, 2);
    for (unsigned count = below(generator, generator->plain ? 10 : 24); count; count--) {
        emit_work(generator, any_work(generator, stream));
        maybe_interrupt(generator);
    }
    generator->plain = false;
    emit(generator, (struct statement){CAPTURE_END, stream, .graphs = {graph}});
    generator->graphs++;
    if (one_in(generator, 2)) create(generator, generator->slots - 1); /* in case the capture's scratch is there */
    launches(generator, graph);
}

static void swap_buffers(struct statement *body, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < kinds[body[i].kind].slices; j++) body[i].at[j].buffer ^= body[i].at[j].buffer < 2;
}

static void steps(struct generator *generator) {
    struct statement body[MAX_STEP_OPS] = {0};
    uint8_t stream = any_stream(generator);
    unsigned count = 1 + below(generator, MAX_STEP_OPS);
    bool swaps = one_in(generator, 4);
    for (unsigned i = 0; i < count; i++) body[i] = any_work(generator, stream);
    for (unsigned rounds = 3 + below(generator, 4); rounds; rounds--) {
        emit(generator, (struct statement){.kind = STEP_BEGIN, .stream = stream});
        for (unsigned i = 0; i < count; i++) {
            emit(generator, body[i]);
            if (one_in(generator, 4)) maybe_interrupt(generator);
        }
        emit(generator, (struct statement){.kind = STEP_END, .stream = stream});
        maybe_interrupt(generator);
        struct statement *changed = &body[below(generator, count)];
        if (changed->kind <= SEEK && one_in(generator, 2)) changed->value = below(generator, 100000);
        if (changed->kind <= SEEK && one_in(generator, 2)) choose_slices(generator, changed);
        if (swaps) swap_buffers(body, count);
    }
}

static void episode(struct generator *generator) {
    switch (below(generator, 6)) {
    case 0: eager_ops(generator, 2 + below(generator, 12)); break;
    case 1: launches(generator, any_graph(generator)); break;
    case 2:
    case 3: steps(generator); break;
    default: capture(generator); break;
    }
}

void program_generate(uint64_t seed, struct program *out) {
    struct generator generator = {.state = seed * 0xD1342543DE82EF95U, .program = out};
    out->count = 0;
    generator.slots = 3 + below(&generator, OWN_SLOTS - 2);
    for (unsigned slot = 0; slot < generator.slots; slot++) create(&generator, slot);
    for (unsigned episodes = 2 + below(&generator, 4); episodes; episodes--) {
        bool forks = one_in(&generator, 6);
        if (forks) emit(&generator, (struct statement){.kind = FORK});
        if (forks) eager_ops(&generator, 6);
        episode(&generator);
        if (forks) episode(&generator);
        if (forks) emit(&generator, (struct statement){.kind = JOIN});
    }
}
