#include "sweep/ranking.h"

#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))

Ranking *ranking_new(uint32_t top_count)
{
    Ranking *ranking = g_new(Ranking, 1);
    *ranking = (Ranking){top_count, g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(),
                         g_ptr_array_new()};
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
    g_free(ranking);
}

static int compare_entries(const void *a_data, const void *b_data)
{
    const Entry *a = *(Entry *const *)a_data;
    const Entry *b = *(Entry *const *)b_data;
    int order = ORDER_OF(a->score, b->score);
    order = order ? order : ORDER_OF(a->peak_memory_bytes, b->peak_memory_bytes);
    return order ? order : ORDER_OF(a->order, b->order);
}

static const Entry *last_of(const GPtrArray *list)
{
    return list->len > 0 ? list->pdata[list->len - 1] : NULL;
}

/* For entries that come best first. False where it gets on no list. */
static bool enlist(Ranking *ranking, Entry *entry)
{
    const Entry *leanest = last_of(ranking->front);
    bool is_top = ranking->top->len < ranking->top_count;
    bool is_front = entry_is_model(entry) &&
                    (!leanest || entry->peak_memory_bytes < leanest->peak_memory_bytes);
    if (is_top)
        g_ptr_array_add(ranking->top, entry);
    if (is_front)
        g_ptr_array_add(ranking->front, entry);
    if (entry->scenario >= ranking->scenario_best->len)
        g_ptr_array_set_size(ranking->scenario_best, (gint)entry->scenario + 1);
    if (ranking->scenario_best->pdata[entry->scenario])
        return is_top || is_front;
    ranking->scenario_best->pdata[entry->scenario] = entry;
    return true;
}

void ranking_settle(Ranking *ranking)
{
    GPtrArray *entries = ranking->entries;
    g_ptr_array_sort(entries, compare_entries);
    g_ptr_array_set_size(ranking->top, 0);
    g_ptr_array_set_size(ranking->front, 0);
    g_ptr_array_set_size(ranking->scenario_best, 0);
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

bool ranking_admits(const Ranking *ranking, uint32_t scenario, double score,
                    uint64_t peak_memory_bytes)
{
    const Entry *best =
        scenario < ranking->scenario_best->len ? ranking->scenario_best->pdata[scenario] : NULL;
    if (!best || score <= best->score || ranking->top->len < ranking->top_count ||
        score <= last_of(ranking->top)->score)
        return true;
    for (guint i = 0; i < ranking->front->len; i++) {
        const Entry *entry = ranking->front->pdata[i];
        if (entry->peak_memory_bytes <= peak_memory_bytes)
            return score <= entry->score;
    }
    return true;
}
