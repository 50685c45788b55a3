#include "profile/packed_list.h"

#include "base/order.h"

enum { RUN_RECORDS = 65536, LONGEST_NUMBER_BYTES = 10 };

typedef struct {
    PackedRecord head; /* the least that has not been taken */
    guint8 *bytes;
    const guint8 *next;
    const guint8 *end;
    guint number;
} Run;

struct PackedList {
    GArray *loose;   /* of PackedRecord */
    GSequence *runs; /* of Run, by their heads */
    guint run_count;
};

static void run_free(void *data)
{
    Run *run = data;
    g_free(run->bytes);
    g_free(run);
}

PackedList *packed_list_new(void)
{
    PackedList *list = g_new(PackedList, 1);
    *list = (PackedList){g_array_new(FALSE, FALSE, sizeof(PackedRecord)), g_sequence_new(run_free)};
    return list;
}

void packed_list_free(PackedList *list)
{
    g_array_unref(list->loose);
    g_sequence_free(list->runs);
    g_free(list);
}

/* The sign goes into the lowest bit; then seven bits a byte, the eighth saying that more follow. */
static guint8 *put_difference(guint8 *out, int64_t value, int64_t last)
{
    uint64_t difference = (uint64_t)value - (uint64_t)last;
    uint64_t bits = difference >> 63 ? ~(difference << 1) : difference << 1;
    for (; bits >= 0x80; bits >>= 7)
        *out++ = (guint8)(bits | 0x80);
    *out++ = (guint8)bits;
    return out;
}

static void add_difference(Run *run, int64_t *value)
{
    uint64_t bits = 0;
    for (unsigned shift = 0, more = 1; more; shift += 7) {
        more = *run->next & 0x80;
        bits |= (uint64_t)(*run->next++ & 0x7f) << shift;
    }
    *value = (int64_t)((uint64_t)*value + (bits & 1 ? ~(bits >> 1) : bits >> 1));
}

static void unpack_head(Run *run)
{
    add_difference(run, &run->head.key);
    for (size_t i = 0; i < PACKED_VALUES; i++)
        add_difference(run, &run->head.values[i]);
}

static int compare_records(const void *a, const void *b)
{
    int64_t first = ((const PackedRecord *)a)->key;
    int64_t second = ((const PackedRecord *)b)->key;
    return ORDER(first, second);
}

static int compare_runs(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    const Run *first = a;
    const Run *second = b;
    int order = compare_records(&first->head, &second->head);
    return order ? order : ORDER(first->number, second->number);
}

static void pack_loose(PackedList *list)
{
    g_array_sort(list->loose, compare_records);
    g_autofree guint8 *bytes =
        g_malloc_n(list->loose->len, (gsize)(1 + PACKED_VALUES) * LONGEST_NUMBER_BYTES);
    guint8 *end = bytes;
    PackedRecord last = {0};
    for (guint i = 0; i < list->loose->len; i++) {
        PackedRecord record = g_array_index(list->loose, PackedRecord, i);
        end = put_difference(end, record.key, last.key);
        for (size_t j = 0; j < PACKED_VALUES; j++)
            end = put_difference(end, record.values[j], last.values[j]);
        last = record;
    }
    g_array_set_size(list->loose, 0);
    Run *run = g_new0(Run, 1);
    run->next = run->bytes = g_memdup2(bytes, (gsize)(end - bytes));
    run->end = run->bytes + (end - bytes);
    run->number = list->run_count++;
    unpack_head(run);
    g_sequence_insert_sorted(list->runs, run, compare_runs, NULL);
}

void packed_list_add(PackedList *list, PackedRecord record)
{
    if (g_array_append_val(list->loose, record)->len == RUN_RECORDS)
        pack_loose(list);
}

bool packed_list_take(PackedList *list, PackedRecord *record)
{
    if (list->loose->len > 0)
        pack_loose(list);
    GSequenceIter *least = g_sequence_get_begin_iter(list->runs);
    if (g_sequence_iter_is_end(least))
        return false;
    Run *run = g_sequence_get(least);
    *record = run->head;
    if (run->next == run->end) {
        g_sequence_remove(least);
    } else {
        unpack_head(run);
        g_sequence_sort_changed(least, compare_runs, NULL);
    }
    return true;
}
