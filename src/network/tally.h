/* What is usual in an uneven network, and how far it varies. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Of doubles, which it sorts. Of equally common ones it is the largest; 0 for none. */
double tally_commonest(GArray *values);

/* Zeroed, it holds nothing. */
typedef struct {
    uint32_t count;
    double least;
    double most;
} Extent;

void extent_add(Extent *extent, double value);
