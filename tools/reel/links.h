/* The folder of symbolic links through which the loader finds Reel's library in the driver's place. */
#ifndef REEL_COMMAND_LINKS_H
#define REEL_COMMAND_LINKS_H

#include <limits.h>
#include <stdbool.h>

struct link_folder {
    char path[PATH_MAX];
    char problem[PATH_MAX + 256]; /* why it could not be made */
};

/* Makes the folder for these two absolute paths, or finds it made. Several commands may do so at once. */
bool make_link_folder(const char *library, const char *driver, struct link_folder *out);

#endif
