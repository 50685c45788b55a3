#include "page/page.h"

#include <json_visit.h>
#include <string.h>

#include "base/embedded.h"
#include "base/escape.h"
#include "page/bundle.h"

enum { MOST_NOTES = 200, LONGEST_TEXT = 32768 };

void page_keep_first(json_object *parent, const char *key, size_t count)
{
    json_object *list = json_object_object_get(parent, key);
    if (!json_object_is_type(list, json_type_array))
        return;
    size_t length = json_object_array_length(list);
    size_t left_out = length - MIN(length, count);
    if (left_out > 0)
        json_object_array_del_idx(list, count, left_out);
    g_autofree char *count_key = g_strconcat(key, "_left_out", NULL);
    json_add_count(parent, count_key, left_out);
}

typedef struct {
    glong longest;
    bool has_cut;
} TextLimit;

/* Controls and direction overrides are spelled out as on a terminal; only line ends stay. */
static char *printable(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *result = g_string_new(NULL);
    for (char **line = lines; *line; line++)
        escape_for_terminal(g_string_append(result, line == lines ? "" : "\n"), *line);
    return g_string_free(result, FALSE);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): json-c sets the signature. */
static int fit_text(json_object *value, G_GNUC_UNUSED int flags, G_GNUC_UNUSED json_object *parent,
                    G_GNUC_UNUSED const char *key, G_GNUC_UNUSED size_t *index, void *data)
{
    TextLimit *limit = data;
    if (!json_object_is_type(value, json_type_string) || json_object_get_string_len(value) == 0)
        return JSON_C_VISIT_RETURN_CONTINUE;
    g_autofree char *text = printable(json_object_get_string(value));
    bool is_long = g_utf8_strlen(text, -1) > limit->longest;
    if (is_long)
        *g_utf8_offset_to_pointer(text, limit->longest) = '\0';
    g_autofree char *shown = g_strconcat(text, is_long ? "…" : "", NULL);
    json_object_set_string(value, shown);
    limit->has_cut |= is_long;
    return JSON_C_VISIT_RETURN_CONTINUE;
}

/* Without a <, nothing in the data can end its element or open a comment. */
static GString *embeddable(json_object *document)
{
    GString *data = g_string_new(NULL);
    for (const char *at = json_object_to_json_string_ext(document, JSON_C_TO_STRING_NOSLASHESCAPE);
         *at; at++) {
        if (*at == '<')
            g_string_append(data, "\\u003c");
        else
            g_string_append_c(data, *at);
    }
    return data;
}

static GString *data_within(json_object *document, size_t most_bytes)
{
    TextLimit limit = {LONGEST_TEXT};
    for (;; limit.longest /= 2) {
        json_c_visit(document, 0, fit_text, &limit);
        if (limit.has_cut)
            json_add_count(document, "texts_cut_at", (uint64_t)limit.longest);
        GString *data = embeddable(document);
        if (data->len <= most_bytes || limit.longest <= PAGE_SHORTEST_CUT_TEXT)
            return data;
        g_string_free(data, TRUE);
    }
}

/* Fills a slot of the shell, and names its content in the policy, which lets nothing else run. */
static void fill_trusted(GString *page, const char *slot, const char *text)
{
    guint8 digest[32];
    gsize length = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &length);
    g_autofree char *hash = g_base64_encode(digest, length);
    g_autofree char *hash_mark = g_strdup_printf("{{%s-hash}}", slot);
    g_autofree char *mark = g_strdup_printf("{{%s}}", slot);
    g_string_replace(page, hash_mark, hash, 1);
    g_string_replace(page, mark, text, 1);
}

void page_write(FILE *out, const char *name, json_object *document)
{
    g_autoptr(GString) page = g_string_new(embedded_file("src/page/shell.html")->text);
    g_string_replace(page, "{{name}}", name, 0);
    g_string_replace(page, "{{version}}", STEPSIM_VERSION, 0);
    fill_trusted(page, "style", embedded_file("src/page/page.css")->text);
    g_autofree char *script = bundle_script(name);
    fill_trusted(page, "script", script);

    page_keep_first(document, "notes", MOST_NOTES);
    page_keep_first(document, "not_modelled", MOST_NOTES);
    g_autoptr(GString) data = data_within(document, PAGE_MOST_BYTES - page->len);
    /* Last, so that a user's text that looks like a slot is not taken for one. */
    g_string_replace(page, "{{data}}", data->str, 1);
    fputs(page->str, out);
}
