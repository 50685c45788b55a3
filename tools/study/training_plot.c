#include "training_plot.h"

#include <math.h>

enum { MARGIN = 56, SIDE = 520, FIRST_DECADE = -2, DECADES = 5 };

static double along(double time_s)
{
    return SIDE * (log10(time_s) - FIRST_DECADE) / DECADES;
}

static void add_axes(GString *svg)
{
    for (int decade = 0; decade <= DECADES; decade++) {
        double time_s = pow(10, FIRST_DECADE + decade);
        double x = MARGIN + along(time_s);
        double y = MARGIN + SIDE - along(time_s);
        g_string_append_printf(svg, "<path d='M%.0f %dv%dM%d %.0fh%d' stroke='#ddd'/>\n", x, MARGIN,
                               SIDE, MARGIN, y, SIDE);
        g_string_append_printf(svg, "<text x='%.0f' y='%d' text-anchor='middle'>%g</text>\n", x,
                               MARGIN + SIDE + 18, time_s);
        g_string_append_printf(svg, "<text x='%d' y='%.0f' text-anchor='end'>%g</text>\n",
                               MARGIN - 6, y + 4, time_s);
    }
    g_string_append_printf(svg,
                           "<path d='M%d %dl%d %d' stroke='#555'/>\n"
                           "<text x='%d' y='%d' text-anchor='middle'>measured step time, s</text>\n"
                           "<text transform='translate(16 %d) rotate(-90)' text-anchor='middle'>"
                           "predicted step time, s</text>\n",
                           MARGIN, MARGIN + SIDE, SIDE, -SIDE, MARGIN + SIDE / 2,
                           MARGIN + SIDE + 42, MARGIN + SIDE / 2);
}

static void add_mark(GString *svg, double x, double y, bool is_low_trust)
{
    g_string_append_printf(svg, "<circle cx='%.1f' cy='%.1f' r='3' %s/>\n", x, y,
                           is_low_trust ? "fill='none' stroke='#d55e00'"
                                        : "fill='#0072b2' fill-opacity='.6'");
}

char *training_plot(const GPtrArray *runs)
{
    GString *svg = g_string_new(NULL);
    g_string_append_printf(svg,
                           "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
                           "font-family='sans-serif' font-size='13'>\n"
                           "<rect width='100%%' height='100%%' fill='white'/>\n",
                           SIDE + 2 * MARGIN, SIDE + 2 * MARGIN);
    add_axes(svg);
    for (int is_low_trust = 1; is_low_trust >= 0; is_low_trust--) {
        for (guint i = 0; i < runs->len; i++) {
            const Run *run = runs->pdata[i];
            if (run->is_low_trust == is_low_trust)
                add_mark(svg, MARGIN + along(run->measured_s),
                         MARGIN + SIDE - along(run->predicted_s), is_low_trust);
        }
        int x = MARGIN + 130 * is_low_trust;
        add_mark(svg, x + 4, MARGIN - 20, is_low_trust);
        g_string_append_printf(svg, "<text x='%d' y='%d'>%s trust</text>\n", x + 14, MARGIN - 16,
                               is_low_trust ? "low" : "high");
    }
    return g_string_free(g_string_append(svg, "</svg>\n"), FALSE);
}
