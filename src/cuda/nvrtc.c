/* A process may hold two NVRTCs: CUDA 12's for the GPUs that need it, and the newest for all else. */
#include "cuda/nvrtc.h"

#include "base/tool.h"
#include "base/utf8.h"
#include "cuda/flags.h"
#include "cuda/gpu.h"
#include "cuda/nvrtc_api.h"
#include "cuda/standard_headers.h"

#include <stdio.h>
#include <unistd.h>

#define IMPLICIT_HEADER "reel_implicit.h"

/* ---- Loading ---- */

static const struct library_symbol symbols[] = {
#define X(result, name, ...) {"nvrtc" #name, offsetof(struct nvrtc_api, name), false},
    NVRTC_FUNCTIONS(X)
#undef X
};

#define NVRTC_LIBRARY(api, ...)                                                                                        \
    {                                                                                                                  \
        .title = "NVRTC", .advice = "install the CUDA toolkit 12 or 13, or set CUDA_HOME to its folder",               \
        .variable = "REEL_NVRTC", .files = (const char *const[]){__VA_ARGS__, NULL}, .in_toolkit = true,               \
        .companion = "libnvrtc-builtins.so.*", .symbols = symbols, .symbol_count = COUNT_OF(symbols), .table = &(api), \
    }

static struct nvrtc_api newest_api, cuda_12_api;
struct library rl_nvrtc_library = NVRTC_LIBRARY(newest_api, "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so");
/* Without the unversioned name, which may be any toolkit's. */
static struct library cuda_12_library = NVRTC_LIBRARY(cuda_12_api, "libnvrtc.so.12");

/* A newer one is still better than none: the driver may take its cubins. */
reel_status rl_nvrtc_load(int compute_capability, int driver_version, const struct nvrtc **out) {
    static const struct nvrtc newest = {&rl_nvrtc_library, &newest_api}, of_cuda_12 = {&cuda_12_library, &cuda_12_api};
    bool uses_12 =
        rl_first_toolkit_file(compute_capability, driver_version) && rl_library_load(&cuda_12_library) == REEL_OK;
    if (!uses_12) TRY(rl_library_load(&rl_nvrtc_library));
    *out = uses_12 ? &of_cuda_12 : &newest;
    return REEL_OK;
}

static reel_status checked(const struct nvrtc *nvrtc, nvrtcResult result) {
    if (result == NVRTC_SUCCESS) return REEL_OK;
    return FAIL(result == NVRTC_ERROR_OUT_OF_MEMORY ? REEL_OUT_OF_MEMORY : REEL_DRIVER_FAILED, "NVRTC failed with %s",
                nvrtc->api->GetErrorString(result));
}

#define CALL(nvrtc, function, ...) checked(nvrtc, (nvrtc)->api->function(__VA_ARGS__))

/* The call fails only for a NULL argument. */
int rl_nvrtc_version(const struct nvrtc *nvrtc) {
    int major = 0, minor = 0;
    (void)nvrtc->api->Version(&major, &minor);
    return major * 1000 + minor * 10;
}

reel_status rl_nvrtc_choose_chip(const struct nvrtc *nvrtc, int compute_capability, int *out) {
    int count = 0, *known, version = rl_nvrtc_version(nvrtc);
    TRY(CALL(nvrtc, GetNumSupportedArchs, &count));
    TRY(NEW(known, (size_t)count));
    reel_status status = CALL(nvrtc, GetSupportedArchs, known);
    *out = 0;
    for (int i = 0; i < count; i++)
        if (known[i] <= compute_capability) *out = MAX(*out, known[i]);
    free(known);
    if (status != REEL_OK || *out) return status;
    return FAIL(REEL_UNSUPPORTED,
                "NVRTC %d.%d does not compile for compute capability %d.%d; set CUDA_HOME to an older toolkit",
                version / 1000, version % 1000 / 10, compute_capability / 10, compute_capability % 10);
}

/* The version leaves out the patch level, which the file shows. */
void rl_nvrtc_identify(const struct nvrtc *nvrtc, struct digester *digester) {
    int version = rl_nvrtc_version(nvrtc);
    rl_digest_add(digester, &version, sizeof version);
    rl_tool_identify(nvrtc->library->path, digester);
    rl_standard_headers_identify(digester);
}

/* ---- One program ---- */

struct nvrtc_run {
    const struct nvrtc *nvrtc;
    nvrtcProgram program;
    ARRAY(const char *) options;
};

static reel_status add_options(struct nvrtc_run *run, const char *const *options) {
    for (; *options; options++) TRY(PUSH(run->options, *options));
    return REEL_OK;
}

/* `given` are the options that may already hold these. */
static reel_status add_usual_options(struct nvrtc_run *run, const char *const *given) {
    int version = rl_nvrtc_version(run->nvrtc);
    if (!rl_has_flag(given, "-std", "--std")) TRY(PUSH(run->options, "-std=c++17"));
    /* The limit belongs to the whole process. */
    if (version >= 12000 && !rl_has_flag(given, "-modify-stack-limit", "--modify-stack-limit"))
        TRY(PUSH(run->options, "--modify-stack-limit=false"));
    /* NVRTC's own cache would start the driver, and keep a second copy. */
    if (version >= 12090 && !rl_has_flag(given, "-no-cache", "--no-cache")) TRY(PUSH(run->options, "--no-cache"));
    /* Only a failure's log is shown, and warnings would push the errors out of it. */
    return PUSH(run->options, "--disable-warnings");
}

static reel_status compile_program(const struct nvrtc_run *run) {
    const struct nvrtc *nvrtc = run->nvrtc;
    nvrtcResult result = nvrtc->api->CompileProgram(run->program, (int)run->options.count, run->options.items);
    if (result == NVRTC_SUCCESS || result == NVRTC_ERROR_OUT_OF_MEMORY) return checked(nvrtc, result);
    size_t size = 0;
    char *log;
    TRY(CALL(nvrtc, GetProgramLogSize, run->program, &size));
    TRY(NEW(log, size + 1));
    reel_status status = CALL(nvrtc, GetProgramLog, run->program, log);
    if (status == REEL_OK) status = FAIL(REEL_COMPILE_FAILED, "%s", *log ? log : nvrtc->api->GetErrorString(result));
    free(log);
    return status;
}

/* ---- Source to PTX ---- */

/* Flags such as -dlto leave none. */
static reel_status add_ptx(const struct nvrtc_run *run, struct text *product) {
    size_t size = 0;
    char *ptx;
    TRY(CALL(run->nvrtc, GetPTXSize, run->program, &size));
    TRY(NEW(ptx, size + 1));
    reel_status status = size ? CALL(run->nvrtc, GetPTX, run->program, ptx) : REEL_OK;
    if (status == REEL_OK) rl_text_add(product, ptx, strlen(ptx));
    free(ptx);
    return status;
}

static reel_status make_product(const struct nvrtc_run *run, const char *const *kernels, struct text *product) {
    for (const char *const *kernel = kernels; *kernel; kernel++)
        TRY(CALL(run->nvrtc, AddNameExpression, run->program, *kernel));
    TRY(compile_program(run));
    for (const char *const *kernel = kernels; *kernel; kernel++) {
        const char *symbol = NULL;
        if (run->nvrtc->api->GetLoweredName(run->program, *kernel, &symbol) != NVRTC_SUCCESS || !symbol)
            return FAIL(REEL_COMPILE_FAILED, "\"%s\" names no kernel", *kernel);
        rl_text_add(product, symbol, strlen(symbol) + 1);
    }
    return add_ptx(run, product);
}

static reel_status compile_once(struct nvrtc_run *run, const struct gpu_compilation *job, struct text *product) {
    const char *const name = IMPLICIT_HEADER, *const text = rl_implicit_header;
    TRY(CALL(run->nvrtc, CreateProgram, &run->program, job->source->text, job->path, 1, &text, &name));
    reel_status status = make_product(run, job->source->kernels, product);
    run->nvrtc->api->DestroyProgram(&run->program);
    return status;
}

/* A source that was written for NVRTC may give `ulong`, CUtensorMap or a word of cuda.h's a meaning of its own. The
 * errors of such a clash have many forms, so any refusal gets a second try. Its log lacks what the source may rightly
 * use, and is shown only if the first is about the clash. */
static reel_status compile_either_way(struct nvrtc_run *run, const struct gpu_compilation *job, struct text *product) {
    char first_log[MESSAGE_BYTES];
    reel_status status = compile_once(run, job, product);
    if (status != REEL_COMPILE_FAILED) return status;
    rl_utf8_copy(first_log, sizeof first_log, rl_cause());
    TRY(PUSH(run->options, "-D" FEWER_NAMES));
    status = compile_once(run, job, product);
    return status != REEL_COMPILE_FAILED || strstr(first_log, IMPLICIT_HEADER) ? status : FAIL(status, "%s", first_log);
}

/* The stand-ins come after the user's own folders, so that they hide nothing there. */
static reel_status gather_options(struct nvrtc_run *run, const struct gpu_compilation *job, const char *stand_ins,
                                  struct text *folder_flags) {
    const struct include_search *includes = &job->includes;
    TRY(PUSH(run->options, "--pre-include=" IMPLICIT_HEADER));
    for (const char *const *flag = job->source->flags; *flag; flag++)
        if (!rl_flag_value(*flag, "-I", "--include-path")) TRY(PUSH(run->options, *flag));
    if (job->chip) TRY(PUSH(run->options, job->target));
    for (size_t i = 0; i <= includes->folder_count; i++) {
        size_t own = includes->user_folder_count;
        rl_text_print(folder_flags, "-I%s%c", i == own ? stand_ins : includes->folders[i - (i > own)], '\0');
    }
    if (folder_flags->failed) return REEL_OUT_OF_MEMORY;
    for (size_t at = 0; at < folder_flags->bytes.count; at += strlen(folder_flags->bytes.items + at) + 1)
        TRY(PUSH(run->options, folder_flags->bytes.items + at));
    return add_usual_options(run, job->source->flags);
}

static reel_status write_stand_ins(const struct include_search *includes, const struct work_folder *folder) {
    char path[PATH_MAX];
    for (size_t i = includes->user_folder_count; i < includes->folder_count; i++)
        if (snprintf(path, sizeof path, "%s/cuda.h", includes->folders[i]) < PATH_MAX && access(path, R_OK) == 0)
            return rl_standard_headers_write(folder, path);
    return rl_standard_headers_write(folder, NULL);
}

reel_status rl_nvrtc_compile(const struct nvrtc *nvrtc, const struct gpu_compilation *job, struct text *product) {
    struct nvrtc_run run = {.nvrtc = nvrtc};
    struct text folder_flags = {0};
    struct work_folder stand_ins;
    TRY(rl_work_folder_make(false, &stand_ins));
    reel_status status = write_stand_ins(&job->includes, &stand_ins);
    if (status == REEL_OK) status = gather_options(&run, job, stand_ins.path, &folder_flags);
    if (status == REEL_OK) status = compile_either_way(&run, job, product);
    rl_work_folder_remove(&stand_ins);
    free(folder_flags.bytes.items);
    free(run.options.items);
    return status;
}

/* ---- PTX to a cubin ---- */

static reel_status make_cubin(struct nvrtc_run *run, bool is_for_debugging, const char *const *flags,
                              struct blob *out) {
    struct blob cubin = {0};
    TRY(add_options(run, flags));
    TRY(add_usual_options(run, flags));
    if (is_for_debugging) TRY(PUSH(run->options, "--ptxas-options=-O0"));
    TRY(compile_program(run));
    TRY(CALL(run->nvrtc, GetCUBINSize, run->program, &cubin.size));
    TRY(NEW(cubin.bytes, cubin.size + 1));
    reel_status status = CALL(run->nvrtc, GetCUBIN, run->program, cubin.bytes);
    if (status == REEL_OK)
        *out = cubin;
    else
        free(cubin.bytes);
    return status;
}

/* NVRTC takes only C++, but hands inline PTX to its assembler as it stands. It drops an asm statement outside a
 * function, so this one closes its function, gives the module, and opens another function. Nothing calls either, and
 * the cubin has neither. */
reel_status rl_nvrtc_assemble(const struct nvrtc *nvrtc, struct target_directive head, const char *const *flags,
                              struct blob *out) {
    struct nvrtc_run run = {.nvrtc = nvrtc};
    struct text text = {0};
    char *source;
    rl_text_print(&text, "extern \"C\" __device__ __attribute__((used)) void __reel_before() { asm volatile(R\"ptx(");
    rl_text_print(&text, "ret; }\n%s\n.func __reel_after() {)ptx\"); }\n", head.rest);
    TRY(rl_text_finish(&text, &source));
    reel_status status = CALL(nvrtc, CreateProgram, &run.program, source, "ptx.cu", 0, NULL, NULL);
    free(source);
    TRY(status);
    status = make_cubin(&run, head.is_for_debugging, flags, out);
    nvrtc->api->DestroyProgram(&run.program);
    free(run.options.items);
    return status;
}
