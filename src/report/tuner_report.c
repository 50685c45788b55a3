#include "report/tuner_report.h"

#include <inttypes.h>

#include "base/units.h"
#include "report/text_table.h"

static const char *algorithm_of(const TunerRow *row)
{
    Algorithm algorithm = row->range.pair.algorithm;
    return algorithm == ALGORITHM_NONE ? "defer" : algorithm_names[algorithm];
}

static const char *protocol_of(const TunerRow *row)
{
    Protocol protocol = row->range.pair.protocol;
    return protocol == PROTOCOL_NONE ? "defer" : protocol_names[protocol];
}

static void add_cells(TextTable *table, const TunerRow *row)
{
    text_table_add(table, "%u", row->shape.nodes);
    text_table_add(table, "%u", row->shape.ranks);
    text_table_add(table, "%s", collective_names[row->kind]);
    text_table_add(table, "%" PRIu64, row->range.min_bytes);
    text_table_add(table, "%" PRIu64, row->range.max_bytes);
    text_table_add(table, "%s", algorithm_of(row));
    text_table_add(table, "%s", protocol_of(row));
}

void tuner_report_write_table(FILE *out, const GArray *rows)
{
    g_autoptr(TextTable) table = text_table_new("rrlrrllr");
    text_table_add_all(table,
                       (const char *const[]){"nodes", "ranks", "collective", "min bytes",
                                             "max bytes", "algorithm", "protocol", "up to", NULL});
    for (guint i = 0; i < rows->len; i++) {
        const TunerRow *row = &g_array_index(rows, TunerRow, i);
        add_cells(table, row);
        text_table_add(table, "%s", units_format_bytes(row->range.max_bytes).text);
    }
    text_table_write(table, out, "");
}

void tuner_report_write_csv(FILE *out, const GArray *rows)
{
    g_autoptr(TextTable) table = text_table_new("rrlrrll");
    text_table_add_all(table, (const char *const[]){"nodes", "ranks", "collective", "min_bytes",
                                                    "max_bytes", "algorithm", "protocol", NULL});
    for (guint i = 0; i < rows->len; i++)
        add_cells(table, &g_array_index(rows, TunerRow, i));
    text_table_write_csv(table, out);
}

void tuner_report_add_json(json_object *document, const GArray *rows)
{
    json_object *ranges = json_add_array(document, "ranges");
    for (guint i = 0; i < rows->len; i++) {
        const TunerRow *row = &g_array_index(rows, TunerRow, i);
        json_object *item = json_append_object(ranges);
        json_add_count(item, "nodes", row->shape.nodes);
        json_add_count(item, "nvlink_domains", row->shape.domains);
        json_add_count(item, "ranks", row->shape.ranks);
        json_add_text(item, "collective", collective_names[row->kind]);
        json_add_count(item, "min_bytes", row->range.min_bytes);
        json_add_count(item, "max_bytes", row->range.max_bytes);
        json_add_text(item, "algorithm", algorithm_of(row));
        json_add_text(item, "protocol", protocol_of(row));
    }
}

/* The plugin's own spellings: it takes any other for allreduce, ring or simple, in silence. */
static const char *const plugin_collectives[COLLECTIVE_COUNT] = {
    [COLLECTIVE_ALL_REDUCE] = "allreduce",
    [COLLECTIVE_ALL_GATHER] = "allgather",
    [COLLECTIVE_REDUCE_SCATTER] = "reducescatter",
    [COLLECTIVE_BROADCAST] = "broadcast",
    [COLLECTIVE_REDUCE] = "reduce",
};
static const char *const plugin_algorithms[ALGORITHM_COUNT] = {
    NULL, "tree", "ring", "collnet_direct", "collnet_chain", "nvls", "nvls_tree", "pat"};
static const char *const plugin_protocols[PROTOCOL_COUNT] = {NULL, "ll", "ll128", "simple"};

void tuner_report_write_config(FILE *out, const GArray *rows)
{
    fputs(
        "# Written by stepsim for NCCL's example tuner plugin: set NCCL_TUNER_CONFIG_FILE to it.\n"
        "# collective,min_bytes,max_bytes,algorithm,protocol,channels,nodes,ranks,pipe_ops,"
        "registered\n",
        out);
    /* Channels are 0, which leaves them to NCCL; -1 would keep the plugin's single channel. */
    for (guint i = 0; i < rows->len; i++) {
        const TunerRow *row = &g_array_index(rows, TunerRow, i);
        fprintf(out, "%s,%" PRIu64 ",%" PRIu64 ",%s,%s,0,%u,%u,-1,-1\n",
                plugin_collectives[row->kind], row->range.min_bytes, row->range.max_bytes,
                plugin_algorithms[row->range.pair.algorithm],
                plugin_protocols[row->range.pair.protocol], row->shape.domains, row->shape.ranks);
    }
    fputs(
        "# A call that no rule above serves runs on ONE channel: one on a communicator of another\n"
        "# shape, or with a type or reduction that its rule's algorithm lacks. To give such calls\n"
        "# Ring/Simple on all channels, remove the # from these lines.\n",
        out);
    for (CollectiveKind kind = 0; kind < COLLECTIVE_COUNT; kind++)
        if (collective_is_tuned(kind))
            fprintf(out, "# %s,0,%" PRIu64 ",ring,simple,0,-1,-1,-1,-1\n", plugin_collectives[kind],
                    UINT64_MAX);
}
