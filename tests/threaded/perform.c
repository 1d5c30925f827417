/* The calls of Reel that each kind of call stands for. */
#include "threaded/perform.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GPU_FLOOD_OPS = 1500, CPU_FLOOD_OPS = 9000, FLOOD_MICROSECONDS = 20000 };

reel_status objects_open(struct objects *out) {
    reel_device_info info;
    reel_module module;
    TRY_CALL(reel_device_open(NULL, &out->device));
    TRY_CALL(reel_device_get_info(out->device, &info));
    out->is_gpu = info.is_gpu;
    TRY_CALL(reel_module_open(out->device, REEL_SOURCE_DIR "/tests/threaded/mix.cu", NULL, &module));
    return reel_module_get_kernel(module, "mix", &out->mix);
}

static reel_status mix(const struct objects *objects, reel_stream stream, unsigned to, unsigned from, reel_arg value) {
    reel_buffer target = objects->buffers[to], source = objects->buffers[from];
    reel_shape shape = objects->is_gpu ? reel_grid(64, 1, 1, 256, 1, 1) : reel_grid(2, 1, 1, 1, 1, 1);
    return REEL_LAUNCH(stream, objects->mix, shape, reel_inout(target), reel_u32((uint32_t)(target.size / 4)),
                       reel_in(source), reel_u32((uint32_t)(source.size / 4)), value);
}

static reel_status capture_graph(struct objects *objects, struct graph_layout layout, unsigned graph) {
    reel_stream stream = objects->streams[0];
    reel_arg value = reel_named("value", reel_u32(0));
    TRY_CALL(reel_capture_begin(stream, NULL));
    TRY_CALL(mix(objects, stream, FIRST_INNER + graph, layout.from, value));
    TRY_CALL(mix(objects, stream, FIRST_BOUND + graph, FIRST_INNER + graph, value));
    TRY_CALL(mix(objects, stream, layout.to, FIRST_INNER + graph, value));
    return reel_capture_end(stream, &objects->graphs[graph]);
}

static reel_status create_buffers(struct objects *objects, const struct history *history) {
    for (unsigned i = 0; i < FIRST_TEMPORARY; i++) {
        size_t size = i >= FIRST_LARGE && i < FIRST_INNER ? history->large_bytes : history->small_bytes;
        TRY_CALL(
            reel_buffer_create(objects->device, size, i >= FIRST_HOST ? REEL_BUFFER_HOST : 0, &objects->buffers[i]));
    }
    for (unsigned i = 0; i < MAX_THREADS; i++)
        TRY_CALL(reel_buffer_create(objects->device, 4, 0, &objects->flooded[i]));
    return REEL_OK;
}

reel_status objects_create(struct objects *objects, const struct history *history) {
    for (unsigned i = 0; i <= FINAL_THREAD; i++)
        if (!(objects->arrays[i] = malloc(history->large_bytes + history->small_bytes))) abort();
    TRY_CALL(create_buffers(objects, history));
    for (unsigned i = 0; i < STREAMS; i++) TRY_CALL(reel_stream_create(objects->device, NULL, &objects->streams[i]));
    for (unsigned i = 0; i < EVENTS; i++) TRY_CALL(reel_event_create(objects->device, 0, &objects->events[i]));
    for (unsigned i = 0; i < MAX_THREADS; i++) TRY_CALL(reel_event_create(objects->device, 0, &objects->own_events[i]));
    for (unsigned i = 0; i < GRAPHS; i++) TRY_CALL(capture_graph(objects, history->graphs[i], i));
    for (unsigned thread = 1; thread < history->thread_count; thread++) {
        TRY_CALL(reel_retain(objects->buffers[COUNTED_BUFFER].id));
        for (unsigned i = 0; i < GRAPHS; i++) TRY_CALL(reel_retain(objects->graphs[i].id));
    }
    return REEL_OK;
}

reel_status objects_release(struct objects *objects) {
    for (unsigned i = 0; i <= FINAL_THREAD; i++) free(objects->arrays[i]);
    for (unsigned i = 0; i < FIRST_TEMPORARY; i++)
        if (i != COUNTED_BUFFER) TRY_CALL(reel_release(objects->buffers[i].id));
    for (unsigned i = 0; i < STREAMS; i++) TRY_CALL(reel_release(objects->streams[i].id));
    for (unsigned i = 0; i < EVENTS; i++) TRY_CALL(reel_release(objects->events[i].id));
    for (unsigned i = 0; i < MAX_THREADS; i++) {
        TRY_CALL(reel_release(objects->own_events[i].id));
        TRY_CALL(reel_release(objects->flooded[i].id));
    }
    return REEL_OK;
}

/* This and note_result go through memcpy and memcmp, which are far quicker than a loop under a sanitizer. */
void prepare_call(const struct objects *objects, unsigned thread, const struct call *call) {
    if (call->kind != UPLOAD) return;
    uint32_t *array = objects->arrays[thread];
    size_t words = objects->buffers[call->to].size / 4;
    array[0] = call->value;
    for (size_t done = 1; done < words; done *= 2)
        memcpy(array + done, array, 4 * (done < words - done ? done : words - done));
}

void note_result(const struct objects *objects, unsigned thread, struct call *call) {
    if (!is_read(call)) return;
    const uint32_t *word = objects->arrays[thread];
    call->seen = *word;
    if (memcmp(word, word + 1, objects->buffers[call->from].size - 4) != 0)
        while (*word == call->seen) word++;
    call->also_seen = *word;
}

static reel_status await_copy(const struct objects *objects, unsigned thread, const struct call *call) {
    reel_stream stream = objects->streams[call->stream], other = objects->streams[(call->stream + 1) % SHARED_STREAMS];
    reel_event event = objects->own_events[thread];
    if (call->value % 4 == 0) return reel_buffer_sync(objects->buffers[call->from]);
    if (call->value % 4 == 1) return reel_stream_sync(stream);
    TRY_CALL(reel_stream_record(stream, event));
    if (call->value % 4 == 2) return reel_event_sync(event);
    TRY_CALL(reel_stream_wait(other, event));
    return reel_stream_sync(other);
}

static reel_status read_on_host(const struct objects *objects, unsigned thread, const struct call *call) {
    void *address;
    TRY_CALL(reel_buffer_get_address(objects->buffers[call->from], &address));
    TRY_CALL(await_copy(objects, thread, call));
    memcpy(objects->arrays[thread], address, objects->buffers[call->from].size);
    return REEL_OK;
}

static reel_status replay_mix(const struct objects *objects, reel_stream stream, const struct call *call) {
    reel_graph graph;
    TRY_CALL(reel_capture_begin(stream, NULL));
    TRY_CALL(mix(objects, stream, call->to, call->from, reel_u32(call->value)));
    TRY_CALL(reel_capture_end(stream, &graph));
    TRY_CALL(reel_graph_launch(stream, graph));
    return reel_release(graph.id);
}

static void sleep_for(void *microseconds) {
    usleep(*(const uint32_t *)microseconds);
}

static reel_status flood(const struct objects *objects, reel_stream stream, unsigned thread) {
    static uint32_t microseconds = FLOOD_MICROSECONDS;
    TRY_CALL(reel_call(stream, sleep_for, &microseconds, NULL, 0));
    for (int i = objects->is_gpu ? GPU_FLOOD_OPS : CPU_FLOOD_OPS; i > 0; i--)
        TRY_CALL(reel_fill(stream, objects->flooded[thread], reel_i32(i)));
    return REEL_OK;
}

static reel_status replace_stream(reel_device device, reel_stream *stream) {
    TRY_CALL(reel_release(stream->id));
    return reel_stream_create(device, NULL, stream);
}

reel_status perform_call(struct objects *objects, const struct history *history, unsigned thread,
                         const struct call *call) {
    reel_stream stream = objects->streams[call->stream];
    reel_buffer *to = &objects->buffers[call->to], from = objects->buffers[call->from];
    reel_arg value = reel_u32(call->value);
    switch (call->kind) {
    case FILL: return reel_fill(stream, *to, value);
    case COPY: return reel_copy(stream, *to, from);
    case MIX: return mix(objects, stream, call->to, call->from, value);
    case UPLOAD: return reel_upload(stream, *to, objects->arrays[thread], to->size);
    case DOWNLOAD: return reel_download(stream, objects->arrays[thread], from, from.size);
    case READ_ON_HOST: return read_on_host(objects, thread, call);
    case LAUNCH: return reel_graph_launch(stream, objects->graphs[call->object]);
    case SET: return reel_graph_set(objects->graphs[call->object], "value", value);
    case BIND: return reel_graph_bind(objects->graphs[call->object], objects->buffers[FIRST_BOUND + call->object], *to);
    case REPLAY_MIX: return replay_mix(objects, stream, call);
    case CREATE: return reel_buffer_create(objects->device, history->small_bytes, 0, to);
    case SCRATCH: return reel_buffer_scratch(stream, history->small_bytes, to);
    case RELEASE_BUFFER: return reel_release(to->id);
    case RELEASE_GRAPH: return reel_release(objects->graphs[call->object].id);
    case REPLACE_STREAM: return replace_stream(objects->device, &objects->streams[call->stream]);
    case STEP_BEGIN: return reel_step_begin(stream);
    case STEP_END: return reel_step_end(stream);
    case RECORD: return reel_stream_record(stream, objects->events[call->object]);
    case WAIT: return reel_stream_wait(stream, objects->events[call->object]);
    case EVENT_SYNC: return reel_event_sync(objects->events[call->object]);
    case STREAM_SYNC: return reel_stream_sync(stream);
    case DEVICE_SYNC: return reel_device_sync(objects->device);
    case HOLD_UP: return reel_call(stream, sleep_for, (void *)&call->value, (reel_arg[]){reel_inout(*to)}, 1);
    case FLOOD: return flood(objects, stream, thread);
    case KINDS: break;
    }
    abort();
}
