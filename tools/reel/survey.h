/* What this machine offers Reel, as plain data. In each text, empty means none. */
#ifndef REEL_COMMAND_SURVEY_H
#define REEL_COMMAND_SURVEY_H

#include <reel/reel.h>

enum { WORDS_BYTES = 1024, MOST_LIBRARIES = 16 };

struct device_facts {
    char spec[32];
    bool is_default;
    reel_device_info info;
    char problem[WORDS_BYTES];        /* why it does not open */
    char no_early_start[WORDS_BYTES]; /* why no kernel can start early */
};

struct survey {
    struct device_facts *devices; /* the GPUs, and then the CPU */
    size_t device_count;
    reel_dependency_info driver;
    reel_dependency_info libraries[MOST_LIBRARIES]; /* with the compilers */
    size_t library_count;
    char failure[WORDS_BYTES]; /* the first thing that is there but broken */
};

/* Gives false only for want of memory. Free `devices` afterwards, in either case. */
bool survey_take(struct survey *out);

#endif
