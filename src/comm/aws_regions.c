#include "comm/aws_regions.h"

#include <math.h>

#include "base/embedded.h"
#include "base/names.h"
#include "base/table.h"
#include "base/units.h"

static const char *const version_names[AWS_VERSION_COUNT] = {"2026-08", "2024-12"};

enum { AT_VERSION, AT_PLATFORM, AT_RANKS, AT_COLLECTIVE, AT_ALGORITHM, AT_PROTOCOL, AT_OUTLINE };

/* The later version draws its edges straight on log-log axes, where 0 counts as 1e-6. */
static double to_axis(AwsVersion version, double value)
{
    return version == AWS_2024_12 ? value : log2(fmax(value, 1e-6));
}

static double from_axis(AwsVersion version, double position)
{
    return version == AWS_2024_12 ? position : exp2(position);
}

static Point point_at(AwsVersion version, double bytes, double ranks)
{
    return (Point){to_axis(version, bytes), to_axis(version, ranks)};
}

static void add_region(AwsRegions *regions, const Table *table, guint row)
{
    g_assert(regions->region_count < AWS_MAX_REGIONS);
    g_auto(GStrv) corners = g_strsplit(table_cell(table, row, AT_OUTLINE), " ", -1);
    regions->regions[regions->region_count++] = (AwsRegion){
        .ranks_per_node = (uint32_t)g_ascii_strtoull(table_cell(table, row, AT_RANKS), NULL, 10),
        .kind = collective_from_name(table_cell(table, row, AT_COLLECTIVE)),
        .pair = {(Algorithm)names_find(algorithm_names, table_cell(table, row, AT_ALGORITHM)),
                 (Protocol)names_find(protocol_names, table_cell(table, row, AT_PROTOCOL))},
        .first_corner = regions->corner_count,
        .corner_count = g_strv_length(corners),
    };
    for (size_t i = 0; corners[i]; i++) {
        char *colon = NULL;
        double bytes = g_ascii_strtod(corners[i], &colon);
        g_assert(*colon == ':' && regions->corner_count < AWS_MAX_CORNERS);
        regions->corners[regions->corner_count++] =
            point_at(regions->version, bytes, g_ascii_strtod(colon + 1, NULL));
    }
}

void aws_regions_load(AwsRegions *regions, AwsVersion version, const char *platform)
{
    *regions = (AwsRegions){.version = version};
    g_autoptr(TextReader) reader = embedded_open(embedded_file("configs/tuners/aws-regions.csv"));
    g_autoptr(Table) table =
        table_read(reader, (const char *const[]){"version", "platform", NULL}, NULL);
    g_assert(table);
    for (guint row = 0; row < table_row_count(table); row++)
        if (g_str_equal(table_cell(table, row, AT_VERSION), version_names[version]) &&
            g_str_equal(table_cell(table, row, AT_PLATFORM), platform))
            add_region(regions, table, row);
}

static bool applies(const AwsRegions *regions, const AwsRegion *region, const NcclTable *table)
{
    const NcclInputs *inputs = &table->inputs;
    uint32_t least_nodes = regions->version == AWS_2024_12 ? 1 : 3;
    return region->kind == table->kind && inputs->nodes >= least_nodes &&
           inputs->ranks == inputs->nodes * region->ranks_per_node &&
           nccl_table_find(table, region->pair);
}

Pair aws_regions_choose(const AwsRegions *regions, const NcclTable *table, uint64_t bytes)
{
    Point point = point_at(regions->version, (double)bytes, table->inputs.ranks);
    Point outside = point_at(regions->version, 200 * BYTES_PER_GIB, 1 << 21);
    for (uint32_t i = 0; i < regions->region_count; i++) {
        const AwsRegion *region = &regions->regions[i];
        if (applies(regions, region, table) &&
            polygon_holds(&regions->corners[region->first_corner], region->corner_count, point,
                          outside))
            return region->pair;
    }
    return PAIR_NONE;
}

void aws_regions_add_cuts(const AwsRegions *regions, const NcclTable *table, GArray *sizes)
{
    double y = to_axis(regions->version, table->inputs.ranks);
    for (uint32_t i = 0; i < regions->region_count; i++) {
        const AwsRegion *region = &regions->regions[i];
        if (!applies(regions, region, table))
            continue;
        const Point *corners = &regions->corners[region->first_corner];
        for (uint32_t k = 0; k < region->corner_count; k++) {
            Point from = corners[k];
            Point to = corners[(k + 1) % region->corner_count];
            if (y < fmin(from.y, to.y) || y > fmax(from.y, to.y))
                continue;
            /* A level edge's other end is the start of the next edge. */
            double along = fabs(to.y - from.y) > 0 ? (y - from.y) / (to.y - from.y) : 0;
            uint64_t bytes =
                (uint64_t)llround(from_axis(regions->version, from.x + along * (to.x - from.x)));
            g_array_append_val(sizes, bytes);
        }
    }
}
