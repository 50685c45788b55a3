/* The keys of a model file, which are also columns of a table of runs. */
#pragma once

#include "model/shape.h"

/* Of the model as a whole, of each kind of layer, and of the vision tower. */
const Field *shape_fields(void);

/* Only those that mean something for a settled shape. The caller frees the table. */
Field *shape_fields_in_use(const ModelShape *shape);

/* Gives every key its default. */
void shape_init(ModelShape *shape, const char *name);

/* Makes the list of layers, fills in what follows from other keys, and checks the rest. It may be
 * repeated after keys have changed. Its errors have no place. */
bool shape_settle(ModelShape *shape, GError **error);

/* The same, but keys of kinds that the pattern lacks are dropped instead of refused. */
bool shape_settle_leniently(ModelShape *shape, GError **error);

/* The value of a key that is a count, a switch or a choice; 0 where it is unset. */
uint32_t shape_count(const ModelShape *shape, const char *key);
