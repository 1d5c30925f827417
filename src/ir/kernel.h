/* A loaded module and its kernels as plain data. A device makes them, as the first member of its own structs, and
 * they never change. */
#ifndef REEL_IR_KERNEL_H
#define REEL_IR_KERNEL_H

#include <reel/status.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum value_type {
    VALUE_ANY,     /* a struct, or the image does not show the type */
    VALUE_INTEGER, /* in PTX, pointers too */
    VALUE_FLOAT,
    VALUE_POINTER,
};

struct parameter {
    uint32_t offset, size; /* within the op's bytes */
    enum value_type type;
};

/* What a kernel's code demands of a launch. An extent that is all 0 is free. */
struct required_shape {
    uint32_t block[3], cluster[3];
    bool grid_counts_clusters; /* for the driver, as with __block_size__. An op's grid always counts blocks */
};

struct kernel {
    const char *symbol; /* as linked, so perhaps mangled */
    const char *name;   /* for people: as listed in reel_compile_options.kernels, else qualified, without arguments */
    const struct parameter *parameters;
    uint32_t parameter_count, parameter_bytes;
    const uint32_t *variables; /* which of its program's variables it may touch */
    uint32_t variable_count;
    uint32_t registers, static_shared_bytes, max_block_threads, best_block_threads;
    const char *declined;         /* why it cannot start early, as in "it reads a texture"; NULL if it can */
    const char *remedy;           /* what its author can do about that, or NULL */
    uint32_t early_block_threads; /* the largest block with which it can */
    bool may_keep_wait;           /* it has its own griddepcontrol.wait, and its early copy can do without Reel's */
    bool has_own_trigger;         /* it has griddepcontrol.launch_dependents */
    struct ptx_code *code;        /* NULL without PTX */
    struct required_shape required;
    uint32_t max_cluster_blocks; /* 0 if only a launch tells */
    bool may_overflow_stack;     /* the assembler cannot tell how much it needs, as with recursion */
};

struct variable {
    const char *symbol, *name; /* as for a kernel */
    void *address;
    size_t size;
    bool constant; /* kernels only read it */
};

struct program {
    const struct kernel **kernels;
    size_t kernel_count;
    const struct variable *variables; /* without the compiler's own tables */
    size_t variable_count;
    bool opaque; /* it may have variables that are not listed, and any kernel may touch any of them */
};

/* `name`, with the template arguments of `symbol` if it shows none. Free it; NULL when out of memory. */
char *rl_readable_name(const char *name, const char *symbol);
/* These give an index. `title` names the program in a failure. */
reel_status rl_find_kernel(const struct program *program, const char *title, const char *name, size_t *out);
reel_status rl_find_variable(const struct program *program, const char *title, const char *name, size_t *out);

#endif
