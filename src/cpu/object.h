/* A shared object that is loaded from memory, and its symbols. Each load has its own copy of the data. */
#ifndef REEL_CPU_OBJECT_H
#define REEL_CPU_OBJECT_H

#include "base/file.h"
#include "base/heap.h"

struct object_symbol {
    const char *name, *section;
    enum { SYMBOL_FUNCTION, SYMBOL_DATA, SYMBOL_THREAD_DATA } kind;
    char *address; /* NULL for thread data */
    size_t size;
};

struct shared_object {
    struct blob image; /* the symbols' names point into it */
    void *handle;
    int file; /* open for debuggers to read, or -1 */
    char *base;
    ARRAY(struct object_symbol) symbols; /* the local ones too */
};

/* Takes the image. Close the object after a failure too. */
reel_status rl_object_open(struct blob image, struct shared_object *out);
void rl_object_close(struct shared_object *object);
/* Lets the host write to data that the compiler took for read-only, as it may on a GPU. */
reel_status rl_object_make_writable(const struct shared_object *object, const struct object_symbol *symbol);

#endif
