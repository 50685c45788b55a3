/* The commands `list` and `show`. */
#include "base/embedded.h"
#include "base/names.h"
#include "base/number.h"
#include "base/preset.h"
#include "cli/commands.h"
#include "cluster/allocation.h"
#include "cluster/retired_keys.h"
#include "model/hf/hub.h"
#include "model/shape_file.h"
#include "report/text_table.h"

typedef enum { KIND_CLUSTER, KIND_MODEL, KIND_SWEEP, KIND_GPU, KIND_FABRIC, KIND_COUNT } Kind;

/* The key that lists each kind in JSON is its folder. */
static const struct {
    const char *kind;
    const char *folder;
    const char *title;
} kinds[KIND_COUNT] = {
    {"cluster", "clusters", "Clusters (--cluster NAME)"},
    {"model", "models", "Models (--model NAME)"},
    {"sweep", "sweeps", "Sweeps (stepsim sweep NAME)"},
    {"gpu", "gpus", "GPUs (--set gpu=NAME)"},
    {"fabric", "fabrics", "Fabrics (--set fabric=NAME)"},
};

static char *description_of(Kind kind, const char *name)
{
    g_autoptr(Ini) ini = preset_read(kinds[kind].folder, kinds[kind].kind, name, PLACE_CALL, NULL);
    const IniEntry *entry = ini ? ini_find(ini, "description") : NULL;
    return g_strdup(entry ? entry->value : "");
}

static void list_kind(Kind kind, Format format, TextTable *csv, json_object *document)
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
    for (Kind kind = 0; kind < KIND_COUNT; kind++)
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
    .print = list,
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

/* `text` is the same as a file, which stands for the table. */
static void show_keys(const Invocation *invocation, const Ini *keys, const char *text)
{
    Format format = (Format)((const ShowOptions *)invocation->options)->format.format;
    if (format == FORMAT_TABLE) {
        fputs(text, stdout);
        return;
    }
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

static void add_keys(Ini *keys, const Field *fields, const void *values)
{
    for (const Field *field = fields; field->name; field++) {
        g_autofree char *value = field_format(field, values);
        ini_set(keys, field->name, value ? value : "", 0);
    }
}

static bool show_cluster(const Invocation *invocation, const char *name, GError **error)
{
    const ShowOptions *options = invocation->options;
    g_autoptr(Ini) overrides = allocation_overrides(&options->allocation, error);
    Cluster cluster;
    if (!overrides || !cluster_load(name, overrides, invocation->notes, &cluster, error))
        return false;
    g_autoptr(Ini) keys = ini_new(name);
    for (ClusterPart part = 0; part < PART_COUNT; part++)
        add_keys(keys, cluster_fields[part], &cluster);
    for (const RetiredKey *retired = retired_keys; retired->key; retired++)
        ini_set(keys, retired->key, "", 0);
    g_autofree char *text = cluster_format(&cluster);
    show_keys(invocation, keys, text);
    return true;
}

static bool show_model(const Invocation *invocation, const char *name, GError **error)
{
    ModelShape shape;
    if (!shape_load(name, invocation->notes, &shape, error))
        return false;
    g_autoptr(Ini) keys = ini_new(name);
    g_autofree Field *fields = shape_fields_in_use(&shape);
    add_keys(keys, fields, &shape);
    g_autofree char *text = shape_format(&shape);
    show_keys(invocation, keys, text);
    return true;
}

static bool show_as_written(const Invocation *invocation, Kind kind, const char *name,
                            GError **error)
{
    g_autoptr(Ini) keys =
        preset_read(kinds[kind].folder, kinds[kind].kind, name, PLACE_CALL, error);
    if (keys)
        show_keys(invocation, keys, embedded_find_preset(kinds[kind].folder, name)->text);
    return keys != NULL;
}

static bool fail_as_unknown_preset(const char *name, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (Kind kind = 0; kind < KIND_COUNT; kind++) {
        g_auto(GStrv) names = embedded_preset_names(kinds[kind].folder);
        for (size_t i = 0; names[i]; i++)
            g_strv_builder_add(builder, names[i]);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    const char *nearest = names_nearest((const char *const *)names, name);
    if (nearest)
        return fail(error, ERROR_USAGE, "unknown preset '%s'; did you mean '%s'?", name, nearest);
    return fail(error, ERROR_USAGE,
                "unknown preset '%s'; expected a name from `stepsim list`, or a file", name);
}

/* Also one with a fault, which should then be told as a model's. */
static bool holds_model(const char *path)
{
    ModelShape shape;
    g_autoptr(TextReader) reader = text_reader_open(path, NULL, NULL);
    g_autoptr(Ini) ini = reader ? ini_read(reader, NULL) : NULL;
    if (!ini)
        return shape_load(path, NULL, &shape, NULL);
    const IniEntry *base = ini_find(ini, "base");
    return ini_find(ini, "hidden") || (base && embedded_find_preset("models", base->value));
}

/* A file is a cluster's, unless it is Hugging Face's or has a model's keys. */
static Kind kind_of_file(const char *path)
{
    bool is_model = g_str_has_suffix(path, ".json") || g_file_test(path, G_FILE_TEST_IS_DIR) ||
                    hub_is_named(path) || (byte_source_can_be_reread(path) && holds_model(path));
    return is_model ? KIND_MODEL : KIND_CLUSTER;
}

static bool show(Invocation *invocation, GError **error)
{
    const ShowOptions *options = invocation->options;
    const char *name = invocation->arguments[0];
    Kind kind = 0;
    while (kind < KIND_COUNT && !embedded_find_preset(kinds[kind].folder, name))
        kind++;
    if (kind == KIND_COUNT && preset_is_named(kinds[KIND_CLUSTER].folder, name))
        return fail_as_unknown_preset(name, error);
    if (kind == KIND_COUNT)
        kind = kind_of_file(name);
    if (kind == KIND_CLUSTER)
        return show_cluster(invocation, name, error);
    if (options->allocation.overrides)
        return fail(error, ERROR_USAGE, "%s is a %s; --set expects a cluster", name,
                    kinds[kind].kind);
    return kind == KIND_MODEL ? show_model(invocation, name, error)
                              : show_as_written(invocation, kind, name, error);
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
    .print = show,
};
