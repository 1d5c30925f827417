/* Answers cuGetProcAddress with the hooks. */
#include "base/heap.h"
#include "run/hooks.h"
#include "run/real.h"
#include "run/settings.h"

#include <pthread.h>

enum { NEWEST_KNOWN_VERSION = 13000, FOR_PER_THREAD_STREAM = 2 };

struct hook {
    const char *name;
    int version;
    bool is_per_thread;
    enum newer_form newer;
    void (*function)(void);
};

static const struct hook hooks[] = {
#define X(symbol, name, version, is_per_thread, newer, ...)                                                            \
    {"cu" #name, version, is_per_thread, newer, (void (*)(void))(symbol)},
    HOOKS(X)
#undef X
};

/* ---- Functions on executables that are newer than Reel ---- */

/* It passes on as many words as any call on an executable is likely to take. */
typedef CUresult (*exec_function)(CUgraphExec exec, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

#define SLOTS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)

static void *unknown_functions[8];

#define X(slot)                                                                                                        \
    static CUresult call_unknown_##slot(CUgraphExec exec, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,          \
                                        uintptr_t e) {                                                                 \
        exec_function real;                                                                                            \
        memcpy(&real, &unknown_functions[slot], sizeof real);                                                          \
        rl_stop_following(exec);                                                                                       \
        return real(exec, a, b, c, d, e);                                                                              \
    }
SLOTS(X)
#undef X

static const char too_new[] = "the program may use a call of the driver that is newer than Reel";

static void wrap_unknown(void **function) {
#define X(slot) call_unknown_##slot,
    static const exec_function wrappers[] = {SLOTS(X)};
#undef X
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    size_t slot = 0;
    pthread_mutex_lock(&lock);
    while (slot < COUNT_OF(wrappers) && unknown_functions[slot] && unknown_functions[slot] != *function) slot++;
    if (slot < COUNT_OF(wrappers)) {
        unknown_functions[slot] = *function;
        memcpy(function, &wrappers[slot], sizeof *function);
    } else {
        rl_run.why_off = too_new;
    }
    pthread_mutex_unlock(&lock);
}

/* ---- cuGetProcAddress ---- */

/* The list has each function's forms from the oldest on, and the one for the per-thread stream behind the other. */
static const struct hook *find_hook(const char *name, int version, cuuint64_t flags) {
    const struct hook *found = NULL;
    for (const struct hook *hook = hooks; hook < hooks + COUNT_OF(hooks); hook++)
        if (hook->version <= version && (!hook->is_per_thread || flags & FOR_PER_THREAD_STREAM) &&
            strcmp(hook->name, name) == 0)
            found = hook;
    return found;
}

static bool is_same_form(const struct hook *hook, const void *function, int version, cuuint64_t flags) {
    void *known = NULL;
    return version <= NEWEST_KNOWN_VERSION ||
           (rl_real.cuGetProcAddress_v2(hook->name, &known, hook->version, flags, NULL) == CUDA_SUCCESS &&
            known == function);
}

static bool may_change_executable(const char *name) {
    return strncmp(name, "cuGraphExec", strlen("cuGraphExec")) == 0 && !strstr(name, "Get");
}

static CUresult substitute(CUresult result, const char *name, void **function, int version, cuuint64_t flags) {
    if (result != CUDA_SUCCESS || !*function) return result;
    const struct hook *hook = find_hook(name, version, flags);
    if (hook && is_same_form(hook, *function, version, flags))
        memcpy(function, &hook->function, sizeof *function);
    else if (hook ? hook->newer == HAND_BACK : may_change_executable(name))
        wrap_unknown(function);
    else if (hook && hook->newer == TURN_OFF)
        rl_run.why_off = too_new;
    return result;
}

CUresult cuGetProcAddress(const char *name, void **out, int version, cuuint64_t flags) {
    return substitute(rl_real.cuGetProcAddress(name, out, version, flags), name, out, version, flags);
}

CUresult cuGetProcAddress_v2(const char *name, void **out, int version, cuuint64_t flags, void *out_result) {
    return substitute(rl_real.cuGetProcAddress_v2(name, out, version, flags, out_result), name, out, version, flags);
}
