#include "launch/launch.h"

#include <string.h>
#include <sys/stat.h>

#include "launch/documents.h"
#include "launch/format.h"

enum { MOST_NAMED_FILES = 16 };

const Field launch_fields[] = {
    {"launch", FIELD_TEXTS, offsetof(LaunchOptions, paths),
     .help = "take the job from its launch script or configuration (- is standard input); "
             "repeatable, and flags override it",
     .value_name = "FILE"},
    {"vocab", FIELD_COUNT, offsetof(LaunchOptions, vocab), 1, 16777216,
     .help = "the vocabulary, where a launch file or a log does not show it",
     .alias = "vocab-size"},
    {0},
};

#define ADDRESS(format) &format,
static const LaunchFormat *const formats[] = {LAUNCH_FORMATS(ADDRESS) NULL};
#undef ADDRESS

/* The settings of each format, from however many files. */
typedef struct {
    Settings *of[G_N_ELEMENTS(formats)];
} Gathered;

static void gathered_clear(Gathered *gathered)
{
    for (size_t i = 0; formats[i]; i++)
        g_clear_pointer(&gathered->of[i], settings_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gathered, gathered_clear)

static size_t format_of(const Settings *settings)
{
    size_t i = 0;
    while (formats[i] && !formats[i]->recognises(settings))
        i++;
    return i;
}

static void override(const LaunchFormat *format, Settings *first, const Settings *second)
{
    if (format->merge)
        format->merge(first, second);
    else
        settings_put_all(first, second);
}

/* A file that another names lies under what is there already, and any other over it. */
static void keep(Gathered *gathered, size_t index, Settings *settings, bool is_named)
{
    Settings *earlier = gathered->of[index];
    Settings *lower = earlier && !is_named ? earlier : settings;
    g_autoptr(Settings) upper = lower == settings ? earlier : settings;
    if (upper)
        override(formats[index], lower, upper);
    gathered->of[index] = lower;
}

static bool is_job(const Settings *settings)
{
    return formats[format_of(settings)] != NULL;
}

static bool gather(TextReader *reader, bool is_named, Gathered *gathered, GPtrArray *named_paths,
                   Notes *notes, GError **error)
{
    g_autoptr(GPtrArray) documents = g_ptr_array_new();
    bool is_read = launch_documents_read(reader, is_job, notes, documents, error);
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(g_free);
    bool has_job = false;
    for (guint i = 0; i < documents->len; i++) {
        g_autoptr(Settings) settings = documents->pdata[i];
        size_t index = format_of(settings);
        if (!is_read || !formats[index])
            continue;
        has_job = true;
        const Setting *path = settings_find(settings, DOCUMENT_PATH);
        if (path && path->text)
            g_ptr_array_add(written, g_strdup(path->text));
        if (formats[index]->add_named_files)
            formats[index]->add_named_files(settings, named_paths);
        keep(gathered, index, g_steal_pointer(&settings), is_named);
    }
    for (guint i = named_paths->len; i-- > 0;)
        if (g_ptr_array_find_with_equal_func(written, named_paths->pdata[i], g_str_equal, NULL))
            g_ptr_array_remove_index(named_paths, i);
    return is_read &&
           (has_job ||
            fail_at(error, ((Place){text_reader_place(reader).source, 1}),
                    "the file launches no job that stepsim knows; expected a script or a "
                    "configuration of Megatron-LM, NeMo, Megatron-Bridge, torchtitan, DeepSpeed, "
                    "accelerate, axolotl or LLaMA-Factory"));
}

/* A path counts from the folder of the launch, which is often the file's own or one above it. */
static char *find_named(const char *path, const char *naming_file)
{
    g_autofree char *folder = g_path_get_dirname(naming_file);
    g_autofree char *name = g_path_get_basename(path);
    const char *const tries[][3] = {{path},
                                    {folder, path},
                                    {folder, "..", path},
                                    {folder, "../..", path},
                                    {folder, "../../..", path},
                                    {folder, name}};
    for (size_t i = 0; i < G_N_ELEMENTS(tries); i++) {
        g_autofree char *tried = g_build_filename(tries[i][0], tries[i][1], tries[i][2], NULL);
        if (g_file_test(tried, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&tried);
    }
    return NULL;
}

static gboolean is_same_file(gconstpointer path, gconstpointer other_path)
{
    struct stat one;
    struct stat other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

static bool gather_named(const GPtrArray *readers, GPtrArray *paths, Gathered *gathered,
                         Notes *notes, GError **error)
{
    g_autoptr(GPtrArray) read = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < readers->len; i++)
        g_ptr_array_add(read, g_strdup(text_reader_place(readers->pdata[i]).source));
    for (guint i = 0; i < MIN(paths->len, MOST_NAMED_FILES); i++) {
        g_autofree char *path = NULL;
        for (guint j = 0; !path && j < read->len; j++)
            path = find_named(paths->pdata[i], read->pdata[j]);
        if (!path && readers->len == 1)
            notes_add(notes, "%s names %.200s, which was not found; add it with --launch",
                      (const char *)read->pdata[0], (const char *)paths->pdata[i]);
        if (!path || g_ptr_array_find_with_equal_func(read, path, is_same_file, NULL))
            continue;
        g_autoptr(TextReader) reader = text_reader_open(path, NULL, error);
        if (!reader || !gather(reader, true, gathered, paths, notes, error))
            return false;
        notes_add(notes, "%s is read too, since the launch names it", path);
        g_ptr_array_add(read, g_steal_pointer(&path));
    }
    return true;
}

static bool check_one_job(const Gathered *gathered, GError **error)
{
    size_t first = SIZE_MAX;
    for (size_t i = 0; formats[i]; i++) {
        const char *keys = formats[i]->model_keys;
        if (!gathered->of[i] || !keys || !settings_have_any(gathered->of[i], keys))
            continue;
        first = MIN(first, i);
        if (!g_str_equal(keys, formats[first]->model_keys) &&
            !g_str_equal(formats[i]->name, formats[first]->name))
            return fail_at(
                error, ((Place){gathered->of[i]->source, 1}),
                "this is a job of %s, and %s is one of %s; expected the files of one job",
                formats[i]->name, gathered->of[first]->source, formats[first]->name);
    }
    return true;
}

static bool read_all(const GPtrArray *readers, Notes *notes, Launch *launch, GError **error)
{
    g_auto(Gathered) gathered = {0};
    g_autoptr(GPtrArray) named_paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < readers->len; i++)
        if (!gather(readers->pdata[i], false, &gathered, named_paths, notes, error))
            return false;
    if (!gather_named(readers, named_paths, &gathered, notes, error) ||
        !check_one_job(&gathered, error))
        return false;
    g_autoptr(StatedJob) job = stated_job_new(text_reader_place(readers->pdata[0]).source);
    size_t emitted = G_N_ELEMENTS(formats) - 1;
    for (size_t i = 0; formats[i]; i++) {
        if (!gathered.of[i])
            continue;
        Translation from = {gathered.of[i], job, notes};
        formats[i]->describe(&from);
        if (from.error) {
            g_propagate_error(error, from.error);
            return false;
        }
        emitted = formats[i]->emits ? MIN(emitted, i) : emitted;
    }
    *launch = (Launch){g_steal_pointer(&job), formats[emitted] ? formats[emitted]->emits : NULL,
                       .respellings = g_array_new(FALSE, FALSE, sizeof(Respelling))};
    for (size_t i = 0; formats[i]; i++) {
        if (!gathered.of[i])
            continue;
        respellings_add(formats[i]->respellings, gathered.of[i], launch->respellings);
        launch->limits = launch->limits ? launch->limits : formats[i]->limits;
    }
    launch->settings = g_steal_pointer(&gathered.of[emitted]);
    return true;
}

static void free_reader(void *reader)
{
    text_reader_free(reader);
}

bool launch_load(TextReader *first, const GPtrArray *paths, Notes *notes, Launch *launch,
                 GError **error)
{
    g_autoptr(GPtrArray) opened = g_ptr_array_new_with_free_func(free_reader);
    g_autoptr(GPtrArray) readers = g_ptr_array_new();
    if (first)
        g_ptr_array_add(readers, first);
    for (guint i = 0; paths && i < paths->len; i++) {
        TextReader *reader = text_reader_open(paths->pdata[i], NULL, error);
        if (!reader)
            return false;
        g_ptr_array_add(opened, reader);
        g_ptr_array_add(readers, reader);
    }
    return read_all(readers, notes, launch, error);
}

void launch_clear(Launch *launch)
{
    g_clear_pointer(&launch->job, stated_job_free);
    g_clear_pointer(&launch->settings, settings_free);
    g_clear_pointer(&launch->respellings, g_array_unref);
}
