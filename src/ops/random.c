/* Random numbers. A generator is a seed and a position in device memory, which its ops declare like any other range. */
#include "ops/draft.h"

struct generator {
    struct object object;
    struct buffer *state;
};

static reel_status destroy(struct object *object) {
    DROP(((struct generator *)object)->state);
    return REEL_OK;
}

static const struct object_class generator_class = {KIND_GENERATOR, .destroy = destroy};

/* There is no stream to do it on, so it takes a queue of its own. */
static WITHOUT_LOCK reel_status write_seed(struct backend *backend, void *state, uint64_t seed) {
    const struct backend_calls *calls = backend->calls;
    struct copy_op copy = {.to = state, .from = &seed, .size = sizeof seed};
    struct failure failure = {0};
    struct queue *queue;
    TRY(calls->queue_create(backend, 0, &queue));
    rl_keep_failure(&failure,
                    calls->queue_op(queue, &(struct op){.kind = OP_COPY, .bytes = &copy, .byte_count = sizeof copy}));
    rl_keep_failure(&failure, calls->queue_sync(queue));
    rl_keep_failure(&failure, calls->queue_destroy(queue));
    return rl_report(&failure);
}

static UNLOCKS reel_status create(struct device *device, uint64_t seed, reel_rng *out) {
    struct generator *generator;
    TRY(NOT_NULL(out));
    TRY(CREATE(device, &generator_class, generator));
    reel_status status = rl_buffer_create(device, sizeof(struct random_state), MEMORY_ZEROED, &generator->state);
    if (status == REEL_OK) status = UNLOCKED(device, write_seed(device->backend, generator->state->address, seed));
    if (status == REEL_OK) status = rl_object_set_label(&generator->state->object, "generator");
    if (status == REEL_OK) return rl_handle_create(&generator->object, &out->id);
    DROP(generator);
    return status;
}

reel_status reel_rng_create(reel_device device, uint64_t seed, reel_rng *out) {
    CLEAR(out);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? create(self, seed, out) : call.status);
}

static UNLOCKS reel_status seek(struct stream *stream, reel_rng rng, uint64_t seed, uint64_t position) {
    const struct generator *generator;
    TRY(FIND(stream->object.device, rng, KIND_GENERATOR, "the generator", generator));
    struct random_state state = {.seed = seed, .position = position};
    return rl_put(stream, "reel_rng_seek", rl_whole(generator->state), &state, RANGE_HIDDEN);
}

reel_status reel_rng_seek(reel_stream stream, reel_rng rng, uint64_t seed, uint64_t position) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? seek(self, rng, seed, position) : call.status);
}

struct distribution {
    const char *call;
    enum builtin of_f32, of_f64;
    bool in_pairs; /* an odd count uses up the words of one more number */
    double mean, deviation;
};

/* Normal numbers are bound by arithmetic, and gain from every thread. */
static size_t threads_for(const struct stream *stream, struct distribution kind, size_t bytes) {
    size_t most = kind.of_f32 == BUILTIN_NORMAL_F32 ? 0 : stream->object.device->backend->draw_threads;
    return most ? MIN(bytes / 16, most) : bytes / 16;
}

static UNLOCKS reel_status draw(struct stream *stream, reel_rng rng, reel_type type, reel_buffer buffer,
                                struct distribution kind) {
    const struct generator *generator;
    struct slice to;
    TRY(FIND(stream->object.device, rng, KIND_GENERATOR, "the generator", generator));
    TRY(rl_find_slice(stream->object.device, buffer, "to", &to));
    TRY(rl_check_f32_or_f64(type));
    size_t element = rl_type_bytes(type);
    if (to.size % element)
        return FAIL(REEL_INVALID, "numbers of %zu bytes do not divide the %zu bytes of %s", element, to.size,
                    rl_title(&to.buffer->object).text);
    if (to.size == 0) return REEL_OK;
    struct draft draft;
    struct random_job *job = rl_draft_builtin(&draft, stream, kind.call, type == REEL_F32 ? kind.of_f32 : kind.of_f64,
                                              threads_for(stream, kind, to.size));
    job->size = to.size;
    job->words = rl_round_up(to.size, kind.in_pairs ? 2 * element : element) / 4;
    job->mean = kind.mean;
    job->deviation = kind.deviation;
    rl_draft_access(&draft, to, RANGE_WRITE, offsetof(struct random_job, to))->alignment = (uint8_t)element;
    rl_draft_access(&draft, rl_whole(generator->state), RANGE_READ | RANGE_WRITE | RANGE_HIDDEN,
                    offsetof(struct random_job, state));
    return rl_draft_submit(&draft, stream);
}

reel_status reel_rng_bits(reel_stream stream, reel_rng rng, reel_buffer to) {
    struct distribution bits = {.call = __func__, .of_f32 = BUILTIN_BITS};
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? draw(self, rng, REEL_F32, to, bits) : call.status);
}

reel_status reel_rng_uniform(reel_stream stream, reel_rng rng, reel_type type, reel_buffer to) {
    struct distribution uniform = {.call = __func__, .of_f32 = BUILTIN_UNIFORM_F32, .of_f64 = BUILTIN_UNIFORM_F64};
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? draw(self, rng, type, to, uniform) : call.status);
}

reel_status reel_rng_normal(reel_stream stream, reel_rng rng, reel_type type, double mean, double deviation,
                            reel_buffer to) {
    struct distribution normal = {__func__, BUILTIN_NORMAL_F32, BUILTIN_NORMAL_F64, true, mean, deviation};
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? draw(self, rng, type, to, normal) : call.status);
}
