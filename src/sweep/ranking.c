#include "sweep/ranking.h"

#include "base/order.h"

static void free_lists(void *data)
{
    Shortlists *lists = data;
    if (!lists)
        return;
    g_ptr_array_unref(lists->top);
    g_ptr_array_unref(lists->front);
    g_free(lists);
}

Ranking *ranking_new(uint32_t top_count)
{
    Ranking *ranking = g_new(Ranking, 1);
    *ranking =
        (Ranking){top_count,         g_ptr_array_new(), g_ptr_array_new(),
                  g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new_with_free_func(free_lists)};
    return ranking;
}

void ranking_free(Ranking *ranking)
{
    for (guint i = 0; i < ranking->entries->len; i++)
        entry_free(ranking->entries->pdata[i]);
    g_ptr_array_unref(ranking->entries);
    g_ptr_array_unref(ranking->top);
    g_ptr_array_unref(ranking->front);
    g_ptr_array_unref(ranking->scenario_best);
    g_ptr_array_unref(ranking->scenario_lists);
    g_free(ranking);
}

static int compare_entries(const void *a_data, const void *b_data)
{
    const Entry *a = *(Entry *const *)a_data;
    const Entry *b = *(Entry *const *)b_data;
    int order = ORDER(a->score, b->score);
    order = order ? order : ORDER(a->peak_memory_bytes, b->peak_memory_bytes);
    return order ? order : ORDER(a->order, b->order);
}

static const Entry *last_of(const GPtrArray *list)
{
    return list->len > 0 ? list->pdata[list->len - 1] : NULL;
}

/* For entries that come best first. False where it gets on neither list. */
static bool offer(Shortlists lists, uint32_t top_count, Entry *entry)
{
    const Entry *leanest = last_of(lists.front);
    bool is_top = lists.top->len < top_count;
    bool is_front = entry_is_model(entry) &&
                    (!leanest || entry->peak_memory_bytes < leanest->peak_memory_bytes);
    if (is_top)
        g_ptr_array_add(lists.top, entry);
    if (is_front)
        g_ptr_array_add(lists.front, entry);
    return is_top || is_front;
}

/* What gets on no list of its own scenario gets on none of all. */
static bool enlist(Ranking *ranking, Entry *entry)
{
    uint32_t scenario = entry->scenario;
    if (scenario >= ranking->scenario_best->len) {
        g_ptr_array_set_size(ranking->scenario_best, (gint)scenario + 1);
        g_ptr_array_set_size(ranking->scenario_lists, (gint)scenario + 1);
    }
    Shortlists *own = ranking->scenario_lists->pdata[scenario];
    bool is_best = !own;
    if (is_best) {
        own = ranking->scenario_lists->pdata[scenario] = g_new(Shortlists, 1);
        *own = (Shortlists){g_ptr_array_new(), g_ptr_array_new()};
        ranking->scenario_best->pdata[scenario] = entry;
    }
    if (!offer((Shortlists){ranking->top, ranking->front}, ranking->top_count, entry) && !is_best &&
        scenario >= LAUNCHED_SCENARIOS)
        entry_forget_launches(entry);
    return offer(*own, ranking->top_count, entry);
}

void ranking_settle(Ranking *ranking)
{
    GPtrArray *entries = ranking->entries;
    g_ptr_array_sort(entries, compare_entries);
    g_ptr_array_set_size(ranking->top, 0);
    g_ptr_array_set_size(ranking->front, 0);
    g_ptr_array_set_size(ranking->scenario_best, 0);
    g_ptr_array_set_size(ranking->scenario_lists, 0);
    guint kept = 0;
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = entries->pdata[i];
        /* A shard's file holds an entry once for each list that it is on. */
        bool is_repeated =
            kept > 0 && ((const Entry *)entries->pdata[kept - 1])->order == entry->order;
        if (!is_repeated && enlist(ranking, entry))
            entries->pdata[kept++] = entry;
        else
            entry_free(entry);
    }
    g_ptr_array_set_size(entries, (gint)kept);
}

void ranking_absorb(Ranking *whole, Ranking *part)
{
    g_ptr_array_extend(whole->entries, part->entries, NULL, NULL);
    g_ptr_array_set_size(part->entries, 0);
    ranking_settle(part);
}

const Shortlists *ranking_lists_of(const Ranking *ranking, uint32_t scenario)
{
    const GPtrArray *all = ranking->scenario_lists;
    return scenario < all->len ? all->pdata[scenario] : NULL;
}

bool ranking_admits(const Ranking *ranking, uint32_t scenario, double score,
                    uint64_t peak_memory_bytes)
{
    const Shortlists *own = ranking_lists_of(ranking, scenario);
    if (!own || own->top->len < ranking->top_count || score <= last_of(own->top)->score)
        return true;
    for (guint i = 0; i < own->front->len; i++) {
        const Entry *entry = own->front->pdata[i];
        if (entry->peak_memory_bytes <= peak_memory_bytes)
            return score <= entry->score;
    }
    return true;
}
