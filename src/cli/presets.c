/* The commands `list` and `show`. */
#include "base/embedded.h"
#include "base/number.h"
#include "base/preset.h"
#include "cli/command.h"
#include "cluster/allocation.h"
#include "model/shape_file.h"
#include "report/text_table.h"

/* The key that lists each kind in JSON is its folder. */
static const struct {
    const char *kind;
    const char *folder;
    const char *title;
} kinds[] = {
    {"cluster", "clusters", "Clusters (--cluster NAME)"},
    {"model", "models", "Models (--model NAME)"},
    {"sweep", "sweeps", "Sweeps (stepsim sweep NAME)"},
    {"gpu", "gpus", "GPUs (--set gpu=NAME)"},
    {"fabric", "fabrics", "Fabrics (--set fabric=NAME)"},
};

static char *description_of(size_t kind, const char *name)
{
    g_autoptr(Ini) ini = preset_read(kinds[kind].folder, kinds[kind].kind, name, PLACE_CALL, NULL);
    const IniEntry *entry = ini ? ini_find(ini, "description") : NULL;
    return g_strdup(entry ? entry->value : "");
}

static void list_kind(size_t kind, Format format, TextTable *csv, json_object *document)
{
    g_auto(GStrv) names = embedded_preset_names(kinds[kind].folder);
    g_autoptr(TextTable) table = text_table_new("ll");
    json_object *list = json_add_array(document, kinds[kind].folder);
    for (size_t i = 0; names[i]; i++) {
        g_autofree char *description = description_of(kind, names[i]);
        const char *const cells[] = {kinds[kind].kind, names[i], description, NULL};
        text_table_add_all(csv, cells);
        text_table_add_all(table, cells + 1);
        json_object *item = json_append_object(list);
        json_add_text(item, "name", names[i]);
        json_add_text(item, "description", description);
    }
    if (format == FORMAT_TABLE) {
        printf("%s%s\n", kind > 0 ? "\n" : "", kinds[kind].title);
        text_table_write(table, stdout, "  ");
    }
}

static bool list(Invocation *invocation, G_GNUC_UNUSED GError **error)
{
    Format format = (Format)((const FormatOptions *)invocation->options)->format;
    g_autoptr(json_object) document = json_new_document();
    g_autoptr(TextTable) csv = text_table_new("lll");
    text_table_add_all(csv, (const char *const[]){"kind", "name", "description", NULL});
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
        list_kind(kind, format, csv, document);

    if (format == FORMAT_CSV)
        text_table_write_csv(csv, stdout);
    else if (format == FORMAT_JSON)
        invocation_write_json(invocation, document, NULL, stdout);
    return true;
}

const Command list_command = {
    .name = "list",
    .summary = "list the presets",
    .arguments = "",
    .groups = (const FlagGroup[]){{"Output", format_fields, 0}, {0}},
    .options_size = sizeof(FormatOptions),
    .examples = "stepsim list\nstepsim list --format json",
    .run = list,
};

typedef struct {
    AllocationOptions allocation;
    FormatOptions format;
} ShowOptions;

static const Field set_fields[] = {
    {"set", FIELD_TEXTS, offsetof(AllocationOptions, overrides),
     .help = "override a key of the cluster; repeatable", .value_name = "KEY=VALUE"},
    {0},
};

/* Shows keys and values as CSV or JSON. */
static void show_keys(const Invocation *invocation, const Ini *keys, Format format)
{
    g_autoptr(json_object) document = json_new_document();
    json_object *members = json_add_object(document, "keys");
    g_autoptr(TextTable) csv = text_table_new("ll");
    text_table_add_all(csv, (const char *const[]){"key", "value", NULL});
    for (guint i = 0; i < keys->entries->len; i++) {
        const IniEntry *entry = &g_array_index(keys->entries, IniEntry, i);
        text_table_add_all(csv, (const char *const[]){entry->key, entry->value, NULL});
        double number = 0;
        if (number_parse_real(entry->value, &number, NULL) == NUMBER_OK)
            json_add_real(members, entry->key, number);
        else
            json_add_text(members, entry->key, entry->value);
    }

    if (format == FORMAT_CSV)
        text_table_write_csv(csv, stdout);
    else
        invocation_write_json(invocation, document, NULL, stdout);
}

static bool show_cluster(Invocation *invocation, const char *name, GError **error)
{
    const ShowOptions *options = invocation->options;
    g_autoptr(Ini) overrides = allocation_overrides(&options->allocation, error);
    Cluster cluster;
    if (!overrides || !cluster_load(name, overrides, invocation->notes, &cluster, error))
        return false;
    if (options->format.format == FORMAT_TABLE) {
        g_autofree char *text = cluster_format(&cluster);
        fputs(text, stdout);
        return true;
    }
    g_autoptr(Ini) keys = ini_new(name);
    for (ClusterPart part = 0; part < PART_COUNT; part++) {
        for (const Field *field = cluster_fields[part]; field->name; field++) {
            g_autofree char *value = field_format(field, &cluster);
            ini_set(keys, field->name, value ? value : "", 0);
        }
    }
    show_keys(invocation, keys, (Format)options->format.format);
    return true;
}

static bool show(Invocation *invocation, GError **error)
{
    const ShowOptions *options = invocation->options;
    const char *name = invocation->arguments[0];
    for (size_t kind = 1; kind < G_N_ELEMENTS(kinds) && !embedded_find_preset("clusters", name);
         kind++) {
        const EmbeddedFile *file = embedded_find_preset(kinds[kind].folder, name);
        if (!file)
            continue;
        if (options->allocation.overrides)
            return fail(error, ERROR_USAGE, "%s is a %s; --set expects a cluster", name,
                        kinds[kind].kind);
        g_autoptr(Ini) keys =
            preset_read(kinds[kind].folder, kinds[kind].kind, name, PLACE_CALL, error);
        ModelShape shape;
        g_autofree char *model =
            g_str_equal(kinds[kind].kind, "model") && shape_load(name, NULL, &shape, NULL)
                ? shape_format(&shape)
                : NULL;
        if (keys && options->format.format == FORMAT_TABLE)
            fputs(model ? model : file->text, stdout);
        else if (keys)
            show_keys(invocation, keys, (Format)options->format.format);
        return keys != NULL;
    }
    return show_cluster(invocation, name, error);
}

const Command show_command = {
    .name = "show",
    .summary = "print a preset as a file to edit",
    .arguments = "NAME",
    .least_arguments = 1,
    .most_arguments = 1,
    .groups = (const FlagGroup[]){{"Flags", set_fields, offsetof(ShowOptions, allocation)},
                                  {NULL, format_fields, offsetof(ShowOptions, format)},
                                  {0}},
    .options_size = sizeof(ShowOptions),
    .examples = "stepsim show dgx-h100 > ours.ini\nstepsim show p5 --set nic_gbps=200",
    .run = show,
};
