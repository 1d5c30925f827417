/* Follows #include and __has_include without preprocessing. It may list too much, and never too little. */
#include "cuda/includes.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <sys/stat.h>

static int compare_text(const void *left, const void *right) {
    return strcmp(left, right);
}

/* Gives the set's own copy of `text` if that is new to it. */
static char *remember(struct include_search *search, const char *text) {
    if (tfind(text, &search->seen, compare_text)) return NULL;
    char *copy = rl_copy_text(text, strlen(text));
    if (copy && tsearch(copy, &search->seen, compare_text)) return copy;
    free(copy);
    search->incomplete = true;
    return NULL;
}

/* The length of the folder in `path`, with its slash. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

void rl_includes_add(struct include_search *search, const char *path) {
    char *copy = remember(search, path);
    if (copy && PUSH(search->paths, copy) != REEL_OK) search->incomplete = true;
}

static void add_path(struct include_search *search, const char *folder, int length, const char *name, int name_length) {
    char path[PATH_MAX];
    const char *slash = length && folder[length - 1] != '/' ? "/" : "";
    if (snprintf(path, sizeof path, "%.*s%s%.*s", length, folder, slash, name_length, name) < PATH_MAX)
        rl_includes_add(search, path);
}

static const char *skip_blanks(const char *next) {
    for (;;) {
        next += strspn(next, " \t\f\v");
        const char *end = next[0] == '/' && next[1] == '*' ? strstr(next + 2, "*/") : NULL;
        if (!end) return next;
        next = end + 2;
    }
}

/* False if no quoted or bracketed name stands at `next`. */
static bool add_candidates(struct include_search *search, const char *next, const char *includer) {
    if (*next != '"' && *next != '<') return false;
    const char *name = next + 1;
    int length = (int)MIN(strcspn(name, *next == '"' ? "\"\n" : ">\n"), (size_t)PATH_MAX);
    if (*name == '/') {
        add_path(search, "", 0, name, length);
        return true;
    }
    if (*next == '"') add_path(search, includer, folder_length(includer), name, length);
    for (size_t i = 0; i < search->folder_count; i++)
        add_path(search, search->folders[i], (int)strlen(search->folders[i]), name, length);
    return true;
}

static const char *skip_word(const char *next, const char *word) {
    return strncmp(next, word, strlen(word)) == 0 ? next + strlen(word) : next;
}

/* Tells a directive from the words "#include this" in the middle of a comment. */
static bool starts_line(const char *text, const char *at) {
    while (at > text && strchr(" \t\f\v", at[-1])) at--;
    return at == text || strchr("\r\n\xbf", at[-1]) || (at - text >= 2 && at[-1] == '/' && at[-2] == '*');
}

/* False if a macro names a file. */
static bool scan(struct include_search *search, const char *text, const char *path) {
    bool plain = true;
    for (const char *at = text; (at = strpbrk(at, "#%")); at++) {
        if (*at == '%' && at[1] != ':') continue;
        const char *word = skip_blanks(at + (*at == '%' ? 2 : 1)), *end = skip_word(word, "include");
        if (end != word && !add_candidates(search, skip_blanks(skip_word(end, "_next")), path) && starts_line(text, at))
            plain = false;
    }
    for (const char *at = text; (at = strstr(at, "__has_include"));) {
        at = skip_blanks(skip_word(at + strlen("__has_include"), "_next"));
        if (*at == '(' && !add_candidates(search, skip_blanks(at + 1), path)) plain = false;
    }
    return plain;
}

/* Joins continued lines, and keeps a NUL from hiding what follows it. */
static char *spliced(const char *text, size_t size) {
    char *copy = rl_allocate(size + 1, 1), *next = copy;
    for (size_t i = 0; copy && i < size; i++) {
        size_t after = i + 1 + (text[i] == '\\' && text[i + 1] == '\r');
        if (text[i] == '\\' && text[after] == '\n')
            i = after;
        else
            *next++ = (char)(text[i] ? text[i] : ' ');
    }
    return copy;
}

/* The toolkit's own macros only name files of the toolkit, which change together with the rest. */
static bool in_toolkit(const struct include_search *search, const char *path) {
    for (size_t i = search->user_folder_count; i < search->folder_count; i++) {
        const char *rest = skip_word(path, search->folders[i]);
        if (rest != path && *rest == '/') return true;
    }
    return false;
}

static void scan_file(struct include_search *search, const char *text, size_t size, const char *path) {
    char *joined = spliced(text, size);
    if (!joined || (!scan(search, joined, path) && !in_toolkit(search, path))) search->incomplete = true;
    free(joined);
}

/* Through "..", one file has endless paths. Its folder counts too, as a link may show it in several. */
static bool is_new_file(struct include_search *search, const char *path) {
    char text[PATH_MAX + 1];
    snprintf(text, sizeof text, "%.*s.", folder_length(path), path);
    struct stat file, folder;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || stat(text, &folder) != 0) return false;
    snprintf(text, sizeof text, "\n%jx %jx %jx", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
             (uintmax_t)folder.st_ino);
    return remember(search, text) != NULL;
}

void rl_includes_follow(struct include_search *search, const char *text, const char *path) {
    size_t next = search->paths.count;
    scan_file(search, text, strlen(text), path);
    for (; next < search->paths.count; next++) {
        const char *found = search->paths.items[next];
        if (!is_new_file(search, found)) continue;
        struct blob content;
        if (rl_file_read(found, MAX_MODULE_BYTES, &content) != REEL_OK) {
            search->incomplete = true;
            continue;
        }
        if (!search->with_bare_returns && rl_find_bare_return(content.bytes) && !in_toolkit(search, found))
            search->with_bare_returns = found;
        rl_replace_bare_returns(content.bytes);
        scan_file(search, content.bytes, content.size, found);
        free(content.bytes);
    }
}

void rl_includes_free(struct include_search *search) {
    tdestroy(search->seen, free);
    free(search->paths.items);
}
