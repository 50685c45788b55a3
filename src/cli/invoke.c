#include "cli/invoke.h"

#include <string.h>

#include "api/call.h"
#include "api/flags.h"
#include "cli/help.h"
#include "cli/supervise.h"
#include "cli/terminal.h"

/* The call keeps its first error, so GOption need not hear of it. */
static gboolean take_flag(const char *flag, const char *value, void *call,
                          G_GNUC_UNUSED GError **error)
{
    stepsim_call_set(call, flag, value);
    return TRUE;
}

static void add_entries(GOptionGroup *parser, const Field *field)
{
    /* GOption wants its callback as an object pointer, which ISO C has no cast for. */
    const union {
        GOptionArgFunc function;
        void *pointer;
    } callback = {take_flag};
    /* As a file name, a value is passed on as it is, whatever the locale. */
    const int flags = G_OPTION_FLAG_FILENAME;
    const GOptionEntry entries[] = {
        {field->name, field->letter, flags, G_OPTION_ARG_CALLBACK, callback.pointer, NULL, NULL},
        {field->alias, 0, flags, G_OPTION_ARG_CALLBACK, callback.pointer, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_group_add_entries(parser, entries);
}

/* GOption would drop the value of --switch=no, so every switch is given one. */
static GStrv with_switch_values(const Command *command, char **argv)
{
    GStrv words = g_strdupv(argv);
    for (char **word = words; *word && strcmp(*word, "--") != 0; word++) {
        if (flags_is_switch(command, *word)) {
            g_autofree char *bare = *word;
            *word = g_strconcat(bare, "=yes", NULL);
        }
    }
    return words;
}

static bool parse(StepsimCall *call, const Command *command, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    GOptionGroup *parser = g_option_group_new("main", "", "", call, NULL);
    g_option_context_set_main_group(context, parser);
    for (const FlagGroup *group = command->groups; group->fields; group++)
        for (const Field *field = group->fields; field->name; field++)
            add_entries(parser, field);
    g_auto(GStrv) arguments = NULL;
    const GOptionEntry rest[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_group_add_entries(parser, rest);

    g_auto(GStrv) words = with_switch_values(command, argv);
    g_autoptr(GError) cause = NULL;
    if (g_option_context_parse_strv(context, &words, &cause)) {
        for (char **argument = arguments; argument && *argument; argument++)
            stepsim_call_add_argument(call, *argument);
        return true;
    }
    if (!g_error_matches(cause, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
        return fail(error, ERROR_USAGE, "%s", cause->message);
    /* The last word of GOption's message is the unknown one. */
    const char *typed = strstr(cause->message, " -");
    typed = typed ? typed + 1 : cause->message;
    g_autofree char *flag = g_strndup(typed, strcspn(typed, "="));
    return flags_fail_as_unknown(command, flag, error);
}

static bool asks_for_help(char **argv)
{
    for (; *argv && strcmp(*argv, "--") != 0; argv++)
        if (strcmp(*argv, "--help") == 0 || strcmp(*argv, "-h") == 0)
            return true;
    return false;
}

static int exit_status(StepsimStatus status)
{
    switch (status) {
    case STEPSIM_OK:
        return 0;
    case STEPSIM_WRONG_CALL:
        return STATUS_WRONG_CALL;
    case STEPSIM_ERROR_EXCEEDED:
        return STATUS_ERROR_EXCEEDED;
    case STEPSIM_STOPPED:
        return STATUS_SIGNAL_BASE + supervise_stop_signal();
    case STEPSIM_BAD_INPUT:
    case STEPSIM_WRITE_FAILED:
        break;
    }
    return STATUS_BAD_INPUT;
}

static int report(const StepsimCall *call, StepsimStatus status)
{
    /* An error in a file starts with its place, which editors and scripts look for. */
    fprintf(stderr, "%s%s\n",
            status == STEPSIM_BAD_INPUT ? "" : "stepsim: ", stepsim_call_error(call));
    return exit_status(status);
}

int command_report(GError *error)
{
    g_autoptr(StepsimCall) call = call_new_for(NULL);
    return report(call, call_fail(call, error));
}

static bool print(StepsimCall *call, GError **error)
{
    Invocation *invocation = call_invocation(call);
    const Command *command = invocation->command;
    const Style style = terminal_style();
    if (command->write)
        stepsim_call_write(call, (StepsimFormat)invocation_format(invocation)->format,
                           (style.has_colour ? STEPSIM_COLOUR : 0U) |
                               (style.has_unicode ? STEPSIM_UNICODE : 0U),
                           stdout);
    if ((command->print && !command->print(invocation, error)) || !terminal_flush(error))
        return false;
    terminal_write_notes(invocation->notes);
    return true;
}

int command_invoke(const Command *command, char **argv)
{
    GError *error = NULL;
    if (asks_for_help(argv)) {
        if (command->write_help)
            command->write_help(stdout);
        else
            help_write_command(stdout, command);
        return terminal_flush(&error) ? 0 : command_report(error);
    }
    g_autoptr(StepsimCall) call = call_new_for(command);
    Invocation *invocation = call_invocation(call);
    if (!(command->parse ? command->parse(invocation, argv + 1, &error)
                         : parse(call, command, argv, &error)))
        return report(call, call_fail(call, error));
    StepsimStatus status = command->work ? supervise(call) : stepsim_call_run(call);
    if (stepsim_call_error(call))
        return report(call, status);
    if (!print(call, &error))
        return report(call, call_fail(call, error));
    return status == STEPSIM_OK ? invocation->status : exit_status(status);
}
