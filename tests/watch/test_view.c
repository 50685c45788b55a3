#include <string.h>

#include "host.h"
#include "watch/screen/view.h"

static char *screen_of(View *view, const Watch *watch, int width, int height, bool has_unicode)
{
    g_autoptr(Canvas) canvas = canvas_new(width, height, has_unicode);
    view_draw(view, watch, canvas);
    return canvas_text(canvas);
}

#define START_VIEW(root)                                                                           \
    g_autoptr(Monitor) monitor = host_monitor(root);                                               \
    g_autoptr(Notes) notes = notes_new();                                                          \
    Watch watch = {monitor, .notes = notes, .host = "node", .interval_s = 1, .average = 1};        \
    g_auto(View) view = {0}

Test(watch_view, bars_are_shares_of_the_link)
{
    host_add("mlx5_0");
    START_VIEW("ib");
    host_carry("mlx5_0", 320, 160);
    host_tick(monitor, 1);
    g_autofree char *ascii = screen_of(&view, &watch, 90, 24, false);
    expect_contains(ascii, "> mlx5_0:1 ACTIVE  400G   320.0 ########..   160.0 ####......");
    g_autofree char *unicode = screen_of(&view, &watch, 90, 24, true);
    expect_contains(unicode, "160.0 ████······");

    host_tick(monitor, 1);
    view_press(&view, &watch, 'a');
    g_autofree char *averaged = screen_of(&view, &watch, 90, 24, false);
    expect_contains(averaged, "average of 5");
    expect_contains(averaged, "160.0 ####......    80.0 ##........");
    view_press(&view, &watch, '\n');
    g_autofree char *detail = screen_of(&view, &watch, 90, 24, false);
    expect_contains(detail, "mean 160.0 and peak 320.0 in the last 2.0 s");
    expect_contains(detail, "port_xmit_data 10000000000       0");
}

Test(watch_view, the_selection_stays_in_sight_and_on_its_port)
{
    for (int i = 1; i <= 32; i++) {
        g_autofree char *device = g_strdup_printf("efa_%d", i);
        host_write(device, "state", "4: ACTIVE");
    }
    START_VIEW("ib");
    for (int i = 1; i <= 32; i++, view_press(&view, &watch, 'j')) {
        g_autofree char *wanted = g_strdup_printf("> efa_%d:1", i);
        for (int height = 2; height < 16; height++) {
            g_autofree char *screen = screen_of(&view, &watch, 80, height, false);
            expect_contains(screen, wanted);
        }
    }
    host_add("efa_0");
    host_tick(monitor, 1);
    g_autofree char *screen = screen_of(&view, &watch, 80, 24, false);
    expect_contains(screen, "> efa_32:1");
    expect_contains(screen, "Total");
}

Test(watch_view, names_stay_text_in_either_character_set)
{
    host_add("\033[2J\xff%n");
    host_add("网卡\u200b");
    START_VIEW("ib");
    g_autofree char *unicode = screen_of(&view, &watch, 100, 24, true);
    expect_contains(unicode, "\\x1b[2J\\xff%n:1 ACTIVE");
    expect_contains(unicode, "网卡\\u200b:1    ACTIVE");
    g_autofree char *ascii = screen_of(&view, &watch, 100, 24, false);
    expect_contains(ascii, "\\u7f51\\u5361\\u200b:1");
}

Test(watch_view, no_keys_sizes_or_changes_break_the_screen)
{
    static const int keys[] = {'j', 'k', '\n', '\n', '\t', '\033', 'h', 'a',        '+',
                               '-', '<', '>',  's',  'G',  'g',    ' ', PRESS_LEFT, PRESS_RIGHT};
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    host_add("a");
    host_add("网卡网卡网卡网卡网卡网卡网卡");
    START_VIEW("ib");
    g_autofree char *line = colltrace_line("a", 0, 1, 2);
    append_to("log", line);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_add(paths, "log");
    g_autoptr(Latencies) latencies =
        latencies_new(&(Allocation){.ranks_per_node = 8}, NULL, 0, notes);
    g_autoptr(Follower) follower = follower_new(paths, latencies);
    watch.follower = follower;
    for (int i = 0; i < 600; i++) {
        if (i < 400)
            host_carry("a", g_rand_double_range(random, 0, 900), 1e-6);
        if (i == 400)
            g_free(shell_output("rm -r ib"));
        host_tick(monitor, 1);
        expect(view_press(&view, &watch, keys[g_rand_int_range(random, 0, G_N_ELEMENTS(keys))]));
        int width = g_rand_int_range(random, 1, 130);
        int height = g_rand_int_range(random, 1, 30);
        g_autofree char *screen = screen_of(&view, &watch, width, height, i % 2);
        expect(i % 2 ? g_utf8_validate(screen, -1, NULL) : g_str_is_ascii(screen));
        expect_lacks(screen, "nan");
        if (width >= 6 && height >= 5)
            expect_contains(screen, "\nq quit");
    }
    expect(!view_press(&view, &watch, 'q'));
}
