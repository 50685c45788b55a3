#include "launch/syntax/shell_state.h"

#include <inttypes.h>
#include <string.h>

#include "base/bounds.h"

/* The work that an allocation and an entry of a list or a table count for. */
enum { BLOCK_WORK = 8, ENTRY_WORK = 2, MOST_NOTES = 12 };

void shell_init(Shell *shell, const char *source, Notes *notes)
{
    *shell = (Shell){source,
                     1,
                     .notes = notes,
                     .blocks = g_ptr_array_new_with_free_func(g_free),
                     .lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                     .variables = g_hash_table_new(g_str_hash, g_str_equal),
                     .functions = g_hash_table_new(g_str_hash, g_str_equal),
                     .status = SURELY(true)};
}

void shell_clear(Shell *shell)
{
    g_hash_table_unref(shell->variables);
    g_hash_table_unref(shell->functions);
    g_ptr_array_unref(shell->lists);
    g_ptr_array_unref(shell->blocks);
    g_clear_error(&shell->error);
}

void shell_fail(Shell *shell, uint32_t line, const char *message)
{
    if (!shell->error)
        error_set_at(&shell->error, (Place){shell->source, line}, "%s", message);
}

void shell_note(Shell *shell, uint32_t line, const char *message)
{
    guint before = shell->notes->lines->len;
    if (shell->note_count < MOST_NOTES)
        notes_add(shell->notes, "%s:%" PRIu32 ": %s", shell->source, line, message);
    shell->note_count += shell->notes->lines->len - before;
}

bool shell_spend(Shell *shell, size_t work)
{
    shell->work += work;
    if (shell->work > LIMIT_SCRIPT_WORK && !shell->error)
        error_set_at(&shell->error, (Place){shell->source, shell->line},
                     "the script expands or repeats too much; the limit is %u million bytes "
                     "and steps",
                     LIMIT_SCRIPT_WORK / 1000000);
    return !shell->error;
}

bool shell_descend(Shell *shell)
{
    if (shell->depth >= LIMIT_LAUNCH_DEPTH && !shell->error)
        error_set_at(&shell->error, (Place){shell->source, shell->line},
                     "the script is nested too deeply; the limit is %u levels", LIMIT_LAUNCH_DEPTH);
    if (!shell_spend(shell, 1))
        return false;
    shell->depth++;
    return true;
}

void *shell_allocate(Shell *shell, size_t bytes)
{
    shell_spend(shell, BLOCK_WORK + bytes / (1 + sizeof(uint32_t)));
    void *block = g_malloc0(bytes);
    g_ptr_array_add(shell->blocks, block);
    return block;
}

GPtrArray *shell_list(Shell *shell)
{
    shell_spend(shell, 4 * BLOCK_WORK);
    GPtrArray *list = g_ptr_array_new();
    g_ptr_array_add(shell->lists, list);
    return list;
}

GPtrArray *shell_list_from(Shell *shell, const GPtrArray *list, guint first)
{
    GPtrArray *copy = shell_list(shell);
    for (guint i = first; list && i < list->len; i++)
        g_ptr_array_add(copy, list->pdata[i]);
    shell_spend(shell, (size_t)ENTRY_WORK * copy->len);
    return copy;
}

TextBuilder text_builder_new(void)
{
    return (TextBuilder){g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(uint32_t))};
}

void text_builder_clear(TextBuilder *builder)
{
    g_string_free(builder->bytes, TRUE);
    g_array_unref(builder->lines);
}

void text_add_byte(TextBuilder *builder, char byte, uint32_t line)
{
    g_string_append_c(builder->bytes, byte);
    g_array_append_val(builder->lines, line);
}

void text_add(Shell *shell, TextBuilder *builder, Text *text)
{
    if (!builder || !shell_spend(shell, text->length + 1))
        return;
    g_string_append_len(builder->bytes, text->bytes, (gssize)text->length);
    g_array_append_vals(builder->lines, text->lines, (guint)text->length);
}

/* Without `lines`, all of it stands at the current line. */
static Text *text_new(Shell *shell, const char *bytes, const uint32_t *lines, size_t length)
{
    length = shell->error ? 0 : length;
    Text *text = shell_allocate(shell, sizeof(Text) + (length + 1) * (sizeof(uint32_t) + 1));
    uint32_t *own_lines = (uint32_t *)(text + 1);
    for (size_t i = 0; i <= length; i++)
        own_lines[i] = lines && length > 0 ? lines[MIN(i, length - 1)] : shell->line;
    *text = (Text){memcpy(own_lines + length + 1, bytes, length), own_lines, length};
    return text;
}

Text *text_finish(Shell *shell, TextBuilder *builder)
{
    Text *text =
        text_new(shell, builder->bytes->str, (void *)builder->lines->data, builder->bytes->len);
    g_string_truncate(builder->bytes, 0);
    g_array_set_size(builder->lines, 0);
    return text;
}

Text *text_of(Shell *shell, const char *bytes)
{
    return text_new(shell, bytes, NULL, strlen(bytes));
}

Text *text_of_number(Shell *shell, int64_t number)
{
    g_autofree char *digits = g_strdup_printf("%" PRId64, number);
    return text_of(shell, digits);
}

Text *text_part(Shell *shell, Text *text, const char *start, const char *end)
{
    return text_new(shell, start, text->lines + (start - text->bytes),
                    end > start ? (size_t)(end - start) : 0);
}

Text *text_rest(Shell *shell, Text *text, const char *start)
{
    return text_part(shell, text, start, text->bytes + text->length);
}

Text *text_join(Shell *shell, const GPtrArray *texts, guint first, const char *between)
{
    g_auto(TextBuilder) joined = text_builder_new();
    for (guint i = first; i < texts->len && !shell->error; i++) {
        Text *text = texts->pdata[i];
        if (i > first && *between)
            text_add_byte(&joined, *between, text->lines[0]);
        text_add(shell, &joined, text);
    }
    return text_finish(shell, &joined);
}

Text *text_concat(Shell *shell, Text *first, Text *second)
{
    g_auto(TextBuilder) joined = text_builder_new();
    text_add(shell, &joined, first);
    text_add(shell, &joined, second);
    return text_finish(shell, &joined);
}

Text *text_without(Shell *shell, Text *text, const char *bytes)
{
    if (!shell_spend(shell, text->length / BLOCK_WORK) || !strpbrk(text->bytes, bytes))
        return text;
    g_auto(TextBuilder) rest = text_builder_new();
    for (size_t i = 0; i < text->length; i++)
        if (!strchr(bytes, text->bytes[i]))
            text_add_byte(&rest, text->bytes[i], text->lines[i]);
    return text_finish(shell, &rest);
}

bool text_is_known(Text *text)
{
    return !strpbrk(text->bytes, MARKS_ALL);
}

bool text_is_blank(Text *text)
{
    return strspn(text->bytes, MARKS_EMPTY) == text->length;
}

const char *word_at(const GPtrArray *words, guint index)
{
    return index < words->len ? ((Text *)words->pdata[index])->bytes : "";
}

bool word_is_among(const char *word, const char *list)
{
    for (size_t length = 0; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (strncmp(list, word, length) == 0 && word[length] == '\0')
            return true;
    }
    return false;
}

size_t shell_name_length(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalpha(text[length]) || text[length] == '_' ||
           (length > 0 && g_ascii_isdigit(text[length])))
        length++;
    return length;
}

const char *shell_name_of(Shell *shell, Text *word)
{
    return text_part(shell, word, word->bytes, word->bytes + shell_name_length(word->bytes))->bytes;
}

const Variable *shell_variable(const Shell *shell, const char *name)
{
    return g_hash_table_lookup(shell->variables, name);
}

Text *shell_value(const Shell *shell, const char *name)
{
    const Variable *variable = shell_variable(shell, name);
    return variable && variable->items->len > 0 ? variable->items->pdata[0] : NULL;
}

Variable *shell_set_items(Shell *shell, const char *name, const GPtrArray *items)
{
    const Variable *earlier = shell_variable(shell, name);
    Variable *variable = shell_allocate(shell, sizeof(Variable));
    *variable = earlier ? *earlier : (Variable){0};
    variable->items = items;
    g_hash_table_insert(shell->variables, text_of(shell, name)->bytes, variable);
    return variable;
}

Variable *shell_set(Shell *shell, const char *name, Text *value)
{
    GPtrArray *items = shell_list(shell);
    g_ptr_array_add(items, value);
    return shell_set_items(shell, name, items);
}

bool shell_hide(Shell *shell, GHashTable *earlier, const char *name)
{
    return !g_hash_table_contains(earlier, name) &&
           g_hash_table_insert(earlier, text_of(shell, name)->bytes,
                               g_hash_table_lookup(shell->variables, name));
}

void shell_restore(Shell *shell, GHashTable *earlier)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, earlier);
    for (void *name = NULL, *variable = NULL; g_hash_table_iter_next(&each, &name, &variable);)
        if (variable)
            g_hash_table_insert(shell->variables, name, variable);
        else
            g_hash_table_remove(shell->variables, name);
}

/* Of those whose names start with `prefix`. */
static void copy_variables(Shell *shell, GHashTable *from, GHashTable *to, const char *prefix)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, from);
    for (void *name = NULL, *variable = NULL; g_hash_table_iter_next(&each, &name, &variable);) {
        if (g_str_has_prefix(name, prefix))
            g_hash_table_insert(to, name, variable);
        shell_spend(shell, 1 + strlen(name) / BLOCK_WORK);
    }
}

GHashTable *shell_fork(Shell *shell)
{
    GHashTable *originals = shell->variables;
    shell->variables = g_hash_table_new(g_str_hash, g_str_equal);
    copy_variables(shell, originals, shell->variables, "");
    return originals;
}

void shell_rejoin(Shell *shell, GHashTable *originals)
{
    copy_variables(shell, shell->variables, originals, VARIABLE_FILE);
    g_hash_table_unref(shell->variables);
    shell->variables = originals;
}
