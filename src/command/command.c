#include "command/command.h"

static const char *const format_names[] = {"table", "csv", "json", NULL};

const Field format_fields[] = {
    {"format", FIELD_CHOICE, offsetof(FormatOptions, format), .fallback = "table",
     .help = "what goes to standard output", .choices = format_names},
    {0},
};

static void clear_typed_flag(void *flag)
{
    g_free(((TypedFlag *)flag)->text);
}

void invocation_init(Invocation *invocation, const Command *command)
{
    *invocation = (Invocation){
        command,
        .options = g_malloc0(command->options_size),
        .state = g_malloc0(command->state_size),
        .given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .typed = g_array_new(FALSE, FALSE, sizeof(TypedFlag)),
        .notes = notes_new(),
    };
    g_array_set_clear_func(invocation->typed, clear_typed_flag);
    for (const FlagGroup *group = command->groups; group->fields; group++)
        fields_init(group->fields, invocation_values_of(invocation, group));
}

void invocation_clear(Invocation *invocation)
{
    const Command *command = invocation->command;
    if (command->clear)
        command->clear(invocation->state);
    for (const FlagGroup *group = command->groups; group->fields; group++)
        fields_clear(group->fields, invocation_values_of(invocation, group));
    g_free(invocation->state);
    g_free(invocation->options);
    g_strfreev(invocation->arguments);
    g_hash_table_unref(invocation->given);
    g_array_unref(invocation->typed);
    notes_free(invocation->notes);
}

FormatOptions *invocation_format(const Invocation *invocation)
{
    for (const FlagGroup *group = invocation->command->groups; group->fields; group++)
        if (group->fields == format_fields)
            return invocation_values_of(invocation, group);
    return NULL;
}

void *invocation_values_of(const Invocation *invocation, const FlagGroup *group)
{
    return (char *)invocation->options + group->offset;
}

/* The last of a repeated flag counts, so that a script can override one. Whoever repeats a list may
 * well mean to add to it. */
static bool set_flag(const Invocation *invocation, const Field *field, void *values,
                     const char *flag, const char *text, bool is_repeated, GError **error)
{
    const int *items = is_repeated && field->type == FIELD_CHOICES ? field_in(field, values) : NULL;
    int earlier_items = items ? *items : 0;
    if (!field_parse(field, values, text, flag, PLACE_CALL, error))
        return false;
    field_note_if_implausible(field, values, flag, invocation->notes);
    if (items && *items != 0 && (earlier_items & ~*items) != 0) {
        g_autofree char *all = field_format_choices(field->choices, earlier_items | *items);
        notes_add(invocation->notes,
                  "%s is repeated, and only the last counts; to have both, write %s %s", flag, flag,
                  all);
    }
    return true;
}

bool invocation_take_flag(Invocation *invocation, const FlagGroup *group, const Field *field,
                          const char *flag, const char *text, GError **error)
{
    bool is_repeated =
        !g_hash_table_insert(invocation->given, g_strdup(field->name), g_strdup(text));
    const TypedFlag typed = {field, g_strdup(text), group->takes_lists,
                             field->alias && g_str_has_suffix(flag, field->alias)};
    g_array_append_val(invocation->typed, typed);
    return group->takes_lists ||
           set_flag(invocation, field, invocation_values_of(invocation, group), flag, text,
                    is_repeated, error);
}

json_object *invocation_add_settings(const Invocation *invocation, json_object *document)
{
    json_object *settings = json_add_object(document, "settings");
    for (const FlagGroup *group = invocation->command->groups; group->fields; group++)
        json_add_fields(settings, group->fields, invocation_values_of(invocation, group));
    /* Where a result goes is no part of it: the same job gives the same bytes. */
    json_object_object_del(settings, "format");
    json_object_object_del(settings, "out");
    return settings;
}

json_object *invocation_add_job_settings(const Invocation *invocation, const JobSpec *settled,
                                         json_object *document)
{
    json_object *settings = invocation_add_settings(invocation, document);
    for (const FlagGroup *group = invocation->command->groups; group->fields; group++)
        for (const JobTable *table = job_tables; table->fields; table++)
            if (table->fields == group->fields)
                json_add_fields(settings, table->fields, (const char *)settled + table->offset);
    return settings;
}

void invocation_write_json(const Invocation *invocation, json_object *document,
                           const Cluster *cluster, FILE *out)
{
    json_add_notes(document, invocation->notes);
    json_object *settings = invocation_add_settings(invocation, document);
    if (cluster)
        json_add_cluster(settings, cluster);
    json_write(out, document);
}

bool invocation_asks_for(const Invocation *invocation, const Field *field)
{
    const char *text = g_hash_table_lookup(invocation->given, field->name);
    return text && !(field->type == FIELD_SWITCH && g_str_equal(text, SWITCH_OFF));
}

const char *invocation_first_given(const Invocation *invocation, const Field *fields)
{
    for (const Field *field = fields; field->name; field++)
        if (invocation_asks_for(invocation, field))
            return field->name;
    return NULL;
}
