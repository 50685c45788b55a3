/* The tables of commands and flags as JSON, so that a binding need not repeat them. */
#include "api/call.h"

/* What several values mean. */
static const char *several_of(const FlagGroup *group, const Field *field)
{
    if (field->type == FIELD_TEXTS)
        return "repeated";
    if (group->takes_lists)
        return "axis";
    return field_is_list(field) ? "list" : NULL;
}

static void add_setting(json_object *settings, const FlagGroup *group, const Field *field)
{
    json_object *setting = json_append_object(settings);
    g_autofree char *name = g_strdelimit(g_strdup(field->name), "-", '_');
    g_autofree char *alias = field->alias ? g_strdelimit(g_strdup(field->alias), "-", '_') : NULL;
    json_add_text(setting, "name", name);
    json_add_text(setting, "alias", alias);
    json_add_text(setting, "letter", field->letter ? (const char[]){field->letter, '\0'} : NULL);
    json_add_text(setting, "help", field->help);
    json_add_text(setting, "default", field->fallback);
    json_add_text(setting, "value_name", field->value_name);
    json_add_bool(setting, "is_switch", field->type == FIELD_SWITCH);
    json_add_bool(setting, "is_swept", group->takes_lists);
    json_add_text(setting, "several", several_of(group, field));
    json_object *choices = json_add_array(setting, "choices");
    for (const char *const *choice = field->choices; choice && *choice; choice++)
        json_object_array_add(choices, json_new_text(*choice));
}

static void *make_description(G_GNUC_UNUSED void *data)
{
    g_autoptr(json_object) document = json_new_document();
    json_object *commands = json_add_object(document, "commands");
    for (const Command *const *each = library_commands; *each; each++) {
        json_object *command = json_add_object(commands, (*each)->name);
        json_add_text(command, "summary", (*each)->summary);
        json_add_text(command, "arguments", (*each)->arguments);
        json_object *settings = json_add_array(command, "settings");
        for (const FlagGroup *group = (*each)->groups; group->fields; group++)
            for (const Field *field = group->fields; field->name; field++)
                if (field != format_fields)
                    add_setting(settings, group, field);
    }
    return g_strdup(json_object_to_json_string_ext(document, JSON_C_TO_STRING_NOSLASHESCAPE));
}

const char *stepsim_describe(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, make_description, NULL);
}
