#include "report/net_report.h"

#include "report/text_table.h"

void net_report_write_table(FILE *out, const NetReport *report)
{
    text_write_line(out, "%u nodes and %u cables", report->network->hosts->len,
                    report->network->cables->len);
}

void net_report_write_csv(FILE *out, const NetReport *report)
{
    g_autoptr(TextTable) table = text_table_new("rr");
    text_table_add_all(table, (const char *const[]){"hosts", "links", NULL});
    text_table_add(table, "%u", report->network->hosts->len);
    text_table_add(table, "%u", report->network->cables->len);
    text_table_write_csv(table, out);
}

void net_report_add_json(json_object *document, const NetReport *report)
{
    json_add_count(document, "hosts", report->network->hosts->len);
    json_add_count(document, "links", report->network->cables->len);
}
