#include "model/shape_file.h"

#include "base/format_versions.h"
#include "base/json_text.h"
#include "base/names.h"
#include "base/preset.h"
#include "model/hf/config.h"
#include "model/hf/hub.h"

static bool set_key(const Ini *ini, const IniEntry *entry, ModelShape *shape, GError **error)
{
    const Field *field = fields_find(shape_fields(), entry->key);
    if (field)
        return field_parse(field, shape, entry->value, field->name, ini_place(ini, entry), error);
    if (preset_is_own_key(entry->key))
        return true;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    fields_add_names(shape_fields(), names);
    g_ptr_array_add(names, NULL);
    g_autofree char *hint = names_hint((const char *const *)names->pdata, entry->key);
    return fail_at(error, ini_place(ini, entry), "unknown model key '%s'; %s", entry->key, hint);
}

static bool shape_from_ini(const Ini *ini, ModelShape *shape, GError **error)
{
    Place top = {ini->source, 1};
    g_autofree char *name = preset_name_of(ini);
    shape_init(shape, name);
    for (guint i = 0; i < ini->entries->len; i++)
        if (!set_key(ini, &g_array_index(ini->entries, IniEntry, i), shape, error))
            return false;
    if (!shape_settle(shape, error)) {
        error_locate(error, top);
        return false;
    }
    /* Either guess would be wrong by a third of the MLP for half of all models. */
    if (!ini_find(ini, "gated_mlp"))
        return fail_at(error, top, "the model has no gated_mlp; expected yes (as in Llama) or no");
    return true;
}

bool shape_read(TextReader *reader, Notes *notes, ModelShape *shape, GError **error)
{
    const char *start = text_reader_peek(reader, error);
    if (!start)
        return false;
    if (json_text_starts_object(start))
        return hf_config_read(reader, notes, shape, error);
    g_autoptr(Ini) ini = preset_parse("models", "model", reader, MODEL_FORMAT_VERSION, error);
    return ini && shape_from_ini(ini, shape, error);
}

static bool load_preset(const char *name, ModelShape *shape, GError **error)
{
    g_autoptr(Ini) ini = preset_read("models", "model", name, PLACE_CALL, error);
    return ini && shape_from_ini(ini, shape, error);
}

static bool load_file(const char *path, Notes *notes, ModelShape *shape, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_open(path, NULL, error);
    return reader && shape_read(reader, notes, shape, error);
}

static bool load_from_hub(const char *name, Notes *notes, ModelShape *shape, GError **error)
{
    g_autofree char *cached = hub_cached_config(name);
    g_autofree char *preset = cached ? NULL : hub_preset(name);
    if (!cached && !preset)
        return fail_at(error, ((Place){name, 0}),
                       "there is no such file, and no preset or Hugging Face cache has that model; "
                       "expected its config.json, which `hf download %s config.json` fetches",
                       name);
    notes_add(notes, "%s is %s%s", name, cached ? "read from " : "the preset ",
              cached ? cached : preset);
    if (!(cached ? load_file(cached, notes, shape, error) : load_preset(preset, shape, error)))
        return false;
    if (cached)
        g_strlcpy(shape->name, name, sizeof shape->name);
    return true;
}

bool shape_load(const char *name_or_path, Notes *notes, ModelShape *shape, GError **error)
{
    if (preset_is_named("models", name_or_path))
        return load_preset(name_or_path, shape, error);
    if (hub_is_named(name_or_path))
        return load_from_hub(name_or_path, notes, shape, error);
    g_autofree char *path = g_file_test(name_or_path, G_FILE_TEST_IS_DIR)
                                ? g_build_filename(name_or_path, "config.json", NULL)
                                : g_strdup(name_or_path);
    return load_file(path, notes, shape, error);
}

char *shape_format(const ModelShape *shape)
{
    GString *out = g_string_new("# A stepsim model. Use it with --model FILE.\n");
    g_string_append_printf(out, "format_version = %d\n", MODEL_FORMAT_VERSION);
    g_autofree Field *fields = shape_fields_in_use(shape);
    preset_append_fields(out, fields, shape, NULL);
    return g_string_free(out, FALSE);
}
