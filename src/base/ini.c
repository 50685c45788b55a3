#include "base/ini.h"

#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "base/names.h"
#include "base/number.h"

enum { MOST_ENTRIES = 1000, TEXT_BLOCK_BYTES = 1024 };

Ini *ini_new(const char *source)
{
    Ini *ini = g_new0(Ini, 1);
    ini->source = g_strdup(source);
    ini->entries = g_array_new(FALSE, FALSE, sizeof(IniEntry));
    ini->texts = g_string_chunk_new(TEXT_BLOCK_BYTES);
    return ini;
}

void ini_free(Ini *ini)
{
    g_array_unref(ini->entries);
    g_string_chunk_free(ini->texts);
    g_free(ini->source);
    g_free(ini);
}

static size_t word_of_bit(const Ini *ini, guint key_hash)
{
    return key_hash / 64 % G_N_ELEMENTS(ini->hash_bits);
}

static uint64_t bit_in_word(guint key_hash)
{
    return UINT64_C(1) << key_hash % 64;
}

static const IniEntry *find_hashed(const Ini *ini, const char *key, guint key_hash)
{
    if (!(ini->hash_bits[word_of_bit(ini, key_hash)] & bit_in_word(key_hash)))
        return NULL;
    for (guint i = 0; i < ini->entries->len; i++) {
        const IniEntry *entry = &g_array_index(ini->entries, IniEntry, i);
        if (entry->key_hash == key_hash && names_match(entry->key, key))
            return entry;
    }
    return NULL;
}

const IniEntry *ini_find(const Ini *ini, const char *key)
{
    return find_hashed(ini, key, names_hash(key));
}

/* Drops the `earlier` entry of that key, if there is one. */
static void add_entry(Ini *ini, const IniEntry *earlier, const char *key, guint key_hash,
                      const char *value, uint64_t line)
{
    IniEntry entry = {g_string_chunk_insert(ini->texts, key),
                      g_string_chunk_insert(ini->texts, value), line, key_hash};
    if (earlier)
        g_array_remove_index(ini->entries,
                             (guint)(earlier - &g_array_index(ini->entries, IniEntry, 0)));
    g_array_append_val(ini->entries, entry);
    ini->hash_bits[word_of_bit(ini, key_hash)] |= bit_in_word(key_hash);
}

void ini_set(Ini *ini, const char *key, const char *value, uint64_t line)
{
    guint key_hash = names_hash(key);
    add_entry(ini, find_hashed(ini, key, key_hash), key, key_hash, value, line);
}

void ini_set_all(Ini *ini, const Ini *from)
{
    for (guint i = 0; i < from->entries->len; i++) {
        const IniEntry *entry = &g_array_index(from->entries, IniEntry, i);
        add_entry(ini, find_hashed(ini, entry->key, entry->key_hash), entry->key, entry->key_hash,
                  entry->value, entry->line);
    }
}

Place ini_place(const Ini *ini, const IniEntry *entry)
{
    return (Place){ini->source, entry->line};
}

static bool is_comment_or_end(const char *text)
{
    text += strspn(text, " \t");
    return *text == '\0' || *text == '#' || *text == ';';
}

static const char *const quotes[][2] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};

/* What stands between the quotes that enclose `value`, or NULL. Cuts in place. */
static char *unquote(char *value)
{
    for (size_t i = 0; i < G_N_ELEMENTS(quotes); i++) {
        if (*value != *quotes[i][0] || !g_str_has_prefix(value, quotes[i][0]))
            continue;
        char *inner = value + strlen(quotes[i][0]);
        char *close = strstr(inner, quotes[i][1]);
        if (close && is_comment_or_end(close + strlen(quotes[i][1]))) {
            *close = '\0';
            return inner;
        }
    }
    return NULL;
}

static char *bare_value(char *value)
{
    char *quoted = unquote(g_strchug(value));
    if (quoted)
        return quoted;
    for (char *at = value; *at; at++) {
        if ((*at == '#' || *at == ';') && (at == value || g_ascii_isspace(at[-1]))) {
            *at = '\0';
            break;
        }
    }
    return g_strchomp(value);
}

static bool is_heading(const char *line)
{
    const char *close = strchr(line, ']');
    return *line == '[' && close && is_comment_or_end(close + 1);
}

static bool add_line(Ini *ini, char *line, Place place, GError **error)
{
    g_strstrip(line);
    if (is_comment_or_end(line) || is_heading(line))
        return true;
    char *separator = strpbrk(line, "=:");
    if (!separator || separator == line)
        return fail_at(error, place, "cannot read '%.40s'; expected key = value, or a [heading]",
                       line);
    *separator = '\0';
    const char *key = g_strchomp(line);
    const char *value = bare_value(separator + 1);
    guint key_hash = names_hash(key);
    const IniEntry *earlier = find_hashed(ini, key, key_hash);
    if (earlier && strcmp(earlier->value, value) != 0)
        return fail_at(error, place,
                       "%.40s is '%.40s' here but '%.40s' on line %" PRIu64 "; expected one value",
                       key, value, earlier->value, earlier->line);
    if (ini->entries->len >= MOST_ENTRIES)
        return fail_at(error, place, "too many keys; the limit is %d", MOST_ENTRIES);
    if (strlen(key) > LIMIT_WORD_BYTES)
        return fail_at(error, place, "the key is too long; the limit is %u bytes",
                       LIMIT_WORD_BYTES);
    add_entry(ini, earlier, key, key_hash, value, place.line);
    return true;
}

Ini *ini_read(TextReader *reader, GError **error)
{
    g_autoptr(Ini) ini = ini_new(text_reader_place(reader).source);
    char *line = NULL;
    ReadStatus status = READ_ITEM;
    while ((status = text_reader_line(reader, &line, error)) == READ_ITEM)
        if (!add_line(ini, line, text_reader_place(reader), error))
            return NULL;
    return status == READ_END ? g_steal_pointer(&ini) : NULL;
}

bool ini_check_version(const Ini *ini, unsigned version, GError **error)
{
    const IniEntry *entry = ini_find(ini, "format_version");
    uint64_t found = 0;
    if (!entry || (number_parse_whole(entry->value, version, &found) == NUMBER_OK && found > 0))
        return true;
    return fail_at(error, ini_place(ini, entry),
                   "format_version is '%s'; expected %u at most, so the file may need a newer "
                   "stepsim",
                   entry->value, version);
}

static bool reads_back_as(const char *written, const char *value)
{
    g_autofree char *copy = g_strdup(written);
    return g_str_equal(bare_value(copy), value);
}

void ini_append_value(GString *out, const char *value)
{
    g_autoptr(GString) printable = g_string_new(NULL);
    escape_for_terminal(printable, value);
    const char *text = printable->str;
    bool is_plain = !strpbrk(text, "#;\"'") && reads_back_as(text, text);
    for (size_t i = 0; !is_plain && i < G_N_ELEMENTS(quotes); i++) {
        g_autofree char *quoted = g_strconcat(quotes[i][0], text, quotes[i][1], NULL);
        if (reads_back_as(quoted, text)) {
            g_string_append(out, quoted);
            return;
        }
    }
    g_string_append(out, text);
}
