/* A tuner stands between a graph's launches and patches and its executable. Once the graph has been launched often, it
 * tries rewritten plans one at a time, each in turns with the best so far over the user's own launches:
 *
 *     watch for changes -> prepare a candidate (a thread) -> load and build it -> time both -> keep the faster
 *                          ^------------------------------------------------------------------------'
 *
 * All but the preparing happens inside launches. The first plan always stays, and serves at once when a change breaks
 * what a rewritten one relies on. One thread at a time launches or patches; any may ask for the report. */
#ifndef REEL_CUDA_TUNING_TUNER_H
#define REEL_CUDA_TUNING_TUNER_H

#include "cuda/context.h"
#include "plan/rewrite/rewriting.h"

/* What the graph's owner does for the tuner. `built` is what `build` gave, or NULL for the first plan. */
struct tuned_calls {
    reel_status (*build)(void *owner, const struct rewriting *rewriting, const struct lowered *lowered,
                         void **out_built, size_t *out_bytes);
    reel_status (*patch)(void *owner, void *built, size_t index, const struct op *op, const struct node *node);
    void (*destroy)(void *built);
};

/* Where a launch or an upload goes. */
struct launch_target {
    CUstream stream;
    reel_status (*launch)(struct launch_target *self, void *built);
};

#define WHY_EXPORTED "the program has taken its native handles"

struct tuner;

reel_status rl_tuner_create(struct gpu *gpu, const struct tuned_calls *calls, void *owner, struct tuner **out);
/* It waits for no thread, and takes NULL too. The context is current. */
void rl_tuner_destroy(struct tuner *tuner);

/* Takes the place of patching the first plan. */
reel_status rl_tuner_patch(struct tuner *tuner, size_t index, const struct op *op, const struct node *node);
/* The caller orders it behind the graph's last launch, whichever plan that had. */
reel_status rl_tuner_launch(struct tuner *tuner, struct tuned_launch *launch, struct launch_target *target);
/* From the next launch on, the first plan serves for good. Any thread may call it. `why` is static text. */
void rl_tuner_stop(struct tuner *tuner, const char *why);
/* Free the outcomes afterwards. Without `with_outcomes` it cannot fail. */
reel_status rl_tuner_report(struct tuner *tuner, bool with_outcomes, struct tuning_report *out);

#endif
