#include "network/files/yaml_source.h"

#include "base/bounds.h"
#include "base/names.h"

Place yaml_source_place(const YamlSource *source, const yaml_node_t *node)
{
    return (Place){source->start.source, source->start.line + node->start_mark.line};
}

const char *yaml_source_text(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

const yaml_node_t *yaml_source_member(const YamlSource *source, const yaml_node_t *map,
                                      const char *key)
{
    if (!map || map->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
         pair < map->data.mapping.pairs.top; pair++) {
        const char *name = yaml_source_text(yaml_document_get_node(source->document, pair->key));
        if (name && names_match(name, key))
            return yaml_document_get_node(source->document, pair->value);
    }
    return NULL;
}

const yaml_node_t *yaml_source_item(const YamlSource *source, const yaml_node_t *list,
                                    ptrdiff_t index)
{
    if (!list || list->type != YAML_SEQUENCE_NODE ||
        index >= list->data.sequence.items.top - list->data.sequence.items.start)
        return NULL;
    return yaml_document_get_node(source->document, list->data.sequence.items.start[index]);
}

bool yaml_source_read(TopologyReading *reading, YamlReader *read, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Place start = topology_place(reading);
    char *line = NULL;
    ReadStatus status = READ_ITEM;
    while ((status = text_reader_line(reading->reader, &line, error)) == READ_ITEM) {
        if (text->len == 0)
            start = topology_place(reading);
        if (g_string_append_c(g_string_append(text, line), '\n')->len > LIMIT_LAUNCH_BYTES)
            return fail_at(error, topology_place(reading),
                           "the YAML is too long; the limit is %u MiB", LIMIT_LAUNCH_BYTES >> 20);
    }
    g_auto(yaml_parser_t) parser = {0};
    g_auto(yaml_document_t) document = {0};
    return status == READ_END && yaml_stream_open(&parser, text->str, start, error) &&
           yaml_stream_next(&parser, start, &document, error) &&
           read(&(YamlSource){&document, start}, reading, error);
}
