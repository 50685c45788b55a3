#include "base/json_scanner.h"

#include <inttypes.h>
#include <string.h>

enum { REPLACEMENT = 0xfffd };

JsonScanner json_scanner_start(TextReader *reader)
{
    const char *nothing = "";
    return (JsonScanner){reader, nothing, nothing, text_reader_place(reader).line,
                         .most_bytes = UINT64_MAX};
}

JsonScanner json_scanner_start_text(const char *text)
{
    return (JsonScanner){NULL, text, text, 1, .most_bytes = UINT64_MAX};
}

Place json_scanner_place(JsonScanner *scanner)
{
    for (const char *end = scanner->counted; (end = memchr(end, '\n', (size_t)(scanner->at - end)));
         end++)
        scanner->line++;
    scanner->passed_bytes += (uint64_t)(scanner->at - scanner->counted);
    scanner->counted = scanner->at;
    return (Place){scanner->reader ? text_reader_place(scanner->reader).source : NULL,
                   scanner->line};
}

static void end_text(JsonScanner *scanner)
{
    scanner->at = scanner->counted = "";
    scanner->has_ended = true;
}

void json_scanner_fail(JsonScanner *scanner, const char *format, ...)
{
    if (scanner->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_set_at(&scanner->error, json_scanner_place(scanner), "%s", message);
    end_text(scanner);
}

void json_scanner_fail_expecting(JsonScanner *scanner, const char *expected)
{
    if (scanner->has_ended && !scanner->error) {
        scanner->is_cut_off = true;
        json_scanner_fail(scanner, "the JSON is cut off; expected %s", expected);
    }
    g_autofree char *found =
        g_utf8_make_valid(scanner->at, (gssize)MIN(strcspn(scanner->at, "\n"), 20));
    json_scanner_fail(scanner, "cannot read the JSON at '%s'; expected %s", found, expected);
}

static bool read_block(JsonScanner *scanner)
{
    if (scanner->has_ended)
        return false;
    json_scanner_place(scanner);
    if (scanner->passed_bytes > scanner->most_bytes) {
        json_scanner_fail(scanner, "the file is too large; the limit is %" PRIu64 " MiB",
                          scanner->most_bytes >> 20);
        return false;
    }
    if (!scanner->reader ||
        text_reader_block(scanner->reader, &scanner->at, &scanner->error) != READ_ITEM) {
        scanner->is_cut_off = scanner->reader && text_reader_is_cut_off(scanner->reader);
        end_text(scanner);
        return false;
    }
    scanner->counted = scanner->at;
    scanner->line = text_reader_place(scanner->reader).line;
    return true;
}

static inline char current(JsonScanner *scanner)
{
    if (*scanner->at == '\0')
        read_block(scanner);
    return *scanner->at;
}

/* A comment runs to the end of its line, or is one of C's. */
static void skip_comment(JsonScanner *scanner)
{
    bool is_block = *scanner->at++ == '/' && current(scanner) == '*';
    scanner->at += is_block;
    for (char last = 0, next = 0; (next = current(scanner)); last = next) {
        scanner->at++;
        if (is_block ? last == '*' && next == '/' : next == '\n')
            break;
    }
}

static inline bool is_space(char character)
{
    return character == ' ' || character == '\n' || character == '\t';
}

char json_scanner_skip_space(JsonScanner *scanner)
{
    for (;;) {
        const char *end = scanner->at;
        while (is_space(*end))
            end++;
        scanner->at = end;
        char next = current(scanner);
        if (next == '#' || next == '/' || next == '`')
            skip_comment(scanner);
        else if (!is_space(next))
            return next;
    }
}

static void check_length(JsonScanner *scanner, const GString *text)
{
    if (text && text->len > LIMIT_JSON_VALUE_BYTES)
        json_scanner_fail(scanner, "a JSON value is too long; the limit is %u MiB",
                          LIMIT_JSON_VALUE_BYTES >> 20);
}

/* Moves on to `end`, which is in the same block. */
static inline void keep(JsonScanner *scanner, const char *end, GString *text)
{
    if (text)
        g_string_append_len(text, scanner->at, end - scanner->at);
    scanner->at = end;
    check_length(scanner, text);
}

static gunichar read_hex(JsonScanner *scanner)
{
    gunichar unit = 0;
    for (int i = 0; i < 4; i++) {
        if (!g_ascii_isxdigit(current(scanner)))
            return REPLACEMENT;
        unit = unit << 4 | (gunichar)g_ascii_xdigit_value(*scanner->at++);
    }
    return unit;
}

/* The first half of a surrogate pair is written as a replacement, until the second half comes.
 * `high` holds that first half. */
static void append_unit(GString *text, gunichar unit, gunichar *high)
{
    if (*high && (unit & 0xfc00) == 0xdc00) {
        g_string_truncate(text, text->len - strlen("\ufffd"));
        unit = 0x10000 + ((*high & 0x3ff) << 10) + (unit & 0x3ff);
    }
    *high = unit >> 10 == 0xd800 >> 10 ? unit : 0;
    g_string_append_unichar(text, unit && g_unichar_validate(unit) ? unit : REPLACEMENT);
}

static void read_escape(JsonScanner *scanner, GString *text, gunichar *high)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    char letter = current(scanner);
    const char *known = letter ? strchr(letters, letter) : NULL;
    scanner->at += known || letter == 'u';
    if (!text)
        return;
    if (letter == 'u')
        append_unit(text, read_hex(scanner), high);
    else
        append_unit(text, known ? (gunichar)meanings[known - letters] : '\\', high);
}

/* Letters and digits come after both quotes, so most characters take two tests and not three. */
static inline bool is_plain(char character, char quote)
{
    return (guchar)character > '\'' ? character != '\\' : character != quote && character != '\0';
}

static void read_string(JsonScanner *scanner, GString *text)
{
    gunichar high = 0;
    char quote = *scanner->at++;
    while (current(scanner)) {
        const char *end = scanner->at;
        while (is_plain(*end, quote))
            end++;
        if (end != scanner->at)
            high = 0;
        keep(scanner, end, text);
        char stop = *scanner->at;
        scanner->at += stop != '\0';
        if (stop == quote)
            return;
        if (stop == '\\')
            read_escape(scanner, text, &high);
    }
    json_scanner_fail_expecting(scanner, "the end of a string");
}

static inline bool is_in_word(char character)
{
    return g_ascii_isalnum(character) || character == '.' || character == '-' || character == '+';
}

static void read_word(JsonScanner *scanner, GString *text)
{
    /* Numbers, true, false, null, NaN and inf. Whoever wants the value checks the rest of it. */
    char first = *scanner->at;
    if (!g_ascii_isdigit(first) && (first == '\0' || !strchr("-tTfFnNiI", first))) {
        json_scanner_fail_expecting(scanner, "a value");
        return;
    }
    while (is_in_word(current(scanner))) {
        const char *end = scanner->at;
        while (is_in_word(*end))
            end++;
        keep(scanner, end, text);
    }
}

void json_scanner_scalar(JsonScanner *scanner, GString *text)
{
    if (text)
        g_string_truncate(text, 0);
    if (json_scanner_is_quote(*scanner->at))
        read_string(scanner, text);
    else
        read_word(scanner, text);
    scanner->token_bytes += text ? text->len : 0;
}
