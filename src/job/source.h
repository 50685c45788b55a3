/* What a job computes: a model, or a workload file. It is read once, however many plans use it. */
#pragma once

#include "job/spec.h"
#include "model/shape.h"
#include "workload/fold.h"

typedef struct {
    WorkloadFile *file; /* NULL for a model */
    Folding *folding;
    ModelShape shape; /* it has no layers for a file */
    Documents documents;
    Place place; /* where the errors of its plans point; without a source, they have none */
    /* The names of the settings met in it that change the cost, and are not simulated. */
    Notes *not_modelled;
} JobSource;

/* The workload file at `path`, or for NULL the spec's model, whose name it borrows. */
JobSource *job_source_load(const JobSpec *spec, const char *path, Progress *progress, Notes *notes,
                           GError **error);

JobSource *job_source_read_file(TextReader *reader, Notes *notes, GError **error);

/* For a shape that is settled. It reads the documents that the recipe names. */
JobSource *job_source_of_model(const ModelShape *shape, const Recipe *recipe, Place place,
                               Notes *notes, GError **error);

void job_source_free(JobSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobSource, job_source_free)

/* Adds a note for such a list of names, unless it is empty. */
void not_modelled_note(const Notes *names, Notes *notes);
