#include "workload/file.h"

#include <inttypes.h>

#include "base/names.h"
#include "workload/file_header.h"
#include "workload/file_row.h"
#include "workload/known_rows.h"

enum { MOST_EXTRA_COLUMNS = 64, MOST_TRAILING_WORDS = 10000000, MOST_NAME_BYTES = 32 << 20 };

typedef struct {
    Words words;
    WorkloadFile *file;
    GHashTable *row_ids; /* FileRow * to its index among the distinct rows, plus 1 */
    GHashTable *names;
    KnownRows *known;
    size_t name_bytes;
    unsigned extra_columns; /* of the first row */
} Reading;

static guint hash_row(const void *data)
{
    const FileRow *row = data;
    const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = (uintptr_t)row->name + row->replayed_rows;
    hash = hash * multiplier + (uint64_t)row->delay_ns;
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        hash = hash * multiplier + (uint64_t)row->work[phase].compute_ns;
        hash = hash * multiplier + row->work[phase].bytes;
        hash = hash * multiplier + row->work[phase].kind;
    }
    return (guint)(hash * multiplier >> 32);
}

static gboolean rows_equal(const void *a_data, const void *b_data)
{
    const FileRow *a = a_data;
    const FileRow *b = b_data;
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        const FileWork *x = &a->work[phase];
        const FileWork *y = &b->work[phase];
        if (x->compute_ns != y->compute_ns || x->bytes != y->bytes || x->kind != y->kind ||
            x->suffix != y->suffix)
            return FALSE;
    }
    return a->name == b->name && a->delay_ns == b->delay_ns &&
           a->replayed_rows == b->replayed_rows && a->policy == b->policy;
}

static const char *intern_name(Reading *reading, const char *name)
{
    char *held = g_hash_table_lookup(reading->names, name);
    if (!held) {
        held = g_string_chunk_insert(reading->file->row_names, name);
        g_hash_table_add(reading->names, held);
        reading->name_bytes += strlen(name);
    }
    return held;
}

static bool add_row(Reading *reading, const FileRow *row, Place place, GError **error)
{
    GPtrArray *distinct = reading->file->distinct_rows;
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(reading->row_ids, row));
    if (id == 0) {
        if (distinct->len == LIMIT_HELD_ROWS || reading->name_bytes > MOST_NAME_BYTES)
            return fail_at(error, place,
                           "too many different rows; the limit is %u, with %d MiB of names",
                           LIMIT_HELD_ROWS, MOST_NAME_BYTES >> 20);
        FileRow *held = g_memdup2(row, sizeof *row);
        held->role = role_of(held->name);
        g_ptr_array_add(distinct, held);
        id = distinct->len;
        g_hash_table_insert(reading->row_ids, held, GUINT_TO_POINTER(id));
    }
    g_array_append_vals(reading->file->order, &(uint32_t){id - 1}, 1);
    return true;
}

/* Takes the words between a row's last column and the end of its line, or the next row. */
static unsigned skip_extra_columns(Words *words, unsigned most)
{
    unsigned count = 0;
    for (; count < most; count++) {
        const Word *next = words_peek(words, 0);
        if (!next || next->starts_line || file_row_is_next(words))
            break;
        words_take(words);
    }
    return count;
}

/* Extra columns are let through only where every row has as many: one stray word in one row
 * could be a number that a space has split. */
static bool check_extra_columns(Reading *reading, const Word *name, uint32_t index, GError **error)
{
    /* Where rows share a line, what follows one can only be told from the next by its form. */
    unsigned most = index == 0 || name->starts_line ? MOST_EXTRA_COLUMNS : reading->extra_columns;
    unsigned count = skip_extra_columns(&reading->words, most);
    if (index == 0)
        reading->extra_columns = count;
    if (count == reading->extra_columns)
        return true;
    unsigned columns = ROW_COLUMNS + (reading->file->header.policy == POLICY_CUSTOMIZED);
    return fail_at(error, words_place(&reading->words, name),
                   "row '%.40s' has %u columns, but the first row has %u; expected the same in all",
                   name->text, columns + count, columns + reading->extra_columns);
}

static bool is_policy(const Word *word)
{
    return names_find(policy_names, word->text) >= 0;
}

static bool fail_for_lack_of_rows(const Reading *reading, uint32_t found, GError **error)
{
    const WorkloadFile *file = reading->file;
    return fail_at(error, ((Place){file->name, file->header.count_line}),
                   "the file declares %u rows but holds %u; expected as many rows as declared, so "
                   "it may be cut short",
                   file->header.row_count, found);
}

static bool add_named_row(Reading *reading, const Word *name, FileRow *row, GError **error)
{
    row->name = intern_name(reading, name->text);
    return add_row(reading, row, words_place(&reading->words, name), error);
}

static const FileRow *distinct_row(const Reading *reading, uint32_t id)
{
    return reading->file->distinct_rows->pdata[id];
}

/* Takes the next line if it is an earlier row to the letter, as most are. */
static bool repeat_row(Reading *reading, uint32_t replayed_rows)
{
    const char *line = words_text_after(&reading->words, 0);
    if (!line)
        return false;
    size_t name_length = strcspn(line, " \t\n");
    uint32_t id = 0;
    if (!known_rows_recall(reading->known, line + name_length, &id))
        return false;
    const FileRow *earlier = distinct_row(reading, id);
    if (earlier->replayed_rows != replayed_rows || strncmp(earlier->name, line, name_length) != 0 ||
        earlier->name[name_length] != '\0')
        return false;
    words_drop_line(&reading->words);
    g_array_append_val(reading->file->order, id);
    return true;
}

static bool read_row(Reading *reading, uint32_t index, GError **error)
{
    const FileHeader *header = &reading->file->header;
    Words *words = &reading->words;
    uint32_t replayed_rows = file_header_replayed_rows(header, index);
    if (repeat_row(reading, replayed_rows))
        return true;
    const Word *next = words_peek(words, 0);
    const char *columns = words_text_after(words, 1);
    uint32_t id = 0;
    if (columns && known_rows_recall(reading->known, columns, &id)) {
        FileRow row = *distinct_row(reading, id);
        row.replayed_rows = replayed_rows;
        words_drop_line(words);
        return add_named_row(reading, words_take(words), &row, error);
    }
    if (!next || (next->starts_line && !file_row_is_next(words) && is_policy(next)))
        return fail_for_lack_of_rows(reading, index, error);
    Word name;
    FileRow row = {.policy = header->policy, .replayed_rows = replayed_rows};
    if (!file_row_read(words, &name, &row, error) ||
        !check_extra_columns(reading, &name, index, error))
        return false;
    bool is_on_one_line = words_last_line(words) == name.line;
    if (!add_named_row(reading, &name, &row, error))
        return false;
    next = words_peek(words, 0);
    if (columns && is_on_one_line && reading->extra_columns == 0 && next && next->starts_line)
        known_rows_learn(reading->known, workload_file_row_id(reading->file, index));
    return true;
}

static bool read_rows(Reading *reading, GError **error)
{
    for (uint32_t index = 0; index < reading->file->header.row_count; index++)
        if (!read_row(reading, index, error))
            return false;
    return true;
}

static void note_what_follows(Reading *reading, Notes *notes)
{
    Words *words = &reading->words;
    const Word *next = words_peek(words, 0);
    if (!next)
        return;
    uint64_t line = next->line;
    uint64_t rows = 0;
    uint64_t workload_line = 0;
    for (unsigned i = 0; i < MOST_TRAILING_WORDS && (next = words_peek(words, 0)); i++) {
        if (workload_line == 0 && file_row_is_next(words))
            rows += i == 0 || next->starts_line;
        else if (workload_line == 0 && (i == 0 || next->starts_line) && is_policy(next))
            workload_line = next->line;
        words_take(words);
    }
    if (rows > 0)
        notes_add(notes,
                  "%" PRIu64 " row%s past the declared count of %u ignored, from line %" PRIu64
                  "; raise the count to use them",
                  rows, plural(rows), reading->file->header.row_count, line);
    if (workload_line > 0)
        notes_add(notes, "a second workload starts on line %" PRIu64 " and is ignored",
                  workload_line);
    if (rows == 0 && workload_line != line)
        notes_add(notes, "the text after the last row is ignored, from line %" PRIu64, line);
}

static bool read_file(Reading *reading, Notes *notes, GError **error)
{
    if (!file_header_read(&reading->words, notes, &reading->file->header, error) ||
        !read_rows(reading, error))
        return false;
    if (reading->extra_columns > 0)
        notes_add(notes, "%u extra column%s at the end of each row ignored", reading->extra_columns,
                  plural(reading->extra_columns));
    note_what_follows(reading, notes);
    return true;
}

WorkloadFile *workload_file_read(TextReader *reader, Notes *notes, GError **error)
{
    g_autoptr(WorkloadFile) file = g_new0(WorkloadFile, 1);
    file->name = g_strdup(text_reader_place(reader).source);
    file->distinct_rows = g_ptr_array_new_with_free_func(g_free);
    file->order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    file->row_names = g_string_chunk_new(4096);
    g_autoptr(GHashTable) row_ids = g_hash_table_new(hash_row, rows_equal);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(KnownRows) known = known_rows_new();
    Reading reading = {
        .words.reader = reader, .file = file, .row_ids = row_ids, .names = names, .known = known};
    bool is_read = read_file(&reading, notes, error);
    /* A failure to read looks like an early end, so it is the true cause of any other error. */
    if (reading.words.failure) {
        g_clear_error(error);
        g_propagate_error(error, reading.words.failure);
        return NULL;
    }
    return is_read ? g_steal_pointer(&file) : NULL;
}

WorkloadFile *workload_file_load(const char *path, Progress *progress, Notes *notes, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_open(path, progress, error);
    return reader ? workload_file_read(reader, notes, error) : NULL;
}

void workload_file_free(WorkloadFile *file)
{
    file_header_clear(&file->header);
    g_ptr_array_unref(file->distinct_rows);
    g_array_unref(file->order);
    g_string_chunk_free(file->row_names);
    g_free(file->name);
    g_free(file);
}
