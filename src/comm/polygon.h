/* Whether a polygon holds a point, with the tolerances of aws-ofi-nccl's region tuner. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double x;
    double y;
} Point;

/* The outline closes on itself, may cross itself, and counts as inside. `outside` is any point
 * beyond the polygon. */
bool polygon_holds(const Point *corners, size_t count, Point point, Point outside);
