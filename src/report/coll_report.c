#include "report/coll_report.h"

#include <inttypes.h>

#include "report/text_table.h"

static const PerfRow *row_at(const CollReport *report, guint index)
{
    return &g_array_index(report->rows, PerfRow, index);
}

/* nccl-tests prints "sum" for send/receive too. */
static const char *redop_of(const PerfTest *test, const PerfRow *row)
{
    bool is_shown = collective_reduces(test->kind) || test->kind == COLLECTIVE_SENDRECV;
    return is_shown ? redop_names[row->element.redop] : "none";
}

static int root_of(const PerfTest *test)
{
    bool has_root = test->kind == COLLECTIVE_BROADCAST || test->kind == COLLECTIVE_REDUCE;
    return has_root ? (int)test->root : -1;
}

static double mean_busbw_GBps(const CollReport *report)
{
    double sum_GBps = 0;
    for (guint i = 0; i < report->rows->len; i++)
        sum_GBps += row_at(report, i)->busbw_GBps;
    return sum_GBps / report->rows->len;
}

static void add_rows(TextTable *table, const CollReport *report, int decimals)
{
    for (guint i = 0; i < report->rows->len; i++) {
        const PerfRow *row = row_at(report, i);
        text_table_add(table, "%" PRIu64, row->size_bytes);
        text_table_add(table, "%" PRIu64, row->count);
        text_table_add(table, "%s", data_type_names[row->element.type]);
        text_table_add(table, "%s", redop_of(report->test, row));
        text_table_add(table, "%d", root_of(report->test));
        text_table_add(table, "%.*f", decimals, row->time_us);
        text_table_add(table, "%.*f", decimals, row->algbw_GBps);
        text_table_add(table, "%.*f", decimals, row->busbw_GBps);
        text_table_add(table, "%s", algorithm_names[row->pair.algorithm]);
        text_table_add(table, "%s", protocol_names[row->pair.protocol]);
    }
}

static void write_title(FILE *out, const CollReport *report)
{
    const Comm *comm = report->comm;
    GroupShape shape = report->test->shape;
    text_write_line(out, "# %s_perf on %u rank%s in %u node%s of %s",
                    collective_names[report->test->kind], shape.ranks, plural(shape.ranks),
                    shape.nodes, plural(shape.nodes), comm->cluster->name);
    bool has_tuner = comm->model == COMM_NCCL;
    fprintf(out, "# Predicted by stepsim with --comm %s%s%s\n#\n", comm_model_names[comm->model],
            has_tuner ? " --tuner " : "", has_tuner ? tuner_names[comm->tuner.kind] : "");
}

void coll_report_write_table(FILE *out, const CollReport *report)
{
    write_title(out, report);
    /* The first column is as wide as the largest size allowed, which keeps # at the margin. */
    g_autoptr(TextTable) table = text_table_new("rrrrrrrrll");
    text_table_add_all(table, (const char *const[]){"#             size", "count", "type", "redop",
                                                    "root", "time", "algbw", "busbw", "algorithm",
                                                    "protocol", NULL});
    text_table_add_all(table, (const char *const[]){"#              (B)", "(elements)", "", "", "",
                                                    "(us)", "(GB/s)", "(GB/s)", "", "", NULL});
    add_rows(table, report, 2);
    text_table_write(table, out, "");
    fprintf(out, "# Avg bus bandwidth    : %g\n", mean_busbw_GBps(report));
}

void coll_report_write_csv(FILE *out, const CollReport *report)
{
    g_autoptr(TextTable) table = text_table_new("rrllrrrrll");
    text_table_add_all(table, (const char *const[]){"size_bytes", "count", "type", "redop", "root",
                                                    "time_us", "algbw_GBps", "busbw_GBps",
                                                    "algorithm", "protocol", NULL});
    add_rows(table, report, 6);
    text_table_write_csv(table, out);
}

void coll_report_add_json(json_object *document, const CollReport *report)
{
    const PerfTest *test = report->test;
    json_add_text(document, "collective", collective_names[test->kind]);
    json_add_count(document, "ranks", test->shape.ranks);
    json_add_count(document, "nodes", test->shape.nodes);
    json_add_count(document, "nvlink_domains", test->shape.domains);
    json_add_real(document, "avg_busbw_GBps", mean_busbw_GBps(report));
    json_object *rows = json_add_array(document, "rows");
    for (guint i = 0; i < report->rows->len; i++) {
        const PerfRow *row = row_at(report, i);
        json_object *item = json_append_object(rows);
        json_add_count(item, "size_bytes", row->size_bytes);
        json_add_count(item, "count", row->count);
        json_add_text(item, "type", data_type_names[row->element.type]);
        json_add_text(item, "redop", redop_of(test, row));
        json_object_object_add(item, "root", json_object_new_int(root_of(test)));
        json_add_real(item, "time_us", row->time_us);
        json_add_real(item, "algbw_GBps", row->algbw_GBps);
        json_add_real(item, "busbw_GBps", row->busbw_GBps);
        json_add_text(item, "algorithm", algorithm_names[row->pair.algorithm]);
        json_add_text(item, "protocol", protocol_names[row->pair.protocol]);
    }
}
