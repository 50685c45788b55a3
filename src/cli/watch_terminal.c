#include "cli/watch_terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "watch/screen/view.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <term.h>
#undef tone /* term.h defines a macro for each capability of a terminal */

#define CTRL_L '\f'

/* After this long, an Esc is a key of its own and not the start of an arrow. */
enum { ESCAPE_DELAY_MS = 50 };

struct Terminal {
    SCREEN *screen;
    FILE *keyboard;
    bool has_unicode;
    attr_t attributes[TONE_COUNT];
};

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP};

/* A handler may call nothing of ncurses, so what it needs is put by. */
static struct {
    struct termios modes;
    char codes[256];
    size_t size;
} rescue;

static void on_crash(int number)
{
    G_GNUC_UNUSED ssize_t written = write(STDOUT_FILENO, rescue.codes, rescue.size);
    tcsetattr(STDOUT_FILENO, TCSANOW, &rescue.modes);
    raise(number);
}

static void swap_crash_handler(void (*from)(int), void (*to)(int))
{
    for (size_t i = 0; i < G_N_ELEMENTS(crash_signals); i++) {
        struct sigaction action;
        if (sigaction(crash_signals[i], NULL, &action) != 0 || action.sa_handler != from)
            continue;
        action = (struct sigaction){.sa_handler = to, .sa_flags = (int)SA_RESETHAND};
        sigaction(crash_signals[i], &action, NULL);
    }
}

static void prepare_rescue(void)
{
    static const char *const capabilities[] = {"sgr0", "rmkx", "cnorm", "rmcup"};
    rescue.codes[0] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++)
        if (tigetstr(capabilities[i]))
            g_strlcat(rescue.codes, tigetstr(capabilities[i]), sizeof rescue.codes);
    rescue.size = strlen(rescue.codes);
    swap_crash_handler(SIG_DFL, on_crash);
}

bool watch_terminal_has_unicode(void)
{
    /* Only the character set is taken from the locale, so numbers keep their point. */
    return isatty(STDOUT_FILENO) && setlocale(LC_CTYPE, "") &&
           g_str_equal(nl_langinfo(CODESET), "UTF-8");
}

static struct winsize window_size(void)
{
    struct winsize size = {0};
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size : (struct winsize){0};
}

int watch_terminal_width(void)
{
    return window_size().ws_col;
}

static void choose_attributes(Terminal *terminal)
{
    static const struct {
        attr_t plain;
        short colour; /* 0 for the terminal's own */
    } looks[TONE_COUNT] = {
        [TONE_STRONG] = {A_BOLD},           [TONE_FAINT] = {A_DIM},
        [TONE_HEADING] = {A_REVERSE},       [TONE_TX] = {A_NORMAL, COLOR_GREEN},
        [TONE_RX] = {A_NORMAL, COLOR_CYAN}, [TONE_WARNING] = {A_BOLD, COLOR_YELLOW},
        [TONE_FAULT] = {A_BOLD, COLOR_RED},
    };
    bool has_colour = terminal_style().has_colour && has_colors() && start_color() == OK &&
                      use_default_colors() == OK;
    for (int tone = 0; tone < TONE_COUNT; tone++) {
        terminal->attributes[tone] = looks[tone].plain;
        if (has_colour && looks[tone].colour != 0 &&
            init_pair((short)tone, looks[tone].colour, -1) == OK)
            terminal->attributes[tone] |= (attr_t)COLOR_PAIR(tone);
    }
}

static bool can_move_cursor(void)
{
    int problem = 0;
    if (setupterm(NULL, STDOUT_FILENO, &problem) != OK)
        return false;
    bool can_move = tigetstr("cup") != NULL;
    del_curterm(cur_term);
    return can_move;
}

Terminal *watch_terminal_open(void)
{
    if (tcgetattr(STDOUT_FILENO, &rescue.modes) != 0 || !can_move_cursor())
        return NULL;
    Terminal *terminal = g_new0(Terminal, 1);
    terminal->has_unicode = watch_terminal_has_unicode();
    /* Standard input may be bringing a workload or a log. */
    terminal->keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    terminal->screen = newterm(NULL, stdout, terminal->keyboard);
    if (!terminal->screen) {
        watch_terminal_close(terminal);
        return NULL;
    }
    prepare_rescue();
    cbreak();
    noecho();
    curs_set(0);
    nodelay(stdscr, TRUE);
    keypad(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    /* Else a paint stops short whenever there is input. */
    typeahead(-1);
    choose_attributes(terminal);
    return terminal;
}

void watch_terminal_suspend(Terminal *terminal)
{
    if (terminal->screen && !isendwin())
        endwin();
}

void watch_terminal_close(Terminal *terminal)
{
    watch_terminal_suspend(terminal);
    swap_crash_handler(on_crash, SIG_DFL);
    if (terminal->screen)
        delscreen(terminal->screen);
    if (terminal->keyboard && terminal->keyboard != stdin)
        fclose(terminal->keyboard);
    g_free(terminal);
}

int watch_terminal_key_fd(const Terminal *terminal)
{
    return terminal->keyboard ? fileno(terminal->keyboard) : -1;
}

int watch_terminal_key(G_GNUC_UNUSED Terminal *terminal)
{
    static const int names[][2] = {
        {KEY_UP, PRESS_UP},
        {KEY_DOWN, PRESS_DOWN},
        {KEY_LEFT, PRESS_LEFT},
        {KEY_RIGHT, PRESS_RIGHT},
        {KEY_PPAGE, PRESS_PAGE_UP},
        {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},
        {KEY_END, PRESS_END},
        {KEY_ENTER, '\n'},
        {'\r', '\n'},
        {KEY_F(1), 'h'},
        {ERR, PRESS_NOTHING},
    };
    int key = wgetch(stdscr);
    if (key == CTRL_L)
        clearok(curscr, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (key == names[i][0])
            return names[i][1];
    return key < PRESS_UP ? key : 0;
}

bool watch_terminal_has_hung_up(const Terminal *terminal)
{
    struct pollfd keys = {watch_terminal_key_fd(terminal), POLLIN};
    return poll(&keys, 1, 0) > 0 && (keys.revents & (POLLHUP | POLLERR | POLLNVAL));
}

Canvas *watch_terminal_canvas(Terminal *terminal)
{
    struct winsize size = window_size();
    if (size.ws_row > 0 && size.ws_col > 0 && is_term_resized(size.ws_row, size.ws_col)) {
        resize_term(size.ws_row, size.ws_col);
        clearok(curscr, TRUE);
    }
    return canvas_new(COLS, LINES, terminal->has_unicode);
}

void watch_terminal_paint(Terminal *terminal, const Canvas *canvas)
{
    werase(stdscr);
    for (int i = 0; i < canvas->width * canvas->height; i++) {
        Glyph glyph = canvas->glyphs[i];
        char bytes[sizeof(gunichar) + 2];
        if (glyph.character == 0 || (glyph.character == ' ' && glyph.tone != TONE_HEADING))
            continue;
        wattrset(stdscr, (int)terminal->attributes[glyph.tone]);
        mvwaddnstr(stdscr, i / canvas->width, i % canvas->width, bytes,
                   g_unichar_to_utf8(glyph.character, bytes));
    }
    bool was_suspended = isendwin();
    wrefresh(stdscr);
    /* ncurses would wait with this until it reads a key, too late for the first arrow. */
    if (was_suspended)
        keypad(stdscr, TRUE);
}
