/* Opening a device. */
#ifndef REEL_RUNTIME_STREAM_DEVICES_H
#define REEL_RUNTIME_STREAM_DEVICES_H

#include "runtime/core/state.h"

/* Takes the backend over, also on failure. `prepare` attaches the observer, before the handle exists. */
WITHOUT_LOCK reel_status rl_device_create(struct backend *backend, const reel_device_options *options,
                                          reel_status (*prepare)(struct device *device), reel_device *out);

#endif
