#include "base/embedded.h"

#include <string.h>

#include "base/names.h"

const EmbeddedFile *embedded_file(const char *path)
{
    for (const EmbeddedFile *file = embedded_files; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return file;
    g_error("%s is not compiled in", path);
}

TextReader *embedded_open(const EmbeddedFile *file)
{
    return text_reader_new(file->path, file->text, strlen(file->text));
}

/* NAME for a path that is `prefix` and NAME.ini, and NULL for any other. */
static char *preset_name(const EmbeddedFile *file, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(file->path, prefix, length) != 0 || !g_str_has_suffix(file->path, ".ini"))
        return NULL;
    const char *name = file->path + length;
    return g_strndup(name, strlen(name) - strlen(".ini"));
}

static char *folder_prefix(const char *folder)
{
    return g_strconcat("configs/", folder, "/", NULL);
}

const EmbeddedFile *embedded_find_preset(const char *folder, const char *name)
{
    g_autofree char *prefix = folder_prefix(folder);
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        g_autofree char *candidate = preset_name(file, prefix);
        if (candidate && names_match(candidate, name))
            return file;
    }
    return NULL;
}

GStrv embedded_preset_names(const char *folder)
{
    g_autofree char *prefix = folder_prefix(folder);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        g_autofree char *name = preset_name(file, prefix);
        if (name)
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}
