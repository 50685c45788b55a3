/* The middle and the range of some figures. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint32_t count;
    double median;
    double least;
    double most;
    double deviation; /* the standard one */
    double sum;
} Spread;

/* An empty list of doubles. */
GArray *figures_new(void);

/* Sorts the figures. All is 0 for none. */
Spread spread_of(GArray *figures);
