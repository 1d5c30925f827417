/* bfloat16. As CUDA's header does, it brings half precision with it. */
#pragma once

#include "reel_hide_macros.h"

#include "cuda_fp16.h"

typedef __small_floats::float16<7> __nv_bfloat16, nv_bfloat16;
typedef __small_floats::float16_pair<7> __nv_bfloat162, nv_bfloat162;
typedef __small_floats::raw_float16<7> __nv_bfloat16_raw;

__REEL_FLOAT16(bfloat16, __nv_bfloat16, __nv_bfloat162)

#include "reel_restore_macros.h"
