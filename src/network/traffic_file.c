#include "network/traffic_file.h"

#include <inttypes.h>
#include <string.h>

#include "base/number.h"

#define PS_PER_NS 1e3
#define FLOW_FORM "a flow such as `0->13 start 0 size 2000000`"

typedef struct {
    TrafficFile *traffic;
    Place place;
    char *rest; /* of the line */
    uint64_t connections;
    Place connections_place; /* line 0 until it is read */
} Parser;

/* What htsim's files may have, and a model of independent, equal flows cannot follow. */
static const struct {
    const char *word;
    const char *what;
} refused[] = {
    {"trigger", "triggers"},
    {"triggers", "triggers"},
    {"send_done_trigger", "triggers"},
    {"recv_done_trigger", "triggers"},
    {"failure", "failures (--slow-link takes a cable down)"},
    {"failures", "failures (--slow-link takes a cable down)"},
    {"prio", "priorities"},
    {"msg", "messages within a connection"},
};

static bool is_word(const char *word, const char *wanted)
{
    return g_ascii_strcasecmp(word, wanted) == 0;
}

static bool check_simulated(const Parser *parser, const char *word, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        if (is_word(word, refused[i].word))
            return fail_at(
                error, parser->place,
                "`%s`: %s are not simulated; expected flows with only id, start and size", word,
                refused[i].what);
    return true;
}

/* "" at the end of the line. */
static const char *next_word(Parser *parser)
{
    char *word = parser->rest + strspn(parser->rest, " \t");
    parser->rest = word + strcspn(word, " \t");
    if (*parser->rest)
        *parser->rest++ = '\0';
    return word;
}

static bool read_whole(Parser *parser, const char *name, uint64_t least, uint64_t most,
                       uint64_t *value, GError **error)
{
    const char *word = next_word(parser);
    if (number_parse_whole(word, most, value) == NUMBER_OK && *value >= least)
        return true;
    return fail_at(error, parser->place,
                   "%s is `%.40s`; expected a whole number from %" PRIu64 " to %" PRIu64, name,
                   word, least, most);
}

static bool read_start(Parser *parser, double *start_ns, GError **error)
{
    const char *word = next_word(parser);
    double start_ps = 0;
    if (number_parse_real(word, &start_ps, NULL) != NUMBER_OK || start_ps < 0 ||
        start_ps / PS_PER_NS > (double)LIMIT_TIME_NS)
        return fail_at(error, parser->place,
                       "start is `%.40s`; expected picoseconds, from 0 to %d days", word,
                       LIMIT_TIME_DAYS);
    *start_ns = start_ps / PS_PER_NS;
    return true;
}

static bool read_flow_keys(Parser *parser, TrafficFlow *flow, GError **error)
{
    uint64_t id = 0;
    for (const char *key = next_word(parser); *key; key = next_word(parser)) {
        bool is_read = false;
        if (is_word(key, "size") && flow->bytes == 0)
            is_read = read_whole(parser, "size", 1, LIMIT_MESSAGE_BYTES, &flow->bytes, error);
        else if (is_word(key, "start") && flow->start_ns < 0)
            is_read = read_start(parser, &flow->start_ns, error);
        else if (is_word(key, "id"))
            is_read = read_whole(parser, "id", 0, UINT32_MAX, &id, error);
        else if (check_simulated(parser, key, error))
            error_set_at(error, parser->place,
                         "`%.40s` is out of place; expected id, start and size, once each", key);
        if (!is_read)
            return false;
    }
    if (flow->bytes == 0 || flow->start_ns < 0)
        return fail_at(error, parser->place, "the flow has no %s; expected " FLOW_FORM,
                       flow->bytes == 0 ? "size" : "start");
    return true;
}

/* Its arrow has been blanked out. */
static bool read_flow(Parser *parser, GError **error)
{
    TrafficFile *traffic = parser->traffic;
    if (traffic->endpoints == 0 || parser->connections_place.line == 0)
        return fail_at(error, parser->place,
                       "a flow comes too early; expected `Nodes` and `Connections` before it");
    if (traffic->flows->len == parser->connections)
        return fail_at(error, parser->place,
                       "one flow too many; expected the %" PRIu64 " of `Connections`",
                       parser->connections);
    uint64_t from = 0, to = 0;
    if (!read_whole(parser, "the sender", 0, traffic->endpoints - 1, &from, error) ||
        !read_whole(parser, "the receiver", 0, traffic->endpoints - 1, &to, error))
        return false;
    if (from == to)
        return fail_at(error, parser->place,
                       "%" PRIu64 " sends to itself; expected two different endpoints", from);
    TrafficFlow flow = {(uint32_t)from, (uint32_t)to, 0, -1, parser->place.line};
    if (!read_flow_keys(parser, &flow, error))
        return false;
    g_array_append_val(traffic->flows, flow);
    return true;
}

static bool read_heading(Parser *parser, GError **error)
{
    const char *key = next_word(parser);
    if (!*key)
        return true;
    if (is_word(key, "Nodes") && parser->traffic->endpoints == 0) {
        uint64_t endpoints = 0;
        if (!read_whole(parser, "Nodes", 2, LIMIT_NICS, &endpoints, error))
            return false;
        parser->traffic->endpoints = (uint32_t)endpoints;
    } else if (is_word(key, "Connections") && parser->connections_place.line == 0) {
        parser->connections_place = parser->place;
        if (!read_whole(parser, "Connections", 1, LIMIT_FLOWS, &parser->connections, error))
            return false;
    } else if (!(is_word(key, "Triggers") || is_word(key, "Failures")) ||
               !is_word(next_word(parser), "0")) {
        return check_simulated(parser, key, error) &&
               fail_at(error, parser->place,
                       "`%.40s` is out of place; expected `Nodes` and `Connections` once each, and "
                       "then " FLOW_FORM,
                       key);
    }
    const char *extra = next_word(parser);
    return !*extra ||
           fail_at(error, parser->place,
                   "`%.40s` follows the number of %s; expected the end of the line", extra, key);
}

static bool read_line(Parser *parser, char *line, GError **error)
{
    line[strcspn(line, "#")] = '\0';
    parser->rest = line;
    char *arrow = strstr(line, "->");
    if (!arrow)
        return read_heading(parser, error);
    arrow[0] = arrow[1] = ' ';
    return read_flow(parser, error);
}

TrafficFile *traffic_file_read(TextReader *reader, GError **error)
{
    g_autoptr(TrafficFile) traffic = g_new(TrafficFile, 1);
    *traffic = (TrafficFile){g_strdup(text_reader_place(reader).source), 0,
                             g_array_new(FALSE, FALSE, sizeof(TrafficFlow))};
    Parser parser = {traffic, .connections_place = {traffic->source}};
    char *line = NULL;
    ReadStatus status = READ_END;
    while ((status = text_reader_line(reader, &line, error)) == READ_ITEM) {
        parser.place = text_reader_place(reader);
        if (!read_line(&parser, line, error))
            return NULL;
    }
    if (status == READ_FAILED)
        return NULL;
    if (traffic->flows->len == 0)
        error_set_at(error, parser.connections_place,
                     "there are no flows; expected `Nodes`, `Connections` and " FLOW_FORM);
    else if (traffic->flows->len < parser.connections)
        error_set_at(error, parser.connections_place,
                     "the file ends after %u of its flows; expected the %" PRIu64
                     " of `Connections`",
                     traffic->flows->len, parser.connections);
    else
        return g_steal_pointer(&traffic);
    return NULL;
}

void traffic_file_free(TrafficFile *traffic)
{
    g_free(traffic->source);
    g_array_unref(traffic->flows);
    g_free(traffic);
}
