#include "cluster/retired_keys.h"

#include "base/names.h"

const RetiredKey retired_keys[] = {
    {"ll128_hop_us", "it follows from ll_hop_us"},
    {"nvls_latency_us", "it follows from simple_hop_us and the ranks"},
    {"p2p_peer_us", "a node's peers are served at once, in a time that simple_hop_us sets"},
    {"net_ll_efficiency", "net_ll_GBps bounds LL"},
    {"net_ll128_efficiency", "LL128 sends 120 bytes in 128"},
    {"domain_efficiency", "nvls_tree_efficiency slows a reduction between domains"},
    {"domain_hop_us", "it follows from simple_hop_us and the ranks"},
    {"expert_rows", "small experts pay for reading their weights, and expert_us each"},
    {0},
};

static const RetiredKey *find(const char *key)
{
    for (const RetiredKey *row = retired_keys; row->key; row++)
        if (names_match(row->key, key))
            return row;
    return NULL;
}

Ini *retired_keys_drop(const Ini *ini, Notes *notes)
{
    if (!ini)
        return NULL;
    Ini *kept = ini_new(ini->source);
    for (guint i = 0; i < ini->entries->len; i++) {
        const IniEntry *entry = &g_array_index(ini->entries, IniEntry, i);
        const RetiredKey *row = find(entry->key);
        if (row)
            notes_add(notes, "the cluster key %s no longer acts: %s", row->key, row->reason);
        else
            ini_set(kept, entry->key, entry->value, entry->line);
    }
    return kept;
}
