/* From source text, an image or a file to a module. */
#include "ops/source.h"

#include "base/limits.h"
#include "base/text.h"
#include "image/image.h"
#include "ops/module.h"
#include "runtime/core/call.h"
#include "runtime/stream/reclaim.h"

static const char *const no_texts[] = {NULL};

void rl_source_free(struct prepared_source *prepared) {
    for (size_t i = 0; i < prepared->flags.count; i++) free(prepared->flags.items[i]);
    free(prepared->flags.items);
    free(prepared->folder);
    free(prepared->text);
}

/* Joins "-I", "folder" and the like, so that a device sees each flag as one word. */
static reel_status join_flags(const char *const *given, struct prepared_source *out) {
    for (; *given; given++) {
        bool takes_next = !strcmp(*given, "-I") || !strcmp(*given, "-D") || !strcmp(*given, "-U");
        if (**given != '-') return FAIL(REEL_INVALID, "a compile flag begins with \"-\", but one is \"%s\"", *given);
        if (takes_next && !given[1]) return FAIL(REEL_INVALID, "the last compile flag, %s, needs a value", *given);
        struct text flag = {0};
        if (strncmp(*given, "-I", 2) == 0) {
            const char *folder = takes_next ? given[1] : *given + 2;
            rl_text_print(&flag, "-I%s%s", rl_compiler_path_prefix(folder), folder);
        } else {
            rl_text_print(&flag, "%s%s", *given, takes_next ? given[1] : "");
        }
        given += takes_next;
        reel_status status = PUSH(out->flags, NULL);
        if (status != REEL_OK) free(flag.bytes.items);
        TRY(status);
        TRY(rl_text_finish(&flag, &out->flags.items[out->flags.count - 1]));
    }
    return PUSH(out->flags, NULL);
}

static reel_status check_size(size_t size) {
    if (size <= MAX_MODULE_BYTES) return REEL_OK;
    return FAIL(REEL_INVALID, "a module may have %d bytes, but this one has %zu", MAX_MODULE_BYTES, size);
}

reel_status rl_check_compile_options(const reel_compile_options *options) {
    if (!options) return REEL_OK;
    if (options->name) TRY(rl_check_name("the name", options->name));
    return rl_check_reserved(options->reserved);
}

static reel_status prepare_text(const char *text, const char *name, const reel_compile_options *options,
                                struct prepared_source *out) {
    size_t size = strlen(text);
    TRY(check_size(size));
    TRY(join_flags(options && options->flags ? options->flags : no_texts, out));
    /* NVRTC ends no line at a carriage return alone, so a first comment would swallow the whole source. */
    if (rl_find_bare_return(text)) {
        text = out->text = rl_copy_text(text, size);
        if (!text) return REEL_OUT_OF_MEMORY;
        rl_replace_bare_returns(out->text);
    }
    out->source = (struct source){.text = rl_skip_byte_order_mark(text, size),
                                  .name = options && options->name ? options->name : name,
                                  .folder = out->folder,
                                  .flags = (const char *const *)out->flags.items,
                                  .kernels = options && options->kernels ? options->kernels : no_texts};
    return REEL_OK;
}

reel_status rl_source_prepare_file(const char *path, struct blob file, const reel_compile_options *options,
                                   struct prepared_source *out) {
    TRY(rl_image_check_source(path, file.bytes, file.size));
    const char *slash = strrchr(path, '/');
    out->folder = slash ? rl_copy_text(path, MAX((size_t)(slash - path), (size_t)1)) : rl_copy_text(".", 1);
    return out->folder ? prepare_text(file.bytes, path, options, out) : REEL_OUT_OF_MEMORY;
}

static WITHOUT_LOCK reel_status compile_text(struct device *device, const char *text,
                                             const reel_compile_options *options, struct program **out) {
    struct prepared_source prepared = {0};
    reel_status status = prepare_text(text, "source.cu", options, &prepared);
    if (status == REEL_OK) status = device->calls->compile(device->backend, &prepared.source, out);
    rl_source_free(&prepared);
    return status;
}

static WITHOUT_LOCK reel_status load_image(struct device *device, const void *image, size_t size,
                                           struct program **out) {
    TRY(check_size(size));
    TRY(rl_image_check_linked(image, size));
    if (rl_image_kind(image, size) == IMAGE_SOURCE)
        return FAIL(REEL_INVALID,
                    "these %zu bytes are not PTX, a cubin or a fatbin; source goes to reel_module_compile", size);
    return device->calls->load(device->backend, image, size, out);
}

static WITHOUT_LOCK reel_status take_file(struct device *device, const char *path, struct blob file,
                                          const reel_compile_options *options, struct program **out) {
    if (rl_image_kind(file.bytes, file.size) != IMAGE_SOURCE) return load_image(device, file.bytes, file.size, out);
    struct prepared_source prepared = {0};
    reel_status status = rl_source_prepare_file(path, file, options, &prepared);
    if (status == REEL_OK) status = device->calls->compile(device->backend, &prepared.source, out);
    rl_source_free(&prepared);
    return status;
}

static WITHOUT_LOCK reel_status open_file(struct device *device, const char *path, const reel_compile_options *options,
                                          struct program **out) {
    struct blob file;
    TRY(rl_file_read(path, MAX_MODULE_BYTES, &file));
    reel_status status = take_file(device, path, file, options, out);
    free(file.bytes);
    return status;
}

/* Exactly one of the first three is set. */
struct module_input {
    const char *source, *path;
    const void *image;
    size_t size;
    const reel_compile_options *options; /* or NULL */
};

static WITHOUT_LOCK reel_status make_program(struct device *device, const struct module_input *input,
                                             struct program **out) {
    if (input->image) return load_image(device, input->image, input->size, out);
    if (input->path) return open_file(device, input->path, input->options, out);
    return compile_text(device, input->source, input->options, out);
}

/* `checked` is the status of the first argument. */
static UNLOCKS reel_status create(struct device *device, reel_status checked, struct module_input input,
                                  reel_module *out) {
    const char *name = input.options ? input.options->name : NULL;
    struct program *program;
    TRY(checked);
    TRY(NOT_NULL(out));
    TRY(rl_check_compile_options(input.options));
    rl_reclaim(device);
    reel_status status = UNLOCKED(device, make_program(device, &input, &program));
    if (status == REEL_OUT_OF_MEMORY) {
        rl_make_room(device, NULL);
        status = UNLOCKED(device, make_program(device, &input, &program));
    }
    return status == REEL_OK ? rl_module_create(device, program, name ? name : input.path, out) : status;
}

reel_status reel_module_compile(reel_device device, const char *source, const reel_compile_options *options,
                                reel_module *out) {
    struct module_input input = {.source = source, .options = options};
    CLEAR(out);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? create(self, NOT_NULL(source), input, out) : call.status);
}

reel_status reel_module_load(reel_device device, const void *image, size_t size, reel_module *out) {
    struct module_input input = {.image = image, .size = size};
    CLEAR(out);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? create(self, NOT_NULL(image), input, out) : call.status);
}

reel_status reel_module_open(reel_device device, const char *path, const reel_compile_options *options,
                             reel_module *out) {
    struct module_input input = {.path = path, .options = options};
    CLEAR(out);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? create(self, NOT_NULL(path), input, out) : call.status);
}
