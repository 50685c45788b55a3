#include "watch/json_line.h"

void json_line_write(FILE *out, json_object *document)
{
    const char *text = json_object_to_json_string_ext(document, JSON_C_TO_STRING_NOSLASHESCAPE);
    for (const char *at = text; *at; at += g_utf8_skip[(guchar)*at]) {
        gunichar character = g_utf8_get_char(at);
        /* json-c lets through some characters that steer a terminal, or end a line. */
        if (g_unichar_iscntrl(character) || (character >= 0x2028 && character <= 0x202e))
            fprintf(out, "\\u%04x", character);
        else
            fwrite(at, 1, (size_t)g_utf8_skip[(guchar)*at], out);
    }
}
