#include "watch/screen/columns.h"

static int width_needed(const Column *columns, size_t count, int least_urgency)
{
    int width = COLUMNS_MARGIN - 1;
    for (size_t i = 0; i < count; i++)
        if (columns[i].width > 0 && columns[i].urgency >= least_urgency)
            width += columns[i].width + 1;
    return width;
}

void columns_lay_out(Column *columns, size_t count, Canvas *canvas, int row)
{
    int most_urgency = 0;
    for (size_t i = 0; i < count; i++)
        most_urgency = MAX(most_urgency, columns[i].urgency);
    int urgency = 0;
    while (urgency < most_urgency && width_needed(columns, count, urgency) > canvas->width)
        urgency++;
    int spare = canvas->width - width_needed(columns, count, urgency);
    /* At the last, the name gives way to the figures. */
    if (spare < 0)
        columns[0].width = MAX(columns[0].width + spare, 1);
    int stretching = 0;
    for (size_t i = 0; i < count; i++) {
        if (columns[i].urgency < urgency)
            columns[i].width = 0;
        stretching += columns[i].width > 0 && columns[i].stretch > 0;
    }
    canvas_print(canvas, canvas_row(canvas, row), TONE_HEADING, "%*s", canvas->width, "");
    int start = COLUMNS_MARGIN;
    for (Column *column = columns; column < columns + count; column++) {
        if (column->width == 0)
            continue;
        column->width += CLAMP(spare / MAX(stretching, 1), 0, column->stretch);
        column->start = start;
        start += column->width + 1;
        column_print(column, canvas, row, TONE_HEADING, column->heading);
    }
}

void column_print(const Column *column, Canvas *canvas, int row, Tone tone, const char *text)
{
    if (column->is_left)
        canvas_print(canvas, column_slot(column, row), tone, "%s", text);
    else
        canvas_print_right(canvas, column_slot(column, row), tone, text);
}

static ShortText word_for(Quality quality)
{
    static const ShortText words[] = {
        [QUALITY_ABSENT] = {"-"},
        [QUALITY_UNREADABLE] = {"n/a"},
        [QUALITY_SATURATED] = {"satur."},
        [QUALITY_RESET] = {"reset"},
    };
    return words[quality];
}

ShortText figure_format_count(Figure figure)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E", "Z", "Y"};
    ShortText shown = word_for(figure.quality);
    if (!figure_is_good(figure))
        return shown;
    size_t prefix = 0;
    for (; figure.value >= 999.5 && prefix + 1 < G_N_ELEMENTS(prefixes); prefix++)
        figure.value /= 1000;
    int decimals = figure.value >= 99.95 ? 0 : figure.value >= 9.995 ? 1 : 2;
    if (prefix == 0)
        decimals = figure.value <= 0 || figure.value >= 9.95 ? 0 : figure.value < 0.1 ? 2 : 1;
    g_snprintf(shown.text, sizeof shown.text, "%.*f%s", decimals, figure.value, prefixes[prefix]);
    return shown;
}

ShortText figure_format_Gbps(Figure figure)
{
    if (!figure_is_good(figure) || figure.value >= 99999)
        return figure_format_count(figure);
    ShortText shown;
    g_snprintf(shown.text, sizeof shown.text, "%.*f", figure.value > 0 && figure.value < 1 ? 3 : 1,
               figure.value);
    return shown;
}

Tone figure_tone(Figure figure, Tone tone)
{
    if (figure.quality > QUALITY_GOOD)
        return TONE_WARNING;
    return figure.value > 0 ? tone : TONE_FAINT;
}
