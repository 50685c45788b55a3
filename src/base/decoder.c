#include "base/decoder.h"

enum { LONGEST_CHARACTER_BYTES = 4, REPLACEMENT = 0xfffd, BLOCK_BYTES = 32 };

/* Without a byte-order mark, UTF-16 shows in the zero halves of its first two ASCII characters. */
static Encoding guess_encoding(const guint8 *bytes, size_t size)
{
    if (size >= 2 && bytes[0] == 0xff && bytes[1] == 0xfe)
        return ENCODING_UTF16_LE;
    if (size >= 2 && bytes[0] == 0xfe && bytes[1] == 0xff)
        return ENCODING_UTF16_BE;
    if (size >= 4 && bytes[0] && !bytes[1] && bytes[2] && !bytes[3])
        return ENCODING_UTF16_LE;
    if (size >= 4 && !bytes[0] && bytes[1] && !bytes[2] && bytes[3])
        return ENCODING_UTF16_BE;
    return ENCODING_UTF8;
}

static gunichar from_windows_1252(guint8 byte)
{
    /* Outside this range the code page is Latin-1, whose bytes are their code points. */
    static const guint16 range_80_to_9f[] = {
        0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178};
    return byte >= 0x80 && byte < 0xa0 ? range_80_to_9f[byte - 0x80] : byte;
}

static size_t take_utf8(const guint8 *bytes, size_t size, gunichar *character)
{
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    *character = g_utf8_get_char_validated((const char *)bytes, (gssize)size);
    if (*character < (gunichar)-2)
        return (size_t)g_utf8_skip[bytes[0]];
    *character = from_windows_1252(bytes[0]);
    return 1;
}

static gunichar utf16_unit(Encoding encoding, const guint8 *bytes)
{
    unsigned high = encoding == ENCODING_UTF16_LE;
    return (gunichar)bytes[high] << 8 | bytes[1 - high];
}

static size_t take_utf16(Encoding encoding, const guint8 *bytes, size_t size, gunichar *character)
{
    *character = REPLACEMENT;
    if (size < 2)
        return size;
    gunichar first = utf16_unit(encoding, bytes);
    gunichar second = size >= 4 ? utf16_unit(encoding, bytes + 2) : 0;
    if ((first & 0xfc00) == 0xd800 && (second & 0xfc00) == 0xdc00) {
        *character = 0x10000 + ((first & 0x3ff) << 10) + (second & 0x3ff);
        return 4;
    }
    if ((first & 0xf800) != 0xd800)
        *character = first;
    return 2;
}

static bool is_invisible(gunichar character)
{
    /* Byte-order mark, soft hyphen, zero-width space, direction marks, word joiner, DOS's EOF. */
    return character == 0xfeff || character == 0xad || character == 0x200b || character == 0x200e ||
           character == 0x200f || character == 0x2060 || character == 0x1a;
}

/* Zeros every few bytes are no holes. */
static void take_zero(Decoder *decoder, GString *text)
{
    enum { FREE_HOLES = 8, BYTES_PER_HOLE = 4096 };
    decoder->is_binary = !decoder->allows_holes ||
                         ++decoder->holes > FREE_HOLES + decoder->decoded_bytes / BYTES_PER_HOLE;
    if (!decoder->is_binary)
        g_string_append_c(text, '\n');
}

static void append_plain(Decoder *decoder, gunichar character, GString *text)
{
    bool ends_crlf = decoder->after_carriage_return && character == '\n';
    decoder->after_carriage_return = character == '\r';
    bool opens_hole = character == 0 && !decoder->is_in_hole;
    decoder->is_in_hole = character == 0;
    if (opens_hole)
        take_zero(decoder, text);
    else if (character == 0 || ends_crlf || is_invisible(character))
        return;
    else if (character == '\r' || character == '\n' || character == 0x2028 || character == 0x2029)
        g_string_append_c(text, '\n');
    else if (character == 0x2212) /* the typographer's minus */
        g_string_append_c(text, '-');
    else if (character == '\v' || (character != '\t' && g_unichar_isspace(character)))
        g_string_append_c(text, ' ');
    else
        g_string_append_unichar(text, character);
}

static inline bool is_plain(guint8 byte)
{
    return ((gint8)byte >= ' ') | (byte == '\t') | (byte == '\n');
}

/* With no branch, so that the compiler can test all its bytes at once. */
static inline bool is_plain_block(const guint8 *bytes)
{
    guint8 others = 0;
    for (size_t i = 0; i < BLOCK_BYTES; i++)
        others |= !is_plain(bytes[i]);
    return others == 0;
}

/* How many bytes at the start need no change: nearly all of most files. */
static size_t count_plain(const guint8 *bytes, size_t size)
{
    size_t count = 0;
    while (size - count >= BLOCK_BYTES && is_plain_block(bytes + count))
        count += BLOCK_BYTES;
    while (count < size && is_plain(bytes[count]))
        count++;
    return count;
}

size_t decoder_run(Decoder *decoder, const guint8 *bytes, size_t size, bool is_last, GString *text)
{
    size_t at = 0;
    while (at < size && !decoder->is_binary) {
        if (decoder->encoding == ENCODING_UTF8 && !decoder->after_carriage_return) {
            size_t plain = count_plain(bytes + at, size - at);
            g_string_append_len(text, (const char *)bytes + at, (gssize)plain);
            at += plain;
            decoder->is_in_hole &= plain == 0;
        }
        if (at == size || (size - at < LONGEST_CHARACTER_BYTES && !is_last))
            break;
        if (decoder->encoding == ENCODING_UNKNOWN)
            decoder->encoding = guess_encoding(bytes, size);
        gunichar character = 0;
        at += decoder->encoding == ENCODING_UTF8
                  ? take_utf8(bytes + at, size - at, &character)
                  : take_utf16(decoder->encoding, bytes + at, size - at, &character);
        append_plain(decoder, character, text);
    }
    decoder->decoded_bytes += at;
    return at;
}
