#include "model/hf/source.h"

#include <string.h>

#include "base/number.h"

/* So that a product of a few factors is still exact, and out of every key's range. */
#define LARGEST_FACTOR INT32_MAX

void source_init(Source *source, const JsonText *file, json_object *object, json_object *defaults)
{
    *source = (Source){file, object, defaults,
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       g_ptr_array_new_with_free_func(g_free)};
}

void source_clear(Source *source)
{
    g_clear_pointer(&source->read, g_hash_table_unref);
    g_clear_pointer(&source->defaulted, g_ptr_array_unref);
    g_clear_error(&source->error);
}

bool json_value_is_set(json_object *value)
{
    if (json_object_is_type(value, json_type_array))
        return json_object_array_length(value) > 0;
    if (json_object_is_type(value, json_type_object))
        return json_object_object_length(value) > 0;
    if (!json_object_is_type(value, json_type_string))
        return json_object_get_boolean(value);
    const char *text = json_object_get_string(value);
    return *text && g_ascii_strcasecmp(text, "false") != 0 && !g_str_equal(text, "0");
}

/* NULL unless all members of an object are equal. */
static json_object *common_member(json_object *object)
{
    json_object *common = NULL;
    if (!json_object_is_type(object, json_type_object))
        return NULL;
    json_object_iter member;
    json_object_object_foreachC(object, member)
    {
        if (common && !json_object_equal(common, member.val))
            return NULL;
        common = member.val;
    }
    return common;
}

/* True also where the file has it as null. */
static bool find_in_file(const Source *source, const char *path, json_object **value)
{
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    *value = source->object;
    for (char **step = steps; *step; step++) {
        if (g_str_equal(*step, "@"))
            *value = common_member(*value);
        else if (!json_object_object_get_ex(*value, *step, value))
            return false;
    }
    return true;
}

static void mark_as_read(Source *source, const char *path)
{
    g_hash_table_add(source->read, g_strndup(path, strcspn(path, ".")));
}

/* Of several names in the file, the class's own wins, and one that gainsays it stays unread. */
static json_object *look_up(Source *source, const char *names)
{
    g_auto(GStrv) aliases = g_strsplit(names, "|", -1);
    json_object *found = NULL;
    const char *with_default = NULL;
    for (char **alias = aliases; *alias; alias++) {
        json_object *value = NULL;
        bool has_default = json_object_object_get(source->defaults, *alias) != NULL;
        if (!find_in_file(source, *alias, &value) && has_default)
            with_default = *alias;
        if (value && (!found || has_default))
            found = value;
    }
    for (char **alias = aliases; *alias; alias++) {
        json_object *value = NULL;
        if (find_in_file(source, *alias, &value) && json_object_equal(value, found))
            mark_as_read(source, *alias);
    }
    if (found || !with_default)
        return found;
    found = json_object_object_get(source->defaults, with_default);
    g_autofree char *taken = g_strdup_printf("%s %s", with_default, json_object_get_string(found));
    if (!g_ptr_array_find_with_equal_func(source->defaulted, taken, g_str_equal, NULL))
        g_ptr_array_add(source->defaulted, g_steal_pointer(&taken));
    return found;
}

static json_object *evaluate_factor(Source *source, const char *factor)
{
    if (g_ascii_isdigit(*factor))
        return json_object_new_int64(g_ascii_strtoll(factor, NULL, 10));
    json_object *value = look_up(source, factor + (*factor == '#'));
    if (*factor != '#' || !value)
        return json_object_get(value);
    return json_object_new_uint64(json_object_is_type(value, json_type_array)
                                      ? json_object_array_length(value)
                                      : (size_t)json_object_get_string_len(value));
}

static bool read_whole(Source *source, json_object *value, const char *expression, int64_t *whole)
{
    const char *text = json_object_get_string(value);
    uint64_t size = 0;
    if (!value)
        return false;
    NumberStatus status = number_parse_whole(text + (*text == '-'), LARGEST_FACTOR, &size);
    if (status != NUMBER_OK)
        source_fail(source, expression, "'%.40s' %s; expected a whole number", text,
                    number_problem(status));
    *whole = *text == '-' ? -(int64_t)size : (int64_t)size;
    return status == NUMBER_OK;
}

static json_object *evaluate_sum(Source *source, const char *sum)
{
    if (!strpbrk(sum, "+*"))
        return evaluate_factor(source, sum);
    g_auto(GStrv) terms = g_strsplit(sum, "+", -1);
    double total = 0;
    bool is_whole = true;
    for (char **term = terms; *term; term++) {
        g_auto(GStrv) factors = g_strsplit(*term, "*", -1);
        double product = 1;
        for (char **factor = factors; *factor; factor++) {
            g_autoptr(json_object) value = evaluate_factor(source, *factor);
            int64_t whole = 0;
            is_whole &= read_whole(source, value, *factor, &whole);
            product *= (double)whole;
        }
        total += product;
    }
    return is_whole ? json_object_new_int64((int64_t)CLAMP(total, -0x1p62, 0x1p62)) : NULL;
}

static bool guard_holds(Source *source, const char *guard)
{
    g_auto(GStrv) halves = g_strsplit(guard, "=", 2);
    json_object *value = look_up(source, halves[0]);
    return halves[1] ? g_strcmp0(json_object_get_string(value), halves[1]) == 0
                     : json_value_is_set(value);
}

json_object *source_evaluate(Source *source, const char *expression)
{
    if (*expression == '\'')
        return json_object_new_string(expression + 1);
    g_auto(GStrv) choices = g_strsplit(expression, " or ", -1);
    json_object *result = NULL;
    /* All are looked at, since a key that another overrules is not thereby unknown. */
    for (char **choice = choices; *choice; choice++) {
        g_auto(GStrv) halves = g_strsplit(*choice, "?", 2);
        guint taken = source->defaulted->len;
        bool holds = !halves[1] || guard_holds(source, halves[0]);
        g_autoptr(json_object) value = evaluate_sum(source, halves[1] ? halves[1] : halves[0]);
        if (!result && holds && !source->error)
            result = g_steal_pointer(&value);
        else
            g_ptr_array_set_size(source->defaulted, (gint)taken);
    }
    return result;
}

bool source_whole(Source *source, const char *expression, int64_t *value)
{
    g_autoptr(json_object) found = source_evaluate(source, expression);
    return read_whole(source, found, expression, value);
}

char *source_key_of(const Source *source, const char *expression)
{
    g_auto(GStrv) words = g_strsplit_set(expression, "|*+?# ", -1);
    const char *first = "";
    for (char **word = words; *word; word++) {
        json_object *value = NULL;
        if (**word && find_in_file(source, *word, &value))
            return g_strdup(*word);
        if (!*first && g_ascii_isalpha(**word))
            first = *word;
    }
    return g_strdup(first);
}

void source_fail(Source *source, const char *expression, const char *format, ...)
{
    if (source->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *key = source_key_of(source, expression);
    const char *dot = strrchr(key, '.');
    error_set_at(&source->error, json_text_place(source->file, dot ? dot + 1 : key), "%s: %s", key,
                 problem);
}
