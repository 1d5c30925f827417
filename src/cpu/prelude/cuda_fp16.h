/* IEEE half precision. */
#pragma once

#include "reel_hide_macros.h"

#include "reel_float16.h"

typedef __small_floats::float16<10> __half, half, __nv_half;
typedef __small_floats::float16_pair<10> __half2, half2, __nv_half2;
typedef __small_floats::raw_float16<10> __half_raw;

__REEL_FLOAT16(half, __half, __half2)

#include "reel_restore_macros.h"
