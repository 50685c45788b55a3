#include "report/measured/hang_report.h"

#include "base/units.h"
#include "report/measured/figure_cells.h"
#include "report/text_table.h"

static void add_ranks(json_object *item, const Hang *hang, Stance stance)
{
    const RankSet *set = &hang->ranks[stance];
    if (set->count == 0) {
        json_add_text(item, stance_names[stance], NULL);
        return;
    }
    json_object *object = json_add_object(item, stance_names[stance]);
    g_autofree char *ranks = rank_set_text(set, G_MAXUINT);
    g_autofree char *text = hang_stance_text(hang, stance);
    g_autoptr(GPtrArray) hosts = rank_set_hosts(set);
    json_add_count(object, "count", set->count);
    json_add_text(object, "ranks", ranks);
    json_add_texts(object, "hosts", hosts);
    json_add_text(object, "text", text);
}

void hang_add_json(json_object *item, const Hang *hang, GPtrArray *hangs)
{
    const LoggedComm *communicator = hang->communicator;
    g_autofree char *text = hang_text(hang);
    guint cause = 0;
    bool has_cause = hang->cause && g_ptr_array_find(hangs, hang->cause, &cause);
    bool is_one = hang->call_count == 1;
    json_add_text(item, "verdict", hang_kind_names[hang->kind]);
    json_add_text(item, "collective",
                  hang->call.lane.peer == NO_RANK ||
                          g_str_equal(hang->call.name, collective_names[COLLECTIVE_ALLTOALL])
                      ? hang->call.name
                      : collective_names[COLLECTIVE_SENDRECV]);
    json_add_count_if(item, "call", is_one, hang->call.number);
    json_add_count_if(item, "size_bytes", is_one && hang->call.bytes > 0, hang->call.bytes);
    json_add_text(item, "group", *communicator->name ? communicator->name : NULL);
    json_add_text(item, "communicator", communicator->label);
    json_add_count_if(item, "ranks", communicator->ranks > 0, communicator->ranks);
    json_add_real(item, "waited_s", figure_if(!communicator->is_dumped, hang->waited_s));
    json_add_count_if(item, "cause", has_cause, cause);
    json_add_count(item, "consequences", hang->consequences);
    for (Stance stance = 0; stance < STANCE_COUNT; stance++)
        add_ranks(item, hang, stance);
    json_add_text(item, "hang", text);
}

static void write_consequences(FILE *out, const GPtrArray *hangs, const Hang *cause)
{
    for (guint i = 0; i < hangs->len; i++) {
        const Hang *hang = hangs->pdata[i];
        if (hang->cause != cause)
            continue;
        g_autofree char *call = hang_call_text(hang);
        if (cause->consequences == 1)
            text_write_line(out, "    %s waits only because of it", call);
        else
            text_write_line(out, "    %s calls wait only because of it, such as %s",
                            units_format_count(cause->consequences).text, call);
        return;
    }
}

void hangs_write_text(FILE *out, const GPtrArray *hangs)
{
    guint causes = 0;
    for (guint i = 0; i < hangs->len; i++) {
        const Hang *hang = hangs->pdata[i];
        if (hang->cause || ++causes > SHOWN_HANGS)
            continue;
        g_autofree char *verdict = hang_verdict_text(hang);
        text_write_line(out, "  %s", verdict);
        for (Stance stance = 0; stance < STANCE_COUNT; stance++) {
            g_autofree char *part =
                hang->ranks[stance].count > 0 ? hang_stance_text(hang, stance) : NULL;
            if (part)
                text_write_line(out, "    %s", part);
        }
        write_consequences(out, hangs, hang);
    }
    if (causes > SHOWN_HANGS)
        fprintf(out, "  and %u more, which --format csv --table hangs lists\n",
                causes - SHOWN_HANGS);
}
