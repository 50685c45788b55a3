#include <string.h>

#include "report/sweep_report.h"
#include "sweep/layouts.h"

/* An object whose one member is the field, with one value of `axis`, or with its default. */
static json_object *new_member(const JobTable *table, const Field *field, const Axis *axis,
                               guint index)
{
    g_auto(JobSpec) options = {0};
    job_spec_init(&options);
    if (axis)
        axis_apply(axis, index, &options);
    json_object *member = json_object_new_object();
    json_add_fields(member, (const Field[]){*field, {0}}, (const char *)&options + table->offset);
    return member;
}

static void add_flag(json_object *settings, const SweepSpec *spec, const JobTable *table,
                     const Field *field)
{
    const Axis *axis = sweep_spec_find(spec, field->name);
    bool is_searched = !axis && spec->workloads->len == 0 && layouts_searches(field->name);
    guint count = axis ? axis->values->len : 1;
    json_object *list = NULL;
    for (guint i = 0; i < count; i++) {
        g_autoptr(json_object) member = new_member(table, field, axis, i);
        struct json_object_iterator only = json_object_iter_begin(member);
        const char *key = json_object_iter_peek_name(&only);
        json_object *value =
            is_searched ? NULL : json_object_get(json_object_iter_peek_value(&only));
        if (count > 1 && !list)
            list = json_add_array(settings, key);
        if (list)
            json_object_array_add(list, value);
        else
            json_object_object_add(settings, key, value);
    }
}

static void add_cluster_keys(json_object *settings, const SweepSpec *spec)
{
    json_object *list = json_add_array(settings, "set");
    for (guint i = 0; i < spec->axes->len; i++) {
        const Axis *axis = spec->axes->pdata[i];
        for (guint j = 0; g_str_has_prefix(axis->name, SET_PREFIX) && j < axis->values->len; j++) {
            g_autofree char *text = g_strconcat(axis->name + strlen(SET_PREFIX), "=",
                                                (const char *)axis->values->pdata[j], NULL);
            json_object_array_add(list, json_new_text(text));
        }
    }
}

void sweep_report_add_settings(json_object *document, const SweepOutcome *outcome)
{
    json_object *settings = json_add_object(document, "settings");
    json_add_text(settings, "definition", outcome->definition);
    /* Merged shards have nothing but the definition to tell their flags. */
    const char *text = outcome->definition ? outcome->definition : "";
    g_autoptr(TextReader) reader = text_reader_new("definition", text, strlen(text));
    g_autoptr(SweepSpec) spec = sweep_spec_new();
    uint32_t top = 0;
    if (!sweep_spec_read(spec, reader, &top, NULL))
        return;
    for (const JobTable *table = job_tables; table->fields; table++)
        for (const Field *field = table->fields; field->name; field++)
            add_flag(settings, spec, table, field);
    /* Their defaults depend on the GPU, which the definition need not tell. */
    if (outcome->precision != CHOICE_UNSET)
        json_add_text(settings, "precision", precision_names[outcome->precision]);
    if (outcome->attention != CHOICE_UNSET)
        json_add_text(settings, "attention", attention_names[outcome->attention]);
    /* Its axis is that of sequence-parallel. */
    json_object_object_del(settings, "no_sequence_parallel");
    add_cluster_keys(settings, spec);
    json_add_fields(settings, launch_fields, &spec->launch);
}
