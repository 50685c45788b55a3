#include "launch/allocation_format.h"

#include <inttypes.h>
#include <string.h>

#include "base/bounds.h"
#include "base/number.h"
#include "launch/environment.h"
#include "launch/format.h"
#include "launch/syntax/flag_settings.h"

/* No common node has more, so a job that takes this many fills its nodes. */
enum { FULL_NODE_GPUS = 8 };

/* 0 where it is not known. */
typedef struct {
    uint64_t nodes;
    uint64_t node_gpus;
    uint64_t gpus;
} Size;

static bool recognises(const Settings *settings)
{
    return settings->syntax == SYNTAX_FLAGS && settings_find(settings, ALLOCATION_MARK);
}

static bool has(const Translation *from, const char *key)
{
    return settings_find(from->settings, key) != NULL;
}

static const char *known_text(Translation *from, const char *key)
{
    const Setting *setting = settings_find(from->settings, key);
    return setting && !setting->is_unknown ? given_text(from, key) : NULL;
}

/* 0 where it is absent, unknown or left to the machine. Of a range, as in 2:4, the most. */
static uint64_t count_of(Translation *from, const char *key)
{
    const char *text = known_text(from, key);
    if (!text || !g_ascii_isdigit(*text))
        return 0;
    const char *mark = strpbrk(text, ":-");
    uint64_t count = 0;
    if (number_parse_whole(mark ? mark + 1 : text, LIMIT_GPUS, &count) != NUMBER_OK || count == 0)
        translation_fail(from, "cannot use '%.40s'; expected a whole number from 1 to %u", text,
                         LIMIT_GPUS);
    return count;
}

static uint64_t either(uint64_t first, uint64_t second)
{
    return first > 0 ? first : second;
}

static uint64_t count_bytes(const char *text, char byte)
{
    uint64_t count = 0;
    for (; *text; text++)
        count += *text == byte;
    return count;
}

static Size slurm_size(Translation *from)
{
    uint64_t tasks = count_of(from, ALLOCATION_TASKS);
    uint64_t node_tasks = count_of(from, ALLOCATION_NODE_TASKS);
    uint64_t task_gpus = count_of(from, ALLOCATION_TASK_GPUS);
    Size size = {count_of(from, ALLOCATION_SLURM_NODES), count_of(from, ALLOCATION_NODE_GPUS),
                 count_of(from, ALLOCATION_GPUS)};
    if (size.nodes == 0 && node_tasks > 0)
        size.nodes = (tasks + node_tasks - 1) / node_tasks;
    if (node_tasks == 0 && size.nodes > 0)
        node_tasks = tasks / size.nodes;
    size.node_gpus = either(size.node_gpus, node_tasks * task_gpus);
    if (size.node_gpus == 0 && size.nodes > 0)
        size.node_gpus = size.gpus / size.nodes;
    if (has(from, ALLOCATION_LAUNCHER) || !has(from, ALLOCATION_SPREADER) || task_gpus > 1)
        return size;
    /* Each task is a rank, unless a node has only one, which then starts the others. */
    if (node_tasks > 1)
        size.node_gpus = node_tasks;
    if (node_tasks != 1)
        size.gpus = either(tasks, node_tasks > 1 ? 0 : size.gpus);
    return size;
}

/* As in host1:0,1@host2:0,1. A host without a list gives all of its GPUs. */
static Size included_size(const char *hosts)
{
    uint64_t nodes = count_bytes(hosts, '@') + 1;
    uint64_t gpus = count_bytes(hosts, ':') == nodes ? count_bytes(hosts, ',') + nodes : 0;
    return (Size){nodes, gpus % nodes == 0 ? gpus / nodes : 0, gpus};
}

static void note_taken_from_slurm(Translation *from, const char *key, const char *what)
{
    const Setting *setting = settings_find(from->settings, key);
    if (setting && setting->is_unknown)
        notes_add(from->notes,
                  "%s:%" PRIu64 ": the file does not hold this count of %s; Slurm's is taken",
                  setting->place.source, setting->place.line, what);
}

/* 0 where they are not limited. */
static uint64_t visible_gpus(Translation *from)
{
    static const char *const keys[] = {FLAGS_ENVIRONMENT "CUDA_VISIBLE_DEVICES",
                                       FLAGS_ENVIRONMENT "HIP_VISIBLE_DEVICES"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *list = known_text(from, keys[i]);
        if (list && *list)
            return count_bytes(list, ',') + !g_str_has_suffix(list, ",");
    }
    return 0;
}

/* torchrun takes an option that it is not given from a variable. */
static const char *torch_key(const Translation *from, const char *option, const char *variable)
{
    return !has(from, option) && has(from, variable) ? variable : option;
}

/* What a launcher leaves open is Slurm's. */
static Size launcher_size(Translation *from, const char *launcher, Size slurm)
{
    /* Its own settings say the rest. */
    if (g_str_has_prefix(launcher, "accelerate"))
        return slurm;
    const char *included = known_text(from, ALLOCATION_INCLUDE);
    if (included)
        return included_size(included);
    bool is_torch = g_str_has_prefix(launcher, "torch");
    bool is_whole = !has(from, ALLOCATION_DOUBT) && !has(from, ALLOCATION_INCLUDE);
    const char *nodes_key = is_torch
                                ? torch_key(from, ALLOCATION_NODES, FLAGS_ENVIRONMENT "PET_NNODES")
                                : ALLOCATION_NODES;
    const char *gpus_key =
        is_torch ? torch_key(from, ALLOCATION_PROCESSES, FLAGS_ENVIRONMENT "PET_NPROC_PER_NODE")
                 : ALLOCATION_PROCESSES;
    Size size = {count_of(from, nodes_key), count_of(from, gpus_key)};
    if (is_torch && is_whole && !has(from, gpus_key))
        size.node_gpus = 1;
    if (size.node_gpus == 0 && is_whole)
        size.node_gpus = visible_gpus(from);
    if (!has(from, nodes_key) && !has(from, ALLOCATION_HOSTS) && is_whole &&
        (is_torch || !has(from, ALLOCATION_SLURM_NODES)))
        size.nodes = 1;
    if (size.nodes == 0 && slurm.nodes > 0)
        note_taken_from_slurm(from, nodes_key, "the nodes");
    if (size.node_gpus == 0 && slurm.node_gpus > 0)
        note_taken_from_slurm(from, gpus_key, "the GPUs of a node");
    return (Size){either(size.nodes, slurm.nodes), either(size.node_gpus, slurm.node_gpus)};
}

/* Wrappers such as run_train.sh and llamafactory-cli take torchrun's options from variables. */
static Size wrapped_size(Translation *from, Size slurm)
{
    uint64_t nodes = count_of(from, FLAGS_ENVIRONMENT "NNODES");
    uint64_t node_gpus = either(count_of(from, FLAGS_ENVIRONMENT "NGPU"),
                                count_of(from, FLAGS_ENVIRONMENT "NPROC_PER_NODE"));
    if (node_gpus == 0 && has(from, ALLOCATION_TRAINER) &&
        !has(from, FLAGS_ENVIRONMENT "NPROC_PER_NODE"))
        node_gpus = visible_gpus(from);
    if (node_gpus > 0 && !has(from, FLAGS_ENVIRONMENT "NNODES"))
        nodes = either(slurm.nodes, 1);
    return has(from, ALLOCATION_SPREADER) && slurm.nodes > 0
               ? slurm
               : (Size){either(nodes, slurm.nodes), either(node_gpus, slurm.node_gpus), slurm.gpus};
}

static void describe(Translation *from)
{
    const char *launcher = known_text(from, ALLOCATION_LAUNCHER);
    const Size slurm = slurm_size(from);
    Size size = launcher ? launcher_size(from, launcher, slurm) : wrapped_size(from, slurm);
    size.gpus = either(size.gpus, size.nodes * size.node_gpus);
    const Setting *command = settings_find(from->settings, ALLOCATION_MARK);
    if (size.gpus > 0)
        state_count(from, "gpus", size.gpus);
    else if (size.nodes > 0 &&
             (!has(from, ALLOCATION_PROCESSES) || known_text(from, ALLOCATION_PROCESSES)))
        state_count(from, "nodes", size.nodes);
    if (size.nodes > 1 && size.node_gpus > 0 && size.node_gpus < FULL_NODE_GPUS)
        state_count(from, "gpus-per-node", size.node_gpus);
    if (slurm.nodes > 0 && size.nodes > 0 && slurm.nodes != size.nodes)
        notes_add(from->notes,
                  "%s:%" PRIu64 ": the job is launched on %" PRIu64 " node%s, although Slurm is "
                  "asked for %" PRIu64,
                  command->place.source, command->place.line, size.nodes, plural(size.nodes),
                  slurm.nodes);
    environment_describe(from, FLAGS_ENVIRONMENT);
}

const LaunchFormat allocation_format = {"a launcher", .recognises = recognises,
                                        .describe = describe};
