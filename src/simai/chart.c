#include "simai/chart.h"

#include <string.h>

#include "base/embedded.h"
#include "base/escape.h"
#include "base/units.h"

#define BODY_MARK "<!-- body -->"
enum { MOST_LAYERS = 12 };

typedef struct {
    const char *total;
    const char *breakdown;
    const char *layers;
    const char *communication;
    const char *notes;
    const char *terms[TERM_COUNT];
} Wording;

static const Wording wordings[LANGUAGE_COUNT] = {
    [LANGUAGE_ENGLISH] = {"Total time",
                          "Where the time goes",
                          "Costliest layers, summed by name",
                          "exposed communication",
                          "Notes",
                          {"exposed DP", "exposed DP_EP", "exposed TP", "exposed EP", "exposed PP",
                           "bubble", "compute"}},
    [LANGUAGE_JAPANESE] = {"合計時間",
                           "時間の内訳",
                           "時間の長いレイヤー（名前ごとの合計）",
                           "隠蔽されない通信",
                           "注記（英語）",
                           {"DP 通信", "DP_EP 通信", "TP 通信", "EP 通信", "PP 通信", "バブル",
                            "計算"}},
};

/* One line of a chart. Its bar is drawn in these three colours. */
typedef struct {
    const char *label;
    double compute_ns;
    double comm_ns;
    double bubble_ns;
} Bar;

const char *simai_term_label(SimaiTerm term, SimaiLanguage language)
{
    return wordings[language].terms[term];
}

char *simai_describe_layout(const SimaiSetup *setup)
{
    return g_strdup_printf("%s GPU%s: TP %u x PP %u x DP %u, EP %u",
                           units_format_count(setup->gpus).text, plural(setup->gpus), setup->tp,
                           setup->pp, setup->dp, setup->ep);
}

static double length_ns(const Bar *bar)
{
    return bar->compute_ns + bar->comm_ns + bar->bubble_ns;
}

static void write_text(FILE *out, const char *before, const char *text, const char *after)
{
    g_autoptr(GString) escaped = g_string_new(NULL);
    escape_for_html(escaped, text);
    fprintf(out, "%s%s%s", before, escaped->str, after);
}

static void write_segment(FILE *out, const char *colour, double time_ns, double longest_ns)
{
    if (time_ns > 0)
        fprintf(out, "<i class=\"%s\" style=\"width:%.2f%%\" title=\"%s\"></i>", colour,
                time_ns / longest_ns * 100, units_format_time(time_ns).text);
}

static void write_bars(FILE *out, const SimaiEstimate *estimate, const char *title, const Bar *bars,
                       size_t count)
{
    double longest_ns = 0;
    for (size_t i = 0; i < count; i++)
        longest_ns = MAX(longest_ns, length_ns(&bars[i]));
    fprintf(out, "<h2>%s</h2>\n<table>\n", title);
    for (const Bar *bar = bars; bar < bars + count; bar++) {
        write_text(out, "<tr><th scope=\"row\">", bar->label, "</th><td class=\"bar\">");
        write_segment(out, "compute", bar->compute_ns, longest_ns);
        write_segment(out, "comm", bar->comm_ns, longest_ns);
        write_segment(out, "bubble", bar->bubble_ns, longest_ns);
        fprintf(out, "</td><td>%s</td><td>%.1f%%</td></tr>\n",
                units_format_time(length_ns(bar)).text, simai_percent(estimate, length_ns(bar)));
    }
    fputs("</table>\n", out);
}

static void write_breakdown(FILE *out, const SimaiEstimate *estimate, const Wording *wording)
{
    const double *term_ns = estimate->term_ns;
    Bar bars[TERM_COUNT] = {{wording->terms[TERM_COMPUTE], .compute_ns = term_ns[TERM_COMPUTE]}};
    for (SimaiTerm term = 0; term < TERM_BUBBLE; term++)
        bars[term + 1] = (Bar){wording->terms[term], .comm_ns = term_ns[term]};
    bars[TERM_COUNT - 1] = (Bar){wording->terms[TERM_BUBBLE], .bubble_ns = term_ns[TERM_BUBBLE]};
    write_bars(out, estimate, wording->breakdown, bars, TERM_COUNT);
}

static int compare_names(const void *a, const void *b, void *rows)
{
    const FileRow *const *row = rows;
    return strcmp(row[*(const uint32_t *)a]->name, row[*(const uint32_t *)b]->name);
}

/* Keeps `bars` longest first. It has room for one more than is shown. */
static void keep_if_long(Bar bar, Bar bars[MOST_LAYERS + 1], size_t *count)
{
    size_t place = *count;
    for (; place > 0 && length_ns(&bars[place - 1]) < length_ns(&bar); place--)
        bars[place] = bars[place - 1];
    bars[place] = bar;
    *count = MIN(*count + 1, MOST_LAYERS);
}

static void write_layers(FILE *out, const SimaiEstimate *estimate, const Wording *wording)
{
    /* Sorting brings equal names together in four bytes a row; there may be a million. */
    const GPtrArray *rows = estimate->file->distinct_rows;
    g_autoptr(GArray) ids = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), rows->len);
    for (uint32_t id = 0; id < rows->len; id++)
        g_array_append_val(ids, id);
    g_array_sort_with_data(ids, compare_names, rows->pdata);

    Bar bars[MOST_LAYERS + 1];
    size_t count = 0;
    Bar layer = {0};
    for (uint32_t i = 0; i < ids->len; i++) {
        uint32_t id = g_array_index(ids, uint32_t, i);
        const FileRow *row = rows->pdata[id];
        if (i > 0 && row->name != layer.label) {
            keep_if_long(layer, bars, &count);
            layer = (Bar){0};
        }
        layer.label = row->name;
        for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
            layer.compute_ns += estimate->rows[id].repeats * (double)row->work[phase].compute_ns;
            layer.comm_ns += estimate->rows[id].repeats * simai_exposed_ns(estimate, id, phase);
        }
    }
    keep_if_long(layer, bars, &count);
    write_bars(out, estimate, wording->layers, bars, count);
}

void simai_chart_write(FILE *out, const SimaiEstimate *estimate, const char *run_name,
                       SimaiLanguage language, const Notes *notes)
{
    const Wording *wording = &wordings[language];
    const char *page = embedded_file("configs/simai/chart.html")->text;
    const char *mark = strstr(page, BODY_MARK);
    fwrite(page, 1, (size_t)(mark - page), out);

    fprintf(out, "<main lang=\"%s\">\n<h1>%s %s</h1>\n", simai_language_names[language],
            wording->total, units_format_time(estimate->total_ns).text);
    g_autofree char *layout = simai_describe_layout(&estimate->setup);
    write_text(out, "<p>", run_name, "<br>");
    write_text(out, "", layout, "</p>\n");
    fprintf(out,
            "<p class=\"key\"><i class=\"compute\"></i>%s <i class=\"comm\"></i>%s "
            "<i class=\"bubble\"></i>%s</p>\n",
            wording->terms[TERM_COMPUTE], wording->communication, wording->terms[TERM_BUBBLE]);
    write_breakdown(out, estimate, wording);
    write_layers(out, estimate, wording);
    if (notes->lines->len > 0) {
        fprintf(out, "<h2>%s</h2>\n<ul lang=\"en\">\n", wording->notes);
        for (guint i = 0; i < notes->lines->len; i++)
            write_text(out, "<li>", notes->lines->pdata[i], "</li>\n");
        fputs("</ul>\n", out);
    }
    fprintf(out, "</main>%s", mark + strlen(BODY_MARK));
}
