/* Loads a shared object from a file in memory, so that nothing stays behind if the process dies. */
#include "cpu/object.h"

#include "base/descriptor.h"
#include "base/fork.h"
#include "cpu/sanitizer.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Phdr) elf_segment;
typedef ElfW(Shdr) elf_section;
typedef ElfW(Sym) elf_symbol;

enum { PROC_PATH_BYTES = 256, DESCRIPTORS_PER_KEPT_FILE = 16 };

static atomic_size_t kept_files;

static reel_status cannot_load(const char *why) {
    return FAIL(errno == ENOMEM ? REEL_OUT_OF_MEMORY : REEL_IO_FAILED, "cannot load the compiled module: %s: %s", why,
                strerror(errno));
}

/* Debuggers and sanitizers read an object's symbols from its file, but the object runs without it. So files stay open
 * only while they take a small share of the descriptors that the process may have. */
static bool claim_kept_file(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (kept_files++ < limit.rlim_cur / DESCRIPTORS_PER_KEPT_FILE) return true;
    kept_files--;
    return false;
}

/* Writes a path to `file`. It holds the process's number, since "self" would mean something else to a debugger.
 *
 * The loader takes two objects with one path for the same, and descriptors' numbers come round again. So the path also
 * spells the file's inode number in binary, with "./" for 1 and "/" for 0, neither of which changes where it leads.
 *
 * `folder` is -1, or a descriptor of /proc/self/fd for the path to go through. Once that is closed the path leads
 * nowhere, so a debugger that attaches later does not read from a pipe that has taken the file's number. */
static reel_status name_file(int folder, int file, char path[PROC_PATH_BYTES]) {
    struct stat facts;
    if (fstat(file, &facts) != 0) return cannot_load("fstat");
    char process[24] = "";
    if (readlink("/proc/self", process, sizeof process - 1) < 0) strcpy(process, "self");
    char *end = path + sprintf(path, "/proc/%s/fd/", process);
    if (folder >= 0) end += sprintf(end, "%d/", folder);
    for (ino_t bits = facts.st_ino; bits; bits /= 2) end = stpcpy(end, bits % 2 ? "./" : "/");
    sprintf(end, "%d", file);
    return REEL_OK;
}

static reel_status load_file(struct shared_object *object, int folder, int file) {
    char path[PROC_PATH_BYTES];
    if (!rl_write_at(file, 0, object->image.bytes, object->image.size)) return cannot_load("write");
    TRY(name_file(folder, file, path));
    rl_forks_defer();
    rl_standard_streams_reserve();
    errno = 0;
    object->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    reel_status failure = errno == ENOMEM ? REEL_OUT_OF_MEMORY : REEL_COMPILE_FAILED;
    rl_standard_streams_release();
    rl_forks_allow();
    struct link_map *map;
    if (!object->handle || dlinfo(object->handle, RTLD_DI_LINKMAP, &map) != 0)
        return FAIL(failure, "cannot load the compiled module: %s", dlerror());
    object->base = (char *)map->l_addr; /* NOLINT(performance-no-int-to-ptr) */
    return REEL_OK;
}

static reel_status load(struct shared_object *object) {
    int file = rl_open_memory_file("reel-module");
    if (file < 0) return cannot_load("memfd_create");
    if (claim_kept_file()) {
        object->file = file;
        return load_file(object, -1, file);
    }
    int folder = rl_open_at(AT_FDCWD, "/proc/self/fd", O_PATH | O_DIRECTORY, 0);
    reel_status status = folder < 0 ? cannot_load("/proc/self/fd") : load_file(object, folder, file);
    if (folder >= 0) close(folder);
    close(file);
    return status;
}

/* With AddressSanitizer, clang counts a variable's red zone into its size. */
static size_t size_without_red_zone(char *address, size_t size) {
    char *zone = HAS_ASAN ? __asan_region_is_poisoned(address, size) : NULL;
    return zone ? (size_t)(zone - address) : size;
}

static reel_status read_table(struct shared_object *object, const elf_section *sections, const elf_section *table) {
    const char *image = object->image.bytes;
    const elf_header *header = (const elf_header *)image;
    const elf_symbol *entries = (const elf_symbol *)(image + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *entries; i++) {
        const elf_symbol *entry = &entries[i];
        int type = ELF64_ST_TYPE(entry->st_info);
        if (entry->st_shndx == SHN_UNDEF || entry->st_shndx >= header->e_shnum || entry->st_size == 0) continue;
        if (type != STT_FUNC && type != STT_OBJECT && type != STT_TLS) continue;
        struct object_symbol symbol = {
            .name = image + sections[table->sh_link].sh_offset + entry->st_name,
            .section = image + sections[header->e_shstrndx].sh_offset + sections[entry->st_shndx].sh_name,
            .kind = type == STT_FUNC  ? SYMBOL_FUNCTION
                    : type == STT_TLS ? SYMBOL_THREAD_DATA
                                      : SYMBOL_DATA,
            .address = type == STT_TLS ? NULL : object->base + entry->st_value,
            .size = entry->st_size,
        };
        if (symbol.kind == SYMBOL_DATA) symbol.size = size_without_red_zone(symbol.address, symbol.size);
        TRY(PUSH(object->symbols, symbol));
    }
    return REEL_OK;
}

/* The image is trusted: its code is about to run in this process. */
reel_status rl_object_open(struct blob image, struct shared_object *out) {
    *out = (struct shared_object){.image = image, .file = -1};
    TRY(load(out));
    const elf_header *header = (const elf_header *)image.bytes;
    const elf_section *sections = (const elf_section *)(image.bytes + header->e_shoff);
    for (size_t i = 0; i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB) return read_table(out, sections, &sections[i]);
    return FAIL(REEL_COMPILE_FAILED, "the C++ compiler stripped the module of its symbols");
}

void rl_object_close(struct shared_object *object) {
    rl_forks_defer();
    if (object->handle) dlclose(object->handle);
    rl_forks_allow();
    if (object->file >= 0) {
        close(object->file);
        kept_files--;
    }
    free(object->symbols.items);
    free(object->image.bytes);
}

reel_status rl_object_make_writable(const struct shared_object *object, const struct object_symbol *symbol) {
    const elf_header *header = (const elf_header *)object->image.bytes;
    const elf_segment *segments = (const elf_segment *)(object->image.bytes + header->e_phoff);
    size_t offset = (size_t)(symbol->address - object->base), into_page = offset % (size_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < header->e_phnum; i++) {
        const elf_segment *segment = &segments[i];
        if (segment->p_type != PT_LOAD || offset - segment->p_vaddr >= segment->p_memsz) continue;
        int access = PROT_READ | PROT_WRITE | (segment->p_flags & PF_X ? PROT_EXEC : 0);
        if (!(segment->p_flags & PF_W) && mprotect(symbol->address - into_page, into_page + symbol->size, access) != 0)
            return cannot_load("mprotect");
    }
    return REEL_OK;
}
