/* A topology file that is written in YAML. */
#pragma once

#include "base/yaml_stream.h"
#include "network/files/format.h"

typedef struct {
    yaml_document_t *document;
    Place start;
} YamlSource;

typedef bool YamlReader(const YamlSource *source, TopologyReading *reading, GError **error);

/* Hands the rest of the file to `read`, as one document. */
bool yaml_source_read(TopologyReading *reading, YamlReader *read, GError **error);

Place yaml_source_place(const YamlSource *source, const yaml_node_t *node);

/* NULL where `node` is no scalar. */
const char *yaml_source_text(const yaml_node_t *node);

/* NULL where `map` is none, or lacks the key. */
const yaml_node_t *yaml_source_member(const YamlSource *source, const yaml_node_t *map,
                                      const char *key);

/* NULL past the end, and where `list` is none. */
const yaml_node_t *yaml_source_item(const YamlSource *source, const yaml_node_t *list,
                                    ptrdiff_t index);
