/* What a kernel takes and touches, and what Reel finds on this machine.
 * None of these calls blocks or is recorded by a capture, unless it says so. */
#ifndef REEL_INSPECT_H
#define REEL_INSPECT_H

#include "module.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum reel_parameter_type {
    REEL_PARAMETER_BYTES = 0, /* a struct, or a value whose type the module does not show */
    REEL_PARAMETER_INTEGER,   /* on a GPU also a pointer, since PTX does not tell them apart */
    REEL_PARAMETER_FLOAT,
    REEL_PARAMETER_POINTER, /* only on the CPU device */
} reel_parameter_type;

typedef enum reel_parameter_access {
    REEL_ACCESS_NONE = 0,
    REEL_ACCESS_READ = 1,
    REEL_ACCESS_WRITE = 2,
    REEL_ACCESS_READ_WRITE = 3,
} reel_parameter_access;

typedef struct reel_parameter {
    reel_parameter_type type;
    /* What some launch may do to memory through it, or through a pointer among its fields. If the kernel is
     * `untraced`, this is only what was traced, and the kernel may do more to the same memory. Where Reel has no PTX,
     * it is REEL_ACCESS_READ_WRITE for each parameter of 8 bytes or more that is not known to be a float. */
    reel_parameter_access access;
    uint32_t offset, size; /* in bytes, within the kernel's arguments */
    uint64_t reserved[4];
} reel_parameter;

typedef struct reel_kernel_description {
    const char *name, *symbol; /* as people write it, and as it is linked */
    const reel_parameter *parameters;
    size_t parameter_count;
    const char *untraced;       /* NULL, or why some access has no parameter or module variable behind it */
    const char *no_early_start; /* NULL, or why it cannot start early */
    uint64_t reserved[4];
} reel_kernel_description;

typedef enum reel_file_kind { REEL_FILE_SOURCE = 0, REEL_FILE_PTX, REEL_FILE_CUBIN, REEL_FILE_FATBIN } reel_file_kind;

typedef struct reel_file_description {
    reel_file_kind kind;
    const reel_kernel_description *kernels;
    size_t kernel_count;
    uint64_t reserved[4];
} reel_file_description;

/* Describes a loaded kernel. The first call for a kernel may take milliseconds, to analyse its PTX.
 * The description and all that it points to are one allocation, which is yours to free(). */
reel_status reel_kernel_describe(reel_kernel kernel, reel_kernel_description **out);
/* Describes each kernel of a file that reel_module_open takes, without a device. The result is yours to free(), as
 * above. PTX needs nothing, and source needs NVRTC; both are read as for an sm_90. From a parameter that is aligned
 * to more than 16 bytes on, a GPU may use other offsets. A cubin, a fatbin or PTX that Reel cannot read is loaded on
 * the first GPU, which may block for running kernels, and is REEL_NOT_FOUND without one. `options` may be NULL. */
reel_status reel_file_describe(const char *path, const reel_compile_options *options, reel_file_description **out);

/* The driver, a library or a compiler that Reel loads or runs when it is first needed. */
typedef struct reel_dependency_info {
    const char *name, *purpose; /* as in "cuBLAS" and "GEMM on a GPU". Static text */
    char path[4096];            /* empty if it is missing */
    char problem[1024];         /* empty if it is usable; otherwise why not, and what to install */
    int version;                /* the driver's, as in 12040; 0 if it is not known, and for the others */
    uint64_t reserved[4];
} reel_dependency_info;

/* Loads a dependency as the first GPU would, which may take seconds, and says what it found. To find it missing is no
 * failure. Index 0 is the driver, and one past the last is REEL_NOT_FOUND. */
reel_status reel_dependency_get_info(size_t index, reel_dependency_info *out);

#ifdef __cplusplus
}
#endif

#endif
