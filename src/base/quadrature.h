#pragma once

#include <math.h>

/* √(a² + b²). Unlike hypot(), it has the same bits with every C library, and does not tie the wheel
 * to glibc 2.35, which RHEL 9 lacks. */
static inline double in_quadrature(double a, double b)
{
    return sqrt(a * a + b * b);
}
