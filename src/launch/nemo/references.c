#include "launch/nemo/references.h"

#include <inttypes.h>
#include <string.h>

#include "base/bounds.h"
#include "base/number.h"

typedef struct {
    const Settings *settings;
    size_t handled_bytes;
} Resolving;

typedef enum {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE_DOWN,
    DIVIDE_UP,
    LEAST,
    GREATEST,
} Arithmetic;

static const struct {
    const char *name;
    Arithmetic arithmetic;
} calculators[] = {
    {"sum", ADD},
    {"add", ADD},
    {"subtract", SUBTRACT},
    {"multiply", MULTIPLY},
    {"int_div", DIVIDE_DOWN},
    {"floor_div", DIVIDE_DOWN},
    {"divide_floor", DIVIDE_DOWN},
    {"ceil_div", DIVIDE_UP},
    {"divide_ceil", DIVIDE_UP},
    {"min", LEAST},
    {"max", GREATEST},
};

/* Both are below 2^32. Negative where there is no result. */
static int64_t apply(Arithmetic arithmetic, int64_t left, int64_t right)
{
    switch (arithmetic) {
    case ADD:
        return left + right;
    case SUBTRACT:
        return left - right;
    case MULTIPLY:
        return right > 0 && left > INT64_MAX / right ? -1 : left * right;
    case DIVIDE_DOWN:
        return right > 0 ? left / right : -1;
    case DIVIDE_UP:
        return right > 0 ? (left + right - 1) / right : -1;
    case LEAST:
        return MIN(left, right);
    case GREATEST:
        return MAX(left, right);
    }
    return -1;
}

static char *calculate(Arithmetic arithmetic, char **arguments)
{
    int64_t result = -1;
    for (size_t i = 0; arguments[i]; i++) {
        uint64_t number = 0;
        if (number_parse_whole(arguments[i], UINT32_MAX, &number) != NUMBER_OK)
            return NULL;
        result = i == 0 ? (int64_t)number : apply(arithmetic, result, (int64_t)number);
        if (result < 0 || result > UINT32_MAX)
            return NULL;
    }
    return result < 0 ? NULL : g_strdup_printf("%" PRId64, result);
}

/* Each leading dot goes one level up from `key`. NeMo's launcher mounts a file under the name of
 * its stage, as in ${training.model.num_layers}. */
static const Setting *find_target(const Settings *settings, const char *key, const char *path)
{
    size_t dots = strspn(path, ".");
    size_t length = dots > 0 ? strlen(key) : 0;
    for (size_t i = 0; i < dots; i++)
        while (length > 0 && key[--length] != '.')
            continue;
    g_autofree char *whole =
        g_strdup_printf("%.*s%s%s", (int)length, key, length > 0 ? "." : "", path + dots);
    const Setting *target = settings_find(settings, whole);
    const char *inner = dots == 0 ? strchr(path, '.') : NULL;
    return target || !inner || !strchr(inner + 1, '.') ? target
                                                       : settings_find(settings, inner + 1);
}

/* NOLINTBEGIN(misc-no-recursion): at most LIMIT_LAUNCH_DEPTH deep */
static char *expand(Resolving *resolving, const char *key, const char *text, unsigned depth);

static char *value_of(Resolving *resolving, const Setting *setting, unsigned depth)
{
    if (!setting || setting->is_unknown)
        return NULL;
    return expand(resolving, setting->key, setting->text ? setting->text : "null", depth + 1);
}

static char *unquote(char *text)
{
    size_t length = strlen(g_strstrip(text));
    if (length >= 2 && strchr("'\"", text[0]) && text[length - 1] == text[0]) {
        memmove(text, text + 1, length - 2);
        text[length - 2] = '\0';
    }
    return text;
}

/* `body` stood between the braces, and has no references left in it. */
static char *evaluate(Resolving *resolving, const char *key, char *body, unsigned depth)
{
    char *colon = strchr(g_strstrip(body), ':');
    if (!colon)
        return value_of(resolving, find_target(resolving->settings, key, body), depth);
    *colon = '\0';
    g_auto(GStrv) arguments = g_strsplit(colon + 1, ",", -1);
    guint count = 0;
    while (arguments[count])
        unquote(arguments[count++]);
    if (g_str_equal(body, "oc.decode") && count == 1)
        return g_strdup(arguments[0]);
    /* As in a script, a variable counts with its fallback. */
    if (g_str_equal(body, "oc.env") && count == 2)
        return g_strdup(arguments[1]);
    if (g_str_equal(body, "oc.select") && count > 0) {
        const Setting *target = find_target(resolving->settings, key, arguments[0]);
        return target ? value_of(resolving, target, depth) : g_strdup(arguments[1]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(calculators); i++)
        if (g_str_equal(body, calculators[i].name))
            return calculate(calculators[i].arithmetic, arguments);
    return NULL;
}

static const char *closing_brace(const char *text)
{
    for (unsigned open = 1; *text; text++) {
        open += *text == '{';
        if (*text == '}' && --open == 0)
            return text;
    }
    return NULL;
}

/* NULL where it is unknown. */
static char *expand(Resolving *resolving, const char *key, const char *text, unsigned depth)
{
    resolving->handled_bytes += strlen(key) + strlen(text) + 1;
    if (depth > LIMIT_LAUNCH_DEPTH || resolving->handled_bytes > LIMIT_LAUNCH_BYTES ||
        g_str_equal(text, "???"))
        return NULL;
    g_autoptr(GString) result = g_string_new(NULL);
    while (*text) {
        if (text[0] != '$' || text[1] != '{') {
            g_string_append_c(result, *text++);
            continue;
        }
        const char *end = closing_brace(text + 2);
        g_autofree char *inner = end ? g_strndup(text + 2, (size_t)(end - text - 2)) : NULL;
        g_autofree char *body = inner ? expand(resolving, key, inner, depth + 1) : NULL;
        g_autofree char *value = body ? evaluate(resolving, key, body, depth) : NULL;
        if (!value)
            return NULL;
        g_string_append(result, value);
        text = end + 1;
    }
    return g_string_free(g_steal_pointer(&result), FALSE);
}
/* NOLINTEND(misc-no-recursion) */

bool references_resolve(Settings *settings, GError **error)
{
    Resolving resolving = {settings};
    for (guint i = 0; i < settings->all->len; i++) {
        Setting *setting = settings->all->pdata[i];
        if (!setting->text || (!strstr(setting->text, "${") && !g_str_equal(setting->text, "???")))
            continue;
        g_autofree char *value = value_of(&resolving, setting, 0);
        if (resolving.handled_bytes > LIMIT_LAUNCH_BYTES)
            return fail_at(error, setting->place,
                           "the references grow too large when they are expanded; the limit is %u "
                           "MiB",
                           LIMIT_LAUNCH_BYTES >> 20);
        g_free(setting->text);
        setting->is_unknown = !value;
        setting->text = value && !g_str_equal(value, "null") ? g_steal_pointer(&value) : NULL;
    }
    return true;
}
