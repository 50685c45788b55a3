#include "cli/help.h"

#include <string.h>

#include "base/names.h"
#include "cli/commands.h"
#include "report/text_table.h"

enum { HELP_COLUMN = 28, LINE_COLUMNS = 100 };

/* Where an installed program has its example files, or NULL. */
static char *installed_examples(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    char *folder = program && g_path_is_absolute(program)
                       ? g_canonicalize_filename("../../share/stepsim", program)
                       : NULL;
    if (folder && !g_file_test(folder, G_FILE_TEST_IS_DIR))
        g_clear_pointer(&folder, g_free);
    return folder;
}

static void write_examples(FILE *out, const char *examples)
{
    fputs("\nExamples:\n", out);
    g_auto(GStrv) lines = g_strsplit(examples, "\n", -1);
    for (size_t i = 0; lines[i]; i++)
        fprintf(out, "  %s\n", lines[i]);
    g_autofree char *folder = strstr(examples, "workloads/") ? installed_examples() : NULL;
    if (folder)
        text_write_line(out, "workloads/ is in %s", folder);
}

void help_write_overview(FILE *out)
{
    fputs("stepsim " HELP_PURPOSE ".\n\nUsage: stepsim COMMAND [ARGUMENTS] [FLAGS]\n\n", out);
    for (const Command *const *command = commands; *command; command++)
        fprintf(out, "  %-10s %s\n", (*command)->name, (*command)->summary);
    write_examples(out, HELP_EXAMPLES);
    fputs("\n`stepsim COMMAND --help` has the flags, and `stepsim --version` the version.\n"
          "Exit status: " HELP_STATUSES "\n",
          out);
}

char *help_usage(const Command *command)
{
    /* What follows "--" is another program's. */
    if (strstr(command->arguments, "-- "))
        return g_strdup_printf("stepsim %s [FLAGS] %s", command->name, command->arguments);
    return g_strdup_printf("stepsim %s %s%s[FLAGS]", command->name, command->arguments,
                           *command->arguments ? " " : "");
}

static const char *value_name(const Field *field)
{
    static const char *const by_type[] = {
        [FIELD_COUNT] = "N",    [FIELD_REAL] = "X",      [FIELD_BYTES] = "BYTES",
        [FIELD_SWITCH] = "",    [FIELD_CHOICE] = "NAME", [FIELD_CHOICES] = "LIST",
        [FIELD_LABEL] = "TEXT", [FIELD_TEXT] = "TEXT",   [FIELD_TEXTS] = "TEXT",
    };
    return field->value_name ? field->value_name : by_type[field->type];
}

char *help_flag(const Command *command, const Field *field)
{
    GString *text = g_string_new(NULL);
    if (field->letter)
        g_string_append_printf(text, "-%c, ", field->letter);
    if (help_has_short_alias(command, field))
        g_string_append_printf(text, "-%s, ", field->alias);
    g_string_append_printf(text, "--%s %s", field->name, value_name(field));
    return g_strchomp(g_string_free(text, FALSE));
}

char *help_meaning(const Command *command, const Field *field)
{
    GString *text = g_string_new(field->help);
    if (field->fallback)
        g_string_append_printf(text, " (default: %s)", field->fallback);
    if (field->choices) {
        g_autofree char *choices = names_join(field->choices);
        g_string_append_printf(text, "; %s%s",
                               field->type == FIELD_CHOICES ? "none, all, or a list of " : "",
                               choices);
    }
    if (field->alias && !help_has_short_alias(command, field))
        g_string_append_printf(text, "; also --%s", field->alias);
    return g_string_free(text, FALSE);
}

static void write_flag(FILE *out, const Command *command, const Field *field)
{
    g_autofree char *flag = help_flag(command, field);
    int column = fprintf(out, "  %s", flag);
    g_autofree char *text = help_meaning(command, field);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (size_t i = 0; words[i]; i++) {
        bool fits = i == 0 ? column <= HELP_COLUMN : column + (int)strlen(words[i]) < LINE_COLUMNS;
        if (!fits) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s %s", MAX(HELP_COLUMN - column, 0), "", words[i]);
    }
    fputc('\n', out);
}

void help_write_command(FILE *out, const Command *command)
{
    g_autofree char *usage = help_usage(command);
    fprintf(out, "stepsim %s: %s\n\nUsage: %s\n", command->name, command->summary, usage);
    for (const FlagGroup *group = command->groups; group->fields; group++) {
        if (group->title)
            fprintf(out, "\n%s:\n", group->title);
        for (const Field *field = group->fields; field->name; field++)
            write_flag(out, command, field);
    }
    write_examples(out, command->examples);
}
