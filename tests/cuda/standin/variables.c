/* The .global and .const variables of the stand-in's modules. Each declaration starts a line. */
#include "parts.h"

#include <ctype.h>
#include <stdio.h>

static const char *skip_blanks(const char *at) {
    return at + strspn(at, " \t");
}

static bool take(const char **at, const char *word) {
    if (strncmp(*at, word, strlen(word)) != 0) return false;
    *at = skip_blanks(*at + strlen(word));
    return true;
}

/* Reads numbers only: an address stays 0. Without `to`, it counts the items. */
static size_t read_values(const char *at, unsigned char *to, size_t item_size, size_t size) {
    size_t count = 0;
    for (; *at && *at != ';'; at += strcspn(at, ",;"), count++) {
        at += strspn(at, "=,{ \t\n");
        bool is_float = at[0] == '0' && at[1] && strchr("fFdD", at[1]);
        uint64_t value = is_float ? strtoull(at + 2, NULL, 16) : strtoull(at, NULL, 0);
        if (to && (count + 1) * item_size <= size) memcpy(to + count * item_size, &value, MIN(item_size, sizeof value));
    }
    return count;
}

/* As in ".align 4 .b8 table[8] = {1, 2};", with ".attribute(.managed)" or ".v4" among the directives. */
static void read_variable(CUmodule module, const char *at) {
    size_t item_size = 1, count = 1;
    for (; *at == '.' || isdigit((unsigned char)*at); at = skip_blanks(at + strcspn(at, " \t\n"))) {
        if (at[0] != '.' || !isdigit((unsigned char)at[2])) continue;
        if (at[1] == 'v') count = strtoul(at + 2, NULL, 10);
        if (at[1] != 'v') item_size = strtoul(at + 2, NULL, 10) / 8;
    }
    struct standin_variable *variable = zeroed(sizeof *variable);
    size_t length = strcspn(at, "[=; \t");
    snprintf(variable->name, sizeof variable->name, "%.*s", (int)length, at);
    for (at = skip_blanks(at + length); *at == '['; at = skip_blanks(strchr(at, ']') + 1))
        count *= at[1] == ']' ? read_values(strchr(at, '='), NULL, 0, 0) : strtoul(at + 1, NULL, 10);
    variable->size = count * item_size;
    variable->address = allocate_variable(variable->size);
    if (*at == '=') read_values(at, variable->address, item_size, variable->size);
    variable->next = module->variables;
    module->variables = variable;
}

void read_variables(CUmodule module, const char *text) {
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += strspn(line, " \t\n");
        if (*line != '.') continue;
        if (!take(&line, ".visible") && !take(&line, ".weak")) take(&line, ".common");
        if (take(&line, ".global") || take(&line, ".const")) read_variable(module, line);
    }
}

void free_variables(CUmodule module) {
    for (struct standin_variable *variable = module->variables, *next; variable; variable = next) {
        next = variable->next;
        free_variable(variable->address);
        free(variable);
    }
}

CUresult cuModuleGetGlobal(CUdeviceptr *out, size_t *out_size, CUmodule module, const char *name) {
    ENTER();
    for (const struct standin_variable *variable = module->variables; variable; variable = variable->next) {
        if (strcmp(variable->name, name) != 0) continue;
        if (out) *out = (uintptr_t)variable->address;
        if (out_size) *out_size = variable->size;
        return CUDA_SUCCESS;
    }
    return CUDA_ERROR_NOT_FOUND;
}
