/* The records of ibnetdiscover: a line for each switch or adapter, and one for each of its cables.
 */
#include <string.h>

#include "base/units.h"
#include "network/files/ib_fabric.h"

enum { MOST_PORT = 65535, MOST_LANES = 16 };

/* What one lane carries once its encoding is taken off, in Gb/s. */
static const Unit lane_speeds[] = {
    {"SDR", 2},  {"DDR", 4},  {"QDR", 8},   {"FDR10", 10}, {"FDR", 14.0625 * 64 / 66},
    {"EDR", 25}, {"HDR", 50}, {"NDR", 100}, {"XDR", 200},  {"GDR", 400},
};

typedef struct {
    gint64 end;
    gint64 peer;
} Plug;

typedef struct {
    TopologyReading *reading;
    IbFabric fabric;
    GStringChunk *texts;
    GHashTable *by_id; /* to the node's index + 1 */
    GHashTable *plugs; /* of Plug, by `end` */
    uint32_t record;   /* the node of the last head + 1 */
    uint32_t without_speed;
} Parser;

/* Ends the next quoted text in place, and moves past it. NULL where there is none. */
static char *take_quoted(char **at, bool is_last)
{
    char *open = strchr(*at, '"');
    char *close = !open ? NULL : is_last ? strrchr(open + 1, '"') : strchr(open + 1, '"');
    if (!close)
        return NULL;
    *close = '\0';
    *at = close + 1;
    return open + 1;
}

static bool take_port(char **at, uint32_t *port)
{
    if (**at != '[' || !g_ascii_isdigit((*at)[1]))
        return false;
    guint64 number = g_ascii_strtoull(*at + 1, at, 10);
    *port = (uint32_t)number;
    return number <= MOST_PORT && **at == ']';
}

static uint32_t node_with_id(Parser *parser, const char *id)
{
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(parser->by_id, id));
    if (found)
        return found - 1;
    char *kept = g_string_chunk_insert(parser->texts, id);
    const IbNode node = {kept, .line = topology_place(parser->reading).line};
    g_array_append_val(parser->fabric.nodes, node);
    g_hash_table_insert(parser->by_id, kept, GUINT_TO_POINTER(parser->fabric.nodes->len));
    return parser->fabric.nodes->len - 1;
}

static bool read_head(Parser *parser, char *line, bool is_switch, GError **error)
{
    const Place place = topology_place(parser->reading);
    const char *id = take_quoted(&line, false);
    if (!id)
        return fail_at(error, place, "the record has no id; expected one such as \"S-2c5eab03\"");
    parser->record = node_with_id(parser, id) + 1;
    IbNode *node = &g_array_index(parser->fabric.nodes, IbNode, parser->record - 1);
    if (node->description)
        return fail_at(error, place, "%.60s has a second record; expected the output of one scan",
                       id);
    const char *description = take_quoted(&line, true);
    node->description = g_string_chunk_insert(parser->texts, description ? description : "");
    node->is_switch = is_switch;
    return true;
}

/* Of a word such as 4xNDR after the last description; 0 where there is none. */
static double find_GBps(const char *comment)
{
    const char *quote = strrchr(comment, '"');
    g_auto(GStrv) words = g_strsplit_set(quote ? quote + 1 : comment, " \t", -1);
    for (char **word = words; *word; word++) {
        char *rest = NULL;
        guint64 lanes = g_ascii_strtoull(*word, &rest, 10);
        if (lanes > MOST_LANES || g_ascii_tolower(*rest) != 'x')
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(lane_speeds); i++)
            if (g_ascii_strcasecmp(rest + 1, lane_speeds[i].suffix) == 0)
                return (double)lanes * lane_speeds[i].factor / BITS_PER_BYTE;
    }
    return 0;
}

static gint64 end_of(const IbCable *cable, size_t end)
{
    return (gint64)cable->nodes[end] * (MOST_PORT + 1) + cable->ports[end];
}

/* g_int64_hash() drops the upper half in older versions of GLib. */
static guint hash_end(gconstpointer end)
{
    return (guint)(*(const guint64 *)end * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* A cable is listed from each of its ends. */
static bool add_cable(Parser *parser, IbCable cable, GError **error)
{
    const Place place = topology_place(parser->reading);
    const Plug own = {end_of(&cable, 0), end_of(&cable, 1)};
    const Plug *earlier = g_hash_table_lookup(parser->plugs, &own.end);
    if (earlier && earlier->peer == own.peer)
        return true;
    if (earlier || own.end == own.peer || g_hash_table_contains(parser->plugs, &own.peer))
        return fail_at(error, place,
                       "a port of this cable has another cable on an earlier line; "
                       "expected the output of one scan");
    g_hash_table_add(parser->plugs, g_memdup2(&own, sizeof own));
    g_hash_table_add(parser->plugs, g_memdup2(&(Plug){own.peer, own.end}, sizeof own));
    if (cable.GBps <= 0) {
        parser->without_speed++;
        cable.GBps = parser->reading->cluster->nic_gbps / BITS_PER_BYTE;
    }
    if (cable.GBps <= 0)
        return fail_at(error, place, "the cable has no speed; expected one such as 4xNDR");
    g_array_append_val(parser->fabric.cables, cable);
    return network_check_size(0, 0, parser->fabric.cables->len, place, error);
}

static bool read_port(Parser *parser, char *line, GError **error)
{
    IbCable cable = {{parser->record - 1}};
    const char *peer = take_port(&line, &cable.ports[0]) ? take_quoted(&line, false) : NULL;
    if (parser->record == 0 || !peer || !take_port(&line, &cable.ports[1]))
        return fail_at(
            error, topology_place(parser->reading),
            "cannot read the port; expected [PORT] \"ID\"[PORT], under a Switch or a Ca");
    cable.nodes[1] = node_with_id(parser, peer);
    cable.GBps = find_GBps(line);
    return add_cable(parser, cable, error);
}

static bool starts_record(const char *line, const char *word)
{
    size_t length = strlen(word);
    return g_ascii_strncasecmp(line, word, length) == 0 && g_ascii_isspace(line[length]) &&
           g_ascii_isdigit(line[length + strspn(line + length, " \t")]);
}

/* Other lines are keys, headings of chassis, and warnings. */
static bool read_line(Parser *parser, char *line, GError **error)
{
    line += strspn(line, " \t");
    bool is_switch = starts_record(line, "Switch") || starts_record(line, "Rt");
    if (is_switch || starts_record(line, "Ca") || starts_record(line, "Hca"))
        return read_head(parser, line, is_switch, error);
    return *line != '[' || read_port(parser, line, error);
}

static bool read_records(Parser *parser, GError **error)
{
    TopologyReading *reading = parser->reading;
    const GArray *nodes = parser->fabric.nodes;
    char *line = NULL;
    ReadStatus status = READ_ITEM;
    while ((status = text_reader_line(reading->reader, &line, error)) == READ_ITEM)
        if (!read_line(parser, line, error) ||
            !network_check_size(nodes->len, 0, 0, topology_place(reading), error))
            return false;
    for (guint i = 0; status == READ_END && i < nodes->len; i++) {
        const IbNode *node = &g_array_index(nodes, IbNode, i);
        if (!node->description)
            return fail_at(error, ((Place){reading->path, node->line}),
                           "%.60s has no record of its own, as if the file were cut off; expected "
                           "all of ibnetdiscover's output",
                           node->id);
    }
    if (parser->without_speed > 0)
        notes_add(reading->notes, "%s gives no known speed for %u cable%s, taken as nic_gbps = %g",
                  reading->path, parser->without_speed, plural(parser->without_speed),
                  reading->cluster->nic_gbps);
    return status == READ_END;
}

static bool read_file(TopologyReading *reading, GError **error)
{
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(IbNode));
    g_autoptr(GArray) cables = g_array_new(FALSE, FALSE, sizeof(IbCable));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) plugs = g_hash_table_new_full(hash_end, g_int64_equal, g_free, NULL);
    Parser parser = {reading, {nodes, cables}, texts, by_id, plugs};
    return read_records(&parser, error) && ib_fabric_build(&parser.fabric, reading, error);
}

const TopologyFormat ibnetdiscover_topology = {
    "ibnetdiscover's output", "^\\h*(vendid=0x|(Switch|Ca|Hca)\\h+\\d+\\h+\")", read_file};
