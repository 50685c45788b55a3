/* The columns of a table that has to fit whatever width the terminal has. */
#pragma once

#include "base/units.h"
#include "watch/counter.h"
#include "watch/screen/canvas.h"

typedef struct {
    const char *heading;
    int width;   /* at the least; 0 for a column that is left out */
    int urgency; /* the columns with the least go first, all together */
    bool is_left;
    int stretch; /* how much wider it may grow */
    int start;
} Column;

/* The columns before a table's first hold its marks. */
enum { COLUMNS_MARGIN = 2 };

/* Sets each `start` and `width`, and draws the headings. */
void columns_lay_out(Column *columns, size_t count, Canvas *canvas, int row);

static inline Slot column_slot(const Column *column, int row)
{
    return (Slot){row, column->start, column->width};
}

void column_print(const Column *column, Canvas *canvas, int row, Tone tone, const char *text);

/* Each gives a short word for a figure that is not good. */
ShortText figure_format_Gbps(Figure figure);
ShortText figure_format_count(Figure figure); /* 1.25M */

/* `tone` for a figure above 0; otherwise one that suits its quality. */
Tone figure_tone(Figure figure, Tone tone);

/* A call or a step that takes this many times its prediction stands out. */
#define SLOW_RATIO 1.25

static inline ShortText format_us(double time_us)
{
    return time_us > 0 ? units_format_time(time_us * NS_PER_US) : (ShortText){"-"};
}
