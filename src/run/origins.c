/* Keeps the images that have PTX. Without memory a load is not noted, and its kernels only run as they are. */
#include "run/origins.h"

#include "base/file.h"
#include "base/limits.h"
#include "run/real.h"

struct origin_record {
    struct module_origin origin;
    void *copy; /* of the image, or NULL */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map records;   /* by handle */
static struct map libraries; /* by the handles of their modules */

static bool may_change_code(struct jit_options options) {
    for (unsigned i = 0; i < options.count; i++) {
        CUjit_option name = options.names[i];
        bool is_log = name >= CU_JIT_WALL_TIME && name <= CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES;
        if (!is_log && name != CU_JIT_LOG_VERBOSE && name != CU_JIT_GENERATE_LINE_INFO) return true;
    }
    return false;
}

void rl_forget_origin(void *handle) {
    pthread_mutex_lock(&lock);
    struct origin_record *record = rl_map_pointer(rl_map_get(&records, (uintptr_t)handle));
    rl_map_remove(&records, (uintptr_t)handle);
    rl_map_remove(&libraries, (uintptr_t)handle);
    pthread_mutex_unlock(&lock);
    if (record) free(record->copy);
    free(record);
}

/* A context that is destroyed unloads its modules without a call, so the handle may have an old record. */
static void add_record(struct origin_record record) {
    struct origin_record *kept;
    rl_forget_origin(record.origin.handle);
    pthread_mutex_lock(&lock);
    bool is_kept =
        NEW(kept, 1) == REEL_OK && rl_map_put(&records, (uintptr_t)record.origin.handle, (uintptr_t)kept) == REEL_OK;
    if (is_kept) *kept = record;
    pthread_mutex_unlock(&lock);
    if (is_kept) return;
    free(record.copy);
    free(kept);
}

static const struct obstacle odd_options = {"it was loaded with options for the driver's assembler",
                                            "load it with none but those for logs"};

void rl_note_image(void *handle, const void *image, struct jit_options options) {
    struct origin_record record = {.origin = {handle, .obstacle = odd_options}};
    bool is_static = false;
    if (!may_change_code(options)) record.origin.image = rl_image_measure(image, &is_static, &record.origin.obstacle);
    if (record.origin.image.size && !is_static) {
        record.origin.image.bytes = record.copy = rl_copy_text(record.origin.image.bytes, record.origin.image.size);
        if (!record.copy) record.origin = (struct module_origin){handle, .obstacle = {"the host had no memory", NULL}};
    }
    add_record(record);
}

void rl_note_file(void *handle, const char *path, struct jit_options options) {
    struct origin_record record = {.origin = {handle, .obstacle = odd_options}};
    struct blob file = {0};
    if (!may_change_code(options)) {
        record.origin.obstacle = (struct obstacle){"the file that it was loaded from cannot be read", NULL};
        if (rl_file_read(path, MAX_MODULE_BYTES, &file) == REEL_OK)
            record.origin.image = (struct image){record.copy = file.bytes, file.size};
    }
    add_record(record);
}

void rl_note_module_of(CUlibrary library, CUmodule module) {
    rl_forget_origin(module);
    pthread_mutex_lock(&lock);
    (void)rl_map_put(&libraries, (uintptr_t)module, (uintptr_t)library);
    pthread_mutex_unlock(&lock);
}

/* Drivers have this call from CUDA 12.5 on. */
static CUresult (*get_library)(CUlibrary *out, CUkernel kernel);

__attribute__((constructor)) static void find_get_library(void) {
    (void)rl_find_real_function("cuKernelGetLibrary", &get_library);
}

static CUlibrary library_of(CUkernel kernel) {
    CUlibrary library = NULL;
    return kernel && get_library && get_library(&library, kernel) == CUDA_SUCCESS ? library : NULL;
}

void rl_find_origin(const struct foreign_kernel *kernel, struct module_origin *out) {
    uint64_t handle = (uintptr_t)library_of(kernel->handle);
    pthread_mutex_lock(&lock);
    if (!handle) handle = rl_map_get(&libraries, (uintptr_t)kernel->module);
    if (!rl_map_find(&records, handle) && rl_map_find(&records, (uintptr_t)kernel->module))
        handle = (uintptr_t)kernel->module;
    const struct origin_record *record = rl_map_pointer(rl_map_get(&records, handle));
    *out = record
               ? record->origin
               : (struct module_origin){rl_map_pointer(handle), .obstacle = {"Reel did not see it being loaded", NULL}};
    pthread_mutex_unlock(&lock);
}
