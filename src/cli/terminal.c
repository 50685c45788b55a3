#include "cli/terminal.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "report/text_table.h"

static bool is_set(const char *variable)
{
    const char *value = g_getenv(variable);
    return value && *value;
}

static bool is_capable_terminal(int fd)
{
    return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static bool expects_utf8(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        if (is_set(variables[i])) {
            g_autofree char *value = g_ascii_strdown(g_getenv(variables[i]), -1);
            return strstr(value, "utf-8") || strstr(value, "utf8");
        }
    }
    return false;
}

Style terminal_style(void)
{
    bool is_terminal = is_capable_terminal(STDOUT_FILENO);
    return (Style){
        .has_colour = is_terminal && !is_set("NO_COLOR"),
        .has_unicode = is_terminal && expects_utf8(),
    };
}

bool terminal_shows_progress(void)
{
    return is_capable_terminal(STDERR_FILENO);
}

bool terminal_flush(GError **error)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    return fail(error, ERROR_WRITE, "cannot write to standard output: %s",
                g_strerror(errno ? errno : EIO));
}

void terminal_write_notes(const Notes *notes)
{
    if (notes->lines->len > 0 && isatty(STDERR_FILENO) && isatty(STDOUT_FILENO))
        fputc('\n', stderr);
    for (guint i = 0; i < notes->lines->len; i++)
        text_write_line(stderr, "note: %s", (const char *)notes->lines->pdata[i]);
}
