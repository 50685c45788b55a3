#include "cli/completion.h"

#include <string.h>

#include "base/embedded.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "comm/collective.h"
#include "comm/element.h"

/* What may stand at some place of a command line. */
typedef struct {
    GString *words;
    const char *paths; /* file, directory, or nothing */
    bool is_list;
} Offer;

static void add_words(GString *words, const char *before, const char *const *names,
                      const char *after)
{
    for (; *names; names++)
        g_string_append_printf(words, "%s%s%s ", before, *names, after);
}

static void add_presets(GString *words, const char *before, const char *folder)
{
    g_auto(GStrv) names = embedded_preset_names(folder);
    add_words(words, before, (const char *const *)names, "");
}

static void add_cluster_keys(GString *words)
{
    for (ClusterPart part = 0; part < PART_COUNT; part++)
        for (const Field *field = cluster_fields[part]; field->name; field++)
            g_string_append_printf(words, "%s= ", field->name);
    add_presets(words, "gpu=", "gpus");
    add_presets(words, "fabric=", "fabrics");
}

static Offer offer_for_flag(const FlagGroup *group, const Field *field)
{
    const char *value = field->value_name ? field->value_name : "";
    Offer offer = {g_string_new(NULL), "",
                   group->takes_lists || field->type == FIELD_CHOICES ||
                       g_str_equal(value, "LIST")};
    if (field->type == FIELD_CHOICES)
        g_string_append(offer.words, "none all ");
    if (field->choices) {
        add_words(offer.words, "", field->choices, "");
    } else if (g_str_equal(value, "NAME|FILE")) {
        g_autofree char *folder = g_strconcat(field->name, "s", NULL);
        add_presets(offer.words, "", folder);
    } else if (g_str_equal(value, "KEY=VALUE")) {
        add_cluster_keys(offer.words);
    } else if (g_str_equal(field->name, "collective") || g_str_equal(value, "COLLECTIVE")) {
        add_words(offer.words, "", collective_names + 1, "");
    } else if (g_str_equal(field->name, "datatype")) {
        add_words(offer.words, "", data_type_names, "");
    }
    if (strstr(value, "FILE") || strstr(value, "LOG"))
        offer.paths = "file";
    else if (strstr(value, "DIR"))
        offer.paths = "directory";
    return offer;
}

static Offer offer_for_arguments(const Command *command)
{
    static const char *const folders[] = {"clusters", "models", "sweeps", "gpus", "fabrics"};
    Offer offer = {g_string_new(NULL), ""};
    if (strstr(command->arguments, "COLLECTIVE")) {
        add_words(offer.words, "", collective_names + 1, "");
    } else if (g_str_equal(command->arguments, "NAME")) {
        for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
            add_presets(offer.words, "", folders[i]);
    } else if (command->most_arguments > 0) {
        offer.paths = "file";
    }
    if (strstr(command->arguments, "SWEEP"))
        add_presets(offer.words, "", "sweeps");
    return offer;
}

/* One branch of the script's `case`. Any of `keys`, split at spaces, stands before the word. */
static void write_branch(FILE *out, const char *command, const char *keys, Offer offer)
{
    g_auto(GStrv) each = g_strsplit(keys, " ", -1);
    for (size_t i = 0; each[i]; i++)
        fprintf(out, "%s'%s %s'", i == 0 ? "    " : " | ", command, each[i]);
    g_autofree char *words = g_shell_quote(g_strchomp(offer.words->str));
    fprintf(out, ") words=%s paths='%s' is_list=%d ;;\n", words, offer.paths, offer.is_list);
    g_string_free(offer.words, TRUE);
}

static char *spellings_of(const Command *command, const Field *field)
{
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "--%s", field->name);
    if (field->alias)
        g_string_append_printf(text, " %s%s", help_has_short_alias(command, field) ? "-" : "--",
                               field->alias);
    if (field->letter)
        g_string_append_printf(text, " -%c", field->letter);
    return g_string_free(text, FALSE);
}

static void write_command(FILE *out, const Command *command)
{
    Offer flags = {g_string_new("--help"), ""};
    for (const FlagGroup *group = command->groups; group->fields; group++) {
        for (const Field *field = group->fields; field->name; field++) {
            g_autofree char *spellings = spellings_of(command, field);
            g_string_append_printf(flags.words, " %s", spellings);
            if (field->type != FIELD_SWITCH)
                write_branch(out, command->name, spellings, offer_for_flag(group, field));
        }
    }
    write_branch(out, command->name, "FLAG", flags);
    write_branch(out, command->name, "ARGUMENT", offer_for_arguments(command));
}

void completion_write_bash(FILE *out)
{
    fputs(embedded_file("src/cli/completion.bash")->text, out);
    fputs("\n_stepsim_offer() {\n    case \"$1 $2\" in\n", out);
    Offer names = {g_string_new(NULL), ""};
    for (const Command *const *command = commands; *command; command++) {
        g_string_append_printf(names.words, "%s ", (*command)->name);
        write_command(out, *command);
    }
    write_branch(out, "help", "ARGUMENT", names);
    write_branch(out, "help", "FLAG", (Offer){g_string_new("--man --markdown --completion"), ""});
    fputs("    *) return 1 ;;\n    esac\n}\n", out);
}
