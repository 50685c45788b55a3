#include "reference.h"

#include <math.h>

#include "base/names.h"
#include "support/expect.h"
#include "support/program.h"

Table *reference_load(const char *name)
{
    g_autofree char *folder = shared_path("reference");
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) error = NULL;
    Table *table =
        table_load(path, (const char *const[]){"case", "ranks", "collective", NULL}, &error);
    expect_no_error(error);
    expect(table_row_count(table) > 0);
    return table;
}

const char *reference_text(ReferenceRow row, const char *column)
{
    return table_cell(row.table, row.index, table_column(row.table, column));
}

double reference_real(ReferenceRow row, const char *column)
{
    return g_ascii_strtod(reference_text(row, column), NULL);
}

uint64_t reference_whole(ReferenceRow row, const char *column)
{
    return g_ascii_strtoull(reference_text(row, column), NULL, 10);
}

CollectiveKind reference_kind(ReferenceRow row)
{
    return collective_from_name(reference_text(row, "collective"));
}

Pair reference_pair(ReferenceRow row)
{
    int algorithm = names_find(algorithm_names, reference_text(row, "algorithm"));
    int protocol = names_find(protocol_names, reference_text(row, "protocol"));
    return algorithm < 0 ? PAIR_NONE : (Pair){(Algorithm)algorithm, (Protocol)protocol};
}

static char *describe(ReferenceRow row, const char *what)
{
    Place place = table_place(row.table, row.index);
    return g_strdup_printf("%s:%" G_GUINT64_FORMAT ": %s", place.source, place.line, what);
}

void reference_expect(ReferenceRow row, bool condition, const char *what)
{
    if (condition)
        return;
    g_autofree char *where = describe(row, what);
    expect_at(where, condition);
}

void reference_expect_near(ReferenceRow row, const char *column, double actual, double share)
{
    double expected = reference_real(row, column);
    if (fabs(actual - expected) <= share * expected)
        return;
    g_autofree char *where = describe(row, column);
    expect_near_at(where, actual, expected, share * expected);
}
