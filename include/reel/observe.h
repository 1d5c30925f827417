/* Spans, metrics and traces: device time, with no wait on the host.
 * The calls that take a device are never recorded, and leave an open capture as it is. */
#ifndef REEL_OBSERVE_H
#define REEL_OBSERVE_H

#include "handle.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct reel_span_stats {
    uint64_t count, dropped;      /* samples that the times are of; that were lost */
    double last, total, min, max; /* seconds */
    uint64_t reserved[4];
} reel_span_stats;

/* Time the ops between the two calls. Spans nest on their stream, and no op moves in or out. Both are queued like ops
 * and do not wait for the device. In a capture they are recorded, and every replay adds a sample; a span that begins
 * in a capture must end in it. */
reel_status reel_span_begin(reel_stream stream, const char *name);
reel_status reel_span_end(reel_stream stream);

/* The samples that have finished; after a sync, all that were queued before it. REEL_NOT_FOUND for a name that was
 * never begun. Does not wait. */
reel_status reel_span_get_stats(reel_device device, const char *name, reel_span_stats *out);

/* `sink` gets each sample inside a later Reel call, on one thread at a time, and may call Reel but not close the
 * device. NULL removes it. Waits only for the old sink, whose `user` may then be freed. */
reel_status reel_span_set_sink(reel_device device, void (*sink)(const char *name, double seconds, void *user),
                               void *user);

/* The device's counters, memory and spans, as Prometheus text. Does not wait. */
reel_status reel_device_metrics(reel_device device, char **out_text);
/* The same for one or more devices in one text, where every series has the label `device`. Its value is what
 * reel_set_label gave the device, or else its place in the list, from 0. No two may have the same. */
reel_status reel_labelled_metrics(const reel_device *devices, size_t count, char **out_text);

/* Collect the spans and graph launches of all streams, as JSON for Perfetto. Each waits for the work queued so far.
 * A device has one trace at a time; REEL_TRACE=file writes another for the whole program. */
reel_status reel_trace_begin(reel_device device);
reel_status reel_trace_end(reel_device device, char **out_text);

#ifdef __cplusplus
}
#endif

#endif
