#include "network/host_list.h"

#include <string.h>

#include "base/bounds.h"

#define SEPARATORS ", \t\r\n"

enum { MOST_DIGITS = 18 };

typedef struct {
    uint64_t first;
    uint64_t last;
    int digits; /* as the first is written, with its zeros */
} Range;

/* Plain text, and then perhaps a list in brackets. */
typedef struct {
    const char *text;
    int length;
    guint first_range;
    guint ranges;
    /* Where the expansion stands: */
    guint range;
    uint64_t number;
} Piece;

typedef struct {
    const char *start;
    const char *at;
    Place place;
    GArray *pieces; /* of Piece */
    GArray *ranges; /* of Range */
} Item;

static bool fail_in(const Item *item, const char *expected, GError **error)
{
    return fail_at(error, item->place, "cannot read the host list '%.60s'; expected %s",
                   item->start, expected);
}

/* Returns its digits, or 0 where there is none or it is too long. */
static int read_number(Item *item, uint64_t *number)
{
    size_t digits = strspn(item->at, "0123456789");
    if (digits > MOST_DIGITS)
        return 0;
    for (*number = 0; g_ascii_isdigit(*item->at); item->at++)
        *number = *number * 10 + (uint64_t)(*item->at - '0');
    return (int)digits;
}

/* From the opening bracket to past the closing one. */
static bool read_ranges(Item *item, double *count, GError **error)
{
    *count = 0;
    do {
        Range range = {0};
        item->at++;
        range.digits = read_number(item, &range.first);
        range.last = range.first;
        bool has_end = true;
        if (*item->at == '-') {
            item->at++;
            has_end = read_number(item, &range.last) > 0;
        }
        if (range.digits == 0 || !has_end || (*item->at != ',' && *item->at != ']'))
            return fail_in(item, "numbers and ranges in brackets, such as gpu[01-04,09]", error);
        if (range.last < range.first)
            return fail_in(item, "each range to run upward", error);
        g_array_append_val(item->ranges, range);
        *count += (double)(range.last - range.first) + 1;
    } while (*item->at == ',');
    item->at++;
    return true;
}

static bool read_item(Item *item, double *count, GError **error)
{
    g_array_set_size(item->pieces, 0);
    g_array_set_size(item->ranges, 0);
    item->start = item->at;
    *count = 1;
    while (*item->at && !strchr(SEPARATORS, *item->at)) {
        size_t length = strcspn(item->at, SEPARATORS "[]");
        if (length > LIMIT_HOST_NAME_BYTES || item->pieces->len > LIMIT_HOST_NAME_BYTES)
            return fail_in(item, "shorter names", error);
        Piece piece = {item->at, (int)length, item->ranges->len};
        item->at += length;
        double numbers = 1;
        if (*item->at == ']')
            return fail_in(item, "a [ before each ]", error);
        if (*item->at == '[' && !read_ranges(item, &numbers, error))
            return false;
        piece.ranges = item->ranges->len - piece.first_range;
        if (piece.ranges > 0)
            piece.number = g_array_index(item->ranges, Range, piece.first_range).first;
        g_array_append_val(item->pieces, piece);
        *count *= numbers;
    }
    return true;
}

static const Range *range_of(const Item *item, const Piece *piece)
{
    return &g_array_index(item->ranges, Range, piece->first_range + piece->range);
}

/* Counts on, the last brackets fastest. False after the last name. */
static bool advance(Item *item)
{
    for (guint i = item->pieces->len; i-- > 0;) {
        Piece *piece = &g_array_index(item->pieces, Piece, i);
        if (piece->ranges == 0)
            continue;
        if (piece->number++ < range_of(item, piece)->last)
            return true;
        piece->range = (piece->range + 1) % piece->ranges;
        piece->number = range_of(item, piece)->first;
        if (piece->range > 0)
            return true;
    }
    return false;
}

static bool add_names(Item *item, GPtrArray *names, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    do {
        g_string_truncate(name, 0);
        for (guint i = 0; i < item->pieces->len; i++) {
            const Piece *piece = &g_array_index(item->pieces, Piece, i);
            g_string_append_len(name, piece->text, piece->length);
            if (piece->ranges == 0)
                continue;
            char digits[MOST_DIGITS + 1];
            g_snprintf(digits, sizeof digits, "%0*" G_GUINT64_FORMAT, range_of(item, piece)->digits,
                       piece->number);
            g_string_append(name, digits);
        }
        if (name->len > LIMIT_HOST_NAME_BYTES)
            return fail_in(item, "shorter names", error);
        g_ptr_array_add(names, g_strdup(name->str));
    } while (advance(item));
    return true;
}

bool host_list_expand(const char *text, Place place, GPtrArray *names, GError **error)
{
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    Item item = {.at = text, .place = place, .pieces = pieces, .ranges = ranges};
    while (*(item.at += strspn(item.at, SEPARATORS))) {
        double count = 0;
        if (!read_item(&item, &count, error))
            return false;
        if (names->len + count > LIMIT_NICS)
            return fail_at(error, place, "with '%.60s' there are too many hosts; the limit is %u",
                           item.start, LIMIT_NICS);
        if (!add_names(&item, names, error))
            return false;
    }
    return true;
}
