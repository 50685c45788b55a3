/* Read by lines and not with libyaml, since SimAI's own busbw.yaml is no YAML: a bare word stands
 * on its first line, and its entries are not indented, so the sections would repeat each other's
 * keys. */
#include "comm/busbw_table.h"

#include <string.h>

#include "base/names.h"
#include "base/units.h"

#define SLOWEST_GBps 1e-6
#define FASTEST_GBps 1e12

const char *const busbw_section_names[BUSBW_SECTION_COUNT + 1] = {"TP", "DP", "EP", "PP", NULL};

typedef struct {
    BusbwTable table;
    bool is_stated[BUSBW_SECTION_COUNT][COLLECTIVE_COUNT];
    int section; /* -1 before the first */
    unsigned entry_count;
} Reading;

/* Cuts spaces and quotes. */
static char *trim(char *text)
{
    return g_strstrip(g_strdelimit(text, "\"'", ' '));
}

static bool parse_value(const char *key, const char *text, Place place, double *rate_GBps,
                        GError **error)
{
    *rate_GBps = 0;
    if (names_find((const char *const[]){"", "null", "none", "~", NULL}, text) >= 0)
        return true;
    double rate_GiBps = 0;
    NumberStatus status = number_parse_real(text, &rate_GiBps, NULL);
    if (status != NUMBER_OK || rate_GiBps < SLOWEST_GBps || rate_GiBps > FASTEST_GBps)
        return fail_at(error, place,
                       "%s: '%.40s' %s; expected a bandwidth above 0 in GiB/s, or null", key, text,
                       number_problem(status));
    *rate_GBps = rate_GiBps * BYTES_PER_GIB / BYTES_PER_GB;
    return true;
}

static CollectiveKind kind_of_key(const char *key)
{
    return names_match(key, "busbw") ? COLLECTIVE_SENDRECV : collective_from_name(key);
}

static bool add_entry(Reading *reading, const char *key, const char *value, Place place,
                      GError **error)
{
    static const char *const expected[] = {
        "TP",       "DP",    "EP", "PP", "allreduce", "allgather", "reducescatter",
        "alltoall", "busbw", NULL};
    CollectiveKind kind = kind_of_key(key);
    if (kind == COLLECTIVE_NONE) {
        g_autofree char *hint = names_hint(expected, key);
        return fail_at(error, place, "unknown key '%.40s'; %s", key, hint);
    }
    if (reading->section < 0)
        return fail_at(error, place,
                       "%s stands before any section; expected TP:, DP:, EP: or PP:", key);
    double rate_GBps = 0;
    if (!parse_value(key, value, place, &rate_GBps, error))
        return false;
    double *held = &reading->table.rate_GBps[reading->section][kind];
    if (reading->is_stated[reading->section][kind] && !G_APPROX_VALUE(*held, rate_GBps, 1e-12))
        return fail_at(error, place, "%s has two values under %s; expected one", key,
                       busbw_section_names[reading->section]);
    reading->is_stated[reading->section][kind] = true;
    reading->entry_count++;
    *held = rate_GBps;
    return true;
}

static bool add_line(Reading *reading, char *line, Place place, GError **error)
{
    line[strcspn(line, "#")] = '\0';
    char *colon = strchr(line, ':');
    if (colon)
        *colon = '\0';
    const char *key = trim(g_strdelimit(line, ",", ' '));
    const char *value = colon ? trim(colon + 1) : "";
    int section = names_find(busbw_section_names, key);
    if (section >= 0 && *value == '\0') {
        reading->section = section;
        return true;
    }
    bool is_title = reading->section < 0 && kind_of_key(key) == COLLECTIVE_NONE;
    if (is_title || (!colon && key[strspn(key, "-.")] == '\0'))
        return true;
    if (!colon || section >= 0)
        return fail_at(error, place,
                       "cannot read '%.40s'; expected a section such as TP:, or an entry such as "
                       "allreduce: 300",
                       key);
    return add_entry(reading, key, value, place, error);
}

bool busbw_table_read(TextReader *reader, BusbwTable *table, GError **error)
{
    Reading reading = {.section = -1};
    char *line = NULL;
    ReadStatus status = READ_ITEM;
    while ((status = text_reader_line(reader, &line, error)) == READ_ITEM)
        if (!add_line(&reading, line, text_reader_place(reader), error))
            return false;
    if (status == READ_FAILED)
        return false;
    if (reading.entry_count == 0)
        return fail_at(error, text_reader_place(reader),
                       "the file holds no bandwidth; expected a section such as TP:, with entries "
                       "such as allreduce: 300");
    *table = reading.table;
    return true;
}

bool busbw_table_load(const char *rate_or_path, BusbwTable *table, GError **error)
{
    double rate_GBps = 0;
    NumberStatus status = units_parse_rate(rate_or_path, &rate_GBps);
    if (status == NUMBER_OK && rate_GBps >= SLOWEST_GBps && rate_GBps <= FASTEST_GBps) {
        for (size_t section = 0; section < BUSBW_SECTION_COUNT; section++)
            for (size_t kind = 0; kind < COLLECTIVE_COUNT; kind++)
                table->rate_GBps[section][kind] = rate_GBps;
        return true;
    }
    bool looks_like_path = !g_ascii_isdigit(rate_or_path[rate_or_path[0] == '-']) &&
                           strpbrk(rate_or_path, "./") != NULL;
    if (!looks_like_path && !g_file_test(rate_or_path, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_USAGE,
                    "--busbw: '%s' is neither a rate above 0 nor a file; expected 200 (GB/s), "
                    "200GiB/s, 400Gb/s, or a busbw.yaml",
                    rate_or_path);
    g_autoptr(TextReader) reader = text_reader_open(rate_or_path, NULL, error);
    return reader && busbw_table_read(reader, table, error);
}
