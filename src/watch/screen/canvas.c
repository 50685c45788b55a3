#include "watch/screen/canvas.h"

#include <math.h>

#include "base/escape.h"

enum {
    EIGHTHS = 8,
    ELLIPSIS = 0x2026,
    MIDDLE_DOT = 0xb7,
    TICK = 0x2502,
    FULL_BLOCK = 0x2588, /* blocks get lower before it, and narrower after it */
};

Canvas *canvas_new(int width, int height, bool has_unicode)
{
    Canvas *canvas = g_new(Canvas, 1);
    *canvas = (Canvas){MAX(width, 0), MAX(height, 0), has_unicode};
    size_t count = (size_t)canvas->width * (size_t)canvas->height;
    canvas->glyphs = g_new(Glyph, count + 1);
    for (size_t i = 0; i < count; i++)
        canvas->glyphs[i] = (Glyph){' '};
    return canvas;
}

void canvas_free(Canvas *canvas)
{
    g_free(canvas->glyphs);
    g_free(canvas);
}

static void put(Canvas *canvas, int row, int column, Glyph glyph)
{
    if (row >= 0 && row < canvas->height && column >= 0 && column < canvas->width)
        canvas->glyphs[row * canvas->width + column] = glyph;
}

static gunichar choose(const Canvas *canvas, gunichar unicode, gunichar ascii)
{
    return canvas->has_unicode ? unicode : ascii;
}

/* A gunichar for each column. */
static GArray *spell(const Canvas *canvas, const char *text)
{
    g_autoptr(GString) printable = g_string_new(NULL);
    escape_for_terminal(printable, text);
    GArray *columns = g_array_new(FALSE, TRUE, sizeof(gunichar));
    for (const char *at = printable->str; *at; at += g_utf8_skip[(guchar)*at]) {
        gunichar character = g_utf8_get_char(at);
        /* Terminals agree on the width of letters and digits, but not of emoji and marks. */
        if (character < 0x80 || (canvas->has_unicode && g_unichar_isalnum(character) &&
                                 !g_unichar_iszerowidth(character))) {
            g_array_append_val(columns, character);
            g_array_set_size(columns, columns->len + (g_unichar_iswide(character) ? 1 : 0));
            continue;
        }
        char escaped[sizeof "\\u10ffff"];
        g_snprintf(escaped, sizeof escaped, "\\u%04x", character);
        for (const char *digit = escaped; *digit; digit++)
            g_array_append_vals(columns, &(gunichar){(guchar)*digit}, 1);
    }
    return columns;
}

int canvas_measure(const Canvas *canvas, const char *text)
{
    g_autoptr(GArray) columns = spell(canvas, text);
    return (int)columns->len;
}

Slot canvas_print(Canvas *canvas, Slot slot, Tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GArray) columns = spell(canvas, text);
    gunichar *characters = (gunichar *)(void *)columns->data;
    int room = MAX(MIN(slot.width, canvas->width - slot.column), 0);
    int count = MIN((int)columns->len, room);
    if (count > 0 && count < (int)columns->len) {
        if (characters[count - 1] == 0)
            characters[count - 2] = ' ';
        characters[count - 1] = choose(canvas, ELLIPSIS, '~');
    }
    for (int i = 0; i < count; i++)
        put(canvas, slot.row, slot.column + i, (Glyph){characters[i], tone});
    return (Slot){slot.row, slot.column + count, room - count};
}

void canvas_print_right(Canvas *canvas, Slot slot, Tone tone, const char *text)
{
    int padding = MAX(slot.width - canvas_measure(canvas, text), 0);
    canvas_print(canvas, (Slot){slot.row, slot.column + padding, slot.width - padding}, tone, "%s",
                 text);
}

int canvas_paragraph(Canvas *canvas, int row, Tone tone, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    Slot slot = canvas_row(canvas, row);
    for (char **word = words; *word; word++) {
        if (word != words && canvas_measure(canvas, *word) >= slot.width)
            slot = (Slot){slot.row + 1, 2, canvas->width - 2};
        else if (word != words)
            slot = canvas_print(canvas, slot, tone, " ");
        slot = canvas_print(canvas, slot, tone, "%s", *word);
    }
    return slot.row + 1;
}

/* Any traffic at all shows as something. */
static int eighths_of(double share, int length)
{
    return share > 0 ? MAX((int)lround(MIN(share, 1) * length * EIGHTHS), 1) : 0;
}

void canvas_bar(Canvas *canvas, Slot slot, Tone tone, double share, double mark)
{
    int eighths = eighths_of(share, slot.width);
    for (int i = 0; i < slot.width; i++, eighths -= EIGHTHS) {
        gunichar block = FULL_BLOCK + (gunichar)(EIGHTHS - CLAMP(eighths, 1, EIGHTHS));
        Glyph glyph = {choose(canvas, block, eighths >= EIGHTHS / 2 ? '#' : ':'), tone};
        put(canvas, slot.row, slot.column + i,
            eighths > 0 ? glyph : (Glyph){choose(canvas, MIDDLE_DOT, '.'), TONE_FAINT});
    }
    if (mark >= 0 && slot.width > 0)
        put(canvas, slot.row, slot.column + MIN((int)(MIN(mark, 1) * slot.width), slot.width - 1),
            (Glyph){choose(canvas, TICK, '|'), TONE_STRONG});
}

void canvas_graph(Canvas *canvas, Slot slot, int height, Tone tone, const double *shares)
{
    static const char ascii_levels[EIGHTHS + 1] = "..--=+*#";
    for (int i = 0; i < slot.width; i++) {
        int eighths = eighths_of(shares[i], height);
        int row = slot.row + height - 1;
        if (eighths == 0 && shares[i] >= 0)
            put(canvas, row, slot.column + i, (Glyph){'_', TONE_FAINT});
        for (; eighths > 0; eighths -= EIGHTHS) {
            int level = MIN(eighths, EIGHTHS);
            gunichar block = FULL_BLOCK - (gunichar)(EIGHTHS - level);
            put(canvas, row--, slot.column + i,
                (Glyph){choose(canvas, block, (guchar)ascii_levels[level - 1]), tone});
        }
    }
}

void canvas_paste(Canvas *canvas, int row, const Canvas *part, int first)
{
    for (; first < part->height && row < canvas->height; first++, row++)
        for (int column = 0; column < part->width; column++)
            put(canvas, row, column, part->glyphs[first * part->width + column]);
}

static void trim(GString *text, char unwanted)
{
    while (text->len > 0 && text->str[text->len - 1] == unwanted)
        g_string_truncate(text, text->len - 1);
}

char *canvas_text(const Canvas *canvas)
{
    GString *text = g_string_new(NULL);
    for (int row = 0; row < canvas->height; row++) {
        for (int column = 0; column < canvas->width; column++)
            if (canvas->glyphs[row * canvas->width + column].character != 0)
                g_string_append_unichar(text,
                                        canvas->glyphs[row * canvas->width + column].character);
        trim(text, ' ');
        g_string_append_c(text, '\n');
    }
    trim(text, '\n');
    g_string_append_c(text, '\n');
    return g_string_free(text, FALSE);
}
