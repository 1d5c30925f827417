/* The driver's own objects in and out, and its stream capture, for other people's CUDA code. */
#ifndef REEL_CUDA_NATIVE_H
#define REEL_CUDA_NATIVE_H

#include "cuda/context.h"

extern const struct native_calls rl_gpu_native_calls;

#endif
