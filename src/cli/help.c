#include "cli/help.h"

#include <string.h>

#include "base/names.h"

enum { HELP_COLUMN = 28, LINE_COLUMNS = 100 };

void help_write_overview(FILE *out)
{
    fputs("stepsim simulates a step of distributed training, with no GPU.\n\n"
          "Usage: stepsim COMMAND [ARGUMENTS] [FLAGS]\n\n",
          out);
    for (const Command *const *command = commands; *command; command++)
        fprintf(out, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\nExamples:\n"
          "  stepsim run workloads/example.txt\n"
          "  stepsim sweep --model llama3-70b --gpus 512 --global-batch 1024 --seq 8192\n\n"
          "`stepsim COMMAND --help` has the flags, and `stepsim --version` the version.\n"
          "Exit status: 0; 1 for bad input or a failed write; 2 for a wrong call.\n",
          out);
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

static char *describe(const Field *field)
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
    if (field->alias)
        g_string_append_printf(text, "; also --%s", field->alias);
    return g_string_free(text, FALSE);
}

static void write_flag(FILE *out, const Field *field)
{
    int column = fprintf(out, "  ");
    if (field->letter)
        column += fprintf(out, "-%c, ", field->letter);
    column += fprintf(out, "--%s %s", field->name, value_name(field));
    g_autofree char *text = describe(field);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (size_t i = 0; words[i]; i++) {
        bool fits = i == 0 ? column < HELP_COLUMN : column + (int)strlen(words[i]) < LINE_COLUMNS;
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
    fprintf(out, "stepsim %s: %s\n\nUsage: stepsim %s %s%s[FLAGS]\n", command->name,
            command->summary, command->name, command->arguments, *command->arguments ? " " : "");
    for (const FlagGroup *group = command->groups; group->fields; group++) {
        if (group->title)
            fprintf(out, "\n%s:\n", group->title);
        for (const Field *field = group->fields; field->name; field++)
            write_flag(out, field);
    }
    fputs("\nExamples:\n", out);
    g_auto(GStrv) examples = g_strsplit(command->examples, "\n", -1);
    for (size_t i = 0; examples[i]; i++)
        fprintf(out, "  %s\n", examples[i]);
}
