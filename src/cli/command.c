#include "cli/command.h"

#include <string.h>

#include "base/names.h"
#include "cli/help.h"
#include "cli/outputs.h"
#include "cli/terminal.h"

static const char *const format_names[] = {"table", "csv", "json", NULL};

const Field format_fields[] = {
    {"format", FIELD_CHOICE, offsetof(FormatOptions, format), .fallback = "table",
     .help = "what goes to standard output", .choices = format_names},
    {0},
};

static void *values_of(const Invocation *invocation, const FlagGroup *group)
{
    return (char *)invocation->options + group->offset;
}

/* `flag` is as GOption passes it: --name or -x. */
static bool is_flag_of(const Field *field, const char *flag)
{
    if (flag[1] != '-')
        return flag[1] == field->letter;
    return strcmp(flag + 2, field->name) == 0 || g_strcmp0(flag + 2, field->alias) == 0;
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
    g_array_append_vals(invocation->typed, &(TypedFlag){field, g_strdup(text), group->takes_lists},
                        1);
    return group->takes_lists || set_flag(invocation, field, values_of(invocation, group), flag,
                                          text, is_repeated, error);
}

static gboolean take_flag(const char *flag, const char *value, void *data, GError **error)
{
    Invocation *invocation = data;
    for (const FlagGroup *group = invocation->command->groups; group->fields; group++)
        for (const Field *field = group->fields; field->name; field++)
            if (is_flag_of(field, flag))
                return invocation_take_flag(invocation, group, field, flag, value ? value : "yes",
                                            error);
    g_assert_not_reached();
}

static void add_entries(GOptionGroup *parser, const Field *field)
{
    /* GOption wants its callback as an object pointer, which ISO C has no cast for. */
    const union {
        GOptionArgFunc function;
        void *pointer;
    } callback = {take_flag};
    /* As a file name, a value is passed on as it is, whatever the locale. */
    int flags = field->type == FIELD_SWITCH ? G_OPTION_FLAG_NO_ARG : G_OPTION_FLAG_FILENAME;
    const GOptionEntry entries[] = {
        {field->name, field->letter, flags, G_OPTION_ARG_CALLBACK, callback.pointer, NULL, NULL},
        {field->alias, 0, flags, G_OPTION_ARG_CALLBACK, callback.pointer, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_group_add_entries(parser, entries);
}

/* Adds the nearest flag to GOption's error, whose last word is the unknown one. */
static bool fail_as_unknown_flag(const Command *command, const GError *cause, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const FlagGroup *group = command->groups; group->fields; group++)
        fields_add_names(group->fields, names);
    g_ptr_array_add(names, NULL);
    const char *typed = strstr(cause->message, " -");
    typed = typed ? typed + 1 : cause->message;
    g_autofree char *flag = g_strndup(typed, strcspn(typed, "="));
    const char *nearest = names_nearest((const char *const *)names->pdata, flag);
    if (nearest)
        return fail(error, ERROR_USAGE, "unknown flag %s; did you mean --%s?", flag, nearest);
    return fail(error, ERROR_USAGE, "unknown flag %s; `stepsim %s --help` lists the flags", flag,
                command->name);
}

static bool check_argument_count(const Invocation *invocation, GError **error)
{
    const Command *command = invocation->command;
    guint count = g_strv_length(invocation->arguments);
    if (count > command->most_arguments)
        return fail(error, ERROR_USAGE, "unexpected argument '%s'; expected stepsim %s %s",
                    invocation->arguments[command->most_arguments], command->name,
                    command->arguments);
    if (count < command->least_arguments)
        return fail(error, ERROR_USAGE, "an argument is missing; expected stepsim %s %s",
                    command->name, command->arguments);
    return true;
}

static bool parse(Invocation *invocation, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    GOptionGroup *parser = g_option_group_new("main", "", "", invocation, NULL);
    g_option_context_set_main_group(context, parser);
    for (const FlagGroup *group = invocation->command->groups; group->fields; group++)
        for (const Field *field = group->fields; field->name; field++)
            add_entries(parser, field);
    const GOptionEntry rest[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &invocation->arguments, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_group_add_entries(parser, rest);

    g_auto(GStrv) words = g_strdupv(argv);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &words, &cause)) {
        if (g_error_matches(cause, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
            return fail_as_unknown_flag(invocation->command, cause, error);
        return fail(error, ERROR_USAGE, "%s", cause->message);
    }
    if (!invocation->arguments)
        invocation->arguments = g_new0(char *, 1);
    return check_argument_count(invocation, error);
}

static bool asks_for_help(char **argv)
{
    for (; *argv && strcmp(*argv, "--") != 0; argv++)
        if (strcmp(*argv, "--help") == 0 || strcmp(*argv, "-h") == 0)
            return true;
    return false;
}

static bool parse_and_run(Invocation *invocation, char **argv, GError **error)
{
    const Command *command = invocation->command;
    if (command->run_unparsed) {
        invocation->arguments = g_strdupv(argv + 1);
        return command->run_unparsed(invocation, error);
    }
    if (asks_for_help(argv)) {
        help_write_command(stdout, command);
        return true;
    }
    return parse(invocation, argv, error) && outputs_check(invocation, error) &&
           command->run(invocation, error);
}

static void clear_typed_flag(void *flag)
{
    g_free(((TypedFlag *)flag)->text);
}

bool command_invoke(const Command *command, char **argv, int *status, GError **error)
{
    g_autoptr(Notes) notes = notes_new();
    g_autoptr(GHashTable) given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree void *options = g_malloc0(command->options_size + 1);
    g_autoptr(GArray) typed = g_array_new(FALSE, FALSE, sizeof(TypedFlag));
    g_array_set_clear_func(typed, clear_typed_flag);
    Invocation invocation = {command, options, .given = given, .notes = notes, .typed = typed};
    for (const FlagGroup *group = command->groups; group->fields; group++)
        fields_init(group->fields, values_of(&invocation, group));
    bool has_succeeded = parse_and_run(&invocation, argv, error) && terminal_flush(error);
    if (has_succeeded)
        terminal_write_notes(notes);
    for (const FlagGroup *group = command->groups; group->fields; group++)
        fields_clear(group->fields, values_of(&invocation, group));
    g_strfreev(invocation.arguments);
    *status = invocation.status;
    return has_succeeded;
}

json_object *invocation_add_settings(const Invocation *invocation, json_object *document)
{
    json_object *settings = json_add_object(document, "settings");
    for (const FlagGroup *group = invocation->command->groups; group->fields; group++)
        json_add_fields(settings, group->fields, values_of(invocation, group));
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

const char *invocation_first_given(const Invocation *invocation, const Field *fields)
{
    for (const Field *field = fields; field->name; field++)
        if (g_hash_table_contains(invocation->given, field->name))
            return field->name;
    return NULL;
}
