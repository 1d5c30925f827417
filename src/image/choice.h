/* Tells, from the entries' headers alone, which code of an image the driver may be running. */
#ifndef REEL_IMAGE_CHOICE_H
#define REEL_IMAGE_CHOICE_H

#include "image/entries.h"
#include "image/obstacles.h"

/* An entry of kind 0 is none. Plain PTX and a plain cubin count as one entry. */
struct entry_choice {
    struct fatbin_entry ptx, cubin;
    struct obstacle obstacle; /* if the running code is not sure to come from `ptx` */
};

/* REEL_INVALID if the image is damaged. */
reel_status rl_choose_entries(struct image image, struct code_target target, struct entry_choice *out);

#define NO_PTX                                                                                                         \
    ((struct obstacle){"its fatbin has no PTX of the architecture that its code was compiled for", EMBED_PTX})
#define ONLY_A_CUBIN                                                                                                   \
    ((struct obstacle){"it was loaded from a cubin, which has no PTX", "load it from PTX, or from a fatbin with PTX"})

#endif
