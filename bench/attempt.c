/* Attempts, nested on each thread. */
#include "attempt.h"

#include "totals.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct deferred {
    void (*undo)(void *thing);
    void *thing;
    struct deferred *earlier;
};

static _Thread_local struct deferred *latest;
static _Thread_local jmp_buf *way_out;
static _Thread_local char cause[1000];

static bool survives(void (*body)(void *user), void *user) {
    jmp_buf here, *outer = way_out;
    if (setjmp(here)) {
        way_out = outer;
        return false;
    }
    way_out = &here;
    body(user);
    way_out = outer;
    return true;
}

bool attempt(const char *name, void (*body)(void *user), void *user) {
    const struct deferred *before = latest;
    bool survived = survives(body, user);
    if (!survived) {
        printf("  FAILED %s: %s\n", name, cause);
        totals->failures++;
    }
    while (latest != before) {
        struct deferred last = *latest;
        free(latest);
        latest = last.earlier;
        last.undo(last.thing);
    }
    return survived;
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments); /* NOLINT(clang-analyzer-valist.Uninitialized) */
    va_end(arguments);
    longjmp(*way_out, 1);
}

void must(reel_status status) {
    if (status) fail("%s: %s", reel_status_name(status), reel_error());
}

void defer(void (*undo)(void *thing), void *thing) {
    struct deferred *next = malloc(sizeof *next);
    if (!next) {
        undo(thing);
        fail("out of memory");
    }
    *next = (struct deferred){undo, thing, latest};
    latest = next;
}

void *allocate(size_t size) {
    void *memory = calloc(1, size);
    if (!memory) fail("no memory for %zu bytes", size);
    defer(free, memory);
    return memory;
}

static void release(void *id) {
    reel_release(*(uint64_t *)id);
}

void own(uint64_t id) {
    uint64_t *kept = allocate(sizeof id);
    *kept = id;
    defer(release, kept);
}
