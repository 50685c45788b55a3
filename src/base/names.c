#include "base/names.h"

#include <stdint.h>
#include <string.h>

enum { LONGEST_COMPARED = 64, LONGEST_LISTED = 24 };

static inline bool is_separator(char character)
{
    return character == '-' || character == '_' || character == ' ';
}

static const char *skip_separators(const char *text)
{
    while (is_separator(*text))
        text++;
    return text;
}

static inline int lower(char letter)
{
    return g_ascii_isupper(letter) ? letter - 'A' + 'a' : letter;
}

bool names_match(const char *a, const char *b)
{
    for (; *a == *b && *a != '\0'; a++)
        b++;
    for (;; a++, b++) {
        a = skip_separators(a);
        b = skip_separators(b);
        if (lower(*a) != lower(*b))
            return false;
        if (*a == '\0')
            return true;
    }
}

guint names_hash(const char *name)
{
    enum { CASE_BIT = 'a' - 'A' };
    guint hash = 0;
    for (; *name; name++)
        if (!is_separator(*name))
            hash = hash * 33 + ((guchar)*name | CASE_BIT);
    return hash;
}

int names_find(const char *const *names, const char *typed)
{
    for (int i = 0; names[i]; i++)
        if (names_match(names[i], typed))
            return i;
    return -1;
}

static size_t fold(const char *name, char folded[LONGEST_COMPARED + 1])
{
    size_t length = 0;
    for (name = skip_separators(name); *name && length < LONGEST_COMPARED;
         name = skip_separators(name + 1))
        folded[length++] = g_ascii_tolower(*name);
    folded[length] = '\0';
    return length;
}

/* Edits between two names, where swapping two neighbours counts as one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    guint8 cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            int best = (int)(i + j);
            if (i > 0 && j > 0) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (guint8)best;
        }
    }
    return cost[a_length][b_length];
}

const char *names_nearest(const char *const *names, const char *typed)
{
    char wanted[LONGEST_COMPARED + 1];
    size_t wanted_length = fold(typed, wanted);
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (; *names; names++) {
        char name[LONGEST_COMPARED + 1];
        size_t length = fold(*names, name);
        size_t distance = edit_distance(wanted, wanted_length, name, length);
        bool is_close = distance * 3 <= MAX(wanted_length, length) ||
                        (wanted_length >= 3 && strstr(name, wanted));
        if (is_close && distance < least) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest;
}

char *names_join(const char *const *names)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; names[i]; i++) {
        if (i > 0)
            g_string_append(text, names[i + 1] ? ", " : " or ");
        g_string_append(text, names[i]);
    }
    return g_string_free(text, FALSE);
}

char *names_hint(const char *const *names, const char *typed)
{
    const char *nearest = names_nearest(names, typed);
    size_t count = 0;
    while (names[count])
        count++;
    if (nearest && count > LONGEST_LISTED)
        return g_strdup_printf("did you mean '%s'?", nearest);
    g_autofree char *all = names_join(names);
    if (nearest)
        return g_strdup_printf("did you mean '%s'? Expected %s", nearest, all);
    return g_strdup_printf("expected %s", all);
}

char *names_enumerate(const GPtrArray *names, const char *prefix)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++) {
        const char *joint = i + 1 < names->len ? ", " : " and ";
        g_string_append_printf(text, "%s%s%s", i > 0 ? joint : "", prefix,
                               (const char *)names->pdata[i]);
    }
    return g_string_free(text, FALSE);
}
