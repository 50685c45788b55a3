/* Slurm's topology.conf, which `scontrol show topology` also prints: a line of KEY=VALUE a record.
 */
#include <string.h>

#include "base/names.h"
#include "network/files/slurm_tree.h"

/* The first three are in the order of SlurmKind. Those after Level say nothing of the cables. */
enum { KEY_NODES = SLURM_RING + 1, KEY_SWITCHES, KEY_LEVEL };
static const char *const keys[] = {"SwitchName", "BlockName", "RingName",  "Nodes",
                                   "Switches",   "Level",     "LinkSpeed", "BlockSizes",
                                   "BlockIndex", "BlockSize", "RingIndex", NULL};

static bool read_record(SlurmTree *tree, char *line, Place place, GError **error)
{
    const char *values[G_N_ELEMENTS(keys)] = {NULL};
    for (char *at = line; *(at += strspn(at, " \t"));) {
        char *key = at;
        char *key_end = at + strcspn(at, " \t=");
        at = key_end + strspn(key_end, " \t");
        bool has_value = *at == '=';
        *key_end = '\0';
        int index = names_find(keys, key);
        if (names_match(key, "Include"))
            return fail_at(error, place,
                           "Include is not followed; expected one file with all records");
        if (index < 0 || !has_value) {
            g_autofree char *hint =
                index < 0 ? names_hint(keys, key) : g_strdup("expected KEY=VALUE");
            return fail_at(error, place, "cannot use '%.60s'; %s", key, hint);
        }
        if (values[index])
            return fail_at(error, place, "%s comes twice; expected one record a line", keys[index]);
        at += 1 + strspn(at + 1, " \t");
        bool is_quoted = *at == '"';
        values[index] = at += is_quoted;
        at += strcspn(at, is_quoted ? "\"" : " \t");
        if (*at)
            *at++ = '\0';
    }
    /* scontrol lists the nodes under every switch, also of the upper tiers, and none as (null). */
    const char *nodes = values[KEY_LEVEL] && values[KEY_SWITCHES] ? NULL : values[KEY_NODES];
    if (g_strcmp0(nodes, "(null)") == 0)
        nodes = "";
    for (SlurmKind kind = SLURM_SWITCH; kind <= SLURM_RING; kind++)
        if (values[kind])
            return slurm_tree_add(
                tree, (SlurmRecord){kind, values[kind], nodes, values[KEY_SWITCHES], place}, error);
    return (!values[KEY_NODES] && !values[KEY_SWITCHES]) ||
           fail_at(error, place,
                   "the record has no name; expected SwitchName, BlockName or RingName");
}

/* Without its comment. One that ends in a backslash goes on in the next. */
static ReadStatus read_whole_line(TopologyReading *reading, GString *whole, Place *start,
                                  GError **error)
{
    g_string_truncate(whole, 0);
    for (bool is_first = true;; is_first = false) {
        char *line = NULL;
        ReadStatus status = text_reader_line(reading->reader, &line, error);
        if (status != READ_ITEM)
            return status == READ_END && !is_first ? READ_ITEM : status;
        if (is_first)
            *start = topology_place(reading);
        line[strcspn(line, "#")] = '\0';
        bool goes_on = g_str_has_suffix(g_strchomp(line), "\\");
        g_string_append_len(whole, line, (gssize)(strlen(line) - goes_on));
        if (!goes_on)
            return READ_ITEM;
    }
}

static bool read_file(TopologyReading *reading, GError **error)
{
    g_autoptr(SlurmTree) tree = slurm_tree_new();
    g_autoptr(GString) line = g_string_new(NULL);
    Place place = {0};
    ReadStatus status = READ_ITEM;
    while ((status = read_whole_line(reading, line, &place, error)) == READ_ITEM)
        if (!read_record(tree, line->str, place, error))
            return false;
    return status == READ_END && slurm_tree_build(tree, reading, error);
}

const TopologyFormat slurm_conf_topology = {
    "Slurm's topology.conf",
    "^[^#\\n]{0,200}\\b((Switch|Block|Ring)Name|BlockSizes)\\h*=", read_file, true};
