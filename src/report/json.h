/* What all JSON output shares. json-c owns whatever is added to an object or an array. */
#pragma once

#include <stdio.h>

#include "base/field.h"
#include "base/json_text.h"
#include "base/notes.h"
#include "cluster/cluster.h"
#include "model/shape_keys.h"

/* A top-level object, with `format_version`. */
json_object *json_new_document(void);

/* These return the new member, borrowed from its parent. */
json_object *json_add_object(json_object *parent, const char *key);
json_object *json_add_array(json_object *parent, const char *key);
json_object *json_append_object(json_object *array);

/* NULL becomes null, and broken UTF-8 is mended. */
json_object *json_new_text(const char *text);
void json_add_text(json_object *parent, const char *key, const char *text);
void json_add_count(json_object *parent, const char *key, uint64_t count);
void json_add_bool(json_object *parent, const char *key, bool value);

/* Rounded to a whole number. */
void json_add_amount(json_object *parent, const char *key, double amount);

/* To 12 digits. What is not finite becomes null. */
void json_add_real(json_object *parent, const char *key, double value);

/* Microseconds, exact to the nanosecond. */
void json_add_us(json_object *parent, const char *key, int64_t time_ns);

/* A member for each field, with _ for - in its key; null where it is unset. */
void json_add_fields(json_object *parent, const Field *fields, const void *values);

/* Every key of the cluster, as the object `cluster_keys`. */
void json_add_cluster(json_object *settings, const Cluster *cluster);

/* An array of `texts`, which are char *. NULL gives an empty one. */
void json_add_texts(json_object *parent, const char *key, const GPtrArray *texts);
void json_add_lines(json_object *document, const char *key, const Notes *notes);
void json_add_notes(json_object *document, const Notes *notes);

void json_write(FILE *out, json_object *document);

/* On one line, without the line's end. */
void json_write_compact(FILE *out, json_object *document);

/* Adds `model_keys`: the shape, as a model file has it. */
void json_add_model_keys(json_object *settings, const ModelShape *shape);
