#include "base/preset.h"

#include <string.h>

#include "base/embedded.h"
#include "base/names.h"
#include "base/surroundings.h"

enum { HELP_COLUMN = 36 };

static TextReader *open_preset(const char *folder, const char *what, const char *name,
                               Place named_at, GError **error)
{
    const EmbeddedFile *file = embedded_find_preset(folder, name);
    if (file)
        return embedded_open(file);
    g_auto(GStrv) names = embedded_preset_names(folder);
    g_autofree char *hint = names_hint((const char *const *)names, name);
    error_set_at(error, named_at, "unknown %s '%s'; %s", what, name, hint);
    return NULL;
}

/* Adds what `base` has and `ini` lacks, as though it stood on `line`. */
static void inherit(Ini *ini, const Ini *base, uint64_t line)
{
    for (guint i = 0; i < base->entries->len; i++) {
        const IniEntry *entry = &g_array_index(base->entries, IniEntry, i);
        if (!ini_find(ini, entry->key) && !names_match(entry->key, "description"))
            ini_set(ini, entry->key, entry->value, line);
    }
}

static bool inherit_bases(Ini *ini, const char *folder, const char *what, GError **error)
{
    const IniEntry *entry = ini_find(ini, "base");
    if (!entry)
        return true;
    Place place = ini_place(ini, entry);
    g_autofree char *name = g_strdup(entry->value);
    while (name) {
        g_autoptr(TextReader) reader = open_preset(folder, what, name, place, error);
        g_autoptr(Ini) base = reader ? ini_read(reader, error) : NULL;
        if (!base)
            return false;
        inherit(ini, base, place.line);
        entry = ini_find(base, "base");
        g_free(name);
        name = entry ? g_strdup(entry->value) : NULL;
    }
    return true;
}

Ini *preset_parse(const char *folder, const char *what, TextReader *reader, unsigned version,
                  GError **error)
{
    g_autoptr(Ini) ini = ini_read(reader, error);
    if (!ini || !ini_check_version(ini, version, error) || !inherit_bases(ini, folder, what, error))
        return NULL;
    return g_steal_pointer(&ini);
}

Ini *preset_read(const char *folder, const char *what, const char *name, Place named_at,
                 GError **error)
{
    g_autoptr(TextReader) reader = open_preset(folder, what, name, named_at, error);
    return reader ? preset_parse(folder, what, reader, G_MAXUINT, error) : NULL;
}

bool preset_is_named(const char *folder, const char *name_or_path)
{
    bool is_file = strpbrk(name_or_path, "/.") || g_file_test(name_or_path, G_FILE_TEST_EXISTS);
    return !surroundings_held_file(name_or_path) &&
           (!is_file || embedded_find_preset(folder, name_or_path));
}

Ini *preset_read_or_file(const char *folder, const char *what, const char *name_or_path,
                         unsigned version, GError **error)
{
    if (preset_is_named(folder, name_or_path))
        return preset_read(folder, what, name_or_path, PLACE_CALL, error);
    g_autoptr(TextReader) reader = text_reader_open(name_or_path, NULL, error);
    return reader ? preset_parse(folder, what, reader, version, error) : NULL;
}

char *preset_name_of(const Ini *ini)
{
    char *name = g_path_get_basename(ini->source);
    if (g_str_has_suffix(name, ".ini"))
        name[strlen(name) - strlen(".ini")] = '\0';
    return name;
}

bool preset_is_own_key(const char *key)
{
    return names_match(key, "format_version") || names_match(key, "base");
}

void preset_append_fields(GString *out, const Field *fields, const void *values,
                          const void *inherited)
{
    for (const Field *field = fields; field->name; field++) {
        g_autofree char *value = field_format(field, values);
        g_autofree char *usual = inherited ? field_format(field, inherited) : NULL;
        if (!value)
            continue;
        gsize start = out->len;
        g_string_append_printf(out, "%s%s = ", g_strcmp0(value, usual) == 0 ? "# " : "",
                               field->name);
        ini_append_value(out, value);
        int gap = MAX(HELP_COLUMN - (int)(out->len - start), 2);
        g_string_append_printf(out, "%*s# %s\n", gap, "", field->help);
    }
}
