/* Nothing else of the driver's interface has a meaning here. */
#ifndef __REEL_FEWER_NAMES__
#define CUDA_VERSION 12040
#endif
