#include "launch/syntax/shell_script.h"

#include <inttypes.h>
#include <string.h>

#include "base/order.h"
#include "launch/allocation_format.h"
#include "launch/syntax/shell_builtins.h"
#include "launch/syntax/shell_run.h"
#include "launch/syntax/shell_wrappers.h"

enum { MOST_WRITTEN_FILES = 4, MOST_NOTES = 64, SETTING_WORK = 40 };

/* What makes a command the job; the sum of these ranks it. */
enum { IS_LAUNCHED = 1, IS_KNOWN = 2, IS_NO_SETUP = 4, HAS_PROGRAM = 8 };

typedef struct {
    bool (*is_job)(const Settings *settings);
    ScriptJob job; /* the first of the highest rank */
    Notes *notes;  /* of that job */
    unsigned rank;
    uint32_t line;
    Text *command;
    uint32_t rival_line; /* of another job of that rank */
    uint32_t stray_line; /* of flags that follow no program */
} Search;

static void free_settings(void *settings)
{
    if (settings)
        settings_free(settings);
}

static void clear_file(void *data)
{
    WrittenFile *file = data;
    g_free(file->path);
    g_free(file->text);
}

static ScriptJob script_job_new(void)
{
    ScriptJob job = {g_ptr_array_new_with_free_func(free_settings),
                     g_array_new(FALSE, FALSE, sizeof(WrittenFile))};
    g_array_set_clear_func(job.files, clear_file);
    return job;
}

void script_job_clear(ScriptJob *job)
{
    g_clear_pointer(&job->documents, g_ptr_array_unref);
    g_clear_pointer(&job->files, g_array_unref);
}

/* Turns the marks that are no values into notes. */
static Text *settled(Shell *shell, Text *text, Notes *notes)
{
    for (const char *at = text->bytes;
         notes->lines->len < MOST_NOTES && (at = strpbrk(at, MARKS_NOTED)); at++)
        notes_add(notes, "%s:%" PRIu32 ": %s", shell->source, text->lines[at - text->bytes],
                  *at == *MARK_FLAGS ? FLAGS_MAY_FOLLOW
                  : *at == *MARK_TAKEN_TRUE
                      ? "this condition chooses settings of the job, and the file does not settle "
                        "it; it is taken as true"
                      : "this condition chooses settings of the job, and the file does not settle "
                        "it; it is taken as false");
    return text_without(shell, text, MARKS_NOTED);
}

/* Adds the configuration that the word names, if the script has written it. The word is returned
 * with a path that then counts as known. */
static const char *take_written(Shell *shell, Text *word, GArray *files, Notes *notes)
{
    const char *path = strchr(word->bytes, '=') ? strchr(word->bytes, '=') + 1 : word->bytes;
    const char *ending = strrchr(path, '.');
    Text *text =
        ending && word_is_among(ending, ".json .yaml .yml .toml") ? shell_file(shell, path) : NULL;
    if (!text || *text->bytes == *MARK_OPAQUE || text->length == 0 ||
        files->len >= MOST_WRITTEN_FILES)
        return word->bytes;
    g_autofree char *marked =
        g_strdelimit(g_strdup(settled(shell, text, notes)->bytes), MARKS, *MARK_UNSET);
    g_auto(GStrv) parts = g_strsplit(marked, MARK_UNSET, -1);
    const WrittenFile file = {g_strdelimit(g_strdup(path), MARKS, '?'),
                              g_strjoinv(WRITTEN_UNKNOWN, parts), text->lines[0]};
    g_array_append_val(files, file);
    shell_spend(shell, strlen(file.text));
    g_autofree char *known = g_strdelimit(g_strdup(word->bytes), MARKS, '?');
    return text_of(shell, known)->bytes;
}

static Settings *read_words(Shell *shell, const GPtrArray *words, guint first, GArray *files,
                            Notes *notes)
{
    g_autoptr(GArray) flags = flag_words_new();
    for (guint i = first; i < words->len && shell_spend(shell, SETTING_WORK); i++) {
        Text *word = settled(shell, words->pdata[i], notes);
        if (word->length == 0 && word != words->pdata[i])
            continue;
        const FlagWord flag = {g_strdup(take_written(shell, word, files, notes)), word->lines[0]};
        g_array_append_val(flags, flag);
    }
    Settings *settings = settings_new(shell->source, SYNTAX_FLAGS);
    flag_settings_add(settings, (const void *)flags->data, flags->len, notes);
    if (!shell->error)
        settings_check_size(settings, shell->line, &shell->error);
    return settings;
}

static void add_variables(Shell *shell, Settings *program, Settings *allocation, Notes *notes)
{
    guint count = 0;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(shell->variables, &count);
    qsort((void *)names, count, sizeof(*names), order_texts);
    for (guint i = 0; i < count && shell_spend(shell, 1); i++) {
        Text *value = shell_value(shell, names[i]);
        if (value && g_str_has_prefix(names[i], VARIABLE_LAUNCHER)) {
            flag_settings_put(allocation, names[i] + 1, settled(shell, value, notes)->bytes,
                              value->lines[0]);
        } else if (value && shell_variable(shell, names[i])->is_exported &&
                   shell_spend(shell, SETTING_WORK + value->length)) {
            g_autofree char *key = g_strconcat(FLAGS_ENVIRONMENT, names[i], NULL);
            g_autofree char *text = g_strdelimit(g_strdup(value->bytes), MARKS_NOTED, *MARK_OPAQUE);
            settings_put_copy(allocation, key,
                              flag_settings_put(program, key, text, value->lines[0]));
        }
    }
}

/* Under the keys of accelerate's YAML. */
static Settings *accelerate_settings(const Settings *flags)
{
    static const char *const kinds[][2] = {{"multi_gpu", "MULTI_GPU"},
                                           {"use_fsdp", "FSDP"},
                                           {"use_deepspeed", "DEEPSPEED"},
                                           {"use_megatron_lm", "MEGATRON_LM"}};
    static const char *const sections[][2] = {{"fsdp_*", "fsdp_config."},
                                              {"zero*", "deepspeed_config."},
                                              {"offload_*", "deepspeed_config."},
                                              {"deepspeed_*", "deepspeed_config."},
                                              {"gradient_*", "deepspeed_config."},
                                              {"parallelism_config_*", "parallelism_config."},
                                              {"dynamo_*", "dynamo_config."},
                                              {"megatron_lm_*", "megatron_lm_config."},
                                              {"num_*", ""},
                                              {"mixed_precision", ""},
                                              {"config_file", ""}};
    Settings *settings = settings_new(flags->source, SYNTAX_YAML);
    for (guint i = 0; i < flags->all->len; i++) {
        const Setting *flag = flags->all->pdata[i];
        for (size_t j = 0; j < G_N_ELEMENTS(kinds); j++)
            if (g_str_equal(flag->key, kinds[j][0]))
                settings_put(settings, "distributed_type", kinds[j][1], flag->place.line);
        for (size_t j = 0; j < G_N_ELEMENTS(sections); j++) {
            g_autofree char *key = g_strconcat(sections[j][1], flag->key, NULL);
            if (g_pattern_match_simple(sections[j][0], flag->key))
                settings_put_copy(settings, key, flag);
        }
    }
    if (settings->all->len > 0 && !settings_find(settings, "distributed_type") &&
        !settings_find(settings, "config_file"))
        settings_put(settings, "distributed_type", "MULTI_GPU",
                     ((const Setting *)settings->all->pdata[0])->place.line);
    return settings;
}

static unsigned rank_of(const Search *search, const Settings *program, const Settings *allocation)
{
    static const char *const setup_words[] = {"preprocess", "convert", "merge", "download",
                                              "export",     "eval",    "infer", "generat"};
    const Setting *path = settings_find(program, FLAGS_PROGRAM);
    const Setting *verb = settings_find(program, FLAGS_ARGUMENTS);
    g_autofree char *name = g_path_get_basename(path ? path->text : "");
    unsigned rank = IS_NO_SETUP | (path ? HAS_PROGRAM : 0);
    for (size_t i = 0; i < G_N_ELEMENTS(setup_words); i++)
        if (strstr(name, setup_words[i]) ||
            (verb && verb->text && g_str_has_prefix(verb->text, setup_words[i])))
            rank &= ~(unsigned)IS_NO_SETUP;
    if (settings_find(allocation, ALLOCATION_LAUNCHER) ||
        (settings_find(allocation, ALLOCATION_SPREADER) && shell_names_script(name)))
        rank |= IS_LAUNCHED;
    if (search->is_job(program))
        rank |= IS_KNOWN;
    return rank & (IS_LAUNCHED | IS_KNOWN) ? rank : 0;
}

static void take_command(Shell *shell, const GPtrArray *words, guint first)
{
    Search *search = shell->taker;
    const uint32_t line = shell->line;
    g_auto(ScriptJob) job = script_job_new();
    g_autoptr(Notes) notes = notes_new();
    Settings *allocation = settings_new(shell->source, SYNTAX_FLAGS);
    settings_put(allocation, ALLOCATION_MARK, "true", line);
    g_ptr_array_add(job.documents, allocation);
    const Variable *accelerate = shell_variable(shell, VARIABLE_ACCELERATE);
    if (accelerate) {
        g_autoptr(Settings) flags = read_words(shell, accelerate->items, 0, job.files, notes);
        g_ptr_array_add(job.documents, accelerate_settings(flags));
    }
    Settings *program = read_words(shell, words, first, job.files, notes);
    g_ptr_array_add(job.documents, program);
    add_variables(shell, program, allocation, notes);
    const unsigned rank = rank_of(search, program, allocation);
    Text *command = text_join(shell, words, first, " ");
    if (g_str_has_prefix(word_at(words, first), "--") && search->stray_line == 0)
        search->stray_line = line;
    shell->job_count += (rank & IS_NO_SETUP) != 0;
    if (rank > 0 && rank == search->rank && search->rival_line == 0 &&
        !g_str_equal(command->bytes, search->command->bytes))
        search->rival_line = line;
    if (rank <= search->rank)
        return;
    script_job_clear(&search->job);
    notes_free(search->notes);
    *search = (Search){search->is_job, job, g_steal_pointer(&notes), rank, line,
                       command,        0,   search->stray_line};
    job = (ScriptJob){0};
}

/* Each starts with the script's name and a line. Those that then say the same become one. */
static void add_gathered(Shell *shell, const GPtrArray *notes)
{
    const size_t skip = strlen(shell->source) + 1;
    g_autofree bool *is_said = g_new0(bool, notes->len + 1);
    for (guint i = 0; i < notes->len; i++) {
        const char *said = strchr((const char *)notes->pdata[i] + skip, ':');
        g_autoptr(GString) text = g_string_new(notes->pdata[i]);
        const char *joint = "; likewise at line ";
        for (guint j = i + 1; !is_said[i] && j < notes->len; j++) {
            const char *line = (const char *)notes->pdata[j] + skip;
            if (g_strcmp0(strchr(line, ':'), said) != 0)
                continue;
            g_string_append_printf(text, "%s%.*s", joint, (int)strcspn(line, ":"), line);
            joint = ", ";
            is_said[j] = true;
        }
        notes_add(is_said[i] ? NULL : shell->notes, "%s", text->str);
    }
}

static void add_notes(Shell *shell, const Search *search)
{
    add_gathered(shell, search->notes->lines);
    if (!(search->rank & IS_KNOWN))
        shell_note(shell, search->line,
                   "stepsim does not know this program, so its options are not read");
    if (search->rival_line > 0)
        shell_note(shell, search->line,
                   search->rival_line == search->line
                       ? "this command launches several jobs; the first is taken"
                       : "the script can launch several jobs; the one on this line is taken");
    if (search->stray_line > 0 && search->stray_line != search->line)
        shell_note(shell, search->stray_line,
                   "these flags do not reach the job, since the command has ended above them; "
                   "look for a comment or a missing backslash");
}

/* A control character in the file must not pass for a mark. */
static Text *script_text(Shell *shell, const char *text)
{
    g_auto(TextBuilder) script = text_builder_new();
    for (uint32_t line = 1; *text; line += *text++ == '\n')
        text_add_byte(&script, (char)(strchr(MARKS_ALL, *text) ? '?' : *text), line);
    return text_finish(shell, &script);
}

bool shell_script_read(const char *text, const char *source, bool (*is_job)(const Settings *),
                       Notes *notes, ScriptJob *job, GError **error)
{
    g_autoptr(Notes) own_notes = notes_new();
    g_auto(Shell) shell;
    shell_init(&shell, source, own_notes);
    Search search = {is_job, script_job_new(), notes_new()};
    shell.run = shell_run;
    shell.take_command = take_command;
    shell.taker = &search;
    shell.joins_flag_lines = !g_str_has_prefix(text, "#!") &&
                             (!strstr(text, "\\\n") || text[strspn(text, " \t\n")] == '-');
    Text *script = script_text(&shell, text);
    shell_read_directives(&shell, script);
    shell_run(&shell, script);
    if (search.rank > 0)
        add_notes(&shell, &search);
    notes_free(search.notes);
    if (notes)
        notes_add_all(notes, own_notes);
    if (shell.error) {
        script_job_clear(&search.job);
        g_propagate_error(error, g_steal_pointer(&shell.error));
        return false;
    }
    *job = search.job;
    return true;
}
