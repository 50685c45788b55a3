#include "cluster/cluster.h"
#include "cluster/retired_keys.h"
#include "support/expect.h"

static const RetiredKey table[] = {
    {"old_rate", "rate"},
    {"gone", NULL, "the rate decides"},
    {0},
};

Test(retired_keys, a_successor_takes_the_value_and_the_line)
{
    g_autoptr(Ini) file = ini_new("c.ini");
    g_autoptr(Notes) notes = notes_new();
    ini_set(file, "Old-Rate", "7", 3);
    ini_set(file, "gone", "1", 4);
    g_autoptr(Ini) carried = retired_keys_carry(table, file, notes);
    expect_equal(carried->entries->len, 1);
    expect_text(ini_find(carried, "rate")->value, "7");
    expect_equal(ini_find(carried, "rate")->line, 3);
    expect_contains(notes->lines->pdata[0], "old_rate is now rate");
    expect_contains(notes->lines->pdata[1], "gone no longer acts: the rate decides");
}

Test(retired_keys, the_successors_own_value_wins)
{
    g_autoptr(Ini) file = ini_new("c.ini");
    g_autoptr(Notes) notes = notes_new();
    ini_set(file, "rate", "9", 1);
    ini_set(file, "old_rate", "7", 2);
    g_autoptr(Ini) carried = retired_keys_carry(table, file, notes);
    expect_text(ini_find(carried, "rate")->value, "9");
    expect_contains(notes->lines->pdata[0], "old_rate is not used");
}

Test(retired_keys, each_is_gone_and_leads_to_a_key_or_a_reason)
{
    for (const RetiredKey *row = retired_keys; row->key; row++) {
        expect(!cluster_find_field(row->key, NULL));
        expect(row->successor ? cluster_find_field(row->successor, NULL) != NULL
                              : row->reason != NULL);
    }
}
