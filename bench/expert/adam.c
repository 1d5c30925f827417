/* Adam as one multi-tensor launch, from a table on the device with a row for each block. */
#include "bare/player.h"
#include "expert/parameters.h"

enum { OPS_FOR_A_TENSOR = 3, QUAD = 4, CHUNK_WORDS = QUAD * BLOCK_THREADS };

struct optimizer {
    struct variant variant;
    CUfunction adam;
    void *table;
    unsigned blocks;
};

static void play_update(const struct player *player) {
    struct optimizer *optimizer = player->example;
    DRIVER(cuLaunchKernel, optimizer->adam, optimizer->blocks, 1, 1, BLOCK_THREADS, 1, 1, 0, player->stream,
           (void *[]){&optimizer->table}, NULL);
}

/* A tensor's ops are two `decay` and an `apply`, and its size is a multiple of four. Returns the number of chunks. */
static unsigned cut_into_chunks(const struct stage *stage, struct adam_chunk *chunks) {
    const struct workload *workload = stage->workload;
    float *memory = pointer_to(stage->memory);
    unsigned count = 0;
    for (const struct op *op = workload->ops; op < workload->ops + workload->count; op += OPS_FOR_A_TENSOR) {
        struct region gradient = op->arguments[0].region;
        const struct argument *applied = op[OPS_FOR_A_TENSOR - 1].arguments;
        for (size_t done = 0; done < gradient.count; done += CHUNK_WORDS) {
            size_t left = gradient.count - done;
            float *at = memory + done;
            chunks[count++] = (struct adam_chunk){at + gradient.offset, at + applied[0].region.offset,
                                                  at + applied[1].region.offset, at + applied[2].region.offset,
                                                  left < CHUNK_WORDS ? (int)left / QUAD : BLOCK_THREADS};
        }
    }
    return count;
}

static struct variant build(void *state, size_t index) {
    (void)index;
    const struct optimizer *optimizer = state;
    drop_with_attempt(optimizer->variant.state);
    return with_graph(optimizer->variant);
}

struct forms multi_tensor_forms(struct stage *stage) {
    struct optimizer *optimizer = allocate(sizeof *optimizer);
    size_t most_chunks = stage->workload->words / CHUNK_WORDS + stage->workload->count;
    struct adam_chunk *chunks = allocate(most_chunks * sizeof *chunks);
    optimizer->blocks = cut_into_chunks(stage, chunks);
    reel_buffer table = new_buffer(stage->machine, optimizer->blocks * sizeof *chunks, 0);
    must(reel_upload(stage->stream, table, chunks, table.size));
    must(reel_stream_sync(stage->stream));
    optimizer->table = pointer_to(table);
    optimizer->adam = function_named(open_kernels(stage->machine, REEL_SOURCE_DIR "/bench/expert/adam.cu"), "adam");
    optimizer->variant = new_player("one multi-tensor launch", run_graph, play_update);
    ((struct player *)optimizer->variant.state)->example = optimizer;
    return (struct forms){1, build, optimizer};
}
