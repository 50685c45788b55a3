#include "report/measured/figure_cells.h"

#include <math.h>

#include "base/units.h"

void cell_add_time(TextTable *table, double time_us)
{
    text_table_add(table, "%s",
                   isfinite(time_us) ? units_format_time(time_us * NS_PER_US).text : "");
}

void cell_add_error(TextTable *table, double error)
{
    if (isfinite(error))
        text_table_add(table, "%+.1f%%", 100 * error);
    else
        text_table_add(table, "%s", "");
}

void cell_add_real(TextTable *table, int decimals, double figure)
{
    if (isfinite(figure))
        text_table_add(table, "%.*f", decimals, figure);
    else
        text_table_add(table, "%s", "");
}

double figure_if(bool is_known, double figure)
{
    return is_known ? figure : (double)NAN;
}

double figure_if_positive(double figure)
{
    return figure_if(figure > 0, figure);
}

void json_add_count_if(json_object *parent, const char *key, bool is_known, uint64_t count)
{
    if (is_known)
        json_add_count(parent, key, count);
    else
        json_object_object_add(parent, key, NULL);
}
