/* Nothing else of the driver's interface has a meaning here. */
#define CUDA_VERSION 12040
