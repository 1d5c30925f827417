/* The program and the libraries that it has loaded, and the fatbins in them. */
#ifndef REEL_IMAGE_OBJECTS_H
#define REEL_IMAGE_OBJECTS_H

#include "image/fatbin.h"
#include "image/parts.h"

#include <link.h>

/* How many objects the process has ever loaded and unloaded. */
struct load_counts {
    uint64_t loads, unloads;
};

struct load_counts rl_load_counts(void);

struct loaded_object {
    char *path;   /* empty for the program */
    void *handle; /* keeps a library loaded */
    uintptr_t base;
    const Elf64_Phdr *segments; /* NULL if it could not be kept loaded, and then it must not be read */
    size_t segment_count;
};

struct loaded_objects {
    ARRAY(struct loaded_object) list;
    struct load_counts counts; /* among lists with the same `unloads`, the same `segments` mean the same object */
};

/* Keeps every object loaded until the release, which must follow also after a failure. Both take the dynamic loader's
 * lock, so hold no lock that a library's constructor could want. */
reel_status rl_objects_hold(struct loaded_objects *out);
void rl_objects_release(struct loaded_objects *objects);

struct embedded_fatbin {
    struct image image;
    bool is_linked; /* from relocatable device code */
};

struct object_contents {
    ARRAY(struct embedded_fatbin) fatbins;
    /* .rodata and .lrodata, which have the name of each kernel that the object registers. */
    struct bytes constants, large_constants;
    bool is_unlisted; /* its file is gone or replaced, so it may have more fatbins */
};

/* Free `fatbins.items`, also after a failure. */
reel_status rl_object_read(const struct loaded_object *object, struct object_contents *out);

/* False only if the object cannot register a kernel of that name. */
bool rl_object_may_register(const struct loaded_object *object, const struct object_contents *contents,
                            const char *symbol);

#endif
