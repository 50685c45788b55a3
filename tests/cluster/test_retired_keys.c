#include "cluster/cluster.h"
#include "cluster/retired_keys.h"
#include "support/expect.h"

Test(retired_keys, one_is_dropped_with_its_reason_and_the_rest_keep_their_lines)
{
    g_autoptr(Ini) file = ini_new("c.ini");
    g_autoptr(Notes) notes = notes_new();
    ini_set(file, "LL128-Hop-us", "1", 2);
    ini_set(file, "ll_hop_us", "7", 3);
    g_autoptr(Ini) kept = retired_keys_drop(file, notes);
    expect_equal(kept->entries->len, 1);
    expect_text(ini_find(kept, "ll_hop_us")->value, "7");
    expect_equal(ini_find(kept, "ll_hop_us")->line, 3);
    expect_contains(notes->lines->pdata[0],
                    "ll128_hop_us no longer acts: it follows from ll_hop_us");
}

Test(retired_keys, each_is_gone_and_has_a_reason)
{
    for (const RetiredKey *row = retired_keys; row->key; row++)
        expect(!cluster_find_field(row->key, NULL) && row->reason);
}
