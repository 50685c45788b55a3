#include "simai/efficiency.h"

#include <inttypes.h>
#include <stdbool.h>

/* A curve has a point for 16 MiB, 32 MiB, ... 16 GiB. A table has one for 1, 2, 4, ... 128 nodes.
 */
enum { POINTS = 11, CURVES = 8, CURVE_OF_16_NODES = 4 };
#define FIRST_POINT_BYTES (UINT64_C(16) << 20)
#define LAST_POINT_BYTES (FIRST_POINT_BYTES << (POINTS - 1))

/* The figures are those of SimAI (github.com/aliyun/SimAI, by Alibaba). */
static const double curves[EFFICIENCY_TABLE_COUNT][CURVES][POINTS] =
    {
        [EFFICIENCY_NETWORK_BOUND] =
            {
                {0.45, 0.55, 0.65, 0.69, 0.73, 0.76, 0.77, 0.78, 0.79, 0.8, 0.81},
                {0.32, 0.47, 0.5, 0.67, 0.85, 0.89, 0.92, 0.94, 0.95, 0.95, 0.96},
                {0.24, 0.38, 0.53, 0.67, 0.77, 0.85, 0.93, 0.94, 0.95, 0.96, 0.96},
                {0.13, 0.24, 0.39, 0.54, 0.69, 0.78, 0.9, 0.94, 0.95, 0.96, 0.96},
                {0.05, 0.11, 0.21, 0.38, 0.57, 0.73, 0.76, 0.92, 0.95, 0.96, 0.96},
                {0.044, 0.052, 0.106, 0.205, 0.387, 0.562, 0.74, 0.758, 0.923, 0.953, 0.957},
                {0.021, 0.042, 0.051, 0.107, 0.209, 0.384, 0.563, 0.745, 0.755, 0.914, 0.958},
                {0.0087, 0.021225, 0.04405, 0.0533, 0.1027, 0.1902, 0.314575, 0.553525, 0.740175,
                 0.7648, 0.919175},
            },
        [EFFICIENCY_NVLINK_BOUND] =
            {
                {0.45, 0.55, 0.65, 0.69, 0.73, 0.76, 0.77, 0.78, 0.79, 0.8, 0.81},
                {0.55, 0.68, 0.74, 0.8, 0.84, 0.86, 0.87, 0.87, 0.88, 0.88, 0.88},
                {0.34, 0.6, 0.71, 0.74, 0.79, 0.86, 0.87, 0.87, 0.88, 0.88, 0.88},
                {0.16, 0.34, 0.62, 0.7, 0.78, 0.82, 0.86, 0.87, 0.88, 0.88, 0.88},
                {0.08, 0.16, 0.33, 0.65, 0.72, 0.75, 0.83, 0.86, 0.87, 0.88, 0.88},
                {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
                {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
                {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
            },
        [EFFICIENCY_ALL_TO_ALL] =
            {
                {0.44, 0.51, 0.6, 0.65, 0.7, 0.71, 0.74, 0.76, 0.77, 0.78, 0.78},
                {0.52, 0.63, 0.72, 0.76, 0.79, 0.8, 0.81, 0.81, 0.8, 0.8, 0.8},
                {0.67, 0.68, 0.83, 0.9, 0.92, 0.94, 0.94, 0.95, 0.95, 0.95, 0.95},
                {0.64, 0.67, 0.82, 0.85, 0.87, 0.89, 0.92, 0.93, 0.94, 0.94, 0.94},
                {0.62, 0.66, 0.66, 0.72, 0.75, 0.81, 0.85, 0.88, 0.89, 0.9, 0.9},
                {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
                {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
                {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
            },
};
static const double one_gpu_per_node[POINTS] = {0.86, 0.92, 0.94, 0.94, 0.94, 0.95,
                                                0.96, 0.96, 0.96, 0.96, 0.96};

static const double *curve_of(EfficiencyTable table, uint64_t nodes, Notes *notes)
{
    if (nodes == ONE_GPU_PER_NODE)
        return one_gpu_per_node;
    for (unsigned curve = 0; curve < CURVES; curve++)
        if (nodes == UINT64_C(1) << curve)
            return curves[table][curve];
    /* Nine is SimAI's code for one GPU per node. */
    bool is_code = nodes == 9;
    notes_add(notes, "as in SimAI, a group on %" PRIu64 " nodes takes the efficiency of %s", nodes,
              is_code ? "one GPU per node" : "16 nodes");
    return is_code ? one_gpu_per_node : curves[table][CURVE_OF_16_NODES];
}

double simai_efficiency(EfficiencyTable table, uint64_t nodes, uint64_t bytes, Notes *notes)
{
    if (bytes > LAST_POINT_BYTES)
        notes_add(notes, "SimAI's efficiencies end at 16 GiB; larger sizes take that of 16 GiB");
    if (bytes >= LAST_POINT_BYTES)
        return 1;
    const double *curve = curve_of(table, nodes, notes);
    bytes = MAX(bytes, FIRST_POINT_BYTES);
    unsigned point = 0;
    while (FIRST_POINT_BYTES << (point + 1) <= bytes)
        point++;
    uint64_t point_bytes = FIRST_POINT_BYTES << point;
    double way = (double)(bytes - point_bytes) / (double)point_bytes;
    return (curve[point] + (curve[point + 1] - curve[point]) * way) / curve[POINTS - 1];
}
