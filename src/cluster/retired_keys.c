#include "cluster/retired_keys.h"

#include "base/names.h"

const RetiredKey retired_keys[] = {
    {"ll128_hop_us", NULL, "it follows from ll_hop_us"},
    {"nvls_latency_us", NULL, "it follows from simple_hop_us and the ranks"},
    {"p2p_peer_us", NULL, "a node's peers are served at once, in a time that simple_hop_us sets"},
    {"net_ll_efficiency", NULL, "net_ll_GBps bounds LL"},
    {"net_ll128_efficiency", NULL, "LL128 sends 120 bytes in 128"},
    {"domain_efficiency", NULL, "nvls_tree_efficiency slows a reduction between domains"},
    {"domain_hop_us", NULL, "it follows from simple_hop_us and the ranks"},
    {"expert_rows", NULL, "small experts now pay for reading their weights, and expert_us each"},
    {0},
};

static const RetiredKey *find(const RetiredKey *table, const char *key)
{
    for (const RetiredKey *row = table; row->key; row++)
        if (names_match(row->key, key))
            return row;
    return NULL;
}

Ini *retired_keys_carry(const RetiredKey *table, const Ini *ini, Notes *notes)
{
    if (!ini)
        return NULL;
    Ini *carried = ini_new(ini->source);
    for (guint i = 0; i < ini->entries->len; i++) {
        const IniEntry *entry = &g_array_index(ini->entries, IniEntry, i);
        const RetiredKey *row = find(table, entry->key);
        if (!row) {
            ini_set(carried, entry->key, entry->value, entry->line);
        } else if (!row->successor) {
            notes_add(notes, "the cluster key %s no longer acts: %s", row->key, row->reason);
        } else if (ini_find(ini, row->successor) || ini_find(carried, row->successor)) {
            notes_add(notes, "the cluster key %s is not used: it is now %s, which is also set",
                      row->key, row->successor);
        } else {
            notes_add(notes, "the cluster key %s is now %s, which takes its value", row->key,
                      row->successor);
            ini_set(carried, row->successor, entry->value, entry->line);
        }
    }
    return carried;
}
