/* What the page calls the cells of a result. Cells that are alike share one label. */
#pragma once

#include "page/packed.h"
#include "step/result.h"

typedef struct {
    json_object *list; /* borrowed from the document */
    GHashTable *indices;
} Labels;

/* Adds `labels`, each [name, phase], or [name, phase, collective, group, share, bytes]. */
Labels labels_start(json_object *document);
void labels_clear(Labels *labels);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Labels, labels_clear)

/* The index of a cell's label, or NO_ROOM. A new one takes its size from `room_bytes`. */
int64_t labels_index(Labels *labels, const Line *line, Phase phase, size_t *room_bytes);
