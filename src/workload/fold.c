#include "workload/fold.h"

#include <inttypes.h>

typedef struct {
    const WorkloadFile *file;
    Folding *folding;
    GHashTable *variant_ids; /* a micro-batch's row ids, to its variant plus 1 */
} Folder;

static Role role_at(const WorkloadFile *file, uint32_t index)
{
    return workload_file_row(file, index)->role;
}

static bool add_micro_batch(Folder *folder, Span rows, GError **error)
{
    Folding *folding = folder->folding;
    Place place = workload_file_header_place(folder->file);
    if (folding->micro_batches++ == LIMIT_MICRO_BATCHES)
        return fail_at(error, place, "the rows hold too many micro-batches; the limit is %u",
                       LIMIT_MICRO_BATCHES);
    const uint32_t *ids = &g_array_index(folder->file->order, uint32_t, rows.first);
    g_autoptr(GBytes) key = g_bytes_new_static(ids, rows.count * sizeof *ids);
    uint32_t variant = GPOINTER_TO_UINT(g_hash_table_lookup(folder->variant_ids, key));
    if (variant == 0) {
        g_array_append_val(folding->variants, rows);
        variant = folding->variants->len;
        g_hash_table_insert(folder->variant_ids, g_steal_pointer(&key), GUINT_TO_POINTER(variant));
        folding->held_rows += rows.count;
    }
    g_array_append_vals(folding->variant_of, &(uint32_t){variant - 1}, 1);
    return true;
}

static bool names_repeat(const WorkloadFile *file, uint32_t earlier, uint32_t later, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const char *a = workload_file_row(file, earlier + i)->name;
        const char *b = workload_file_row(file, later + i)->name;
        if (a != b && g_ascii_strcasecmp(a, b) != 0)
            return false;
    }
    return true;
}

static Span without_once_rows(const WorkloadFile *file)
{
    uint32_t first = 0;
    uint32_t end = file->order->len;
    while (first < end && role_is_once_a_step(role_at(file, first)))
        first++;
    while (end > first && role_is_once_a_step(role_at(file, end - 1)))
        end--;
    return (Span){first, end - first};
}

/* The first embedding_layer from `from` on, or the end of `rows`. */
static uint32_t find_embedding(const WorkloadFile *file, Span rows, uint32_t from)
{
    while (from < span_end(rows) && role_at(file, from) != ROLE_EMBEDDING)
        from++;
    return MIN(from, span_end(rows));
}

static bool split_at_embeddings(Folder *folder, uint32_t first, GError **error)
{
    const WorkloadFile *file = folder->file;
    Span *body = &folder->folding->body;
    Span block = {first, 0};
    uint32_t next = 0;
    while ((next = find_embedding(file, *body, span_end(block) + 1)) < span_end(*body)) {
        block = (Span){span_end(block), next - span_end(block)};
        if (!add_micro_batch(folder, block, error))
            return false;
    }
    /* The last one also owns the loss rows after it, if the one before has such rows too. */
    Span last = {span_end(block), span_end(*body) - span_end(block)};
    if (last.count < block.count && last.first + block.count <= file->order->len &&
        names_repeat(file, block.first, last.first, block.count))
        last.count = block.count;
    *body = (Span){first, span_end(last) - first};
    return add_micro_batch(folder, last, error);
}

static bool split_evenly(Folder *folder, uint32_t count, GError **error)
{
    Span body = folder->folding->body;
    uint32_t length = body.count / count;
    for (uint32_t i = 0; i < count; i++)
        if (!add_micro_batch(folder, (Span){body.first + i * length, length}, error))
            return false;
    return true;
}

static bool split_body(Folder *folder, GError **error)
{
    const WorkloadFile *file = folder->file;
    Span body = folder->folding->body;
    uint32_t first = find_embedding(file, body, body.first);
    if (find_embedding(file, body, first + 1) < span_end(body))
        return split_at_embeddings(folder, first, error);
    /* With no embedding to mark them, only names that repeat as often as `ga` says are trusted. */
    uint32_t declared = (uint32_t)MAX(file->header.value[KEY_GA], 1);
    uint32_t length = body.count / declared;
    bool repeats = length > 0 && body.count % declared == 0 &&
                   names_repeat(file, body.first, body.first + length, body.count - length);
    return split_evenly(folder, repeats ? declared : 1, error);
}

static void note_disagreement(const WorkloadFile *file, const Folding *folding, Notes *notes)
{
    uint64_t declared = file->header.value[KEY_GA];
    if (folding->body.count == 0)
        notes_add(notes, "%sthe file has no layer rows, so only its once-a-step rows are simulated",
                  file->header.has[KEY_GA] && declared == 0 ? "ga is 0 and " : "");
    else if (file->header.has[KEY_GA] && declared != folding->micro_batches)
        notes_add(notes,
                  "the header says ga: %" PRIu64 ", but the rows hold %u micro-batch%s; the rows "
                  "are trusted",
                  declared, folding->micro_batches, folding->micro_batches == 1 ? "" : "es");
}

Folding *folding_new(const WorkloadFile *file, bool is_one_pass, Notes *notes, GError **error)
{
    g_autoptr(Folding) folding = g_new0(Folding, 1);
    folding->variants = g_array_new(FALSE, FALSE, sizeof(Span));
    folding->variant_of = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    folding->body = without_once_rows(file);
    g_autoptr(GHashTable) variant_ids =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    Folder folder = {file, folding, variant_ids};
    if (!(is_one_pass ? split_evenly(&folder, 1, error) : split_body(&folder, error)))
        return NULL;
    folding->held_rows += file->order->len - folding->body.count;
    note_disagreement(file, folding, notes);
    return g_steal_pointer(&folding);
}

void folding_free(Folding *folding)
{
    g_array_unref(folding->variants);
    g_array_unref(folding->variant_of);
    g_free(folding);
}
