/* Fuzzes the PTX parser, printer and rewriter. What is printed must parse and print as the same text, and whatever is
 * rewritten must read back as the same kernels plus their copies. A variant must parse too, and hold just the copies of
 * the kernels that were wanted. */
#include "ptx/ptx.h"
#include "ptx/rewrite/group.h"
#include "tests/support/reprint.h"

static void require(bool condition) {
    if (!condition) abort();
}

static const struct ptx_kernel *find(const struct ptx_module *module, const char *symbol, const char *suffix) {
    size_t length = strlen(symbol);
    for (size_t i = 0; i < module->kernel_count; i++) {
        const char *other = module->kernels[i].symbol;
        if (strncmp(other, symbol, length) == 0 && strcmp(other + length, suffix) == 0) return &module->kernels[i];
    }
    return NULL;
}

static void check_rewritten(const struct ptx_module *module) {
    struct ptx_module again;
    require(rl_ptx_read(module->rewritten, &again) == REEL_OK && !again.rewritten);
    /* Beside the names of the copies, a body with nested scopes is only scanned. It may then touch anything, and a
     * stray
     * ".global" in it passes for a declaration. */
    if (again.declined) {
        require(strstr(again.declined, "global variable inside a function"));
        return;
    }
    require(again.version >= 78 && again.target >= 90 && again.variable_count == module->variable_count);
    for (size_t i = 0; i < module->kernel_count; i++) {
        const struct ptx_kernel *kernel = &module->kernels[i], *copy = find(&again, kernel->symbol, PTX_EARLY_SUFFIX);
        require(find(&again, kernel->symbol, "") && (copy == NULL) == (kernel->declined != NULL));
        if (!copy) continue;
        require(copy->parameter_count == kernel->parameter_count + 1);
        require(copy->variable_count == kernel->variable_count || copy->variable_count == again.variable_count);
        struct ptx_body body;
        require(rl_ptx_parse(&again.outline, copy->function, &body) == REEL_OK && !body.declined);
        rl_ptx_body_free(&body);
    }
    rl_ptx_free(&again);
}

static void check_variant(const struct ptx_module *variant) {
    struct ptx_outline again;
    size_t copies = 0;
    require(rl_ptx_outline(variant->rewritten, &again) == REEL_OK && !again.declined);
    require(again.version >= 78 && again.target >= 90);
    for (size_t i = 0; i < again.definitions.count; i++) {
        struct ptx_body body;
        require(rl_ptx_parse(&again, again.definitions.items[i], &body) == REEL_OK && !body.declined);
        copies += body.function.is_kernel;
        rl_ptx_body_free(&body);
    }
    for (size_t i = 0; i < variant->kernel_count; i++) copies -= !variant->kernels[i].declined;
    require(copies == 0);
    for (size_t i = 0; i < variant->shared.indices.count; i++) {
        require(variant->shared.indices.items[i] < variant->outline.variables.count);
        struct ptx_span name = variant->outline.variables.items[variant->shared.indices.items[i]].name;
        require(rl_ptx_find_variable(&again, name) == PTX_NONE);
    }
    rl_ptx_outline_free(&again);
}

/* The bits of `choice` say which kernels are left out, and whether products may be fused. */
static void read_some_kernels(const struct ptx_module *module, size_t choice) {
    const char *symbols[8];
    struct ptx_wanted wanted = {symbols, .forbids_fusing = choice % 4 == 0};
    struct ptx_module variant;
    for (size_t i = 0; i < MIN(module->kernel_count, COUNT_OF(symbols)); i++)
        if (i == 0 || !(choice >> i & 2)) symbols[wanted.count++] = module->kernels[i].symbol;
    require(rl_ptx_read_kernels(module->outline.text, &wanted, &variant) == REEL_OK);
    require(variant.declined || variant.kernel_count >= wanted.count);
    for (size_t i = 0; i < variant.kernel_count; i++) require(variant.kernels[i].declined || variant.rewritten);
    if (variant.rewritten) check_variant(&variant);
    rl_ptx_free(&variant);
}

static void check_operand(const struct ptx_outline *outline, const struct ptx_body *body,
                          const struct ptx_operand *operand) {
    const size_t counts[PTX_TEXT + 1] = {
        [PTX_REGISTER] = body->registers.count,
        [PTX_SPECIAL] = PTX_OTHER_SPECIAL + 1,
        [PTX_PARAMETER] = body->parameters.count,
        [PTX_BODY_VARIABLE] = body->variables.count,
        [PTX_MODULE_VARIABLE] = outline->variables.count,
        [PTX_FUNCTION] = outline->functions.count,
        [PTX_LABEL] = body->labels.count,
    };
    if (operand->kind >= PTX_ADDRESS && operand->kind <= PTX_LIST)
        require(operand->index + operand->count <= body->operands.count);
    else
        require(operand->count == 0 && (operand->index == 0 || operand->index < counts[operand->kind]));
}

/* Every index is in range, the blocks cover the instructions, and the printed body has the same shape. */
static void check_body(const struct ptx_outline *outline, const struct ptx_outline *printed, uint32_t function) {
    struct ptx_body body, again;
    struct ptx_access accesses[PTX_MAX_ACCESSES];
    require(rl_ptx_parse(outline, function, &body) == REEL_OK && rl_ptx_parse(printed, function, &again) == REEL_OK);
    size_t covered = 0;
    for (size_t i = 0; i < body.operands.count; i++) check_operand(outline, &body, &body.operands.items[i]);
    for (size_t i = 0; i < body.edges.count; i++) require(body.edges.items[i] < body.blocks.count);
    for (size_t i = 0; i < body.blocks.count; i++) covered += body.blocks.items[i].instructions.count;
    require(covered == body.instructions.count && !body.declined == !again.declined);
    require(again.instructions.count == covered && again.edges.count == body.edges.count);
    for (size_t i = 0; i < covered; i++) {
        require(body.instructions.items[i].mnemonic.opcode == again.instructions.items[i].mnemonic.opcode);
        require(rl_ptx_accesses(&body, &body.instructions.items[i], accesses) <= PTX_MAX_ACCESSES);
    }
    rl_ptx_body_free(&body);
    rl_ptx_body_free(&again);
}

static void check_printed(const struct ptx_outline *outline) {
    char *first, *second;
    struct ptx_outline again;
    require(reprint_module(outline, &first) == REEL_OK);
    require(rl_ptx_outline(first, &again) == REEL_OK && !again.declined);
    require(reprint_module(&again, &second) == REEL_OK && strcmp(first, second) == 0);
    for (size_t i = 0; i < outline->definitions.count; i++) check_body(outline, &again, outline->definitions.items[i]);
    rl_ptx_outline_free(&again);
    free(first);
    free(second);
}

/* Writes the kernel as a stage with every rewrite, alone or in a strand that repeats. */
static void write_group(const struct ptx_outline *outline, const struct ptx_kernel *kernel) {
    uint32_t offsets[64];
    struct ptx_member member = {outline, kernel->function, .offsets = offsets};
    char *text;
    if (kernel->declined || kernel->parameter_count > COUNT_OF(offsets)) return;
    for (uint32_t i = 0; i < kernel->parameter_count; i++) offsets[i] = kernel->parameters[i].offset;
    require(rl_ptx_member_read(&member) == REEL_OK);
    if (member.declined) return;
    member.rounding = member.may_contract ? PTX_CONTRACT_FIRST : PTX_ROUNDING_AS_GIVEN;
    struct ptx_stage stage = {&member,
                              {32, 2, 1},
                              .is_specialised = true,
                              .unrolled = member.most_unrolled,
                              .constants = {(1U << member.words.count) - 1, {7, 32}}};
    struct ptx_group group = {{{{&stage}, 1, 1, PTX_ONE_EACH, 1}}, 1, .threads = 64};
    if (rl_stage_can_go_on(&stage))
        group = (struct ptx_group){{{{&stage}, 1, 3, PTX_SIDE_BY_SIDE, 2}}, 1, .threads = 256};
    require(rl_ptx_write_group(&group, &text) == REEL_OK);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text;
    struct ptx_module module;
    if (rl_ptx_clean(data, size, &text) != REEL_OK) return 0;
    require(rl_ptx_read(text, &module) == REEL_OK);
    free(text);
    for (size_t k = 0; k < module.kernel_count; k++) {
        const struct ptx_kernel *kernel = &module.kernels[k];
        require(kernel->declined || module.rewritten);
        write_group(&module.outline, kernel);
        for (uint32_t i = 0; i < kernel->variable_count; i++) require(kernel->variables[i] < module.variable_count);
    }
    if (!module.declined) check_printed(&module.outline);
    if (module.rewritten) check_rewritten(&module);
    if (!module.declined) read_some_kernels(&module, size);
    rl_ptx_free(&module);
    return 0;
}
