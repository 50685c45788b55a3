#include "report/json.h"

#include <math.h>
#include <string.h>

#include "base/escape.h"
#include "base/format_versions.h"
#include "base/units.h"
#include "cluster/retired_keys.h"

json_object *json_new_document(void)
{
    json_object *document = json_object_new_object();
    json_add_count(document, "format_version", JSON_FORMAT_VERSION);
    return document;
}

static json_object *add(json_object *parent, const char *key, json_object *member)
{
    json_object_object_add(parent, key, member);
    return member;
}

json_object *json_add_object(json_object *parent, const char *key)
{
    return add(parent, key, json_object_new_object());
}

json_object *json_add_array(json_object *parent, const char *key)
{
    return add(parent, key, json_object_new_array());
}

json_object *json_append_object(json_object *array)
{
    json_object *item = json_object_new_object();
    json_object_array_add(array, item);
    return item;
}

json_object *json_new_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_object_new_string(valid) : NULL;
}

void json_add_text(json_object *parent, const char *key, const char *text)
{
    add(parent, key, json_new_text(text));
}

void json_add_count(json_object *parent, const char *key, uint64_t count)
{
    add(parent, key, json_object_new_uint64(count));
}

void json_add_amount(json_object *parent, const char *key, double amount)
{
    if (amount < 0x1p62)
        json_add_count(parent, key, (uint64_t)llround(amount));
    else
        json_add_real(parent, key, amount);
}

void json_add_bool(json_object *parent, const char *key, bool value)
{
    add(parent, key, json_object_new_boolean(value));
}

void json_add_real(json_object *parent, const char *key, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, "%.12g", value);
    add(parent, key, isfinite(value) ? json_object_new_double_s(value, digits) : NULL);
}

void json_add_us(json_object *parent, const char *key, int64_t time_ns)
{
    add(parent, key,
        json_object_new_double_s((double)time_ns / NS_PER_US, units_format_us(time_ns).text));
}

void json_add_texts(json_object *parent, const char *key, const GPtrArray *texts)
{
    json_object *array = json_add_array(parent, key);
    for (guint i = 0; texts && i < texts->len; i++)
        json_object_array_add(array, json_new_text(texts->pdata[i]));
}

static void add_formatted(json_object *parent, const char *key, const Field *field,
                          const void *values)
{
    g_autofree char *text = field_format(field, values);
    json_add_text(parent, key, text);
}

void json_add_fields(json_object *parent, const Field *fields, const void *values)
{
    for (const Field *field = fields; field->name; field++) {
        g_autofree char *key =
            g_strconcat(field->name, field->units == time_units ? "_s" : NULL, NULL);
        for (char *dash = key; (dash = strchr(dash, '-'));)
            *dash = '_';
        const void *value = field_value(field, values);
        if (field->type == FIELD_TEXTS)
            json_add_texts(parent, key, *(GPtrArray *const *)value);
        else if (field_is_unset(field, value))
            add(parent, key, NULL);
        else if (field->type == FIELD_COUNT)
            json_add_count(parent, key, *(const uint32_t *)value);
        else if (field->type == FIELD_BYTES)
            json_add_count(parent, key, *(const uint64_t *)value);
        else if (field->type == FIELD_REAL && !field_holds_word(field, value))
            json_add_real(parent, key, *(const double *)value);
        else if (field->type == FIELD_SWITCH)
            json_add_bool(parent, key, *(const bool *)value);
        else
            add_formatted(parent, key, field, values);
    }
}

void json_add_cluster(json_object *settings, const Cluster *cluster)
{
    json_object *keys = json_add_object(settings, "cluster_keys");
    for (ClusterPart part = 0; part < PART_COUNT; part++)
        json_add_fields(keys, cluster_fields[part], cluster);
    /* Scripts that were written against a release may still ask for them. */
    for (const RetiredKey *retired = retired_keys; retired->key; retired++)
        add(keys, retired->key, NULL);
}

void json_add_lines(json_object *document, const char *key, const Notes *notes)
{
    json_add_texts(document, key, notes ? notes->lines : NULL);
}

void json_add_notes(json_object *document, const Notes *notes)
{
    json_add_lines(document, "notes", notes);
}

static void write_as(FILE *out, json_object *document, int style)
{
    escape_write_json(
        out, json_object_to_json_string_ext(document, style | JSON_C_TO_STRING_NOSLASHESCAPE));
}

void json_write(FILE *out, json_object *document)
{
    write_as(out, document, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
    fputc('\n', out);
}

void json_write_compact(FILE *out, json_object *document)
{
    write_as(out, document, JSON_C_TO_STRING_PLAIN);
}

void json_add_model_keys(json_object *settings, const ModelShape *shape)
{
    g_autofree Field *keys = shape_fields_in_use(shape);
    json_add_fields(json_add_object(settings, "model_keys"), keys, shape);
}
