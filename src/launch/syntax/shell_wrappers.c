#include "launch/syntax/shell_wrappers.h"

#include <string.h>

#include "launch/allocation_format.h"
#include "launch/syntax/shell_arithmetic.h"
#include "launch/syntax/shell_builtins.h"
#include "launch/syntax/shell_words.h"

#define SLURM "srun sbatch salloc"
#define MPI "mpirun mpiexec"
#define TORCHRUN "torchrun torch.distributed.run torch.distributed.launch"
#define ACCELERATE "accelerate accelerate-launch accelerate.commands.launch"
#define LAUNCHERS TORCHRUN " deepspeed deepspeed.launcher.runner " ACCELERATE
#define SHELLS "bash sh zsh"
#define TRAINERS "llamafactory-cli lmf axolotl trl"
/* Their options are skipped up to the first word that looks like a command. */
#define WRAPPERS                                                                                   \
    SLURM " " MPI " singularity apptainer docker podman enroot shifter env exec nohup time "       \
          "timeout numactl taskset nsys stdbuf sudo ssh pdsh uv"

/* The options of launchers that take no value. */
#define SWITCHES                                                                                   \
    "standalone no_python run_path use_env no_local_rank no_ssh no_ssh_check force_multi "         \
    "save_pid bind_cores_to_rank elastic_training virtual_local_rank multi_gpu use_deepspeed "     \
    "use_fsdp use_megatron_lm use_parallelism_config cpu debug quiet q same_network "              \
    "enable_cpu_affinity m module"

static const struct {
    const char *tools;
    const char *names;
    const char *key;
} options[] = {
    {SLURM, "nodes N", ALLOCATION_SLURM_NODES},
    {SLURM, "ntasks n", ALLOCATION_TASKS},
    {SLURM, "ntasks_per_node tasks_per_node", ALLOCATION_NODE_TASKS},
    {SLURM, "gpus_per_node gres", ALLOCATION_NODE_GPUS},
    {SLURM, "gpus_per_task", ALLOCATION_TASK_GPUS},
    {SLURM, "gpus G", ALLOCATION_GPUS},
    {MPI, "np n c", ALLOCATION_TASKS},
    {MPI, "npernode N ppn", ALLOCATION_NODE_TASKS},
    {LAUNCHERS, "nnodes num_nodes", ALLOCATION_NODES},
    {LAUNCHERS, "nproc_per_node nproc num_gpus num_accelerators", ALLOCATION_PROCESSES},
    {"deepspeed", "include i", ALLOCATION_INCLUDE},
    {"deepspeed", "hostfile H exclude e", ALLOCATION_HOSTS},
};

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

bool shell_names_script(const char *word)
{
    return g_str_has_suffix(word, ".py") || g_str_has_suffix(word, ".sh");
}

static bool is_python(const char *word)
{
    const char *name = base_name(word);
    return g_str_has_prefix(name, "python") &&
           strspn(name + 6, G_CSET_DIGITS ".") == strlen(name + 6);
}

static void keep(Shell *shell, const char *key, Text *value)
{
    g_autofree char *name = g_strconcat(VARIABLE_LAUNCHER, key, NULL);
    shell_set(shell, name, value);
}

/* Without its dashes and its value. -N4 is N. */
static char *option_name(const char *word)
{
    bool is_joined = word[1] != '-' && word[1] && g_ascii_isdigit(word[2]);
    word += strspn(word, "-");
    return g_strdelimit(g_strndup(word, is_joined ? 1 : strcspn(word, "=")), "-", '_');
}

/* Of gpu:h100:8, a100:8 or 8. NULL for another resource. */
static Text *gpu_count_of(Shell *shell, const char *option, Text *value)
{
    const char *start = g_str_equal(option, "gres") ? strstr(value->bytes, "gpu") : value->bytes;
    if (!start)
        return text_is_known(value) ? NULL : value;
    const char *end = start + strcspn(start, ",");
    const char *colon = g_strrstr_len(start, end - start, ":");
    return text_part(shell, value, colon ? colon + 1 : start, end);
}

static void take_option(Shell *shell, const char *tool, const GPtrArray *words, guint at)
{
    Text *word = words->pdata[at];
    g_autofree char *name = option_name(word->bytes);
    const char *rest = word->bytes + strspn(word->bytes, "-") + strlen(name);
    for (size_t i = 0; i < G_N_ELEMENTS(options) && (*rest || at + 1 < words->len); i++) {
        if (!word_is_among(name, options[i].names) || !word_is_among(tool, options[i].tools))
            continue;
        Text *value = *rest ? text_rest(shell, word, rest + (*rest == '=')) : words->pdata[at + 1];
        if (word_is_among(name, "gpus_per_node gres gpus_per_task gpus G"))
            value = gpu_count_of(shell, name, value);
        if (value)
            keep(shell, options[i].key, value);
    }
}

static Text *kept(const Shell *shell, const char *key)
{
    g_autofree char *name = g_strconcat(VARIABLE_LAUNCHER, key, NULL);
    return shell_value(shell, name);
}

static void set_slurm_variables(Shell *shell)
{
    static const char *const names[][2] = {
        {"SLURM_NNODES", ALLOCATION_SLURM_NODES},
        {"SLURM_JOB_NUM_NODES", ALLOCATION_SLURM_NODES},
        {"SLURM_GPUS_PER_NODE", ALLOCATION_NODE_GPUS},
        {"SLURM_GPUS_ON_NODE", ALLOCATION_NODE_GPUS},
        {"SLURM_GPUS_PER_TASK", ALLOCATION_TASK_GPUS},
        {"SLURM_GPUS", ALLOCATION_GPUS},
        {"SLURM_NTASKS_PER_NODE", ALLOCATION_NODE_TASKS},
        {"SLURM_NTASKS", ALLOCATION_TASKS},
        {"SLURM_NPROCS", ALLOCATION_TASKS},
    };
    Text *nodes = kept(shell, ALLOCATION_SLURM_NODES);
    Text *node_tasks = kept(shell, ALLOCATION_NODE_TASKS);
    Text *tasks = NULL;
    if (nodes && node_tasks) {
        g_autofree char *product = g_strconcat(nodes->bytes, "*", node_tasks->bytes, NULL);
        tasks = shell_calculate_text(shell, text_of(shell, product));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        Text *value = kept(shell, names[i][1]);
        value = !value && g_str_equal(names[i][1], ALLOCATION_TASKS) ? tasks : value;
        if (value)
            shell_set(shell, names[i][0], value);
    }
    /* It is there, whatever it is. */
    shell_set(shell, "SLURM_JOB_ID", text_of(shell, "1" MARK_OPAQUE));
}

void shell_read_directives(Shell *shell, Text *script)
{
    bool has_any = false;
    /* Slurm stops at the first command. */
    for (const char *at = script->bytes; *(at += strspn(at, " \t\n")) == '#' && !shell->error;) {
        const char *end = at + strcspn(at, "\n");
        if (strncmp(at, "#SBATCH", strlen("#SBATCH")) == 0) {
            Text *line = text_part(shell, script, at + strlen("#SBATCH"), end);
            const GPtrArray *words = shell_split_words(shell, text_without(shell, line, "'\""));
            for (guint i = 0; i < words->len; i++)
                if (flag_word_is_flag(word_at(words, i)))
                    take_option(shell, "sbatch", words, i);
            has_any = true;
        }
        at = end;
    }
    if (has_any)
        set_slurm_variables(shell);
}

static void run_script(Shell *shell, Text *script, const GPtrArray *words, guint arguments)
{
    shell_read_directives(shell, script);
    shell->input = NULL;
    shell_run_with(shell, script, words, arguments);
}

/* Each of these takes the command at `at`, and returns where the next one starts: at the end of the
 * words, if it has dealt with them all. */

static guint pass_launcher(Shell *shell, const char *tool, const GPtrArray *words, guint at)
{
    bool is_accelerate = word_is_among(tool, ACCELERATE);
    if (g_str_equal(tool, "accelerate") && !g_str_equal(word_at(words, ++at), "launch"))
        return words->len;
    keep(shell, ALLOCATION_LAUNCHER, text_of(shell, tool));
    GPtrArray *own = shell_list(shell);
    for (at++; flag_word_is_flag(word_at(words, at)) || g_str_equal(word_at(words, at), MARK_FLAGS);
         at++) {
        g_autofree char *name = option_name(word_at(words, at));
        const char *next = word_at(words, at + 1);
        take_option(shell, tool, words, at);
        g_ptr_array_add(own, words->pdata[at]);
        if (*word_at(words, at) == '-' && at + 1 < words->len && !strchr(word_at(words, at), '=') &&
            !word_is_among(name, SWITCHES) && !flag_word_is_flag(next) && !shell_names_script(next))
            g_ptr_array_add(own, words->pdata[++at]);
    }
    if (is_accelerate)
        shell_set_items(shell, VARIABLE_ACCELERATE, own);
    else if (strpbrk(text_join(shell, own, 0, "")->bytes, MARKS_NOTED))
        keep(shell, ALLOCATION_DOUBT, text_join(shell, own, 0, ""));
    return at;
}

static guint pass_python(const GPtrArray *words, guint at)
{
    for (at++; flag_word_is_flag(word_at(words, at)); at++) {
        if (g_str_equal(word_at(words, at), "-c"))
            return words->len;
        at += word_is_among(word_at(words, at), "-W -X");
    }
    return at;
}

static guint pass_shell(Shell *shell, const GPtrArray *words, guint at)
{
    bool has_script = false;
    for (at++; flag_word_is_flag(word_at(words, at)); at++) {
        const char *option = word_at(words, at);
        has_script |= option[1] != '-' && strchr(option, 'c');
        at += option[1] != '-' && g_str_has_suffix(option, "o");
    }
    if (at < words->len && !has_script)
        return at;
    Text *script = at < words->len ? words->pdata[at] : shell->input;
    if (script)
        run_script(shell, script, words, at + 2);
    return words->len;
}

static bool starts_command(const Shell *shell, const GPtrArray *words, guint at, bool is_wrapped)
{
    const char *word = word_at(words, at);
    const char *name = base_name(word);
    if (strpbrk(word, "= :") || *word == '-' ||
        (word_is_among(word_at(words, at - 1), "-J --job-name --name -n -p -A -o") &&
         !shell_names_script(word)))
        return false;
    return is_python(word) || word_is_among(name, LAUNCHERS) ||
           (is_wrapped && (word_is_among(name, SHELLS " " TRAINERS " " WRAPPERS) ||
                           shell_names_script(word) || shell_file(shell, word)));
}

static guint find_command(const Shell *shell, const GPtrArray *words, guint at, bool is_wrapped)
{
    while (++at < words->len && !starts_command(shell, words, at, is_wrapped))
        continue;
    return at;
}

static guint pass_wrapper(Shell *shell, const char *tool, const GPtrArray *words, guint at)
{
    const guint next = find_command(shell, words, at, true);
    for (guint i = at + 1; i < next && !shell->error; i++) {
        Text *word = words->pdata[i];
        const char *sign = word->bytes + shell_name_length(word->bytes);
        if (flag_word_is_flag(word->bytes))
            take_option(shell, tool, words, i);
        else if (*sign == '=' && sign > word->bytes && !strchr(sign, ' '))
            shell_set(shell, shell_name_of(shell, word), text_rest(shell, word, sign + 1))
                ->is_exported = true;
    }
    if (word_is_among(tool, "srun " MPI))
        keep(shell, ALLOCATION_SPREADER, text_of(shell, tool));
    else if (word_is_among(tool, SLURM))
        set_slurm_variables(shell);
    if (next < words->len)
        return next;
    /* As in ssh HOST "COMMAND", sbatch --wrap="COMMAND" and sbatch <<EOF. */
    Text *last = words->pdata[words->len - 1];
    size_t skipped = g_str_has_prefix(last->bytes, "--wrap=") ? strlen("--wrap=") : 0;
    if (strchr(last->bytes, ' ') && word_is_among(tool, "ssh pdsh sbatch"))
        run_script(shell, text_rest(shell, last, last->bytes + skipped), words, words->len);
    else if (shell->input && word_is_among(tool, "ssh sbatch"))
        run_script(shell, shell->input, words, words->len);
    else
        shell->take_command(shell, words, at);
    return words->len;
}

static guint pass(Shell *shell, const GPtrArray *words, guint at)
{
    const char *word = word_at(words, at);
    const char *tool = base_name(word);
    Text *script = shell_file(shell, word);
    bool is_unknown = word[strspn(word, MARKS_ALL)] == '\0';
    shell->line = ((Text *)words->pdata[at])->lines[0];
    if (is_python(word) || (is_unknown && word_is_among(word_at(words, at + 1), "-m -u")))
        return pass_python(words, at);
    if (is_unknown && !flag_word_is_flag(word_at(words, at + 1)))
        return at + 1;
    if (word_is_among(tool, LAUNCHERS))
        return pass_launcher(shell, tool, words, at);
    if (word_is_among(tool, SHELLS))
        return pass_shell(shell, words, at);
    if (word_is_among(tool, WRAPPERS))
        return pass_wrapper(shell, tool, words, at);
    if (script && !is_unknown) {
        run_script(shell, script, words, at + 1);
        return words->len;
    }
    if (word_is_among(tool, TRAINERS))
        keep(shell, ALLOCATION_TRAINER, text_of(shell, tool));
    /* A site's own wrapper shows itself by what follows it. */
    bool may_wrap =
        !g_str_has_suffix(word, ".py") && *word != '-' && !word_is_among(tool, TRAINERS);
    guint next = may_wrap ? find_command(shell, words, at, false) : words->len;
    if (next + 1 < words->len &&
        (is_python(word_at(words, next)) || !flag_word_is_flag(word_at(words, next - 1))))
        return next;
    shell->take_command(shell, words, at);
    return words->len;
}

void shell_start(Shell *shell, const GPtrArray *words)
{
    for (guint at = 0; at < words->len && shell_spend(shell, words->len - at);)
        at = pass(shell, words, at);
}
