#include "cluster/cluster_file.h"

#include <math.h>
#include <string.h>

#include "base/embedded.h"
#include "base/format_versions.h"
#include "base/names.h"
#include "base/preset.h"
#include "cluster/fitted_constants.h"
#include "cluster/retired_keys.h"

/* The key that names each part's preset, and the folder of those presets. */
static const struct {
    const char *key;
    const char *folder;
} parts[PART_COUNT] = {
    [PART_NODE] = {"cluster", "clusters"},
    [PART_GPU] = {"gpu", "gpus"},
    [PART_FABRIC] = {"fabric", "fabrics"},
    [PART_STACKS] = {"stacks", NULL},
};

Ini *cluster_read(const char *name_or_path, GError **error)
{
    return preset_read_or_file("clusters", "cluster", name_or_path, CLUSTER_FORMAT_VERSION, error);
}

static bool fail_as_unknown_key(const char *key, Place place, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (ClusterPart part = 0; part < PART_COUNT; part++)
        fields_add_names(cluster_fields[part], names);
    g_ptr_array_add(names, NULL);
    const char *nearest = names_nearest((const char *const *)names->pdata, key);
    if (nearest)
        return fail_at(error, place, "unknown cluster key '%s'; did you mean '%s'?", key, nearest);
    return fail_at(error, place,
                   "unknown cluster key '%s'; expected one that `stepsim show dgx-h100` lists",
                   key);
}

/* Sets the keys of `ini` that belong to one part. */
static bool apply(const Ini *ini, ClusterPart wanted, Cluster *cluster, GError **error)
{
    for (guint i = 0; ini && i < ini->entries->len; i++) {
        const IniEntry *entry = &g_array_index(ini->entries, IniEntry, i);
        ClusterPart part = PART_NODE;
        const Field *field = cluster_find_field(entry->key, &part);
        if (!field && ini->source && preset_is_own_key(entry->key))
            continue;
        if (!field)
            return fail_as_unknown_key(entry->key, ini_place(ini, entry), error);
        if (part == wanted &&
            !field_parse(field, cluster, entry->value, field->name, ini_place(ini, entry), error))
            return false;
    }
    return true;
}

static Place place_of_key(const Ini *file, const Ini *overrides, const char *key)
{
    const IniEntry *entry = ini_find(file, key);
    if (overrides && ini_find(overrides, key))
        return ini_place(overrides, ini_find(overrides, key));
    return entry ? ini_place(file, entry) : (Place){file->source, 1};
}

static char *part_name(Cluster *cluster, ClusterPart part)
{
    return part == PART_GPU ? cluster->gpu.name : cluster->fabric.name;
}

static void *read_stacks(G_GNUC_UNUSED void *data)
{
    g_autoptr(TextReader) reader = embedded_open(embedded_file("configs/stacks.ini"));
    Ini *stacks = ini_read(reader, NULL);
    g_assert(stacks);
    return stacks;
}

static void *read_fitted(G_GNUC_UNUSED void *data)
{
    return fitted_read();
}

static const Ini *shipped_constants(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, read_fitted, NULL);
}

/* Gives a part the values of the preset that the cluster names for it. */
static bool apply_preset(ClusterPart part, Place named_at, const Ini *fitted, Cluster *cluster,
                         GError **error)
{
    if (part == PART_STACKS) {
        static GOnce stacks = G_ONCE_INIT;
        fields_init(cluster_fields[part], cluster);
        return apply(g_once(&stacks, read_stacks, NULL), part, cluster, error) &&
               (!fitted || fitted_apply(fitted, part, cluster, error));
    }
    char *name = part_name(cluster, part);
    g_autoptr(Ini) preset = preset_read(parts[part].folder, parts[part].key, name, named_at, error);
    if (!preset)
        return false;
    g_autofree char *spelling = preset_name_of(preset);
    g_strlcpy(name, spelling, LABEL_BYTES);
    fields_init(cluster_fields[part], cluster);
    return apply(preset, part, cluster, error) &&
           (!fitted || fitted_apply(fitted, part, cluster, error));
}

static bool sets_part(const Ini *file, ClusterPart part)
{
    for (const Field *field = cluster_fields[part]; field->name; field++)
        if (ini_find(file, field->name))
            return true;
    return false;
}

static bool resolve_part(const Ini *file, const Ini *overrides, const Ini *fitted, ClusterPart part,
                         Notes *notes, Cluster *cluster, GError **error)
{
    const char *key = parts[part].key;
    if (!apply_preset(part, place_of_key(file, overrides, key), fitted, cluster, error))
        return false;
    /* The file's figures for one GPU say nothing of another. */
    const IniEntry *own = ini_find(file, key);
    bool is_replaced =
        own && part != PART_STACKS && !names_match(own->value, part_name(cluster, part));
    if (is_replaced && sets_part(file, part))
        notes_add(notes, "%s is now %s, so the figures that %s gives for %s are not used", key,
                  part_name(cluster, part), cluster->name, own->value);
    return (is_replaced || apply(file, part, cluster, error)) &&
           apply(overrides, part, cluster, error);
}

static bool is_given(const Ini *file, const Ini *overrides, const char *key)
{
    return ini_find(file, key) || (overrides && ini_find(overrides, key));
}

static bool check_complete(const Ini *file, const Ini *overrides, GError **error)
{
    static const char *const required[] = {"gpu", "gpus_per_node", "fabric", "nics_per_node",
                                           "nic_gbps"};
    for (size_t i = 0; i < G_N_ELEMENTS(required); i++)
        if (!is_given(file, overrides, required[i]))
            return fail_at(error, ((Place){file->source, 1}),
                           "the cluster has no %s; expected that key, or `base = PRESET`",
                           required[i]);
    return true;
}

static bool check_consistent(const Ini *file, const Ini *overrides, const Cluster *cluster,
                             GError **error)
{
    uint32_t domain = cluster->fabric.nvlink_domain;
    if (domain % cluster->gpus_per_node != 0)
        return fail_at(error, place_of_key(file, overrides, "gpus_per_node"),
                       "an NVLink domain of %u GPUs is no whole number of nodes of %u; expected "
                       "gpus_per_node to divide nvlink_domain",
                       domain, cluster->gpus_per_node);
    return true;
}

/* Release 1.0.0 fitted gemm_efficiency to whole runs, so its files would count the clock twice. */
static void note_burst_efficiency(const Ini *file, const Ini *overrides, const Gpu *gpu,
                                  Notes *notes)
{
    if (is_given(file, overrides, "gemm_efficiency") &&
        !is_given(file, overrides, "sustained_clock"))
        notes_add(
            notes,
            "gemm_efficiency is that of a kernel timed alone, and steps run at sustained_clock "
            "= %g of it; set that to 1 if your figure comes from whole runs",
            gpu->sustained_clock);
}

/* Its files are of the same format version, but all that were written since state `sites`. */
static void note_first_release_fit(const Ini *file, Notes *notes)
{
    const IniEntry *description = ini_find(file, "description");
    if (description && g_str_has_suffix(description->value, ", calibrated") &&
        !ini_find(file, "sites"))
        notes_add(notes,
                  "%s was calibrated by release 1.0.0, and its constants fit that release's "
                  "models; calibrate again to match your measurements",
                  file->source);
}

bool cluster_resolve_with(const Ini *given_file, const Ini *given_overrides, const Ini *fitted,
                          Notes *notes, Cluster *cluster, GError **error)
{
    g_autoptr(Ini) file = retired_keys_drop(given_file, notes);
    g_autoptr(Ini) overrides = retired_keys_drop(given_overrides, notes);
    Cluster made = {0};
    fields_init(cluster_fields[PART_NODE], &made);
    g_autofree char *name = preset_name_of(file);
    g_strlcpy(made.name, name, sizeof made.name);
    if (!apply(file, PART_NODE, &made, error) || !apply(overrides, PART_NODE, &made, error) ||
        !check_complete(file, overrides, error) ||
        !resolve_part(file, overrides, fitted, PART_GPU, notes, &made, error) ||
        !resolve_part(file, overrides, fitted, PART_FABRIC, notes, &made, error) ||
        !resolve_part(file, overrides, fitted, PART_STACKS, notes, &made, error) ||
        !check_consistent(file, overrides, &made, error))
        return false;
    for (ClusterPart part = 0; notes && part < PART_COUNT; part++)
        for (const Field *field = cluster_fields[part]; field->name; field++)
            field_note_if_implausible(field, &made, field->name, notes);
    note_first_release_fit(file, notes);
    note_burst_efficiency(file, overrides, &made.gpu, notes);
    made.states_routing = is_given(file, overrides, "routing");
    *cluster = made;
    return true;
}

bool cluster_resolve(const Ini *file, const Ini *overrides, Notes *notes, Cluster *cluster,
                     GError **error)
{
    return cluster_resolve_with(file, overrides, shipped_constants(), notes, cluster, error);
}

bool cluster_load(const char *name_or_path, const Ini *overrides, Notes *notes, Cluster *cluster,
                  GError **error)
{
    g_autoptr(Ini) file = cluster_read(name_or_path, error);
    return file && cluster_resolve(file, overrides, notes, cluster, error);
}

bool cluster_add_override(Ini *overrides, const char *assignment, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(assignment, "=", 2);
    if (g_strv_length(halves) != 2)
        return fail(error, ERROR_USAGE, "--set: cannot read '%s'; expected KEY=VALUE", assignment);
    ini_set(overrides, g_strstrip(halves[0]), g_strstrip(halves[1]), 0);
    return true;
}

char *cluster_format(const Cluster *cluster)
{
    GString *out = g_string_new("# A stepsim cluster. Use it with --cluster FILE.\n"
                                "# A key behind # has the value of a preset, such as the GPU's;\n"
                                "# remove the # to set your own.\n");
    g_string_append_printf(out, "format_version = %d\n", CLUSTER_FORMAT_VERSION);
    for (ClusterPart part = 0; part < PART_COUNT; part++) {
        Cluster inherited = *cluster;
        bool inherits = part != PART_NODE &&
                        apply_preset(part, PLACE_CALL, shipped_constants(), &inherited, NULL);
        /* An efficiency of one's own comes with its clock; see note_burst_efficiency(). */
        if (fabs(inherited.gpu.gemm_efficiency - cluster->gpu.gemm_efficiency) > 0)
            inherited.gpu.sustained_clock = 0;
        /* RoCE's own routing takes effect only once it is stated. */
        if (cluster->states_routing && cluster->fabric.routing == ROUTING_ECMP)
            inherited.fabric.routing = ROUTING_ADAPTIVE;
        g_string_append_printf(out, "\n[%s]\n", parts[part].key);
        preset_append_fields(out, cluster_fields[part], cluster, inherits ? &inherited : NULL);
    }
    return g_string_free(out, FALSE);
}
