#include "api/flags.h"

#include <string.h>

#include "base/names.h"
#include "command/megatron_flags.h"

typedef struct {
    const FlagGroup *group;
    const Field *field;
} Flag;

static bool is_flag_of(const Field *field, const char *flag)
{
    if (flag[1] != '-')
        return flag[1] && flag[1] == field->letter && !flag[2];
    return names_match(flag + 2, field->name) ||
           (field->alias && names_match(flag + 2, field->alias));
}

static Flag find(const Command *command, const char *flag)
{
    for (const FlagGroup *group = command->groups; group->fields; group++)
        for (const Field *field = group->fields; field->name; field++)
            if (is_flag_of(field, flag))
                return (Flag){group, field};
    return (Flag){0};
}

bool flags_is_switch(const Command *command, const char *word)
{
    const Field *field = g_str_has_prefix(word, "--") ? find(command, word).field : NULL;
    return field && field->type == FIELD_SWITCH;
}

bool flags_fail_as_unknown(const Command *command, const char *flag, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const FlagGroup *group = command->groups; group->fields; group++)
        fields_add_names(group->fields, names);
    g_ptr_array_add(names, NULL);
    const char *nearest = names_nearest((const char *const *)names->pdata, flag);
    static const char *const megatrons[] = {"--num-layers", "--hidden-size",
                                            "--num-attention-heads", NULL};
    if (g_strv_contains(megatrons, flag) && find(command, "--launch").field)
        return fail(error, ERROR_USAGE,
                    "unknown flag %s; give Megatron's whole line in a file or a pipe: echo FLAGS | "
                    "stepsim %s --launch -",
                    flag, command->name);
    if (nearest)
        return fail(error, ERROR_USAGE, "unknown flag %s; did you mean --%s?", flag, nearest);
    return fail(error, ERROR_USAGE, "unknown flag %s; `stepsim %s --help` lists the flags", flag,
                command->name);
}

static bool turns_off(const Field *field, const char *text)
{
    bool is_on = true;
    const Field alone = {field->name, FIELD_SWITCH};
    return field->type == FIELD_SWITCH &&
           field_parse(&alone, &is_on, text, field->name, PLACE_CALL, NULL) && !is_on;
}

/* Off is the default of most switches, but not of these. */
static bool turn_off(Invocation *invocation, Flag found, const char *flag, GError **error)
{
    if (found.group->fields == megatron_fields)
        return fail(
            error, ERROR_USAGE,
            "%s only stands for %s, and cannot be off; expected that flag with another value", flag,
            found.field->help);
    g_autofree char *negated = g_strconcat("--no-", found.field->name, NULL);
    const Flag opposite = find(invocation->command, negated);
    return opposite.field ? invocation_take_flag(invocation, opposite.group, opposite.field,
                                                 negated, "yes", error)
                          : invocation_take_flag(invocation, found.group, found.field, flag,
                                                 SWITCH_OFF, error);
}

bool flags_set(Invocation *invocation, const char *name, const char *text, GError **error)
{
    const char *dashes = strlen(name) == 1 ? "-" : "--";
    g_autofree char *flag =
        *name == '-' ? g_strdup(name) : g_strdelimit(g_strconcat(dashes, name, NULL), "_", '-');
    const Flag found = find(invocation->command, flag);
    if (!found.field)
        return flags_fail_as_unknown(invocation->command, flag, error);
    if (found.field == format_fields && invocation_format(invocation)->format == FORMAT_LATER)
        return fail(error, ERROR_USAGE,
                    "--format is for the command line; here the result gives each format");
    return turns_off(found.field, text)
               ? turn_off(invocation, found, flag, error)
               : invocation_take_flag(invocation, found.group, found.field, flag, text, error);
}
