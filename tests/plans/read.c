/* Reads what the planner is given, line by line. */
#include "fields.h"
#include "text.h"

#include "support/test.h"

#include <ctype.h>

/* Buffer n lies at n << BUFFER_BITS. Buffer 0 stands for none, so its offsets are tokens. */
enum { BUFFER_BITS = 40, MOST_RANGES = 64, MOST_DEPTH = 16 };

struct reader {
    struct input *input;
    const char *title;
    size_t line;
    char *at; /* in the current line, which ends with a NUL */
    size_t open_ops[MOST_DEPTH], depth;
};

#define EXPECT(condition, what)                                                                                        \
    CHECK_THAT(condition, "%s:%zu: expected %s at \"%s\"", reader->title, reader->line, what, reader->at)

static bool accept(struct reader *reader, const char *text) {
    if (strncmp(reader->at, text, strlen(text)) != 0) return false;
    reader->at += strlen(text);
    return true;
}

/* Takes a whole word and the spaces after it, or a word that is followed by "=" and that sign. */
static bool accept_word(struct reader *reader, const char *word) {
    size_t length = strlen(word);
    if (strncmp(reader->at, word, length) != 0 || !strchr(" =", reader->at[length])) return false;
    reader->at += length + strspn(reader->at + length, " =");
    return true;
}

static void skip_spaces(struct reader *reader) {
    reader->at += strspn(reader->at, " ");
}

static uint64_t read_number(struct reader *reader) {
    EXPECT(isdigit((unsigned char)*reader->at), "a number");
    return strtoull(reader->at, &reader->at, 10);
}

/* The fields stand in the order of their list. */
static void read_fields(struct reader *reader, void *record, const struct field *fields) {
    for (const struct field *field = fields; field->name; field++) {
        bool given = accept_word(reader, field->name);
        for (size_t i = 0; i < field->count; i++) {
            given = given && (i == 0 || accept(reader, "x"));
            uint64_t value = given ? read_number(reader) : field->usual;
            set_field(record, field, i, value);
            EXPECT(get_field(record, field, i) == value, "a smaller number");
        }
        skip_spaces(reader);
    }
}

static uint32_t read_flags(struct reader *reader, const struct flag *flags,
                           bool (*take)(struct reader *reader, const char *name)) {
    uint32_t bits = 0;
    for (const struct flag *flag = flags; flag->name; flag++)
        if (take(reader, flag->name)) bits |= flag->bit;
    return bits;
}

static void read_switches(struct reader *reader) {
    EXPECT(rl_parse_plan_switches(reader->at, &reader->input->switches) == REEL_OK, "the words of REEL_PLAN");
    reader->at += strlen(reader->at);
}

static void read_kernel(struct reader *reader) {
    EXPECT(reader->input->kernel_count < MOST_KERNELS, "fewer kernels");
    struct kernel *kernel = &reader->input->kernels[reader->input->kernel_count++];
    kernel->name = reader->at;
    reader->at += strcspn(reader->at, " ");
    if (*reader->at) *reader->at++ = 0;
    read_fields(reader, kernel, KERNEL_FIELDS);
    if (!accept_word(reader, "declined:")) return;
    kernel->declined = reader->at;
    reader->at += strlen(reader->at);
}

static struct range read_range(struct reader *reader) {
    struct range range = {.at = NOWHERE, .flags = (uint8_t)read_flags(reader, RANGE_FLAGS, accept)};
    EXPECT(accept(reader, ":"), "a range");
    uint64_t buffer = read_number(reader);
    EXPECT(buffer < MOST_BUFFERS, "fewer buffers");
    range.owner = buffer ? &reader->input->buffers[buffer] : NULL;
    range.address = (buffer << BUFFER_BITS) + (accept(reader, "+") ? read_number(reader) : 0);
    EXPECT(accept(reader, ":"), "the range's size");
    range.size = read_number(reader);
    skip_spaces(reader);
    return range;
}

static void read_kind(struct reader *reader, struct op *op) {
    const struct input *input = reader->input;
    for (op->kind = 0; !accept_word(reader, rl_kind_of(op)->name); op->kind++) EXPECT(op->kind + 1 < OP_KINDS, "an op");
    if (op->kind != OP_KERNEL) return;
    for (size_t i = 0; i < input->kernel_count && !op->kernel; i++)
        if (accept_word(reader, input->kernels[i].name)) op->kernel = &input->kernels[i];
    EXPECT(op->kernel, "a kernel that was declared");
}

static void read_op(struct reader *reader) {
    struct recording *recording = &reader->input->recording;
    struct range ranges[MOST_RANGES];
    union op_bytes bytes;
    struct op op = {.bytes = memset(&bytes, 0, sizeof bytes), .byte_count = sizeof bytes, .ranges = ranges};
    EXPECT(read_number(reader) == recording->ops.count + 1, "ops that are numbered in order from 1");
    skip_spaces(reader);
    read_kind(reader, &op);
    read_fields(reader, (void *)op_record(&op), op_fields(op.kind));
    op.shape.flags = read_flags(reader, LAUNCH_FLAGS, accept_word);
    op.flags = read_flags(reader, OP_FLAGS, accept_word);
    while (*reader->at && *reader->at != '{') {
        EXPECT(op.range_count < MOST_RANGES, "fewer ranges");
        ranges[op.range_count++] = read_range(reader);
    }
    if (accept(reader, "{")) {
        EXPECT(reader->depth < MOST_DEPTH, "bodies that lie less deep");
        reader->open_ops[reader->depth++] = recording->ops.count;
    }
    CHECK_OK(rl_recording_append(recording, &op, 1));
}

static void close_body(struct reader *reader) {
    struct recording *recording = &reader->input->recording;
    EXPECT(reader->depth > 0, "no }");
    size_t head = reader->open_ops[--reader->depth];
    recording->ops.items[head].inner = (uint32_t)(recording->ops.count - head - 1);
}

static void read_line(struct reader *reader) {
    skip_spaces(reader);
    if (!*reader->at || *reader->at == '#') return;
    if (accept_word(reader, "traits"))
        read_fields(reader, &reader->input->traits, TRAITS_FIELDS);
    else if (accept_word(reader, "switches"))
        read_switches(reader);
    else if (accept_word(reader, "kernel"))
        read_kernel(reader);
    else if (accept(reader, "}"))
        close_body(reader);
    else
        read_op(reader);
    EXPECT(!*reader->at, "the end of the line");
}

struct input *read_input(const char *title, const char *text) {
    struct input *input = calloc(1, sizeof *input);
    CHECK(input);
    input->text = strdup(text);
    CHECK(input->text);
    struct reader the_reader = {.input = input, .title = title}, *reader = &the_reader;
    for (char *rest = input->text; rest;) {
        reader->at = strsep(&rest, "\n");
        reader->line++;
        read_line(reader);
    }
    EXPECT(reader->depth == 0, "}");
    EXPECT(input->traits.lanes >= 1 && input->traits.lanes <= MAX_LANES && input->traits.resident_threads,
           "traits with lanes and resident_threads");
    return input;
}

void free_input(struct input *input) {
    rl_recording_free(&input->recording);
    free(input->text);
    free(input);
}
