/* Changes to the library that the linker makes, for these programs only. Set them before a device is opened. */
#ifndef REEL_TESTS_MODEL_WRAPS_H
#define REEL_TESTS_MODEL_WRAPS_H

enum mutation { INTACT, NO_WRITE_AFTER_READ_EDGES, NO_ORDER_BETWEEN_STREAMS, NO_WAIT_IN_EARLY_KERNELS, NO_GUARDS };
extern enum mutation mutation;

#endif
