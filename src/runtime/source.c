/* From source text, an image or a file to a module. */
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "image/image.h"
#include "runtime/module.h"

static const char *const no_texts[] = {NULL};

struct flags {
    ARRAY(char *) list; /* NULL-terminated */
};

static void free_flags(struct flags *flags) {
    for (size_t i = 0; i < flags->list.count; i++) free(flags->list.items[i]);
    free(flags->list.items);
}

/* Joins "-I", "folder" and the like, so that a device sees each flag as one word. */
static reel_status join_flags(const char *const *given, struct flags *flags) {
    for (; *given; given++) {
        bool takes_next = !strcmp(*given, "-I") || !strcmp(*given, "-D") || !strcmp(*given, "-U");
        if (**given != '-') return FAIL(REEL_INVALID, "a compile flag begins with \"-\", but one is \"%s\"", *given);
        if (takes_next && !given[1]) return FAIL(REEL_INVALID, "the last compile flag, %s, needs a value", *given);
        struct text flag = {0};
        rl_text_print(&flag, "%s%s", *given, takes_next ? given[1] : "");
        given += takes_next;
        reel_status status = PUSH(flags->list, NULL);
        if (status != REEL_OK) free(flag.bytes.items);
        TRY(status);
        TRY(rl_text_finish(&flag, &flags->list.items[flags->list.count - 1]));
    }
    return PUSH(flags->list, NULL);
}

static reel_status check_size(size_t size) {
    if (size <= MAX_MODULE_BYTES) return REEL_OK;
    return FAIL(REEL_INVALID, "a module may have %d bytes, but this one has %zu", MAX_MODULE_BYTES, size);
}

/* Without the lock, as are the next two. */
static reel_status compile_text(struct device *device, struct source source, const reel_compile_options *options,
                                struct program **out) {
    size_t size = strlen(source.text);
    TRY(check_size(size));
    source.text = rl_skip_byte_order_mark(source.text, size);
    if (options && options->name) source.name = options->name;
    source.kernels = options && options->kernels ? options->kernels : no_texts;
    struct flags flags = {0};
    reel_status status = join_flags(options && options->flags ? options->flags : no_texts, &flags);
    source.flags = (const char *const *)flags.list.items;
    if (status == REEL_OK) status = device->calls->compile(device->backend, &source, out);
    free_flags(&flags);
    return status;
}

static reel_status load_image(struct device *device, const void *image, size_t size, struct program **out) {
    TRY(check_size(size));
    if (rl_image_kind(image, size) == IMAGE_SOURCE)
        return FAIL(REEL_INVALID,
                    "these %zu bytes are not PTX, a cubin or a fatbin; source goes to reel_module_compile", size);
    return device->calls->load(device->backend, image, size, out);
}

static reel_status take_file(struct device *device, const char *path, struct blob file,
                             const reel_compile_options *options, struct program **out) {
    if (rl_image_kind(file.bytes, file.size) != IMAGE_SOURCE) return load_image(device, file.bytes, file.size, out);
    TRY(rl_image_check_source(path, file.bytes, file.size));
    const char *slash = strrchr(path, '/');
    char *folder = slash ? rl_copy_text(path, MAX((size_t)(slash - path), (size_t)1)) : rl_copy_text(".", 1);
    if (!folder) return REEL_OUT_OF_MEMORY;
    reel_status status = compile_text(device, (struct source){file.bytes, path, folder, NULL, NULL}, options, out);
    free(folder);
    return status;
}

static reel_status open_file(struct device *device, const char *path, const reel_compile_options *options,
                             struct program **out) {
    struct blob file;
    TRY(rl_file_read(path, MAX_MODULE_BYTES, &file));
    reel_status status = take_file(device, path, file, options, out);
    free(file.bytes);
    return status;
}

static reel_status check_options(const reel_compile_options *options) {
    if (!options) return REEL_OK;
    if (options->name) TRY(rl_check_name("the name", options->name));
    return rl_check_reserved(options->reserved);
}

static reel_status compile(struct device *device, const char *source, const reel_compile_options *options,
                           reel_module *out) {
    struct program *program;
    NEED(source);
    NEED(out);
    TRY(check_options(options));
    rl_reap(device, false);
    TRY(UNLOCKED(device,
                 compile_text(device, (struct source){.text = source, .name = "source.cu"}, options, &program)));
    return rl_module_create(device, program, options ? options->name : NULL, out);
}

reel_status reel_module_compile(reel_device device, const char *source, const reel_compile_options *options,
                                reel_module *out) {
    CLEAR(out);
    RETURN_CALL(device.id, &rl_device_class, 0, compile(call.device, source, options, out));
}

static reel_status load(struct device *device, const void *image, size_t size, reel_module *out) {
    struct program *program;
    NEED(image);
    NEED(out);
    rl_reap(device, false);
    TRY(UNLOCKED(device, load_image(device, image, size, &program)));
    return rl_module_create(device, program, NULL, out);
}

reel_status reel_module_load(reel_device device, const void *image, size_t size, reel_module *out) {
    CLEAR(out);
    RETURN_CALL(device.id, &rl_device_class, 0, load(call.device, image, size, out));
}

static reel_status open_path(struct device *device, const char *path, const reel_compile_options *options,
                             reel_module *out) {
    struct program *program;
    NEED(path);
    NEED(out);
    TRY(check_options(options));
    rl_reap(device, false);
    TRY(UNLOCKED(device, open_file(device, path, options, &program)));
    return rl_module_create(device, program, options && options->name ? options->name : path, out);
}

reel_status reel_module_open(reel_device device, const char *path, const reel_compile_options *options,
                             reel_module *out) {
    CLEAR(out);
    RETURN_CALL(device.id, &rl_device_class, 0, open_path(call.device, path, options, out));
}
