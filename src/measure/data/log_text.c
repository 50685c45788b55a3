#include "measure/data/log_text.h"

#include <glib.h>
#include <math.h>
#include <string.h>

const char *log_after(const char *text, const char *key)
{
    const char *found = text ? strstr(text, key) : NULL;
    if (!found)
        return NULL;
    found += strlen(key);
    return found + strspn(found, " \t");
}

const char *log_whole(const char *text, uint64_t max, uint64_t *value)
{
    if (!text || !g_ascii_isdigit(*text))
        return NULL;
    uint64_t sum = 0;
    for (; g_ascii_isdigit(*text); text++)
        if (!g_uint64_checked_mul(&sum, sum, 10) ||
            !g_uint64_checked_add(&sum, sum, (uint64_t)(*text - '0')))
            return NULL;
    if (sum > max)
        return NULL;
    *value = sum;
    return text;
}

const char *log_real(const char *text, double *value)
{
    if (!text || !g_ascii_isdigit(*text))
        return NULL;
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    if (!isfinite(number))
        return NULL;
    *value = number;
    return end;
}

const char *log_word(const char *text, char *word, size_t capacity)
{
    size_t length = 0;
    while (text && (g_ascii_isalnum(text[length]) || text[length] == '_'))
        length++;
    if (length == 0 || length >= capacity)
        return NULL;
    g_strlcpy(word, text, length + 1);
    return text + length;
}

void log_strip_colour(char *line)
{
    char *kept = strchr(line, '\033');
    if (!kept)
        return;
    for (const char *next = kept; *next;) {
        if (next[0] == '\033' && next[1] == '[') {
            next += 2 + strspn(next + 2, "0123456789;");
            next += *next != '\0';
        } else {
            *kept++ = *next++;
        }
    }
    *kept = '\0';
}
