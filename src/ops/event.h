/* Events: a fence, and the timepoint at which it was recorded. */
#ifndef REEL_OPS_EVENT_H
#define REEL_OPS_EVENT_H

#include "runtime/stream/timeline.h"

struct event {
    struct object object;
    struct fence *fence;
    bool timed, recorded;
    bool exposed; /* other code may record it too */
    /* The timepoint is the fence's only while no record is under way, so threads count the records that they begin and
     * end. A serial of 0 is unknown. */
    uint64_t records_begun, records_ended;
    struct timepoint point;
};

#endif
