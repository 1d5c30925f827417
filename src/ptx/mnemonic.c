/* Decodes a mnemonic word by word. A body decodes each of its mnemonics once, so plain searches will do. */
#include "ptx/mnemonic.h"

const struct ptx_opcode_facts rl_ptx_opcodes[PTX_OPCODE_COUNT] = {
#define TYPED PTX_TYPED_BYTES
#define OPCODE(constant, name, operands, bytes, effects) {name, operands, bytes, effects},
#include "ptx/opcodes.def"
#undef OPCODE
#undef TYPED
};

const struct ptx_type_facts rl_ptx_types[PTX_TYPE_COUNT] = {
    [PTX_NO_TYPE] = {"", 0, 0},         [PTX_PRED] = {".pred", 0, 'p'},     [PTX_B8] = {".b8", 1, 'b'},
    [PTX_B16] = {".b16", 2, 'b'},       [PTX_B32] = {".b32", 4, 'b'},       [PTX_B64] = {".b64", 8, 'b'},
    [PTX_B128] = {".b128", 16, 'b'},    [PTX_U8] = {".u8", 1, 'u'},         [PTX_U16] = {".u16", 2, 'u'},
    [PTX_U32] = {".u32", 4, 'u'},       [PTX_U64] = {".u64", 8, 'u'},       [PTX_S8] = {".s8", 1, 's'},
    [PTX_S16] = {".s16", 2, 's'},       [PTX_S32] = {".s32", 4, 's'},       [PTX_S64] = {".s64", 8, 's'},
    [PTX_F16] = {".f16", 2, 'f'},       [PTX_F32] = {".f32", 4, 'f'},       [PTX_F64] = {".f64", 8, 'f'},
    [PTX_BF16] = {".bf16", 2, 'f'},     [PTX_TF32] = {".tf32", 4, 'f'},     [PTX_F16X2] = {".f16x2", 4, 'f'},
    [PTX_BF16X2] = {".bf16x2", 4, 'f'}, [PTX_F32X2] = {".f32x2", 8, 'f'},   [PTX_U16X2] = {".u16x2", 4, 'b'},
    [PTX_S16X2] = {".s16x2", 4, 'b'},   [PTX_E4M3] = {".e4m3", 1, 'f'},     [PTX_E5M2] = {".e5m2", 1, 'f'},
    [PTX_E4M3X2] = {".e4m3x2", 2, 'f'}, [PTX_E5M2X2] = {".e5m2x2", 2, 'f'}, [PTX_E4M3X4] = {".e4m3x4", 4, 'f'},
    [PTX_E5M2X4] = {".e5m2x4", 4, 'f'},
};

/* The words that share a meaning. Each list ends with a row that has no words and the meaning 0. */
struct ptx_synonyms {
    const char *words;
    uint32_t meaning;
};

static const struct ptx_synonyms spaces[] = {
    {".global", PTX_GLOBAL},
    {".const", PTX_CONST},
    {".param .param::entry .param::func", PTX_PARAM},
    {".local", PTX_LOCAL},
    {".shared .shared::cta", PTX_SHARED},
    {".shared::cluster", PTX_SHARED_CLUSTER},
    {".reg", PTX_REG},
    {0},
};

static const struct ptx_synonyms comparisons[] = {
    {".eq", PTX_EQ},     {".ne", PTX_NE},   {".lt .lo", PTX_LT}, {".le .ls", PTX_LE}, {".gt .hi", PTX_GT},
    {".ge .hs", PTX_GE}, {".equ", PTX_EQU}, {".neu", PTX_NEU},   {".ltu", PTX_LTU},   {".leu", PTX_LEU},
    {".gtu", PTX_GTU},   {".geu", PTX_GEU}, {".num", PTX_NUM},   {".nan", PTX_NAN},   {0},
};

static const struct ptx_synonyms widths[] = {{".v2", 2}, {".v4", 4}, {".v8", 8}, {0}};

static const struct ptx_synonyms flags[] = {
    {".lo", PTX_LO},
    {".hi", PTX_HI},
    {".wide", PTX_WIDE},
    {".to", PTX_TO},
    {".uni", PTX_UNI},
    {".nc", PTX_NC},
    {".sync", PTX_SYNC},
    {".aligned", PTX_ALIGNED},
    {".sat", PTX_SAT},
    {".relu", PTX_RELU},
    {".cc", PTX_CC},
    {".and", PTX_AND},
    {".or", PTX_OR},
    {".xor", PTX_XOR},
    {".sys", PTX_SYS},
    {".rn .rz .rm .rp .rna .rs .rni .rzi .rmi .rpi", PTX_ROUNDED},
    {".volatile .mmio .cv", PTX_VOLATILE},
    {".relaxed .acquire .release .acq_rel .sc", PTX_ORDERED},
    {0},
};

static uint32_t meaning_of(struct ptx_span word, const struct ptx_synonyms *row) {
    while (row->words && !rl_span_among(word, row->words)) row++;
    return row->meaning;
}

enum ptx_space rl_ptx_space_named(struct ptx_span word) {
    return meaning_of(word, spaces);
}

enum ptx_type rl_ptx_type_named(struct ptx_span word) {
    if (rl_span_length(word) < 3) return PTX_NO_TYPE;
    for (enum ptx_type type = PTX_PRED; type < PTX_TYPE_COUNT; type++)
        if (rl_ptx_types[type].name[1] == word.start[1] && rl_span_is(word, rl_ptx_types[type].name)) return type;
    return PTX_NO_TYPE;
}

uint32_t rl_ptx_effects(enum ptx_opcode opcode) {
    const struct ptx_opcode_facts *facts = &rl_ptx_opcodes[opcode];
    uint32_t effects = facts->effects;
    if (strpbrk(facts->operands, "LU") || (effects & (PTX_READS_SHARED | PTX_TOUCHES_ANYTHING)))
        effects |= PTX_READS_MEMORY;
    if (strpbrk(facts->operands, "SU") || (effects & PTX_TOUCHES_ANYTHING)) effects |= PTX_WRITES_MEMORY;
    return effects;
}

/* Splits off the opcode's first word, or a modifier with its dot. */
static struct ptx_span take_word(struct ptx_span *text) {
    struct ptx_span word = {text->start, text->start};
    while (word.end != text->end && (word.end == word.start || *word.end != '.')) word.end++;
    text->start = word.end;
    return word;
}

static struct ptx_span find_word(struct ptx_span text, struct ptx_span wanted) {
    while (text.start != text.end) {
        struct ptx_span word = take_word(&text);
        if (rl_spans_equal(word, wanted)) return word;
    }
    return (struct ptx_span){0};
}

struct ptx_span rl_ptx_find_modifier(const struct ptx_mnemonic *mnemonic, const char *modifier) {
    return find_word(mnemonic->text, rl_span_of(modifier));
}

/* Gives the number of words in an opcode's name if the mnemonic has them all, and otherwise 0. */
static size_t words_matched(struct ptx_span name, struct ptx_span mnemonic) {
    if (!rl_spans_equal(take_word(&name), take_word(&mnemonic))) return 0;
    size_t count = 1;
    for (; name.start != name.end; count++)
        if (!find_word(mnemonic, take_word(&name)).start) return 0;
    return count;
}

static enum ptx_opcode find_opcode(struct ptx_span text) {
    struct ptx_span rest = text;
    size_t length = rl_span_length(take_word(&rest)), row = 0, most = 0;
    for (size_t past = PTX_OPCODE_COUNT; row < past;) {
        size_t middle = (row + past) / 2;
        if (strncmp(rl_ptx_opcodes[middle].name, text.start, length) < 0)
            row = middle + 1;
        else
            past = middle;
    }
    enum ptx_opcode best = PTX_OP_UNKNOWN;
    for (; row < PTX_OPCODE_COUNT && strncmp(rl_ptx_opcodes[row].name, text.start, length) == 0; row++) {
        size_t words = words_matched(rl_span_of(rl_ptx_opcodes[row].name), text);
        if (words > most) best = (enum ptx_opcode)row, most = words;
    }
    return best;
}

static bool compares(enum ptx_opcode opcode) {
    return opcode == PTX_OP_SETP || opcode == PTX_OP_SET || opcode == PTX_OP_VSET || opcode == PTX_OP_VSET2 ||
           opcode == PTX_OP_VSET4;
}

/* These leave alone which bytes an instruction accesses. */
static bool is_hint_or_atomic_operation(struct ptx_span word) {
    return rl_span_begins(word, ".L1::") || rl_span_begins(word, ".L2::") ||
           rl_span_among(word, ".weak .cta .cluster .gpu .ca .cg .cs .lu .wb .wt .add .inc .dec .min .max .cas .exch "
                               ".noftz .acc::f16 .acc::f32 .mbarrier::complete_tx::bytes");
}

static void decode_modifier(struct ptx_mnemonic *mnemonic, struct ptx_span word) {
    enum ptx_type type = rl_ptx_type_named(word);
    if (type) {
        if (!mnemonic->types[1]) mnemonic->types[mnemonic->types[0] != PTX_NO_TYPE] = type;
        return;
    }
    enum ptx_space space = rl_ptx_space_named(word);
    if (space) {
        mnemonic->spaces[mnemonic->spaces[0] != PTX_GENERIC] = space;
        return;
    }
    if (compares(mnemonic->opcode) && !mnemonic->comparison) {
        mnemonic->comparison = meaning_of(word, comparisons);
        if (mnemonic->comparison) return;
    }
    uint32_t flag = meaning_of(word, flags), width = meaning_of(word, widths);
    mnemonic->flags |= flag;
    if (width) mnemonic->width = width;
    if (flag || width || is_hint_or_atomic_operation(word)) return;
    if (!find_word(rl_span_of(rl_ptx_opcodes[mnemonic->opcode].name), word).start)
        mnemonic->flags |= PTX_OTHER_MODIFIER;
}

struct ptx_mnemonic rl_ptx_decode(struct ptx_span text) {
    struct ptx_mnemonic mnemonic = {.text = text, .opcode = find_opcode(text), .width = 1};
    for (take_word(&text); text.start != text.end;) decode_modifier(&mnemonic, take_word(&text));
    return mnemonic;
}
