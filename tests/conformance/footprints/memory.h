/* Each puts memory from the driver in slots of a scenario. That memory lasts as long as the context. Where the device
 * or its driver has no such memory, it closes the scenario and skips the test. */
#ifndef REEL_TESTS_FOOTPRINTS_MEMORY_H
#define REEL_TESTS_FOOTPRINTS_MEMORY_H

#include "scenario.h"

void use_device_memory(struct scenario *s, enum slot slot);
void use_managed_memory(struct scenario *s, enum slot slot);
/* Both slots are the same physical memory, at two addresses. */
void use_two_mappings(struct scenario *s, enum slot first, enum slot second);

#endif
