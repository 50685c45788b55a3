#include "comm/polygon.h"

#include <math.h>

#define TOLERANCE 1e-10

static Point minus(Point a, Point b)
{
    return (Point){a.x - b.x, a.y - b.y};
}

static double dot(Point a, Point b)
{
    return a.x * b.x + a.y * b.y;
}

static double cross(Point a, Point b)
{
    return a.x * b.y - a.y * b.x;
}

static bool edge_touches(Point from, Point to, Point point)
{
    Point edge = minus(to, from);
    Point offset = minus(point, from);
    double length_squared = dot(edge, edge);
    double along = dot(offset, edge);
    return length_squared > 0 && along >= 0 && along <= length_squared &&
           fabs(cross(edge, offset)) < TOLERANCE * sqrt(length_squared);
}

static bool edge_crosses(Point from, Point to, Point point, Point outside)
{
    Point edge = minus(to, from);
    Point ray = minus(outside, point);
    double turn = cross(edge, ray);
    if (fabs(turn) <= 0)
        return false;
    double along_edge = cross(minus(point, from), ray) / turn;
    double along_ray = cross(minus(point, from), edge) / turn;
    return along_edge >= TOLERANCE && along_edge <= 1 - TOLERANCE && along_ray >= 0 &&
           along_ray <= 1;
}

bool polygon_holds(const Point *corners, size_t count, Point point, Point outside)
{
    Point least = corners[0];
    Point most = corners[0];
    bool is_odd = false;
    for (size_t i = 0; i < count; i++) {
        Point from = corners[i];
        Point to = corners[(i + 1) % count];
        if (edge_touches(from, to, point))
            return true;
        is_odd ^= edge_crosses(from, to, point, outside);
        least = (Point){fmin(least.x, from.x), fmin(least.y, from.y)};
        most = (Point){fmax(most.x, from.x), fmax(most.y, from.y)};
    }
    return is_odd && point.x >= least.x && point.x <= most.x && point.y >= least.y &&
           point.y <= most.y;
}
