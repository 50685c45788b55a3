#include "api/call.h"

#include <stdlib.h>
#include <string.h>

#include "api/flags.h"
#include "base/escape.h"
#include "base/names.h"
#include "base/surroundings.h"
#include "command/outputs.h"

G_STATIC_ASSERT((int)STEPSIM_TABLE == (int)FORMAT_TABLE && (int)STEPSIM_CSV == (int)FORMAT_CSV &&
                (int)STEPSIM_JSON == (int)FORMAT_JSON);

const Command *const library_commands[] = {
    &run_command, &sweep_command, &compare_command, &calibrate_command, &coll_command,
    &net_command, NULL,
};

struct StepsimCall {
    Invocation invocation; /* without a command, if the name was unknown */
    GStrvBuilder *arguments;
    GHashTable *held_files;
    Progress progress;
    StepsimProgressFunc *on_progress;
    void *progress_data;
    bool has_run;
    StepsimStatus status;
    char *error;
    GPtrArray *notes; /* fit for a terminal; NULL until there is a result */
    char *texts[STEPSIM_PAGE + 1];
};

const char *stepsim_version(void)
{
    return STEPSIM_VERSION;
}

const Command *command_find(const Command *const *commands, const char *name, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; *commands; commands++) {
        if (strcmp((*commands)->name, name) == 0)
            return *commands;
        g_strv_builder_add(builder, (*commands)->name);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autofree char *hint = names_hint((const char *const *)names, name);
    g_set_error(error, STEPSIM_ERROR, ERROR_USAGE, "unknown command '%s'; %s", name, hint);
    return NULL;
}

static char *printable(const char *text)
{
    GString *out = g_string_new(NULL);
    escape_for_terminal(out, text);
    return g_string_free(out, FALSE);
}

StepsimStatus call_fail(StepsimCall *call, GError *error)
{
    static const StepsimStatus statuses[] = {
        [ERROR_INPUT] = STEPSIM_BAD_INPUT,
        [ERROR_USAGE] = STEPSIM_WRONG_CALL,
        [ERROR_WRITE] = STEPSIM_WRITE_FAILED,
        [ERROR_INTERRUPTED] = STEPSIM_STOPPED,
    };
    if (!call->error) {
        call->error = printable(error->message);
        call->status = error->domain == STEPSIM_ERROR ? statuses[error->code] : STEPSIM_BAD_INPUT;
    }
    g_error_free(error);
    return call->status;
}

StepsimCall *call_new_for(const Command *command)
{
    StepsimCall *call = g_new0(StepsimCall, 1);
    call->arguments = g_strv_builder_new();
    call->held_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const Surroundings before = surroundings_enter(NULL);
    if (command)
        invocation_init(&call->invocation, command);
    surroundings_leave(before);
    return call;
}

StepsimCall *stepsim_call_new(const char *command)
{
    GError *error = NULL;
    StepsimCall *call =
        call_new_for(command_find(library_commands, command ? command : "", &error));
    if (error)
        call_fail(call, error);
    else
        invocation_format(&call->invocation)->format = FORMAT_LATER;
    return call;
}

void stepsim_call_free(StepsimCall *call)
{
    if (!call)
        return;
    if (call->invocation.command)
        invocation_clear(&call->invocation);
    g_strv_builder_unref(call->arguments);
    g_hash_table_unref(call->held_files);
    g_clear_pointer(&call->notes, g_ptr_array_unref);
    g_free(call->error);
    for (size_t i = 0; i < G_N_ELEMENTS(call->texts); i++)
        free(call->texts[i]);
    g_free(call);
}

Invocation *call_invocation(StepsimCall *call)
{
    return &call->invocation;
}

/* Whether the call can still be added to, with texts that are all there. */
static bool is_open(StepsimCall *call, bool has_texts)
{
    if (call->has_run || !has_texts)
        call_fail(call, g_error_new_literal(STEPSIM_ERROR, ERROR_USAGE,
                                            has_texts ? "the call has run; expected a new one"
                                                      : "a text is NULL"));
    return !call->error;
}

StepsimStatus stepsim_call_set(StepsimCall *call, const char *name, const char *value)
{
    if (!is_open(call, name && value))
        return call->status;
    GError *error = NULL;
    const Surroundings before = surroundings_enter(call->held_files);
    bool is_set = flags_set(&call->invocation, name, value, &error);
    surroundings_leave(before);
    return is_set ? STEPSIM_OK : call_fail(call, error);
}

StepsimStatus stepsim_call_add_argument(StepsimCall *call, const char *argument)
{
    if (is_open(call, argument))
        g_strv_builder_add(call->arguments, argument);
    return call->status;
}

StepsimStatus stepsim_call_add_file(StepsimCall *call, const char *name, const char *text)
{
    if (is_open(call, name && text))
        g_hash_table_insert(call->held_files, g_strdup(name), g_strdup(text));
    return call->status;
}

void stepsim_call_on_progress(StepsimCall *call, StepsimProgressFunc *function, void *data)
{
    call->on_progress = function;
    call->progress_data = data;
}

void stepsim_call_stop(StepsimCall *call)
{
    call->progress.stop = true;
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

static void tell_caller(Progress *progress, void *data)
{
    const StepsimCall *call = data;
    const char *activity = progress->activity;
    const StepsimProgress now = {activity ? activity : "working", progress->done, progress->total,
                                 progress->best_ns};
    if (!call->on_progress(&now, call->progress_data))
        progress->stop = true;
}

static void work(StepsimCall *call)
{
    Invocation *invocation = &call->invocation;
    const Command *command = invocation->command;
    GError *error = NULL;
    const Surroundings before = surroundings_enter(call->held_files);
    Watcher watcher = {tell_caller, call, &call->progress};
    Watcher *outer = progress_watch(call->on_progress ? &watcher : NULL);
    if (!check_argument_count(invocation, &error) || !outputs_check(invocation, &error) ||
        (command->work && !command->work(invocation, &call->progress, &error)))
        call_fail(call, error);
    progress_watch(outer);
    surroundings_leave(before);
}

StepsimStatus stepsim_call_run(StepsimCall *call)
{
    if (call->error || call->has_run)
        return call->status;
    call->has_run = true;
    Invocation *invocation = &call->invocation;
    invocation->arguments = g_strv_builder_end(call->arguments);
    work(call);
    if (call->error)
        return call->status;
    call->notes = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < invocation->notes->lines->len; i++)
        g_ptr_array_add(call->notes, printable(invocation->notes->lines->pdata[i]));
    call->status = invocation->is_partial      ? STEPSIM_STOPPED
                   : invocation->exceeds_error ? STEPSIM_ERROR_EXCEEDED
                                               : STEPSIM_OK;
    return call->status;
}

const char *stepsim_call_error(const StepsimCall *call)
{
    return call->error;
}

const char *stepsim_call_note(const StepsimCall *call, size_t index)
{
    return call->notes && index < call->notes->len ? call->notes->pdata[index] : NULL;
}

bool stepsim_call_write(StepsimCall *call, StepsimFormat format, unsigned style, FILE *out)
{
    const Invocation *invocation = &call->invocation;
    if (!call->notes || (unsigned)format > STEPSIM_PAGE)
        return false;
    const Command *command = invocation->command;
    const Surroundings before = surroundings_enter(call->held_files);
    bool is_written = format != STEPSIM_PAGE;
    if (is_written)
        command->write(out, invocation, (Format)format,
                       (Style){style & STEPSIM_COLOUR, style & STEPSIM_UNICODE});
    else
        is_written = command->write_page && command->write_page(out, invocation, NULL);
    surroundings_leave(before);
    return is_written;
}

const char *stepsim_call_text(StepsimCall *call, StepsimFormat format)
{
    if ((unsigned)format > STEPSIM_PAGE)
        return NULL;
    char **text = &call->texts[format];
    size_t size = 0;
    FILE *out = *text ? NULL : open_memstream(text, &size);
    if (!out)
        return *text;
    bool is_whole = stepsim_call_write(call, format, 0, out) && !ferror(out);
    if (fclose(out) != 0 || !is_whole)
        g_clear_pointer(text, free);
    return *text;
}
