/* The kinds of statement, and programs as text. */
#include "model/program.h"

const struct kind_info kinds[KINDS] = {
    [MIX] = {"mix", 3},
    [MAP] = {"map", 2},
    [STIR] = {"stir", 1},
    [STIR_ALSO] = {"stir_also", 1, .unbindable = true},
    [STIR_RAW] = {"stir_raw", 1, .unbindable = true},
    [STIR_ON_HOST] = {"stir_on_host", 1, .unbindable = true, .not_in_body = true},
    [INTO_VARIABLE] = {"into_variable", 2},
    [FROM_VARIABLE] = {"from_variable", 2},
    [FROM_CONSTANT] = {"from_constant", 2},
    [LOWER] = {"lower", 1},
    [COPY] = {"copy", 2},
    [COPY_NATIVE] = {"copy_native", 2, .unbindable = true, .not_in_body = true},
    [FILL] = {"fill", 1},
    [UPLOAD] = {"upload", 1},
    [GEMM] = {"gemm", 3},
    [FFT] = {"fft", 2},
    [BITS] = {"bits", 2},
    [SEEK] = {"seek", 1},
    [IF] = {"if", 1, 2},
    [SWITCH] = {"switch", 1, 3},
    [WHILE] = {"while", 1, 1},
    [LAUNCH] = {"launch", 0, 1},
    [CREATE] = {"create", 1},
    [SCRATCH] = {"scratch", 1},
    [RELEASE] = {"release", 1},
    [DOWNLOAD] = {"download", 1},
    [PEEK] = {"peek", 1},
    [CAPTURE_BEGIN] = {"capture_begin", 0},
    [CAPTURE_END] = {"capture_end", 0, 1},
    [STEP_BEGIN] = {"step_begin", 0},
    [STEP_END] = {"step_end", 0},
    [SET] = {"set", 0, 1},
    [BIND] = {"bind", 2, 1},
    [GRAPH_UPLOAD] = {"graph_upload", 0, 1},
    [GRAPH_RELEASE] = {"graph_release", 0, 1},
    [RECORD] = {"record", 0},
    [WAIT] = {"wait", 0},
    [STREAM_SYNC] = {"stream_sync", 0},
    [STREAM_RENEW] = {"stream_renew", 0},
    [DEVICE_SYNC] = {"device_sync", 0},
    [FORK] = {"fork", 0},
    [JOIN] = {"join", 0},
};

uint64_t digest_of(const uint32_t *words, size_t count) {
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++) digest = (digest ^ digest >> 29 ^ words[i]) * 0x100000001B3U + 1;
    return digest;
}

static void print_statement(const struct statement *statement, FILE *file) {
    static const char *const slots[SLOTS] = {"a",     "b",     "c",        "d",        "e",    "f",
                                             "host0", "host1", "variable", "constant", "rng0", "rng1"};
    const struct kind_info *kind = &kinds[statement->kind];
    fprintf(file, "stream%u %s", statement->stream, kind->name);
    for (const struct slice *at = statement->at; at < statement->at + kind->slices; at++)
        fprintf(file, " %s[%u:%u]", slots[at->buffer], at->offset, at->offset + at->count);
    for (size_t i = 0; i < kind->graphs; i++)
        fprintf(file, statement->graphs[i] == NO_GRAPH ? " none" : " graph%u", statement->graphs[i]);
    if (statement->variant) fprintf(file, " variant=%u", statement->variant);
    if (statement->value) fprintf(file, " value=%u", statement->value);
    if (statement->automatic) fprintf(file, " auto=%u", statement->automatic);
    if (statement->name) fprintf(file, " name=%u", statement->name);
    fprintf(file, "%s%s\n", statement->slow ? " slow" : "", statement->in_span ? " in_span" : "");
}

void program_print(const struct program *program, FILE *file) {
    for (size_t i = 0; i < program->count; i++) {
        fprintf(file, "    %3zu  ", i);
        print_statement(&program->statements[i], file);
    }
}
