#include "cluster/retired_keys.h"
#include "support/expect.h"
#include "support/program.h"

Test(presets, every_cluster_survives_show_and_reading_back)
{
    g_autoptr(json_object) list = shell_json("stepsim list --format json");
    expect(json_length(list, "/clusters") >= 15);
    for (size_t i = 0; i < json_length(list, "/clusters"); i++) {
        const char *name = json_text(list, "/clusters/%zu/name", i);
        g_autofree char *shown = shell_output("stepsim show %s | tee mine.ini", name);
        g_autofree char *again = shell_output("stepsim show mine.ini");
        expect_text(again, shown);
    }
}

Test(presets, every_gpu_and_fabric_is_complete)
{
    g_autoptr(json_object) list = shell_json("stepsim list --format json");
    for (size_t i = 0; i < json_length(list, "/gpus"); i++) {
        g_autoptr(json_object) shown =
            shell_json("stepsim show dgx-h100 --format json --set gpu=%s",
                       json_text(list, "/gpus/%zu/name", i));
        json_object *keys = json_at(shown, "/keys");
        for (const RetiredKey *retired = retired_keys; retired->key; retired++)
            json_object_object_del(keys, retired->key);
        json_object_object_foreach(keys, key, value) if (!g_str_equal(key, "overlap_slowdown"))
            expect_contains(*json_object_get_string(value) ? key : "caveat", key);
    }
    for (size_t i = 0; i < json_length(list, "/fabrics"); i++)
        g_free(shell_output("stepsim show dgx-h100 --set fabric=%s",
                            json_text(list, "/fabrics/%zu/name", i)));
}

Test(presets, changing_the_gpu_in_a_shown_file_changes_its_figures)
{
    g_autoptr(json_object) shown =
        shell_json("stepsim show dgx-h100 | sed 's/^gpu = h100/gpu = h800/' >c.ini &&"
                   "stepsim show c.ini --format json");
    expect_near(json_number(shown, "/keys/nvlink_GBps"), 200, 0);
}

Test(presets, a_files_gpu_figures_do_not_outlive_its_gpu)
{
    scratch_write("c.ini", "base = dgx-h100\nhbm_GBps = 3000\nnic_gbps = 200\n");
    g_autoptr(json_object) own = shell_json("stepsim show c.ini --format json");
    expect_near(json_number(own, "/keys/hbm_GBps"), 3000, 0);
    g_autoptr(json_object) other = shell_json("stepsim show c.ini --set gpu=h200 --format json");
    expect_near(json_number(other, "/keys/hbm_GBps"), 4800, 0);
    expect_near(json_number(other, "/keys/nic_gbps"), 200, 0);
    expect_contains(json_text(other, "/notes/0"), "are not used");
}

Test(presets, slips_get_the_nearest_name)
{
    expect_refusal(2, "did you mean 'dgx-h100'?", "stepsim show dgx-h1000");
    expect_refusal(2, "did you mean 'llama3-70b'?", "stepsim show lama3-70b");
    expect_refusal(2, "a name from `stepsim list`", "stepsim show something");
    expect_refusal(2, "did you mean 'nic_gbps'?", "stepsim show p5 --set nic_gpbs=1");
    expect_refusal(2, "did you mean 'infiniband'?", "stepsim show p5 --set fabric=infinband");
    expect_refusal(2, "expected KEY=VALUE", "stepsim show p5 --set gpu");
}

Test(presets, a_bad_cluster_file_is_refused_at_its_line)
{
    static const char *const cases[][2] = {
        {"base = p5\nnic_gbps = fast\n", "c.ini:2: nic_gbps: 'fast' is not a number"},
        {"base = p5\nnic_gbps = -4\n", "c.ini:2: nic_gbps: '-4' is out of range"},
        {"base = p5\nnic_gbps = 1,600\n", "c.ini:2: nic_gbps: '1,600' is ambiguous"},
        {"base = p5\n\ngpu = h1OO\n", "c.ini:3: unknown gpu 'h1OO'"},
        {"base = p5\nsms = 1\nSMS = 2\n", "c.ini:3: SMS is '2' here but '1' on line 2"},
        {"base = p5\nnic_gbps 400\n", "c.ini:2: cannot read 'nic_gbps 400'"},
        {"format_version = 2\n", "c.ini:1: format_version is '2'"},
        {"gpu = h100\n", "c.ini:1: the cluster has no gpus_per_node"},
        {"", "c.ini:1: the cluster has no gpu"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_write("c.ini", cases[i][0]);
        expect_refusal(1, cases[i][1], "stepsim show c.ini");
    }
}

Test(presets, a_models_file_is_shown_as_one_to_edit)
{
    scratch_write("config.json",
                  "{\"model_type\": \"llama\", \"num_hidden_layers\": 3, \"hidden_size\": 256,"
                  "\"intermediate_size\": 512, \"num_attention_heads\": 4, \"vocab_size\": 1000}");
    g_autoptr(json_object) shown =
        shell_json("stepsim show config.json >m.ini && stepsim show m.ini --format json");
    expect_equal(json_number(shown, "/keys/layers"), 3);
    expect_equal(json_number(shown, "/keys/ffn_hidden"), 512);
    expect_refusal(2, "is a model; --set expects a cluster", "stepsim show m.ini --set gpu=h100");
}

Test(presets, every_listed_name_can_be_shown_in_every_format)
{
    g_autofree char *table = shell_output("stepsim list");
    g_autofree char *csv = shell_output("stepsim list --format csv | tail -n +2 | cut -d, -f2");
    g_auto(GStrv) names = g_strsplit(g_strchomp(csv), "\n", -1);
    expect(g_strv_contains((const char *const *)names, "infiniband"));
    for (size_t i = 0; names[i]; i++) {
        expect_contains(table, names[i]);
        g_autofree char *shown =
            shell_output("stepsim show %s --format csv && stepsim show %s", names[i], names[i]);
        expect(g_str_has_prefix(shown, "key,value\n"));
        expect_contains(shown, " = ");
    }
}
