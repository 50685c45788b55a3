#include "measure/compare/run_shape.h"

#include "model/hf/hub.h"
#include "model/shape_file.h"

/* Tables travel without their files, so the bare name of one may still be a preset's model. */
static bool load_config(const TableRow *row, Notes *notes, ModelShape *shape, GError **error)
{
    const char *cell = row_text(row, "hf_config");
    g_autofree char *folder = g_path_get_dirname(row->place.source);
    g_autofree char *path =
        g_path_is_absolute(cell) ? g_strdup(cell) : g_build_filename(folder, cell, NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return shape_load(path, notes, shape, error);
    g_autofree char *preset = hub_preset_of_file(cell);
    if (!preset)
        return fail_at(error, row->place,
                       "hf_config: there is no file %s; expected a config.json, by a path that "
                       "counts from the table's folder",
                       path);
    notes_add(notes, "there is no file %s, so the preset %s stands in for it", path, preset);
    return shape_load(preset, notes, shape, error);
}

/* `model` is only a label where the row gives the shape in another way. */
bool run_shape_read(const TableRow *row, Notes *notes, ModelShape *shape, GError **error)
{
    if (*row_text(row, "hf_config")) {
        if (!load_config(row, notes, shape, error))
            return false;
    } else if (*row_text(row, "hidden") && *row_text(row, "layers")) {
        if (*row_text(row, "gated_mlp") == '\0')
            return fail_at(error, row->place,
                           "the model has no gated_mlp; expected 1 (as in Llama) or 0");
        shape_init(shape, "the model");
    } else if (*row_text(row, "model") == '\0') {
        return fail_at(error, row->place,
                       "the row has no model; expected a name under model, a file under hf_config, "
                       "or layers, hidden and the rest");
    } else if (!shape_load(row_text(row, "model"), notes, shape, error)) {
        return false;
    }
    return row_read_fields(row, shape_fields(), shape, error) && shape_settle(shape, error);
}
