/* The threads of a block. The module runs them as a plain loop until one has to wait. That thread stays on the host
 * thread's stack, the later ones become fibers, and they take turns in an order that is the same on every run. */
#include "cpu/block.h"

#include "base/clock.h"
#include "base/heap.h"
#include "cpu/fiber.h"
#include "cpu/sanitizer.h"

#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <sys/mman.h>

enum {
    LANES = 32,
    SHARED_ALIGNMENT = 1024,
    MAX_SLEEP_NS = 1000000,   /* CUDA's own */
    WORTH_A_TIMER_NS = 20000, /* the system would overshoot a shorter sleep several times */
    /* CUDA's bound on a thread's local memory, and room for calls. The odd part spreads the stacks over the cache's
     * sets. They have no guard pages between them, as the system allows too few mappings for that. */
    STACK_BYTES = (512 + 64) * 1024 + 5 * 64,
};

#define FOR_EACH(lane, lanes)                                                                                          \
    for (uint32_t lane##s_left = (lanes), lane;                                                                        \
         lane##s_left && ((lane) = (uint32_t)__builtin_ctz(lane##s_left), true); lane##s_left &= lane##s_left - 1)

struct thread {
    struct fiber fiber;
    struct thread *next;
    unsigned long long value, result;
    uint32_t mask, source_lane;
    enum rl_meeting meeting;
};

struct thread_queue {
    struct thread *first, *last;
};

/* Sets of lanes. */
struct warp {
    uint32_t live, at_barrier, meeting, asking_active;
    uint32_t yielded, polling; /* once, and more often, since a lane last asked who is active */
};

struct kernel_failure {
    enum { NO_FAILURE, TRAPPED, DEADLOCKED, OUTSIDE_MASK, NO_STACKS } kind;
    unsigned thread, line;
    const char *assertion, *file;
};

/* What one host thread needs to run blocks. */
struct block_runner {
    struct rl_launch launch;
    const struct rl_entry *entry;
    unsigned thread_count, live;
    struct thread *home, *current; /* `home` is NULL while the block is a plain loop */
    struct thread_queue ready, at_barrier;
    struct rl_tally arrived, passed; /* at the next barrier, and at the last */
    struct kernel_failure failure;
    unsigned rests; /* how often the host thread has given up its processor */
    jmp_buf escape;
    char *stacks;
    size_t stack_count, usable_shared_bytes;
    struct warp warps[MAX_BLOCK_THREADS / LANES];
    struct thread threads[MAX_BLOCK_THREADS];
    char shared[CPU_MAX_SHARED_BYTES + SHARED_ALIGNMENT];
};

static _Thread_local struct block_runner *own_runner;

ON_FIBERS static void append(struct thread_queue *line, struct thread *thread) {
    thread->next = NULL;
    *(line->first ? &line->last->next : &line->first) = thread;
    line->last = thread;
}

/* Those who were waiting go first, while their stacks are still in the cache. */
ON_FIBERS static void wake(struct block_runner *runner, struct thread_queue woken) {
    if (!runner->ready.first) runner->ready.last = woken.last;
    woken.last->next = runner->ready.first;
    runner->ready.first = woken.first;
}

ON_FIBERS static unsigned rank_of(const struct block_runner *runner, const struct thread *thread) {
    return (unsigned)(thread - runner->threads);
}

/* A failure leaves the kernel from the host thread's own stack. */
ON_FIBERS static void switch_to(struct block_runner *runner, struct thread *next) {
    struct thread *self = runner->current;
    runner->current = next;
    if (next != self) rl_fiber_switch(&self->fiber, &next->fiber);
    if (runner->failure.kind != NO_FAILURE) longjmp(runner->escape, 1);
}

ON_FIBERS _Noreturn static void give_up(struct block_runner *runner, struct kernel_failure failure) {
    runner->failure = failure;
    if (runner->home) switch_to(runner, runner->home);
    longjmp(runner->escape, 1);
}

ON_FIBERS static void run_next(struct block_runner *runner) {
    struct thread *next = runner->ready.first;
    if (next)
        runner->ready.first = next->next;
    else if (runner->live == 0)
        next = runner->home;
    else
        give_up(runner, (struct kernel_failure){.kind = DEADLOCKED});
    switch_to(runner, next);
}

ON_FIBERS static void open_barrier_if_full(struct block_runner *runner) {
    if (runner->live == 0 || runner->arrived.threads < runner->live) return;
    for (unsigned warp = 0; warp * LANES < runner->thread_count; warp++) runner->warps[warp].at_barrier = 0;
    runner->passed = runner->arrived;
    runner->arrived = (struct rl_tally){0};
    wake(runner, runner->at_barrier);
    runner->at_barrier.first = NULL;
}

ON_FIBERS static uint32_t lanes_with(const struct thread *lanes, uint32_t group, unsigned long long value) {
    uint32_t found = 0;
    FOR_EACH (lane, group) found |= (uint32_t)(lanes[lane].value == value) << lane;
    return found;
}

/* Gives each lane of `group` its result, and lets them go on. */
ON_FIBERS static void end_meeting(struct block_runner *runner, unsigned warp, uint32_t group, enum rl_meeting meeting) {
    struct thread *lanes = runner->threads + warp * LANES;
    uint32_t ballot = meeting == RL_BALLOT ? group & ~lanes_with(lanes, group, 0) : 0;
    struct thread_queue woken = {0};
    FOR_EACH (lane, group) {
        struct thread *thread = &lanes[lane];
        if (meeting == RL_SHUFFLE)
            thread->result = group >> thread->source_lane & 1 ? lanes[thread->source_lane].value : 0;
        else
            thread->result = meeting == RL_BALLOT ? ballot : lanes_with(lanes, group, thread->value);
        append(&woken, thread);
    }
    runner->warps[warp].meeting &= ~group;
    runner->warps[warp].asking_active &= ~group;
    if (woken.first) wake(runner, woken);
}

ON_FIBERS static void end_meeting_if_full(struct block_runner *runner, unsigned rank) {
    const struct warp *warp = &runner->warps[rank / LANES];
    const struct thread *host = &runner->threads[rank], *lanes = host - rank % LANES;
    uint32_t group = host->mask & warp->live;
    if (group & ~warp->meeting) return;
    FOR_EACH (lane, group)
        if ((lanes[lane].mask & warp->live) != group || lanes[lane].meeting != host->meeting) return;
    end_meeting(runner, rank / LANES, group, host->meeting);
}

/* The current thread has begun to wait, polls, or has ended. A lane that polls may be waiting for those that ask. */
ON_FIBERS static void step_aside(struct block_runner *runner, unsigned rank) {
    const struct warp *warp = &runner->warps[rank / LANES];
    uint32_t running = warp->live & ~(warp->asking_active | warp->meeting | warp->at_barrier | warp->polling);
    if (warp->asking_active && !running) end_meeting(runner, rank / LANES, warp->asking_active, RL_ACTIVE);
    run_next(runner);
}

/* Nobody waits for a thread that has returned. For the home thread this comes back when the block is done. */
ON_FIBERS static void end_thread(struct rl_launch *launch) {
    struct block_runner *runner = (struct block_runner *)launch;
    unsigned rank = rank_of(runner, runner->current);
    struct warp *warp = &runner->warps[rank / LANES];
    runner->live--;
    warp->live &= ~(1U << rank % LANES);
    FOR_EACH (lane, warp->meeting)
        if (warp->meeting >> lane & 1) end_meeting_if_full(runner, rank - rank % LANES + lane);
    open_barrier_if_full(runner);
    step_aside(runner, rank);
    runner->home = NULL;
}

ON_FIBERS static void fiber_main(void) {
    struct block_runner *runner = own_runner;
    rl_fiber_begin(&runner->home->fiber);
    runner->entry->run_thread(runner->launch.arguments, rank_of(runner, runner->current));
    end_thread(&runner->launch);
}

static void free_stacks(struct block_runner *runner) {
    if (runner->stacks) munmap(runner->stacks, runner->stack_count * STACK_BYTES);
    runner->stacks = NULL;
    runner->stack_count = 0;
}

/* Address space only: a page costs memory once a kernel touches it. */
static bool reserve_stacks(struct block_runner *runner, size_t count) {
    if (count <= runner->stack_count) return true;
    free_stacks(runner);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
    void *stacks = mmap(NULL, count * STACK_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (stacks == MAP_FAILED) return false;
    madvise(stacks, count * STACK_BYTES, MADV_NOHUGEPAGE);
    runner->stacks = stacks;
    runner->stack_count = count;
    return true;
}

/* The threads before `rank` have returned. */
ON_FIBERS static void make_fibers(struct block_runner *runner, unsigned rank) {
    if (!reserve_stacks(runner, runner->thread_count - 1)) give_up(runner, (struct kernel_failure){.kind = NO_STACKS});
    runner->home = runner->current = &runner->threads[rank];
    runner->home->fiber.stack = NULL;
    runner->live = runner->thread_count - rank;
    runner->ready = runner->at_barrier = (struct thread_queue){0};
    runner->arrived = (struct rl_tally){0};
    memset(runner->warps, 0, sizeof runner->warps);
    for (unsigned later = rank; later < runner->thread_count; later++) {
        runner->warps[later / LANES].live |= 1U << later % LANES;
        if (later == rank) continue;
        char *stack = runner->stacks + (size_t)(later - 1) * STACK_BYTES;
        rl_fiber_prepare(&runner->threads[later].fiber, stack, STACK_BYTES, fiber_main);
        append(&runner->ready, &runner->threads[later]);
    }
}

ON_FIBERS static struct block_runner *with_fibers(struct rl_launch *launch, unsigned rank) {
    struct block_runner *runner = (struct block_runner *)launch;
    if (!runner->home) make_fibers(runner, rank);
    return runner;
}

ON_FIBERS static struct rl_tally barrier(struct rl_launch *launch, unsigned rank, int vote) {
    struct block_runner *runner = with_fibers(launch, rank);
    runner->arrived.threads++;
    runner->arrived.votes += vote != 0;
    runner->warps[rank / LANES].at_barrier |= 1U << rank % LANES;
    append(&runner->at_barrier, runner->current);
    open_barrier_if_full(runner);
    step_aside(runner, rank);
    return runner->passed;
}

ON_FIBERS static unsigned long long meet(struct rl_launch *launch, unsigned rank, enum rl_meeting meeting,
                                         unsigned mask, unsigned long long value, unsigned source_lane) {
    struct block_runner *runner = with_fibers(launch, rank);
    struct thread *self = runner->current;
    struct warp *warp = &runner->warps[rank / LANES];
    uint32_t own_lane = 1U << rank % LANES;
    self->meeting = meeting;
    self->mask = mask;
    self->value = value;
    self->source_lane = source_lane % LANES;
    if (!(mask & own_lane)) give_up(runner, (struct kernel_failure){.kind = OUTSIDE_MASK, .thread = rank});
    if (meeting == RL_ACTIVE) {
        warp->asking_active |= own_lane;
        warp->yielded = warp->polling = 0;
    } else {
        warp->meeting |= own_lane;
        end_meeting_if_full(runner, rank);
    }
    step_aside(runner, rank);
    return self->result;
}

ON_FIBERS static void yield(struct rl_launch *launch, unsigned rank) {
    struct block_runner *runner = with_fibers(launch, rank);
    struct warp *warp = &runner->warps[rank / LANES];
    uint32_t own_lane = 1U << rank % LANES;
    warp->polling |= warp->yielded & own_lane;
    warp->yielded |= own_lane;
    append(&runner->ready, runner->current);
    step_aside(runner, rank);
}

/* The rest of the block runs first, so threads that sleep at the same time share one rest of the host thread. */
ON_FIBERS static void sleep_for(struct rl_launch *launch, unsigned rank, unsigned nanoseconds) {
    struct block_runner *runner = (struct block_runner *)launch;
    uint64_t deadline = rl_deadline(MIN(nanoseconds, (unsigned)MAX_SLEEP_NS));
    unsigned rests = runner->rests;
    yield(launch, rank);
    for (uint64_t now; (now = rl_now_ns()) < deadline || runner->rests == rests; runner->rests++) {
        if (now + WORTH_A_TIMER_NS <= deadline)
            nanosleep(&(struct timespec){.tv_nsec = (long)(deadline - now)}, NULL);
        else
            sched_yield();
    }
}

ON_FIBERS static void fail(struct rl_launch *launch, unsigned rank, const char *assertion, const char *file,
                           unsigned line) {
    give_up((struct block_runner *)launch, (struct kernel_failure){TRAPPED, rank, line, assertion, file});
}

static unsigned long long now_ns(void) {
    return rl_now_ns();
}

/* A barrier alone cannot deadlock, so some lane is in a meeting. */
static unsigned first_in_meeting(const struct block_runner *runner) {
    unsigned warp = 0;
    while (!runner->warps[warp].meeting) warp++;
    return warp * LANES + (unsigned)__builtin_ctz(runner->warps[warp].meeting);
}

static reel_status explain_failure(const struct block_runner *runner, const char *kernel) {
    const struct kernel_failure *failure = &runner->failure;
    if (failure->kind == NO_STACKS)
        return FAIL(REEL_OUT_OF_MEMORY, "kernel %s: the host has no room for the stacks of %u threads", kernel,
                    runner->thread_count);
    unsigned rank = failure->kind == DEADLOCKED ? first_in_meeting(runner) : failure->thread;
    const unsigned *block = runner->launch.block_index, *size = runner->launch.block;
    uint32_t mask = runner->threads[rank].mask;
    if (failure->kind == DEADLOCKED)
        rl_set_cause("deadlock: it waits in a warp operation for the lanes 0x%08x, and some of them wait at "
                     "__syncthreads or in another warp operation",
                     mask);
    else if (failure->kind == OUTSIDE_MASK)
        rl_set_cause("the mask 0x%08x of a warp operation leaves out its own lane, %u", mask, rank % LANES);
    else if (failure->assertion)
        rl_set_cause("%s:%u: assert(%s) failed", failure->file, failure->line, failure->assertion);
    else
        rl_set_cause("it called __trap()");
    return FAIL(REEL_DEVICE_LOST, "kernel %s, block (%u, %u, %u), thread (%u, %u, %u): %s", kernel, block[0], block[1],
                block[2], rank % size[0], rank / size[0] % size[1], rank / size[0] / size[1], rl_cause());
}

static void abandon_block(struct block_runner *runner) {
    if (!runner->home) return;
    for (unsigned rank = rank_of(runner, runner->home) + 1; rank < runner->thread_count; rank++)
        rl_fiber_abandon(&runner->threads[rank].fiber);
    runner->home = NULL;
}

static pthread_key_t runner_key;
static bool has_runner_key;

static void free_runner(void *runner) {
    free_stacks(runner);
    free(runner);
    own_runner = NULL;
}

static void make_runner_key(void) {
    has_runner_key = pthread_key_create(&runner_key, free_runner) == 0;
}

static reel_status make_own_runner(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_runner_key);
    struct block_runner *runner;
    TRY(NEW(runner, 1));
    if (!has_runner_key || pthread_setspecific(runner_key, runner) != 0) {
        free(runner);
        return FAIL(REEL_OUT_OF_MEMORY, "the host has no thread-specific storage left");
    }
    runner->launch = (struct rl_launch){
        .dynamic_shared = runner->shared + (0 - (uintptr_t)runner->shared) % SHARED_ALIGNMENT,
        .barrier = barrier,
        .meet = meet,
        .yield = yield,
        .sleep = sleep_for,
        .finish_block = end_thread,
        .now_ns = now_ns,
        .fail = fail,
    };
    runner->usable_shared_bytes = SIZE_MAX;
    own_runner = runner;
    return REEL_OK;
}

/* Lets AddressSanitizer see an access past the launch's dynamic shared memory. */
static void fence_shared_memory(struct block_runner *runner, size_t bytes) {
    if (!HAS_ASAN || bytes == runner->usable_shared_bytes) return;
    __asan_poison_memory_region(runner->launch.dynamic_shared, CPU_MAX_SHARED_BYTES);
    __asan_unpoison_memory_region(runner->launch.dynamic_shared, bytes);
    runner->usable_shared_bytes = bytes;
}

static bool run_to_end(struct block_runner *runner) {
    runner->failure.kind = NO_FAILURE;
    if (setjmp(runner->escape)) return false;
    runner->entry->run_blocks(&runner->launch);
    return true;
}

reel_status rl_run_compiled_blocks(const struct cpu_kernel *kernel, const reel_shape *shape, const void *bytes,
                                   uint64_t first, uint64_t end) {
    if (first >= end) return REEL_OK;
    if (!own_runner) TRY(make_own_runner());
    struct block_runner *runner = own_runner;
    runner->entry = ((const struct compiled_kernel *)kernel)->entry;
    runner->thread_count = shape->block[0] * shape->block[1] * shape->block[2];
    memcpy(runner->launch.grid, shape->grid, sizeof shape->grid);
    memcpy(runner->launch.block, shape->block, sizeof shape->block);
    runner->launch.first_block = first;
    runner->launch.end_block = end;
    runner->launch.arguments = bytes;
    fence_shared_memory(runner, shape->shared_bytes);
    if (run_to_end(runner)) return REEL_OK;
    abandon_block(runner);
    return explain_failure(runner, kernel->base.name);
}
