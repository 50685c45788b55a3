#include "base/yaml_stream.h"

#include <string.h>

#include "base/bounds.h"

/* libyaml takes quadratic time over nested brackets and over anchors, so they are counted first. */
static bool check_shape(const char *text, Place start, GError **error)
{
    enum { MOST_ANCHORS = 10000 };
    g_auto(yaml_parser_t) parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    unsigned anchors = 0;
    for (yaml_token_t token; yaml_parser_scan(&parser, &token);) {
        yaml_token_type_t type = token.type;
        Place place = {start.source, start.line + token.start_mark.line};
        yaml_token_delete(&token);
        anchors += type == YAML_ANCHOR_TOKEN || type == YAML_ALIAS_TOKEN;
        if (parser.flow_level > (int)LIMIT_LAUNCH_DEPTH)
            return fail_at(error, place, "the YAML is nested too deeply; the limit is %u levels",
                           LIMIT_LAUNCH_DEPTH);
        if (anchors > MOST_ANCHORS)
            return fail_at(error, place,
                           "the YAML has too many anchors and aliases; the limit is %d",
                           MOST_ANCHORS);
        if (type == YAML_STREAM_END_TOKEN)
            break;
    }
    return true;
}

bool yaml_stream_open(yaml_parser_t *parser, const char *text, Place start, GError **error)
{
    yaml_parser_initialize(parser);
    yaml_parser_set_input_string(parser, (const unsigned char *)text, strlen(text));
    return check_shape(text, start, error);
}

bool yaml_stream_next(yaml_parser_t *parser, Place start, yaml_document_t *document, GError **error)
{
    return yaml_parser_load(parser, document) ||
           fail_at(error, ((Place){start.source, start.line + parser->problem_mark.line}),
                   "cannot read the YAML: %s", parser->problem ? parser->problem : "no memory");
}
