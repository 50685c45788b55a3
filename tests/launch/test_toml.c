#include "launch/syntax/toml_settings.h"
#include "support/expect.h"

/* KEY=VALUE; for each setting, or the error. */
static char *flatten(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = toml_settings_read(text, (Place){"t", 1}, &error);
    GString *out = g_string_new(error ? error->message : NULL);
    for (guint i = 0; settings && i < settings->all->len; i++) {
        const Setting *setting = settings->all->pdata[i];
        g_string_append_printf(out, "%s=%s;", setting->key, setting->text);
    }
    return g_string_free(out, FALSE);
}

Test(toml, keys_and_values_come_out_flat)
{
    static const char *const cases[][2] = {
        {"a = 1_000 # b = 2\n[ t . 'u v' ]\nw.\"x\" = -1", "a=1000;t.u v.w.x=-1;"},
        {"a = 0xff\nb = +1.5e-4\nc = 0b11\nd = -inf", "a=255;b=1.5e-4;c=3;d=-inf;"},
        {"a = \"#\\t\\\"\\u00e9\"\nb = 'c:\\n'\nc = ''", "a=#\t\"\u00e9;b=c:\\n;c=;"},
        {"a = \"\"\"\nx \\\n  y\"\"\"\"\nb = '''p\n'q'''", "a=x y\";b=p\n'q;"},
        {"a = [\n 1, # one\n 'b',\n]\nb = []", "a=1,b;b=;"},
        {"a = [[1, 2], [3], {x = true}]", "a.0=1,2;a.1=3;a.2.x=true;"},
        {"a = {b.c = 1, d = {e = 2}}\nf = 2025-01-31 10:00:00Z",
         "a.b.c=1;a.d.e=2;f=2025-01-31 10:00:00Z;"},
        {"[[a]]\nx = 1\n[[a]]\nx = 2\n[a.b]\ny = 3\n[[a.c]]\nz = 4",
         "a.0.x=1;a.1.x=2;a.1.b.y=3;a.1.c.0.z=4;"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *flat = flatten(cases[i][0]);
        expect_text(flat, cases[i][1]);
    }
}

Test(toml, faults_name_their_line)
{
    static const char *const cases[][2] = {
        {"a = 1\na = 2", "t:2: a is set twice"},
        {"\na = \"\"\"x\n\n", "t:2: a string does not end"},
        {"a = \"\\q\"", "t:1: a string has an unknown escape"},
        {"a = \"\\ud800\"", "t:1: an escape names no character"},
        {"a = [1\n2]", "t:2: a list does not end"},
        {"a = {b = 1", "t:1: a table does not end"},
        {"a = True", "t:1: cannot read the value"},
        {"a = 1 b = 2", "t:1: the line goes on"},
        {"[a\n", "t:1: a heading does not end"},
        {"a\n", "t:1: a key has no value"},
        {"= 1", "t:1: a key is missing"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *flat = flatten(cases[i][0]);
        expect_contains(flat, cases[i][1]);
    }
}

Test(toml, nesting_and_keys_are_limited)
{
    g_autofree char *brackets = g_strnfill(100000, '[');
    g_autofree char *deep = g_strconcat("a = ", brackets, NULL);
    g_autofree char *too_deep = flatten(deep);
    expect_contains(too_deep, "nested too deeply");

    g_autofree char *name = g_strnfill(1 << 20, 'x');
    g_autofree char *wide = g_strconcat("[", name, "]\na=1\nb=1\nc=1\nd=1\ne=1", NULL);
    g_autofree char *too_wide = flatten(wide);
    expect_contains(too_wide, "too long together");
}
