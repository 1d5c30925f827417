/* Whole files. */
#include "base/file.h"

#include "base/descriptor.h"
#include "base/text.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static reel_status refused(const char *action, const char *path) {
    int code = errno;
    return FAIL(code == ENOENT ? REEL_NOT_FOUND : REEL_IO_FAILED, "cannot %s \"%s\": %s", action, path, strerror(code));
}

static reel_status read_all(int file, const char *path, size_t limit, struct text *text) {
    struct stat facts;
    bool too_long = fstat(file, &facts) == 0 && facts.st_size > 0 && (size_t)facts.st_size > limit;
    while (!too_long && !text->failed) {
        char chunk[16384];
        ssize_t got = read(file, chunk, sizeof chunk);
        if (got == 0) break;
        if (got < 0 && errno != EINTR) return refused("read", path);
        if (got < 0) continue;
        too_long = text->bytes.count + (size_t)got > limit;
        if (!too_long) rl_text_add(text, chunk, (size_t)got);
    }
    return too_long ? FAIL(REEL_INVALID, "\"%s\" is longer than the limit of %zu bytes", path, limit) : REEL_OK;
}

reel_status rl_file_read(const char *path, size_t limit, struct blob *out) {
    *out = (struct blob){0};
    int file = rl_open_at(AT_FDCWD, path, O_RDONLY, 0);
    if (file < 0) return refused("open", path);
    struct text text = {0};
    reel_status status = read_all(file, path, limit, &text);
    close(file);
    if (status != REEL_OK) {
        free(text.bytes.items);
        return status;
    }
    size_t size = text.bytes.count;
    TRY(rl_text_finish(&text, &out->bytes));
    out->size = size;
    return REEL_OK;
}

bool rl_write_at(int file, size_t offset, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t put = pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (put <= 0 && !(put < 0 && errno == EINTR)) return false;
        if (put > 0) done += (size_t)put;
    }
    return true;
}

reel_status rl_file_write(const char *path, const void *bytes, size_t size) {
    int file = rl_open_at(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (file < 0) return refused("create", path);
    reel_status status = rl_write_at(file, 0, bytes, size) ? REEL_OK : refused("write", path);
    if (close(file) != 0 && status == REEL_OK) status = refused("write", path);
    return status;
}

/* "@x" stands for the words in the file x, "-x" is a flag, and "=x" and "$SYSROOTx" lie under the system root. */
const char *rl_compiler_path_prefix(const char *path) {
    return *path && strchr("@-=$", *path) ? "./" : "";
}
