/* A screen as a grid of characters. Whatever falls outside it is cut off. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* What a character means. Colour only adds to what the text says. */
typedef enum {
    TONE_PLAIN,
    TONE_STRONG,
    TONE_FAINT,
    TONE_HEADING,
    TONE_TX,
    TONE_RX,
    TONE_WARNING,
    TONE_FAULT,
    TONE_COUNT,
} Tone;

typedef struct {
    gunichar character; /* 0 for the second half of a wide one */
    Tone tone;
} Glyph;

typedef struct {
    int width;
    int height;
    bool has_unicode;
    Glyph *glyphs; /* row after row */
} Canvas;

/* Part of a row. */
typedef struct {
    int row;
    int column;
    int width;
} Slot;

Canvas *canvas_new(int width, int height, bool has_unicode);
void canvas_free(Canvas *canvas);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Canvas, canvas_free)

static inline Slot canvas_row(const Canvas *canvas, int row)
{
    return (Slot){row, 0, canvas->width};
}

/* How many columns a text takes, once what the terminal cannot show is escaped. */
int canvas_measure(const Canvas *canvas, const char *text);

/* Returns what is left of the slot. A text that is cut off ends in a mark. */
Slot canvas_print(Canvas *canvas, Slot slot, Tone tone, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

void canvas_print_right(Canvas *canvas, Slot slot, Tone tone, const char *text);

/* Breaks a text between words, from that row down. Returns the next free row. */
int canvas_paragraph(Canvas *canvas, int row, Tone tone, const char *text);

/* Fills `share` of the slot, with a tick at `mark` unless that is negative. */
void canvas_bar(Canvas *canvas, Slot slot, Tone tone, double share, double mark);

/* A column for each of the slot's, `height` rows down from it. A negative share is a gap. */
void canvas_graph(Canvas *canvas, Slot slot, int height, Tone tone, const double *shares);

/* Copies `part` from its row `first` on, to `row` and below. */
void canvas_paste(Canvas *canvas, int row, const Canvas *part, int first);

/* As UTF-8, without spaces at the ends of rows, or empty rows at the end. The caller frees it. */
char *canvas_text(const Canvas *canvas);
