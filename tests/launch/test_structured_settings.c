#include "launch/syntax/json_settings.h"
#include "launch/syntax/yaml_settings.h"
#include "support/expect.h"

typedef Settings *(*Read)(const char *text, Place start, GError **error);

/* "LINE key=value" for each setting, or the error. */
static void expect_read(Read read, const char *text, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = read(text, (Place){"f", 1}, &error);
    g_autoptr(GString) found = g_string_new(error ? error->message : NULL);
    for (guint i = 0; settings && i < settings->all->len; i++) {
        const Setting *setting = settings->all->pdata[i];
        g_string_append_printf(found, "%u %s=%s;", (unsigned)setting->place.line, setting->key,
                               setting->text ? setting->text : "(null)");
    }
    expect_contains(found->str, expected);
}

Test(structured_settings, yaml_is_flat_with_its_lines)
{
    expect_read(yaml_settings_read,
                "a:\n  b: 1 # c\n  n: ~\n  q: 'null'\nl: [x, y]\nm:\n- k:\n    2\n",
                "2 a.b=1;3 a.n=(null);4 a.q=null;5 l=x,y;7 m.0.k=2;");
    expect_read(yaml_settings_read, "a: 1\nb: [\n", "f:3: cannot read the YAML");
}

Test(structured_settings, yaml_merges_lie_under_own_keys_and_the_first_wins)
{
    expect_read(yaml_settings_read,
                "p: &p {a: 1, b: 1}\nq: &q {a: 2, c: 2}\nr:\n  b: 3\n  <<: [*p, *q]\n",
                "1 r.a=1;2 r.c=2;4 r.b=3;");
}

Test(structured_settings, yaml_expansion_and_depth_are_bounded)
{
    g_autoptr(GString) laughs = g_string_new("a0: &a0 [x]\n");
    for (int i = 1; i < 30; i++)
        g_string_append_printf(laughs, "a%d: &a%d [*a%d, *a%d, *a%d]\n", i, i, i - 1, i - 1, i - 1);
    expect_read(yaml_settings_read, laughs->str, "; the limit is");
    expect_read(yaml_settings_read, "a: &a {b: *a}\n", "nested too deeply");
    expect_read(yaml_settings_read, "a: &a {<<: *a}\n", "nested too deeply");
    g_autofree char *brackets = g_strnfill(100000, '[');
    expect_read(yaml_settings_read, brackets, "f:1: the YAML is nested too deeply");
}

Test(structured_settings, json_is_flat_with_its_lines)
{
    expect_read(json_settings_read,
                "{\"a\": {\n\"b\": 5e8,\n\"n\": null},\n\"l\": [1, 2],\n\"m\": [{\n\"b\": true}]}",
                "2 a.b=5e8;3 a.n=(null);4 l=1,2;6 m.0.b=true;");
    expect_read(json_settings_read, "{\"a\": 1,\n\"b\" 2}", "f:2: ");
}
