/* Sections are not loaded, so their places come from the object's file. That may have been replaced since, so every
 * address is held against the loaded segments before it is read. */
#include "image/objects.h"

#include "base/descriptor.h"
#include "base/fork.h"
#include "image/entries.h"

#include <dlfcn.h>
#include <limits.h>
#include <unistd.h>

static int note_counts(struct dl_phdr_info *info, size_t size, void *out) {
    (void)size;
    *(struct load_counts *)out = (struct load_counts){info->dlpi_adds, info->dlpi_subs};
    return 1;
}

struct load_counts rl_load_counts(void) {
    struct load_counts counts = {0};
    dl_iterate_phdr(note_counts, &counts);
    return counts;
}

static int note_path(struct dl_phdr_info *info, size_t size, void *context) {
    struct loaded_objects *objects = context;
    (void)size;
    objects->counts.loads = info->dlpi_adds;
    if (RESERVE(objects->list, objects->list.count + 1) != REEL_OK) return 1;
    char *path = rl_copy_text(info->dlpi_name, strlen(info->dlpi_name));
    if (path) objects->list.items[objects->list.count++] = (struct loaded_object){.path = path};
    return !path;
}

static int note_segments(struct dl_phdr_info *info, size_t size, void *context) {
    struct loaded_objects *objects = context;
    (void)size;
    objects->counts.unloads = info->dlpi_subs;
    for (size_t i = 0; i < objects->list.count; i++) {
        struct loaded_object *object = &objects->list.items[i];
        if (object->segments || (*object->path && !object->handle) || strcmp(object->path, info->dlpi_name) != 0)
            continue;
        object->base = info->dlpi_addr;
        object->segments = info->dlpi_phdr;
        object->segment_count = info->dlpi_phnum;
        break;
    }
    return 0;
}

/* dlopen may not be called from inside dl_iterate_phdr, and until it has returned a library may be unloaded or not yet
 * relocated. So the addresses come from a second pass. */
reel_status rl_objects_hold(struct loaded_objects *out) {
    *out = (struct loaded_objects){0};
    rl_forks_defer();
    bool failed = dl_iterate_phdr(note_path, out);
    for (size_t i = 0; !failed && i < out->list.count; i++) {
        struct loaded_object *object = &out->list.items[i];
        if (*object->path) object->handle = dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD);
    }
    dl_iterate_phdr(note_segments, out);
    rl_forks_allow();
    return failed ? REEL_OUT_OF_MEMORY : REEL_OK;
}

void rl_objects_release(struct loaded_objects *objects) {
    rl_forks_defer();
    for (size_t i = 0; i < objects->list.count; i++) {
        if (objects->list.items[i].handle) dlclose(objects->list.items[i].handle);
        free(objects->list.items[i].path);
    }
    rl_forks_allow();
    free(objects->list.items);
}

static struct bytes segment_bytes(const struct loaded_object *object, const Elf64_Phdr *segment) {
    bool is_readable = segment->p_type == PT_LOAD && (segment->p_flags & PF_R);
    return (struct bytes){(const char *)(object->base + segment->p_vaddr), is_readable ? segment->p_filesz : 0};
}

/* The bytes from `address` to the end of its segment, or none. */
static struct bytes loaded_from(const struct loaded_object *object, uintptr_t address) {
    for (size_t i = 0; i < object->segment_count; i++) {
        struct bytes segment = segment_bytes(object, &object->segments[i]);
        size_t offset = address - (uintptr_t)segment.start;
        if (offset < segment.size) return (struct bytes){segment.start + offset, segment.size - offset};
    }
    return (struct bytes){"", 0};
}

static bool read_at(int file, uint64_t offset, void *out, size_t size) {
    return offset <= INT64_MAX && pread(file, out, size, (off_t)offset) == (ssize_t)size;
}

static bool is_file_of(const struct loaded_object *object, int file, const Elf64_Ehdr *header) {
    for (size_t i = 0; i < object->segment_count; i++) {
        Elf64_Phdr segment;
        if (!read_at(file, header->e_phoff + i * sizeof segment, &segment, sizeof segment)) return false;
        if (memcmp(&segment, &object->segments[i], sizeof segment) != 0) return false;
    }
    return true;
}

static bool find_sections(const struct loaded_object *object, int file, struct bytes *wrappers,
                          struct object_contents *contents) {
    Elf64_Ehdr header;
    Elf64_Shdr names, section;
    if (!read_at(file, 0, &header, sizeof header) || !is_file_of(object, file, &header) || !header.e_shnum)
        return false;
    if (!read_at(file, header.e_shoff + header.e_shstrndx * sizeof names, &names, sizeof names)) return false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        char name[sizeof ".nvFatBinSegment" + 1] = "";
        if (!read_at(file, header.e_shoff + i * sizeof section, &section, sizeof section)) return false;
        if (section.sh_type != SHT_PROGBITS || !(section.sh_flags & SHF_ALLOC)) continue;
        if (!read_at(file, names.sh_offset + section.sh_name, name, sizeof name - 1)) return false;
        struct bytes content = loaded_from(object, object->base + section.sh_addr);
        content.size = MIN(content.size, section.sh_size);
        if (strcmp(name, ".nvFatBinSegment") == 0) *wrappers = content;
        if (strcmp(name, ".rodata") == 0) contents->constants = content;
        if (strcmp(name, ".lrodata") == 0) contents->large_constants = content;
    }
    return true;
}

static reel_status add_fatbin(const struct loaded_object *object, const char *at, struct object_contents *contents) {
    struct fatbin_wrapper wrapper;
    memcpy(&wrapper, at, sizeof wrapper);
    struct bytes file = loaded_from(object, (uintptr_t)wrapper.fatbin);
    if (memcmp(at, WRAPPER_MAGIC, sizeof wrapper.magic) != 0 || !rl_opens_with(file, FATBIN_MAGIC)) {
        contents->is_unlisted = true;
        return REEL_OK;
    }
    /* The fatbin's header says where it ends, and is held against the end of the segment. */
    struct embedded_fatbin fatbin = {{file.start, file.size}, wrapper.version != WRAPPER_OF_ONE_FILE};
    return PUSH(contents->fatbins, fatbin);
}

reel_status rl_object_read(const struct loaded_object *object, struct object_contents *out) {
    struct bytes wrappers = {0};
    *out = (struct object_contents){0};
    int file = rl_open_at(AT_FDCWD, *object->path ? object->path : "/proc/self/exe", O_RDONLY | O_NONBLOCK, 0);
    out->is_unlisted = file < 0 || !find_sections(object, file, &wrappers, out);
    if (file >= 0) close(file);
    for (size_t at = 0; at + sizeof(struct fatbin_wrapper) <= wrappers.size; at += sizeof(struct fatbin_wrapper))
        TRY(add_fatbin(object, wrappers.start + at, out));
    return REEL_OK;
}

/* Horspool's search. In a program that is built with AddressSanitizer, memmem would report the gaps between constants.
 */
__attribute__((no_sanitize("address", "thread"))) static bool contains(struct bytes whole, const char *part,
                                                                       size_t size) {
    size_t shifts[UCHAR_MAX + 1];
    for (size_t i = 0; i < COUNT_OF(shifts); i++) shifts[i] = size;
    for (size_t i = 0; i + 1 < size; i++) shifts[(unsigned char)part[i]] = size - 1 - i;
    for (size_t at = 0; at + size <= whole.size; at += shifts[(unsigned char)whole.start[at + size - 1]]) {
        size_t same = 0;
        while (same < size && whole.start[at + same] == part[same]) same++;
        if (same == size) return true;
    }
    return false;
}

static bool segments_contain(const struct loaded_object *object, const char *part, size_t size) {
    for (size_t i = 0; i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        if (!(segment->p_flags & PF_W) && contains(segment_bytes(object, segment), part, size)) return true;
    }
    return false;
}

/* The linker may store a name as the end of a longer one, so only the NUL behind it is certain. */
bool rl_object_may_register(const struct loaded_object *object, const struct object_contents *contents,
                            const char *symbol) {
    size_t size = strlen(symbol) + 1;
    if (contents->constants.size && !contents->is_unlisted)
        return contains(contents->constants, symbol, size) || contains(contents->large_constants, symbol, size);
    return segments_contain(object, symbol, size) && segments_contain(object, FATBIN_MAGIC, strlen(FATBIN_MAGIC));
}
