/* The parser and the printer on small texts: what a body's data says, and what is declined. */
#include "ptx/print.h"
#include "support/test.h"

#include <stdio.h>

#define HEADER ".version 8.8\n.target sm_90\n.address_size 64\n"
#define REGISTERS ".reg .b32 a, b, %r<4>; .reg .b64 x, y; .reg .pred p, q;"

static struct ptx_outline outline;
static struct ptx_body body;

/* Parses the last function. */
static void parse_module(const char *text) {
    rl_ptx_body_free(&body);
    rl_ptx_outline_free(&outline);
    CHECK_OK(rl_ptx_outline(text, &outline));
    CHECK_THAT(!outline.declined, "%s: %s", outline.declined, text);
    CHECK_OK(rl_ptx_parse(&outline, (uint32_t)outline.functions.count - 1, &body));
}

static void try_statements(const char *statements) {
    char *text;
    const char *head = HEADER ".global .u32 g; .func f(); .entry k(.param .u64 in) {" REGISTERS;
    CHECK(asprintf(&text, "%s%s}", head, statements) > 0);
    parse_module(text);
    free(text);
}

/* Gives the first instruction. */
static const struct ptx_instruction *parse(const char *statements) {
    try_statements(statements);
    CHECK_THAT(!body.declined, "%s: %s", body.declined, statements);
    return body.instructions.items;
}

static const struct ptx_operand *operand(size_t instruction, uint32_t which) {
    CHECK(instruction < body.instructions.count && which < body.instructions.items[instruction].operands.count);
    return rl_ptx_operand(&body, &body.instructions.items[instruction], which);
}

static void check_text(struct text *text, const char *wanted, const char *source) {
    char *found;
    CHECK_OK(rl_text_finish(text, &found));
    CHECK_THAT(strcmp(found, wanted) == 0, "\"%s\", not \"%s\", for %s", found, wanted, source);
    free(found);
}

TEST(each_opcode_is_found_by_its_name) {
    for (enum ptx_opcode opcode = PTX_OP_LABEL + 1; opcode < PTX_OPCODE_COUNT; opcode++) {
        const char *name = rl_ptx_opcodes[opcode].name;
        CHECK_THAT(strcmp(rl_ptx_opcodes[opcode - 1].name, name) < 0, "%s is out of order", name);
        CHECK_THAT(rl_ptx_decode(rl_span_of(name)).opcode == opcode, "%s is not found", name);
    }
}

TEST(mnemonics_are_decoded) {
    const struct {
        const char *text;
        struct ptx_mnemonic wanted;
    } cases[] = {
        {"ld.global.nc.L2::128B.v4.f32", {{0}, PTX_OP_LD, {PTX_GLOBAL}, {PTX_F32}, 4, 0, PTX_NC}},
        {"cvt.rzi.sat.s16.f64", {{0}, PTX_OP_CVT, {0}, {PTX_S16, PTX_F64}, 1, 0, PTX_ROUNDED | PTX_SAT}},
        {"setp.hi.or.u64", {{0}, PTX_OP_SETP, {0}, {PTX_U64}, 1, PTX_GT, PTX_OR}},
        {"mul.hi.u64", {{0}, PTX_OP_MUL, {0}, {PTX_U64}, 1, 0, PTX_HI}},
        {"cvta.to.shared::cluster.u64", {{0}, PTX_OP_CVTA, {PTX_SHARED_CLUSTER}, {PTX_U64}, 1, 0, PTX_TO}},
        {"atom.acq_rel.sys.add.f16x2", {{0}, PTX_OP_ATOM, {0}, {PTX_F16X2}, 1, 0, PTX_ORDERED | PTX_SYS}},
        {"bar.cta.red.popc.u32", {{0}, PTX_OP_BAR_RED, {0}, {PTX_U32}, 1, 0, PTX_OTHER_MODIFIER}},
        {"mbarrier.arrive.expect_tx.b64", {{0}, PTX_OP_MBARRIER_ARRIVE, {0}, {PTX_B64}, 1, 0, PTX_OTHER_MODIFIER}},
        {"cp.async.cg.shared.global", {{0}, PTX_OP_CP_ASYNC_CG, {PTX_SHARED, PTX_GLOBAL}, {0}, 1, 0, 0}},
        {"cp.novel", {{0}, PTX_OP_UNKNOWN, {0}, {0}, 1, 0, PTX_OTHER_MODIFIER}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ptx_mnemonic found = rl_ptx_decode(rl_span_of(cases[i].text)), wanted = cases[i].wanted;
        CHECK_THAT(found.opcode == wanted.opcode && found.spaces[0] == wanted.spaces[0] &&
                       found.spaces[1] == wanted.spaces[1] && found.types[0] == wanted.types[0] &&
                       found.types[1] == wanted.types[1] && found.width == wanted.width &&
                       found.comparison == wanted.comparison && found.flags == wanted.flags,
                   "%s is decoded wrongly", cases[i].text);
    }
    CHECK_EQUAL(rl_ptx_effects(PTX_OP_ATOM), PTX_READS_MEMORY | PTX_WRITES_MEMORY | PTX_ATOMIC);
    CHECK_EQUAL(rl_ptx_effects(PTX_OP_PREFETCH), 0);
}

TEST(a_signature_gives_offsets_and_block_shapes) {
    parse_module(HEADER ".entry k(.param .u8 a, .param .align 8 .b8 b[12], .param .f64 c, .param .s16 d) "
                        ".maxntid 64 .reqntid 8, 4 { .shared .align 16 .v2 .f32 tile[3][5]; }");
    const uint32_t offsets[] = {0, 8, 24, 32}, most[] = {64, 1, 1}, required[] = {8, 4, 1};
    CHECK_EQUAL(body.parameters.count, COUNT_OF(offsets));
    for (size_t i = 0; i < COUNT_OF(offsets); i++) CHECK_EQUAL(body.parameters.items[i].offset, offsets[i]);
    CHECK_EQUAL(body.function.parameter_bytes, 34);
    CHECK(!memcmp(body.function.max_threads, most, sizeof most));
    CHECK(!memcmp(body.function.required_threads, required, sizeof required));
    const struct ptx_declaration *tile = body.variables.items;
    CHECK(tile->space == PTX_SHARED && tile->size == 120 && tile->alignment == 16 && tile->element_type == PTX_F32);
}

TEST(operands_have_their_kinds) {
    const struct ptx_instruction *first = parse("@!q ld.param.u64 x, [in+8]; mov.u64 y, g+-4; mov.u32 a, %ctaid.y; "
                                                "mov.u32 a, %clock; call f; ld.u32 %r3, [16];");
    CHECK(rl_span_is(body.registers.items[first->guard].name, "q") && first->guard_is_negated);
    CHECK(operand(0, 1)->kind == PTX_ADDRESS && operand(0, 1)->value == 8);
    CHECK_EQUAL(rl_ptx_element(&body, operand(0, 1), 0)->kind, PTX_PARAMETER);
    CHECK(operand(1, 1)->kind == PTX_MODULE_VARIABLE && operand(1, 1)->value == -4);
    CHECK(operand(2, 1)->kind == PTX_SPECIAL && operand(2, 1)->index == PTX_CTAID_Y);
    CHECK(operand(3, 1)->kind == PTX_SPECIAL && operand(3, 1)->index == PTX_OTHER_SPECIAL);
    CHECK(operand(4, 0)->kind == PTX_LIST && operand(4, 1)->kind == PTX_FUNCTION && operand(4, 2)->count == 0);
    CHECK(rl_ptx_element(&body, operand(5, 1), 0)->value == 16 && operand(5, 1)->value == 0);
    CHECK_EQUAL(body.registers.items[operand(5, 0)->index].type, PTX_B32);
}

TEST(constants_have_their_values) {
    const struct {
        const char *text;
        enum ptx_operand_kind kind;
        uint64_t value;
    } cases[] = {
        {"-9223372036854775808", PTX_INTEGER, 1ULL << 63},
        {"0xFFFFFFFFFFFFFFFFU", PTX_INTEGER, UINT64_MAX},
        {"010 + 0b11", PTX_INTEGER, 11},
        {"9 - 2 - 3 * 2", PTX_INTEGER, 1},
        {"1 << 2 + 1 | WARP_SZ", PTX_INTEGER, 40},
        {"-0f3F800000", PTX_FLOAT_32, 0xBF800000},
        {"0d3FF0000000000001", PTX_FLOAT_64, 0x3FF0000000000001},
        {"1.25e+2", PTX_FLOAT_64, 0x405F400000000000},
        {"-0.1", PTX_FLOAT_64, 0xBFB999999999999A},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[64];
        snprintf(text, sizeof text, "mov.b64 x, %s;", cases[i].text);
        parse(text);
        CHECK_THAT(operand(0, 1)->kind == cases[i].kind && (uint64_t)operand(0, 1)->value == cases[i].value,
                   "%s is read wrongly", cases[i].text);
    }
}

/* Each register in turn, with < if it is read and > if it is written. */
static void describe_roles(struct text *text, const struct ptx_operand *of) {
    for (uint32_t i = 0; i < of->count; i++) describe_roles(text, rl_ptx_element(&body, of, i));
    if (of->kind != PTX_REGISTER) return;
    rl_ptx_print_span(text, body.registers.items[of->index].name);
    rl_text_print(text, "%s%s ", of->is_read ? "<" : "", of->is_written ? ">" : "");
}

TEST(each_register_is_known_to_be_read_or_written) {
    const char *const cases[][2] = {
        {"setp.lt.and.u32 p|q, a, b, !p;", "p> q> a< b< p< "},
        {"mov.b64 {a, _}, x;", "a> x< "},
        {"st.v2.u32 [x], {a, b};", "x< a< b< "},
        {"bar.red.popc.u32 a, b, p;", "a> b< p< "},
        {"bar.sync a;", "a< "},
        {"tex.1d.v2.u32.s32 {a, b}|p, [x, {a}];", "a> b> p> x< a< "},
        {"wgmma.mma_async.sync.aligned.f32 {a, b}, x, y, p;", "a<> b<> x< y< p< "},
        {"call (a), x, (b), shape; shape: .callprototype _ ();", "a> x< b< "},
        {".reg .v2 .b32 v; mov.b32 v.x, a;", "v<> a< "},
        {"novel a, [x];", "a<> x<> "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text text = {0};
        uint32_t count = parse(cases[i][0])->operands.count;
        for (uint32_t which = 0; which < count; which++) describe_roles(&text, operand(0, which));
        check_text(&text, cases[i][1], cases[i][0]);
    }
}

static void describe_access(struct text *text, const struct ptx_access *access) {
    const char *place = access->through_handle        ? "handle"
                        : access->in_shared           ? "shared"
                        : access->space == PTX_GLOBAL ? "global"
                                                      : "other";
    rl_text_print(text, "%s%s %s ", access->reads ? "r" : "", access->writes ? "w" : "", place);
    if (access->count) rl_ptx_print_span(text, body.registers.items[access->count->index].name);
    if (!access->count) rl_text_print(text, "%u", access->bytes);
    rl_text_print(text, ";");
}

TEST(accesses_have_their_directions_places_and_sizes) {
    const char *const cases[][2] = {
        {"ld.global.L1::evict_last.v2.f64 {x, y}, [x];", "r global 16;"},
        {"st.u8 [x], a;", "w other 1;"},
        {"atom.global.cas.b64 x, [x], y, y;", "rw global 8;"},
        {"red.global.add.noftz.v2.bf16x2 [x], {a, b};", "rw global 8;"},
        {"ld.global.v16.f32 a, [x];", "r global 0;"},
        {"cp.async.ca.shared.global [a], [x], 8, b;", "w shared 8;r global 8;"},
        {"cp.async.bulk.shared::cluster.global [a], [x], b, [a];", "w shared b;r global b;rw shared 8;"},
        {"cp.reduce.async.bulk.global.shared::cta.add.f32 [x], [a], 64, y;", "rw global 64;r shared 64;"},
        {"cp.async.bulk.tensor.1d.global.shared::cta [x, {a}], [b];", "w handle 0;r shared 0;"},
        {"mbarrier.arrive.b64 _, [x];", "rw shared 8;"},
        {"wmma.store.d.sync.aligned.global.f32 [x], {a, b}, a;", "w global 0;"},
        {"suq.width.b32 a, [x];", "r handle 0;"},
        {"prefetch.global.L2 [x];", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text text = {0};
        struct ptx_access accesses[PTX_MAX_ACCESSES];
        const struct ptx_instruction *instruction = parse(cases[i][0]);
        CHECK_THAT(instruction->mnemonic.opcode != PTX_OP_UNKNOWN, "%s is unknown", cases[i][0]);
        size_t count = rl_ptx_accesses(&body, instruction, accesses);
        for (size_t at = 0; at < count; at++) describe_access(&text, &accesses[at]);
        check_text(&text, cases[i][1], cases[i][0]);
    }
}

TEST(an_instruction_that_does_not_fit_its_row_is_unknown_and_keeps_its_text) {
    const char *const cases[] = {
        "novel.u32 a, [x + 4] /* why */, keyword;",
        "add.u32 a, b, [x];",
        "add.u32 a, b;",
        "add.u32 1, a, b;",
        "ld.u32 a, x;",
        "ld.u32 a, [x].unified;",
        "st.u32 [x], a, [y];",
        "mov.u32 a, 8 >> 1;",
        "mov.u32 a, b + 1;",
        "mov.u64 x, 99999999999999999999;",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text text = {0};
        char wanted[64];
        CHECK_THAT(parse(cases[i])->mnemonic.opcode == PTX_OP_UNKNOWN, "%s is known", cases[i]);
        rl_ptx_print_instruction(&text, &body, body.instructions.items);
        snprintf(wanted, sizeof wanted, "\t%s\n", cases[i]);
        check_text(&text, wanted, cases[i]);
    }
}

TEST(names_in_braces_hide_outer_ones_and_are_printed_apart) {
    parse("top: mov.u32 a, %r1; { mov.u32 a, 1; .reg .b32 a, %r<2>; novel a, %r1, %r2; bra top; top: } bra top;");
    CHECK_EQUAL(operand(2, 0)->index, operand(1, 0)->index);
    CHECK(operand(3, 0)->index != operand(1, 0)->index && operand(3, 2)->index != operand(1, 1)->index);
    CHECK(operand(4, 0)->index == operand(5, 0)->index && operand(6, 0)->index == operand(0, 0)->index);
    struct text text = {0};
    for (size_t i = 3; i < body.instructions.count; i++)
        rl_ptx_print_instruction(&text, &body, &body.instructions.items[i]);
    check_text(&text, "\tnovel a$reel_r7, %r1$reel_r8, %r2;\n\tbra top$reel_l1;\ntop$reel_l1:\n\tbra top;\n", "scopes");
}

static void describe_edges(struct text *text, struct ptx_range range, const char *after) {
    for (uint32_t i = 0; i < range.count; i++) rl_text_print(text, "%u", body.edges.items[range.first + i]);
    rl_text_print(text, "%s", after);
}

TEST(blocks_have_their_predecessors_and_successors) {
    const char *const cases[][2] = {
        {"", "> "},
        {"top: add.u32 a, a, 1; @p bra top; ret;", ">1 01>12 1> "},
        {"@p ret; call f; bra end; trap; end: exit;", ">1 0>3 > 1> "},
        {"list: .branchtargets one, two; brx.idx a, list; one: two: ret;", ">12 0>2 01> "},
        {"novel end; mov.u32 a, 1; end:", ">21 0>2 01> "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text text = {0};
        parse(cases[i][0]);
        for (size_t block = 0; block < body.blocks.count; block++) {
            describe_edges(&text, body.blocks.items[block].predecessors, ">");
            describe_edges(&text, body.blocks.items[block].successors, " ");
        }
        check_text(&text, cases[i][1], cases[i][0]);
    }
}

static void check_declined(const char *statements, const char *reason) {
    try_statements(statements);
    CHECK_THAT(body.declined, "parsed: %.200s", statements);
    CHECK_CONTAINS(body.declined, reason);
    CHECK(!body.instructions.count && !body.blocks.count);
}

TEST(a_body_that_is_not_understood_is_declined) {
    const char *const cases[][2] = {
        {"mov.u32 a, nothing;", "not declared"},
        {"mov.u32 a, g; .reg .b32 g;", "before declaring"},
        {".reg .b32 a;", "twice"},
        {"mov.u32 %r01, 1;", "leading zero"},
        {"bra g;", "branches"},
        {"top: brx.idx a, top;", "branches"},
        {".novel;", "directive"},
        {"ret", "syntax"},
        {"novel (a; ret; b);", "syntax"},
        {"@1 ret;", "syntax"},
        {".const .u64 where = g;", "syntax"},
        {"{ .reg .b32 a; } // $reel_", "keeps for itself"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[64];
        snprintf(text, sizeof text, "%s\n", cases[i][0]);
        check_declined(text, cases[i][1]);
    }
}

TEST(a_body_past_a_limit_is_declined) {
    char *text = calloc(PTX_MAX_BODY_BYTES + 1, 1);
    CHECK(text);
    for (size_t depth = PTX_MAX_SCOPE_DEPTH; depth <= PTX_MAX_SCOPE_DEPTH + 1; depth++) {
        memset(text, '{', depth);
        memset(text + depth, '}', depth);
        if (depth == PTX_MAX_SCOPE_DEPTH) parse(text);
    }
    check_declined(text, "more than 64 deep");

    char *end = stpcpy(text, "one: list: .branchtargets one");
    for (int i = 0; i < 3000; i++) end = stpcpy(end, ",one");
    for (int i = 0; i < 3000; i++) end = stpcpy(end, ";brx.idx a, list;");
    check_declined(text, "branches");

    memset(text, ' ', PTX_MAX_BODY_BYTES);
    check_declined(text, "larger than 16 MiB");
    text[PTX_MAX_BODY_BYTES - strlen(REGISTERS)] = '\0';
    parse(text);
    free(text);

    parse(".reg .b32 %many<2000000000>; mov.u32 %many1999999, 1;");
    CHECK_EQUAL(body.registers.count, 7);
}
