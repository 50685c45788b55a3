#include "job/source.h"

#include "base/names.h"
#include "job/file_plan.h"
#include "model/documents.h"
#include "model/shape_file.h"

static JobSource *source_new(void)
{
    JobSource *source = g_new0(JobSource, 1);
    source->not_modelled = notes_new();
    return source;
}

void job_source_free(JobSource *source)
{
    g_clear_pointer(&source->folding, folding_free);
    g_clear_pointer(&source->file, workload_file_free);
    notes_free(source->not_modelled);
    g_free(source);
}

JobSource *job_source_of_model(const ModelShape *shape, const Recipe *recipe, Place place,
                               Notes *notes, GError **error)
{
    Documents documents;
    if (!documents_load(recipe, notes, &documents, error))
        return NULL;
    JobSource *source = source_new();
    source->documents = documents;
    source->shape = *shape;
    source->place = place;
    g_auto(GStrv) names = g_strsplit(shape->not_modelled, ",", -1);
    for (char **name = names; *name; name++)
        notes_add(source->not_modelled, "%s", g_strstrip(*name));
    return source;
}

JobSource *job_source_read_file(TextReader *reader, Notes *notes, GError **error)
{
    g_autoptr(JobSource) source = source_new();
    source->file = workload_file_read(reader, notes, error);
    if (!source->file)
        return NULL;
    source->place = workload_file_header_place(source->file);
    source->folding = folding_new(source->file, file_is_forward_only(source->file), notes, error);
    return source->folding ? g_steal_pointer(&source) : NULL;
}

JobSource *job_source_load(const JobSpec *spec, const char *path, Progress *progress, Notes *notes,
                           GError **error)
{
    if (path) {
        g_autoptr(TextReader) reader = text_reader_open(path, progress, error);
        return reader ? job_source_read_file(reader, notes, error) : NULL;
    }
    ModelShape shape;
    return shape_load(spec->recipe.model, notes, &shape, error)
               ? job_source_of_model(&shape, &spec->recipe, (Place){spec->recipe.model, 0}, notes,
                                     error)
               : NULL;
}

void not_modelled_note(const Notes *names, Notes *notes)
{
    if (!notes || names->lines->len == 0)
        return;
    g_autofree char *list = names_enumerate(names->lines, "");
    notes_add(notes, "not simulated, though it may change the cost: %s", list);
}
