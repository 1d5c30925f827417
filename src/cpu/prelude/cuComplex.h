/* Complex numbers, as pairs of floats or doubles. */
#pragma once

#include "reel_hide_macros.h"

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define __REEL_COMPLEX(Complex, Real, f)                                                                               \
    inline Complex make_##Complex(Real real, Real imaginary) {                                                         \
        return {real, imaginary};                                                                                      \
    }                                                                                                                  \
    inline Real cuCreal##f(Complex a) {                                                                                \
        return a.x;                                                                                                    \
    }                                                                                                                  \
    inline Real cuCimag##f(Complex a) {                                                                                \
        return a.y;                                                                                                    \
    }                                                                                                                  \
    inline Real cuCabs##f(Complex a) {                                                                                 \
        return hypot(a.x, a.y);                                                                                        \
    }                                                                                                                  \
    inline Complex cuConj##f(Complex a) {                                                                              \
        return {a.x, -a.y};                                                                                            \
    }                                                                                                                  \
    inline Complex cuCadd##f(Complex a, Complex b) {                                                                   \
        return {a.x + b.x, a.y + b.y};                                                                                 \
    }                                                                                                                  \
    inline Complex cuCsub##f(Complex a, Complex b) {                                                                   \
        return {a.x - b.x, a.y - b.y};                                                                                 \
    }                                                                                                                  \
    inline Complex cuCmul##f(Complex a, Complex b) {                                                                   \
        return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                                                         \
    }                                                                                                                  \
    inline Complex cuCfma##f(Complex a, Complex b, Complex c) {                                                        \
        return cuCadd##f(cuCmul##f(a, b), c);                                                                          \
    }                                                                                                                  \
    inline Complex cuCdiv##f(Complex a, Complex b) {                                                                   \
        long double size = (long double)b.x * b.x + (long double)b.y * b.y, x = a.x, y = a.y;                          \
        return {Real((x * b.x + y * b.y) / size), Real((y * b.x - x * b.y) / size)};                                   \
    }

__REEL_COMPLEX(cuFloatComplex, float, f)
__REEL_COMPLEX(cuDoubleComplex, double, )

inline cuComplex make_cuComplex(float real, float imaginary) {
    return {real, imaginary};
}

#include "reel_restore_macros.h"
