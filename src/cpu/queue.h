/* The CPU device's queues, as struct backend_calls has them. */
#ifndef REEL_CPU_QUEUE_H
#define REEL_CPU_QUEUE_H

#include "cpu/state.h"

reel_status rl_cpu_queue_create(struct backend *backend, int priority, struct queue **out);
reel_status rl_cpu_queue_destroy(struct queue *handle);
reel_status rl_cpu_queue_op(struct queue *handle, const struct op *op);
reel_status rl_cpu_queue_sync(struct queue *handle);
reel_status rl_cpu_queue_poll(struct queue *handle, bool *out_idle);
reel_status rl_cpu_queue_record(struct queue *handle, struct fence *fence_handle);
reel_status rl_cpu_queue_wait(struct queue *handle, struct fence *fence_handle);
reel_status rl_cpu_queue_launch(struct queue *handle, struct executable *executable_handle);
reel_status rl_cpu_queue_upload(struct queue *handle, struct executable *executable_handle);

/* Once a device is lost its owner frees things at will, while an op that had begun may still use them. This waits for
 * those ops, and does nothing on a sound device. */
void rl_cpu_settle(struct cpu_device *device);

#endif
