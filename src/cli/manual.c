#include "cli/manual.h"

#include <string.h>

#include "cli/commands.h"
#include "cli/help.h"

/* A markup language. Each pair of texts goes around one kind of thing. */
typedef struct {
    const char *opening;
    const char *section[2];
    const char *command[2];
    const char *paragraph[2];
    const char *title[2];
    const char *code[2];
    const char *list_opening;
    const char *term[2];
    const char *meaning[2];
    /* `is_code` for a term or a block of code, which Markdown takes as it is. */
    void (*escape)(GString *out, const char *text, bool is_code);
} Markup;

typedef struct {
    const Markup *markup;
    GString *text;
} Page;

static void escape_for_man(GString *out, const char *text, G_GNUC_UNUSED bool is_code)
{
    static const char special[] = "\\-'\"^~";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(dq", "\\(ha", "\\(ti"};
    bool is_bold = false;
    for (const char *at = text; *at; at++) {
        const char *found = strchr(special, *at);
        if (*at == '.' && (at == text || at[-1] == '\n'))
            g_string_append(out, "\\&");
        if (found) {
            g_string_append(out, escapes[found - special]);
        } else if (*at == '`') {
            is_bold = !is_bold;
            g_string_append(out, is_bold ? "\\fB" : "\\fR");
        } else if ((guchar)*at < 0x80) {
            g_string_append_c(out, *at);
        } else if ((guchar)*at >= 0xc0) {
            g_string_append_printf(out, "\\[u%04X]", g_utf8_get_char(at));
        }
    }
}

static void escape_for_markdown(GString *out, const char *text, bool is_code)
{
    bool is_block = is_code && g_str_has_prefix(text, "stepsim ");
    for (; *text; text++) {
        is_code ^= *text == '`' && !is_block;
        if ((*text == '|' && !is_block) || (!is_code && strchr("\\*<$[", *text)))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
}

static const Markup man = {
    .opening = ".TH STEPSIM 1 \"\" \"stepsim " STEPSIM_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
               ".SH NAME\nstepsim \\- " HELP_PURPOSE "\n"
               ".SH SYNOPSIS\n.B stepsim\n.I COMMAND\n.RI [ ARGUMENTS \"] [\" FLAGS ]\n"
               ".SH DESCRIPTION\n",
    .section = {".SH ", "\n"},
    .command = {".SH stepsim ", "\n"},
    .paragraph = {".PP\n", "\n"},
    .title = {".PP\n\\fI", "\\fR\n"},
    .code = {".PP\n.EX\n", "\n.EE\n"},
    .list_opening = "",
    .term = {".TP\n\\fB", "\\fR\n"},
    .meaning = {"", "\n"},
    .escape = escape_for_man,
};

static const Markup markdown = {
    .opening = "# Commands\n\n<!-- Made by ./dev docs from the tables of flags. -->\n",
    .section = {"\n## ", "\n"},
    .command = {"\n## ", "\n"},
    .paragraph = {"\n", "\n"},
    .title = {"\n**", "**\n"},
    .code = {"\n```\n", "\n```\n"},
    .list_opening = "\n| Name | Meaning |\n|---|---|\n",
    .term = {"| `", "` "},
    .meaning = {"| ", " |\n"},
    .escape = escape_for_markdown,
};

static void put(const Page *page, const char *const around[2], const char *text)
{
    const Markup *markup = page->markup;
    g_string_append(page->text, around[0]);
    markup->escape(page->text, text, around == markup->code || around == markup->term);
    g_string_append(page->text, around[1]);
}

static void put_entry(const Page *page, const char *term, const char *meaning)
{
    put(page, page->markup->term, term);
    put(page, page->markup->meaning, meaning);
}

static void put_section(const Page *page, const char *title)
{
    g_autofree char *capitals = g_ascii_strup(title, -1);
    put(page, page->markup->section, page->markup == &man ? capitals : title);
}

static void put_overview(const Page *page)
{
    put(page, page->markup->paragraph,
        "stepsim " HELP_PURPOSE ". Results go to standard output, and notes and errors to standard "
        "error. `stepsim COMMAND --help` has a command's flags, and `stepsim --version` the "
        "version.");
    g_string_append(page->text, page->markup->list_opening);
    for (const Command *const *command = commands; *command; command++)
        put_entry(page, (*command)->name, (*command)->summary);
    put(page, page->markup->code, HELP_EXAMPLES);
}

/* A table of some length that an earlier command has in full is not repeated. */
static const Command *earlier_owner(const Command *command, const Field *fields)
{
    enum { LEAST_SHARED_FIELDS = 4 };
    size_t count = 0;
    while (fields[count].name)
        count++;
    for (const Command *const *other = commands; count >= LEAST_SHARED_FIELDS && *other != command;
         other++)
        for (const FlagGroup *group = (*other)->groups; group->fields; group++)
            if (group->fields == fields)
                return *other;
    return NULL;
}

/* The groups under one title. Returns the group after them. */
static const FlagGroup *put_flags(const Page *page, const Command *command, const FlagGroup *group)
{
    put(page, page->markup->title, group->title ? group->title : "Flags");
    const Page entries = {page->markup, g_string_new(NULL)};
    g_autoptr(GString) shared = g_string_new(NULL);
    const Command *last_owner = NULL;
    do {
        const Command *owner = earlier_owner(command, group->fields);
        if (owner && owner != last_owner) {
            g_string_append_printf(shared, "%sAs for `%s`:", last_owner ? ". " : "", owner->name);
            last_owner = owner;
        }
        for (const Field *field = group->fields; field->name; field++) {
            g_autofree char *flag = help_flag(command, field);
            g_autofree char *meaning = help_meaning(command, field);
            if (owner)
                g_string_append_printf(shared, "%s `--%s`",
                                       shared->str[shared->len - 1] == ':' ? "" : ",", field->name);
            else
                put_entry(&entries, flag, meaning);
        }
    } while ((++group)->fields && !group->title);
    if (last_owner)
        put(page, page->markup->paragraph, g_string_append_c(shared, '.')->str);
    if (entries.text->len > 0)
        g_string_append_printf(page->text, "%s%s", page->markup->list_opening, entries.text->str);
    g_string_free(entries.text, TRUE);
    return group;
}

static void put_command(const Page *page, const Command *command)
{
    put(page, page->markup->command, command->name);
    g_autofree char *usage = help_usage(command);
    g_autofree char *summary = g_strdup_printf("`%s`: %s.", usage, command->summary);
    put(page, page->markup->paragraph, summary);
    put(page, page->markup->code, command->examples);
    for (const FlagGroup *group = command->groups; group->fields;)
        group = put_flags(page, command, group);
}

static void put_ending(const Page *page)
{
    put_section(page, "Exit status");
    put(page, page->markup->paragraph, HELP_STATUSES);
    put_section(page, "Environment");
    g_string_append(page->text, page->markup->list_opening);
    put_entry(page, "NO_COLOR", "if it is set, output has no colour");
    put_entry(page, "OFI_NCCL_FORCE_PRODUCT_NAME", "the default of --product");
    put_section(page, "Files");
    put(page, page->markup->paragraph,
        "The presets are in the program. These are beside its `bin` folder, such as in `/usr`:");
    g_string_append(page->text, page->markup->list_opening);
    put_entry(page, "share/stepsim", "the example workloads and sweeps");
    put_entry(page, "share/doc/stepsim", "the rest of the manual, from `README.md`, and `results`");
}

static void write_page(FILE *out, const Markup *markup)
{
    g_autoptr(GString) text = g_string_new(markup->opening);
    const Page page = {markup, text};
    put_overview(&page);
    for (const Command *const *command = commands; *command; command++)
        put_command(&page, *command);
    put_ending(&page);
    fputs(text->str, out);
}

void manual_write_man(FILE *out)
{
    write_page(out, &man);
}

void manual_write_markdown(FILE *out)
{
    write_page(out, &markdown);
}
