/* An event can be recorded behind all work of a context, but that breaks any capture. So the program's captures are
 * counted here. */
#include "run/idle.h"

#include "base/clock.h"
#include "cuda/fence.h"
#include "run/real.h"
#include "run/settings.h"

#include <pthread.h>
#include <sched.h>

/* A program that launches far ahead loses nothing while the GPU catches up. Other work may be a kernel that never ends.
 */
enum { LONG_WAIT_NS = 250000000, SHORT_WAIT_NS = 1000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long open_captures;

/* Drivers have this call from CUDA 12.5 on. */
static CUresult (*record_in_context)(CUcontext context, CUevent event);

__attribute__((constructor)) static void find_record_in_context(void) {
    (void)rl_find_real_function("cuCtxRecordEvent", &record_in_context);
}

static reel_status record_unless_capturing(CUcontext context, CUevent event, bool *out_is_recorded) {
    pthread_mutex_lock(&lock);
    *out_is_recorded = open_captures == 0;
    CUresult result = *out_is_recorded ? record_in_context(context, event) : CUDA_SUCCESS;
    pthread_mutex_unlock(&lock);
    return rl_driver_said("cuCtxRecordEvent", result);
}

static reel_status wait_for_context(CUcontext context, CUevent event, bool *out_is_idle) {
    uint64_t deadline = rl_deadline(rl_run.waits ? LONG_WAIT_NS : SHORT_WAIT_NS);
    do TRY(record_unless_capturing(context, event, out_is_idle));
    while (!*out_is_idle && rl_now_ns() < deadline && sched_yield() == 0);
    return *out_is_idle ? rl_poll_event_until(event, MAX(deadline, rl_deadline(SHORT_WAIT_NS)), out_is_idle) : REEL_OK;
}

reel_status rl_wait_until_idle(CUcontext context, CUevent last_launch, bool *out_is_idle) {
    CUevent event = NULL;
    if (!record_in_context) return FAIL(REEL_UNSUPPORTED, "reel run needs a driver for CUDA 12.5 or later");
    TRY(rl_poll_event_until(last_launch, rl_deadline(LONG_WAIT_NS), out_is_idle));
    if (!*out_is_idle) return REEL_OK;
    TRY(CU(EventCreate, &event, CU_EVENT_DISABLE_TIMING));
    reel_status status = wait_for_context(context, event, out_is_idle);
    (void)rl_cu.EventDestroy(event);
    return status;
}

void rl_count_captures(long change) {
    if (rl_run.is_forked) return;
    pthread_mutex_lock(&lock);
    open_captures = MAX(open_captures + change, 0L);
    pthread_mutex_unlock(&lock);
}
