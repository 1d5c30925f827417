/* Resolves the names of a body through its nested scopes. */
#include "ptx/parser.h"

static uint64_t key_of(uint64_t hash, uint32_t scope, bool is_numbered) {
    return rl_mix(hash, 2 * (uint64_t)scope + is_numbered);
}

static reel_status bind_name(struct ptx_parser *parser, struct ptx_binding binding) {
    uint64_t key = key_of(rl_span_hash(binding.name), binding.scope, binding.name_count);
    if (rl_map_find(&parser->names, key)) return rl_ptx_decline(parser, "it declares a name twice");
    /* The printer's name for it could be one of those. */
    if (binding.scope && parser->outline->has_reserved_names)
        return rl_ptx_decline(parser, "its module uses a name that Reel keeps for itself");
    TRY(rl_map_put(&parser->names, key, parser->bindings.count));
    return PUSH(parser->bindings, binding);
}

static const struct ptx_binding *find_in(const struct ptx_parser *parser, uint32_t scope, struct ptx_span name,
                                         bool is_numbered) {
    const struct map_entry *entry = rl_map_find(&parser->names, key_of(rl_span_hash(name), scope, is_numbered));
    if (!entry) return NULL;
    const struct ptx_binding *binding = &parser->bindings.items[entry->value];
    bool is_same = binding->scope == scope && (binding->name_count != 0) == is_numbered;
    return is_same && rl_spans_equal(binding->name, name) ? binding : NULL;
}

/* Gives the digits at the end of a name. */
static struct ptx_span number_in(struct ptx_span name) {
    const char *at = name.end;
    while (at > name.start && at[-1] >= '0' && at[-1] <= '9') at--;
    return (struct ptx_span){at, name.end};
}

static const struct ptx_binding *find_numbered(const struct ptx_parser *parser, uint32_t scope, struct ptx_span name) {
    struct ptx_span number = number_in(name);
    if (!rl_span_length(number)) return NULL;
    const struct ptx_binding *binding = find_in(parser, scope, (struct ptx_span){name.start, number.start}, true);
    return binding && rl_span_take_digits(&number) < binding->name_count ? binding : NULL;
}

static const struct ptx_binding *find(const struct ptx_parser *parser, uint32_t scope, struct ptx_span name) {
    for (; scope != PTX_NONE; scope = parser->parents.items[scope]) {
        const struct ptx_binding *binding = find_in(parser, scope, name, false);
        if (!binding) binding = find_numbered(parser, scope, name);
        if (binding) return binding;
    }
    return NULL;
}

static reel_status add_register(struct ptx_parser *parser, uint32_t scope, struct ptx_register added) {
    uint32_t index = (uint32_t)parser->body->registers.count;
    TRY(bind_name(parser,
                  (struct ptx_binding){.name = added.name, .scope = scope, .kind = PTX_REGISTER, .index = index}));
    return PUSH(parser->body->registers, added);
}

static reel_status declare_registers(struct ptx_parser *parser, const struct ptx_declaration *declaration,
                                     bool is_parameter) {
    struct ptx_register model = {declaration->name, declaration->element_type, declaration->width, is_parameter,
                                 parser->scope != 0};
    struct ptx_scanner tail = rl_scan(declaration->tail);
    bool is_numbered = rl_accept_mark(&tail, '<');
    if (is_numbered) rl_take(&tail), rl_take(&tail);
    TRY(rl_ptx_expect(model.type && tail.kind == PTX_TOKEN_END));
    if (!is_numbered) return add_register(parser, parser->scope, model);
    TRY(rl_ptx_expect(!rl_span_length(number_in(model.name))));
    if (!declaration->name_count) return REEL_OK;
    return bind_name(parser, (struct ptx_binding){model.name, parser->scope, PTX_REGISTER, PTX_NONE,
                                                  declaration->name_count, model});
}

reel_status rl_ptx_declare(struct ptx_parser *parser, const struct ptx_declaration *declaration, bool is_parameter) {
    struct ptx_body *body = parser->body;
    struct ptx_binding binding = {.name = declaration->name, .scope = parser->scope};
    if (is_parameter) TRY(PUSH(body->parameters, *declaration));
    if (declaration->space == PTX_REG) return declare_registers(parser, declaration, is_parameter);
    TRY(rl_ptx_expect(!declaration->name_count));
    if (!is_parameter) {
        TRY(PUSH(body->variables, *declaration));
        body->variables.items[body->variables.count - 1].is_nested = parser->scope != 0;
    }
    binding.kind = is_parameter ? PTX_PARAMETER : PTX_BODY_VARIABLE;
    binding.index = (uint32_t)(is_parameter ? body->parameters.count : body->variables.count) - 1;
    return bind_name(parser, binding);
}

reel_status rl_ptx_declare_label(struct ptx_parser *parser, struct ptx_span name, struct ptx_operand *out) {
    uint32_t index = (uint32_t)parser->body->labels.count;
    *out = (struct ptx_operand){.kind = PTX_LABEL, .index = parser->scope, .text = name};
    TRY(bind_name(parser,
                  (struct ptx_binding){.name = name, .scope = parser->scope, .kind = PTX_LABEL, .index = index}));
    return PUSH(parser->body->labels, (struct ptx_label){.name = name, .is_nested = parser->scope != 0});
}

static struct ptx_span without_selector(struct ptx_span text) {
    const char *dot = memchr(text.start, '.', rl_span_length(text));
    return (struct ptx_span){text.start, dot ? dot : text.end};
}

reel_status rl_ptx_resolve(struct ptx_parser *parser, struct ptx_span name, struct ptx_operand *out) {
    struct ptx_span bare = without_selector(name);
    const struct ptx_binding *binding = find(parser, parser->scope, bare);
    if (!binding || binding->kind == PTX_LABEL) {
        *out = (struct ptx_operand){.kind = PTX_LABEL, .index = parser->scope, .text = name};
        return REEL_OK;
    }
    *out = (struct ptx_operand){.kind = binding->kind, .index = binding->index, .text = {bare.end, name.end}};
    if (!binding->name_count) return rl_ptx_expect(binding->kind == PTX_REGISTER || bare.end == name.end);
    struct ptx_span number = number_in(bare);
    if (*number.start == '0' && rl_span_length(number) > 1)
        return rl_ptx_decline(parser, "it writes a register's number with a leading zero");
    struct ptx_register added = binding->model;
    added.name = bare;
    out->index = (uint32_t)parser->body->registers.count;
    return add_register(parser, binding->scope, added);
}

static enum ptx_special special_named(struct ptx_span name) {
    static const char *const names[] = {
        "%tid.x",   "%tid.y",   "%tid.z",    "%ntid.x",   "%ntid.y",   "%ntid.z", "%ctaid.x",
        "%ctaid.y", "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z", "%laneid",
    };
    enum ptx_special special = PTX_TID_X;
    while (special < PTX_OTHER_SPECIAL && !rl_span_is(name, names[special])) special++;
    return special;
}

static reel_status resolve_late(struct ptx_parser *parser, struct ptx_operand *operand) {
    struct ptx_span name = without_selector(operand->text);
    const struct ptx_binding *binding = find(parser, operand->index, name);
    uint32_t variable = rl_ptx_find_variable(parser->outline, name);
    uint32_t function = rl_ptx_find_function(parser->outline, name);
    if (binding) {
        /* The printer puts declarations first, which would give the name another meaning. */
        if (binding->kind != PTX_LABEL) return rl_ptx_decline(parser, "it uses a name before declaring it");
        operand->index = binding->index;
    } else if (variable != PTX_NONE) {
        operand->kind = PTX_MODULE_VARIABLE, operand->index = variable;
    } else if (function != PTX_NONE) {
        operand->kind = PTX_FUNCTION, operand->index = function;
    } else if (*name.start == '%') {
        operand->kind = PTX_SPECIAL, operand->index = special_named(operand->text);
        return rl_ptx_expect(!operand->has_offset);
    } else {
        /* Only in an unknown instruction is such a name written. There it may be a keyword. */
        if (!operand->is_written) return rl_ptx_decline(parser, "it uses a name that is not declared");
        *operand = (struct ptx_operand){.kind = PTX_TEXT, .text = operand->text};
        return REEL_OK;
    }
    return rl_ptx_expect(name.end == operand->text.end);
}

reel_status rl_ptx_resolve_rest(struct ptx_parser *parser) {
    for (size_t i = 0; i < parser->body->operands.count; i++)
        if (parser->body->operands.items[i].kind == PTX_LABEL)
            TRY(resolve_late(parser, &parser->body->operands.items[i]));
    return REEL_OK;
}
