/* The scenario is made of stages. A stage runs once for each N, with its Nth allocation or driver call failing, until
 * it has fewer than N. REEL_FAULTS_ON names the device: "cpu", "standin" (the default) or "gpu". */
#ifndef REEL_TESTS_FAULTS_SWEEP_H
#define REEL_TESTS_FAULTS_SWEEP_H

#include "base/error.h"
#include "cuda/rig.h"

enum target { ON_CPU, ON_STANDIN, ON_GPU };

/* Loads the target's driver, or skips the test. */
enum target use_target(void);

/* Made before the failures begin. */
struct scene {
    enum target target;
    reel_device device;
    reel_stream stream;
    reel_kernel add;   /* only if the stage asks for it */
    reel_buffer words; /* 64 of them, zeroed */
    uint64_t made[32]; /* released after the stage */
    size_t made_count;
};

enum needs {
    NEEDS_KERNEL = 1,
    NEEDS_CUDA = 2,
    NEEDS_FIRST_USE = 4, /* a new device for each N, in every mode */
    NEEDS_NO_DEVICE = 8,
    NEEDS_CHECK_MODE = 16,
    NEEDS_WHOLE_BUILTINS = 32, /* to fail the reading of their PTX; see builtins.h */
};

void sweep(void (*stage)(struct scene *scene), unsigned needs);

#define STAGE(name, needs)                                                                                             \
    static void stage_##name(struct scene *scene);                                                                     \
    TEST(name##_survives_every_failure) {                                                                              \
        sweep(stage_##name, needs);                                                                                    \
    }                                                                                                                  \
    static void stage_##name(struct scene *scene)

/* A stage may begin with a setup between disarm and arm, if another stage fails those calls. N counts from arm. */
void disarm(void);
void arm(void);

/* False for REEL_OK. Otherwise checks that the failure is the one injected and says so, and ends the injecting. */
bool failed_clearly(const char *file, int line, reel_status status);
/* Fails the test, and says which N it had come to. */
void expect(const char *file, int line, bool holds, const char *what);

#define EXPECT(condition) expect(__FILE__, __LINE__, condition, #condition)
/* For a call that cannot be made twice. */
#define ONCE(call) failed_clearly(__FILE__, __LINE__, call)
/* If the call fails, the same call must work afterwards. */
#define SURVIVE(call) (ONCE(call) ? EXPECT((call) == REEL_OK) : (void)0)
/* For a call that makes `handle`, which is 0 after a failure. */
#define MAKE(handle, call)                                                                                             \
    (ONCE(call) ? (EXPECT((handle).id == 0), EXPECT((call) == REEL_OK)) : (void)0,                                     \
     (void)(scene->made[scene->made_count++] = (handle).id))

uint32_t word_in(const struct scene *scene, reel_buffer buffer, size_t index);

/* words[to] = words[from] + amount */
static inline reel_status scene_add(const struct scene *scene, reel_stream stream, size_t to, size_t from,
                                    reel_arg amount) {
    return launch_add(stream, scene->add, word_of(scene->words, to), word_of(scene->words, from), amount);
}

#endif
