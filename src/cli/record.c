#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/child.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "recorder/format.h"

#define PLUGIN_VARIABLE "NCCL_PROFILER_PLUGIN"

/* A running recorder writes at least once in half of this. */
enum { LIVE_S = 120 };
/* Thousands of ranks may look at once. */
enum { MOST_FILES_CHECKED = 16 };
enum { EDGE_BYTES = 512 };

typedef struct {
    char *folder;
    bool append;
} RecordOptions;

static const Field fields[] = {
    {"out", FIELD_TEXT, offsetof(RecordOptions, folder),
     .help = "the folder for the files, one for each process", .value_name = "DIR", .letter = 'o'},
    {"append", FIELD_SWITCH, offsetof(RecordOptions, append),
     .help = "record even if the folder holds an earlier job"},
    {0},
};

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

/* Beside the program in a build folder, and below the prefix in an install. */
static char *find_library(GError **error)
{
    static const char *const places[] = {"../" RECORD_LIBRARY,
                                         "../../lib/stepsim-recorder/" RECORD_LIBRARY};
    const char *chosen = variable(PLUGIN_VARIABLE);
    /* It need not exist here: it may be the path inside a container. */
    if (chosen && g_path_is_absolute(chosen) && g_str_has_suffix(chosen, "/" RECORD_LIBRARY))
        return g_strdup(chosen);
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    for (size_t i = 0; program && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_canonicalize_filename(places[i], program);
        if (access(path, R_OK) == 0)
            return g_steal_pointer(&path);
    }
    g_set_error(error, STEPSIM_ERROR, ERROR_WRITE,
                "cannot find " RECORD_LIBRARY "; expected it beside the program, in "
                "../lib/stepsim-recorder from there, or its full path in " PLUGIN_VARIABLE);
    return NULL;
}

/* What all the ranks of one launch have in common, as one word. */
static char *name_job(void)
{
    const char *run = variable("TORCHELASTIC_RUN_ID");
    char *name = NULL;
    if (variable(RECORD_JOB_VARIABLE))
        name = g_strdup(variable(RECORD_JOB_VARIABLE));
    else if (variable("SLURM_JOB_ID") && variable("SLURM_STEP_ID"))
        name = g_strdup_printf("slurm-%s.%s", variable("SLURM_JOB_ID"), variable("SLURM_STEP_ID"));
    else if (run && strcmp(run, "none") != 0)
        name = g_strconcat("torchrun-", run, NULL);
    else
        return g_strdup(RECORD_NONE);
    name[MIN(strlen(name), 100)] = '\0';
    return g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-", '_');
}

/* The set of their names. */
static GHashTable *list_recordings(const char *folder)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        if (g_str_has_suffix(name, RECORD_FILE_SUFFIX))
            g_hash_table_add(names, g_strdup(name));
    return names;
}

/* Whether ranks of this job that started sooner may have written it. */
static bool may_be_of_job(const char *path, const char *job)
{
    char head[EDGE_BYTES + 1] = "";
    char tail[EDGE_BYTES + 1] = "";
    struct stat status;
    int file = open(path, O_RDONLY | O_NONBLOCK);
    if (file < 0)
        return errno == ENOENT;
    bool is_read = fstat(file, &status) == 0 && pread(file, head, EDGE_BYTES, 0) >= 0 &&
                   pread(file, tail, EDGE_BYTES, MAX(status.st_size - EDGE_BYTES, 0)) >= 0;
    close(file);
    if (!is_read)
        return false;
    g_auto(GStrv) words = g_strsplit_set(head, " \n", 1 + HEAD_JOB + 2);
    bool has_head = g_strv_length(words) == 1 + HEAD_JOB + 2;
    if (has_head && strcmp(words[1 + HEAD_JOB], job) != 0)
        return false;
    if (has_head && strcmp(job, RECORD_NONE) != 0)
        return true;
    return !strstr(tail, "\n" RECORD_LINE_END " ") &&
           status.st_mtime > g_get_real_time() / G_USEC_PER_SEC - LIVE_S;
}

static bool check_earlier(const RecordOptions *options, GHashTable *earlier, const char *job,
                          Notes *notes, GError **error)
{
    GHashTableIter files;
    void *name = NULL;
    g_hash_table_iter_init(&files, earlier);
    for (int i = 0; i < MOST_FILES_CHECKED && g_hash_table_iter_next(&files, &name, NULL); i++) {
        g_autofree char *path = g_build_filename(options->folder, name, NULL);
        if (!options->append && !may_be_of_job(path, job))
            return fail(error, ERROR_USAGE,
                        "%s holds the recording of an earlier job; name another folder, remove its "
                        "*" RECORD_FILE_SUFFIX " files, or add --append",
                        options->folder);
    }
    if (g_hash_table_size(earlier) > 0)
        notes_add(notes,
                  "%s already holds recorded calls, which will be read together with the new ones",
                  options->folder);
    return true;
}

static bool set_up(const RecordOptions *options, GHashTable *earlier, GError **error)
{
    g_autoptr(Notes) notes = notes_new();
    g_autofree char *job = name_job();
    g_autofree char *library = find_library(error);
    if (!library || !check_earlier(options, earlier, job, notes, error))
        return false;
    if (g_mkdir_with_parents(options->folder, 0777) != 0 ||
        access(options->folder, W_OK | X_OK) != 0)
        return fail(error, ERROR_WRITE, "cannot write in %s: %s", options->folder,
                    g_strerror(errno));
    const char *other = variable(PLUGIN_VARIABLE);
    if (other && strcmp(other, library) != 0 && strcmp(other, "none") != 0)
        notes_add(notes,
                  PLUGIN_VARIABLE " was %s; NCCL loads one profiler, so that one is off for this "
                                  "command",
                  other);
    /* Not made canonical, since ".." after a link is not the folder before it. */
    g_autofree char *here = g_get_current_dir();
    g_autofree char *folder = g_path_is_absolute(options->folder)
                                  ? g_strdup(options->folder)
                                  : g_build_filename(here, options->folder, NULL);
    g_setenv(PLUGIN_VARIABLE, library, TRUE);
    g_setenv(RECORD_DIR_VARIABLE, folder, TRUE);
    g_setenv(RECORD_JOB_VARIABLE, job, TRUE);
    terminal_write_notes(notes);
    return true;
}

static gboolean is_new(void *name, G_GNUC_UNUSED void *value, void *earlier)
{
    return !g_hash_table_contains(earlier, name);
}

static void say_if_nothing_is_new(const char *folder, GHashTable *earlier)
{
    g_autoptr(GHashTable) now = list_recordings(folder);
    g_autoptr(Notes) notes = notes_new();
    if (!g_hash_table_find(now, is_new, earlier))
        notes_add(notes,
                  "nothing was recorded in %s. The job must use NCCL 2.27.3 or later, or RCCL, and "
                  "see both that folder and %s; NCCL_DEBUG=INFO shows whether it was loaded",
                  folder, variable(PLUGIN_VARIABLE));
    terminal_write_notes(notes);
}

static bool execute(Invocation *invocation, GError **error)
{
    const RecordOptions *options = invocation->options;
    if (!options->folder || !*options->folder)
        return fail(error, ERROR_USAGE,
                    "the folder is missing; expected stepsim record -o DIR -- COMMAND...");
    g_autoptr(GHashTable) earlier = list_recordings(options->folder);
    int wait_status = 0;
    if (!set_up(options, earlier, error) || !child_run(invocation->arguments, &wait_status, error))
        return false;
    say_if_nothing_is_new(options->folder, earlier);
    invocation->status = child_pass_on_status(wait_status);
    return true;
}

const Command record_command = {
    .name = "record",
    .summary = "run a job, and record the times of its NCCL or RCCL calls",
    .arguments = "-o DIR -- COMMAND...",
    .least_arguments = 1,
    .most_arguments = G_MAXUINT,
    .groups = (const FlagGroup[]){{"Recording", fields, 0}, {0}},
    .options_size = sizeof(RecordOptions),
    .examples = "stepsim record -o calls -- torchrun --nproc-per-node 8 train.py\n"
                "srun stepsim record -o calls-2 -- python train.py",
    .print = execute,
};
