#include "base/field.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/names.h"
#include "base/units.h"

const Unit time_units[] = {{"s", 1},     {"ms", 1e-3},          {"m", 60}, {"min", 60}, {"h", 3600},
                           {"d", 86400}, {"y", 365.25 * 86400}, {0}};
const Unit decimal_units[] = {{"", 1},    {"K", 1e3},  {"M", 1e6}, {"B", 1e9},
                              {"G", 1e9}, {"T", 1e12}, {0}};

/* One value on its way into a field. */
typedef struct {
    const Field *field;
    const char *text;
    const char *shown_as;
    Place place;
} Assignment;

static bool fail_as_number(const Assignment *given, NumberStatus status, const char *kind,
                           GError **error)
{
    return fail_at(error, given->place, "%s: '%s' %s; expected %s from %.16g to %.16g",
                   given->shown_as, given->text, number_problem(status), kind, given->field->min,
                   given->field->max);
}

static bool parse_count(const Assignment *given, uint32_t *count, GError **error)
{
    uint64_t value = 0;
    NumberStatus status = number_parse_whole(given->text, (uint64_t)given->field->max, &value);
    if (status != NUMBER_OK || (double)value < given->field->min)
        return fail_as_number(given, status, "a whole number", error);
    *count = (uint32_t)value;
    return true;
}

static bool parse_with_unit(const Assignment *given, double *real, GError **error)
{
    const Field *field = given->field;
    double value = 0;
    const char *rest = "";
    NumberStatus status = number_parse_real(given->text, &value, &rest);
    rest += strspn(rest, " ");
    const Unit *unit = field->units;
    while (unit->suffix && g_ascii_strcasecmp(unit->suffix, rest) != 0)
        unit++;
    /* Zero is the same in every unit. */
    bool has_unit = unit->suffix || (*rest == '\0' && value <= 0);
    value *= unit->suffix ? unit->factor : 1;
    if (status == NUMBER_OK && has_unit && value >= field->min && value <= field->max) {
        *real = fabs(value);
        return true;
    }
    const char *problem = status != NUMBER_OK ? number_problem(status)
                          : has_unit          ? "is out of range"
                          : *rest             ? "has an unknown unit"
                                              : "has no unit";
    return fail_at(error, given->place, "%s: '%s' %s; expected %s, from %g%s to %g%s",
                   given->shown_as, given->text, problem,
                   field->units == time_units ? "a time such as 90s, 10m, 50000h or 7d"
                                              : "a count such as 1e12, 300B or 15T",
                   field->min, field->units->suffix, field->max, field->units->suffix);
}

static bool parse_real(const Assignment *given, double *real, GError **error)
{
    if (given->field->units)
        return parse_with_unit(given, real, error);
    int word = given->field->choices ? names_find(given->field->choices, given->text) : -1;
    if (word >= 0 && g_ascii_isalpha(given->text[0])) {
        *real = -1 - word;
        return true;
    }
    double value = 0;
    const char *rest = "";
    NumberStatus status = number_parse_real(given->text, &value, &rest);
    if (strcmp(rest, "%") == 0)
        value /= 100;
    else if (*rest != '\0')
        status = NUMBER_MALFORMED;
    if (status != NUMBER_OK || value < given->field->min || value > given->field->max)
        return fail_as_number(given, status, "a number", error);
    *real = value;
    return true;
}

static bool parse_bytes(const Assignment *given, uint64_t *bytes, GError **error)
{
    uint64_t value = 0;
    NumberStatus status = units_parse_bytes(given->text, (uint64_t)given->field->max, &value);
    if (status != NUMBER_OK || (double)value < given->field->min)
        return fail_as_number(given, status, "bytes, such as 4096 or 8M,", error);
    *bytes = value;
    return true;
}

static bool parse_switch(const Assignment *given, bool *is_on, GError **error)
{
    static const char *const spellings[] = {"no", "yes", "false", "true", "off",
                                            "on", "0",   "1",     NULL};
    int found = names_find(spellings, given->text);
    /* A data frame writes a column of 1 and 0 as 1.0 and 0.0 once it has a gap. */
    uint64_t number = 0;
    if (number_parse_whole(given->text, 1, &number) == NUMBER_OK)
        found = (int)number;
    if (found < 0 || given->text[0] == '-')
        return fail_at(error, given->place, "%s: cannot read '%s'; expected yes or no",
                       given->shown_as, given->text);
    *is_on = found % 2 == 1;
    return true;
}

static bool parse_choice(const Assignment *given, const char *word, int *choice, GError **error)
{
    int found = names_find(given->field->choices, word);
    if (found < 0) {
        g_autofree char *hint = names_hint(given->field->choices, word);
        return fail_at(error, given->place, "%s: unknown value '%s'; %s%s", given->shown_as, word,
                       hint,
                       given->field->type != FIELD_CHOICE ? " in a list, or else all or none" : "");
    }
    *choice = found;
    return true;
}

static bool parse_choices(const Assignment *given, void *mask, GError **error)
{
    int64_t chosen = 0;
    if (names_match(given->text, "all")) {
        for (int i = 0; given->field->choices[i]; i++)
            chosen |= INT64_C(1) << i;
    } else if (!names_match(given->text, "none")) {
        g_auto(GStrv) words = g_strsplit_set(given->text, ",+", -1);
        for (size_t i = 0; i == 0 || words[i]; i++) {
            int choice = 0;
            if (!parse_choice(given, words[i] ? words[i] : "", &choice, error))
                return false;
            chosen |= INT64_C(1) << choice;
        }
    }
    if (given->field->type == FIELD_TRAITS)
        *(int64_t *)mask = chosen;
    else
        *(int *)mask = (int)chosen;
    return true;
}

static bool parse_label(const Assignment *given, char *label, GError **error)
{
    size_t capacity = (size_t)MAX(given->field->max, LABEL_BYTES);
    if (strlen(given->text) >= capacity)
        return fail_at(error, given->place, "%s is too long; the limit is %zu bytes",
                       given->shown_as, capacity - 1);
    g_strlcpy(label, given->text, capacity);
    return true;
}

bool field_parse(const Field *field, void *target, const char *text, const char *shown_as,
                 Place place, GError **error)
{
    const Assignment given = {field, text, shown_as, place};
    void *value = field_in(field, target);
    switch (field->type) {
    case FIELD_COUNT:
        return parse_count(&given, value, error);
    case FIELD_REAL:
        return parse_real(&given, value, error);
    case FIELD_BYTES:
        return parse_bytes(&given, value, error);
    case FIELD_SWITCH:
        return parse_switch(&given, value, error);
    case FIELD_CHOICE:
        return parse_choice(&given, text, value, error);
    case FIELD_CHOICES:
    case FIELD_TRAITS:
        return parse_choices(&given, value, error);
    case FIELD_LABEL:
        return parse_label(&given, value, error);
    case FIELD_TEXT:
        if (*text == '\0')
            return fail_at(error, place, "%s is empty; expected %s", shown_as, field->value_name);
        g_free(*(char **)value);
        *(char **)value = g_strdup(text);
        break;
    case FIELD_TEXTS:
        if (!*(GPtrArray **)value)
            *(GPtrArray **)value = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(*(GPtrArray **)value, g_strdup(text));
        break;
    }
    return true;
}

void field_note_if_implausible(const Field *field, const void *target, const char *shown_as,
                               Notes *notes)
{
    if (field->plausible.most <= 0)
        return;
    const void *value = field_value(field, target);
    double number = field->type == FIELD_COUNT ? *(const uint32_t *)value : *(const double *)value;
    if (number > 0 && (number < field->plausible.least || number > field->plausible.most))
        notes_add(notes,
                  "%s is %.12g, outside the plausible range of %g to %g; check its unit and its "
                  "decimal mark",
                  shown_as, number, field->plausible.least, field->plausible.most);
}

static void unset(const Field *field, void *value)
{
    switch (field->type) {
    case FIELD_COUNT:
        *(uint32_t *)value = 0;
        break;
    case FIELD_REAL:
        *(double *)value = field->units || field->starts_unset ? -1 : 0;
        break;
    case FIELD_BYTES:
        *(uint64_t *)value = BYTES_UNSET;
        break;
    case FIELD_SWITCH:
        *(bool *)value = false;
        break;
    case FIELD_CHOICE:
    case FIELD_CHOICES:
        *(int *)value = CHOICE_UNSET;
        break;
    case FIELD_TRAITS:
        *(int64_t *)value = 0;
        break;
    case FIELD_LABEL:
        *(char *)value = '\0';
        break;
    case FIELD_TEXT:
        *(char **)value = NULL;
        break;
    case FIELD_TEXTS:
        *(GPtrArray **)value = NULL;
        break;
    }
}

void fields_init(const Field *fields, void *target)
{
    for (const Field *field = fields; field->name; field++) {
        unset(field, field_in(field, target));
        if (field->fallback &&
            !field_parse(field, target, field->fallback, field->name, PLACE_CALL, NULL))
            g_error("the default of %s is not a value of it", field->name);
    }
}

void fields_clear(const Field *fields, void *target)
{
    for (const Field *field = fields; field->name; field++) {
        void *value = field_in(field, target);
        if (field->type == FIELD_TEXT)
            g_free(*(char **)value);
        else if (field->type == FIELD_TEXTS && *(GPtrArray **)value)
            g_ptr_array_unref(*(GPtrArray **)value);
        unset(field, value);
    }
}

void fields_copy(const Field *fields, const void *from, void *to)
{
    static const size_t plain_bytes[] = {
        [FIELD_COUNT] = sizeof(uint32_t), [FIELD_REAL] = sizeof(double),
        [FIELD_BYTES] = sizeof(uint64_t), [FIELD_SWITCH] = sizeof(bool),
        [FIELD_CHOICE] = sizeof(int),     [FIELD_CHOICES] = sizeof(int),
        [FIELD_TRAITS] = sizeof(int64_t), [FIELD_LABEL] = LABEL_BYTES};
    fields_clear(fields, to);
    for (const Field *field = fields; field->name; field++) {
        const void *value = field_value(field, from);
        if (field->type == FIELD_TEXT) {
            *(char **)field_in(field, to) = g_strdup(*(char *const *)value);
        } else if (field->type == FIELD_TEXTS) {
            const GPtrArray *texts = *(GPtrArray *const *)value;
            for (guint i = 0; texts && i < texts->len; i++)
                field_parse(field, to, texts->pdata[i], field->name, PLACE_CALL, NULL);
        } else {
            memcpy(field_in(field, to), value, plain_bytes[field->type]);
        }
    }
}

/* Most names differ in their first letters, and loading a cluster compares thousands. */
static inline bool is_named(const char *known, const char *name)
{
    return !(*known >= 'a' && *name >= 'a' && *known != *name) && names_match(known, name);
}

const Field *fields_find(const Field *fields, const char *name)
{
    for (const Field *field = fields; field->name; field++)
        if (is_named(field->name, name) || (field->alias && is_named(field->alias, name)))
            return field;
    return NULL;
}

void fields_add_names(const Field *fields, GPtrArray *names)
{
    for (const Field *field = fields; field->name; field++)
        g_ptr_array_add(names, g_strdup(field->name));
}

char *field_format_choices(const char *const *choices, int64_t mask)
{
    GString *text = g_string_new(mask == 0 ? "none" : NULL);
    for (int i = 0; choices[i]; i++)
        if (mask >> i & 1)
            g_string_append_printf(text, "%s%s", text->len > 0 ? "," : "", choices[i]);
    return g_string_free(text, FALSE);
}

static char *format_texts(const GPtrArray *texts)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < texts->len; i++)
        g_string_append_printf(text, "%s%s", i > 0 ? " " : "", (const char *)texts->pdata[i]);
    return g_string_free(text, FALSE);
}

bool field_is_unset(const Field *field, const void *value)
{
    switch (field->type) {
    case FIELD_COUNT:
        return *(const uint32_t *)value < field->min;
    case FIELD_REAL:
        return *(const double *)value < field->min && !field_holds_word(field, value);
    case FIELD_BYTES:
        return *(const uint64_t *)value == BYTES_UNSET;
    case FIELD_CHOICE:
    case FIELD_CHOICES:
        return *(const int *)value == CHOICE_UNSET;
    case FIELD_LABEL:
        return *(const char *)value == '\0';
    case FIELD_TEXT:
        return *(char *const *)value == NULL;
    case FIELD_TEXTS:
        return *(GPtrArray *const *)value == NULL;
    case FIELD_SWITCH:
    case FIELD_TRAITS:
        break;
    }
    return false;
}

char *field_format(const Field *field, const void *target)
{
    const void *value = field_value(field, target);
    if (field_is_unset(field, value))
        return NULL;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    switch (field->type) {
    case FIELD_COUNT:
        return g_strdup_printf("%" PRIu32, *(const uint32_t *)value);
    case FIELD_REAL:
        if (field_holds_word(field, value))
            return g_strdup(field->choices[(size_t)(-1 - *(const double *)value)]);
        return g_strconcat(g_ascii_formatd(digits, sizeof digits, "%.12g", *(const double *)value),
                           field->units ? field->units->suffix : NULL, NULL);
    case FIELD_BYTES:
        return g_strdup_printf("%" PRIu64, *(const uint64_t *)value);
    case FIELD_SWITCH:
        return g_strdup(*(const bool *)value ? "yes" : "no");
    case FIELD_CHOICE:
        return g_strdup(field->choices[*(const int *)value]);
    case FIELD_CHOICES:
        return field_format_choices(field->choices, *(const int *)value);
    case FIELD_TRAITS:
        return field_format_choices(field->choices, *(const int64_t *)value);
    case FIELD_LABEL:
        return g_strdup(value);
    case FIELD_TEXT:
        return g_strdup(*(char *const *)value);
    case FIELD_TEXTS:
        return format_texts(*(GPtrArray *const *)value);
    }
    g_assert_not_reached();
}
