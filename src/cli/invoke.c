#include "cli/invoke.h"

#include <string.h>

#include "base/names.h"
#include "cli/help.h"
#include "cli/outputs.h"
#include "cli/terminal.h"

/* `flag` is as GOption passes it: --name or -x. */
static bool is_flag_of(const Field *field, const char *flag)
{
    if (flag[1] != '-')
        return flag[1] == field->letter;
    return strcmp(flag + 2, field->name) == 0 || g_strcmp0(flag + 2, field->alias) == 0;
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
    static const char *const megatrons[] = {"--num-layers", "--hidden-size",
                                            "--num-attention-heads", NULL};
    if (g_strv_contains(megatrons, flag) &&
        g_strv_contains((const char *const *)names->pdata, "launch"))
        return fail(error, ERROR_USAGE,
                    "unknown flag %s; give Megatron's whole line in a file or a pipe: echo FLAGS | "
                    "stepsim %s --launch -",
                    flag, command->name);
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
        fields_init(group->fields, invocation_values_of(&invocation, group));
    bool has_succeeded = parse_and_run(&invocation, argv, error) && terminal_flush(error);
    if (has_succeeded)
        terminal_write_notes(notes);
    for (const FlagGroup *group = command->groups; group->fields; group++)
        fields_clear(group->fields, invocation_values_of(&invocation, group));
    g_strfreev(invocation.arguments);
    *status = invocation.status;
    return has_succeeded;
}
