#include "job/conditions.h"

#include <string.h>

#include "base/bounds.h"
#include "base/number.h"

#define AT(member) offsetof(Conditions, member)

static const char *const imbalance_words[] = {"typical", NULL};

const Field condition_fields[] = {
    {"free", FIELD_CHOICES, AT(free), .fallback = "none",
     .help = "communication that takes no time", .choices = traffic_names},
    {"slow-gpu", FIELD_TEXTS, AT(slow_gpus),
     .help = "that rank, from 0, computes FACTOR times as long; repeatable",
     .value_name = "RANK=FACTOR"},
    {"slow-nic", FIELD_TEXTS, AT(slow_nics),
     .help = "that rank's NIC takes FACTOR times as long; repeatable", .value_name = "RANK=FACTOR"},
    {"expert-imbalance", FIELD_REAL, AT(expert_imbalance), 1, LIMIT_SLOW_FACTOR, "1",
     "the load of the busiest expert rank over the mean, or a learned router's",
     .choices = imbalance_words, .value_name = "FACTOR"},
    {0},
};

static bool parse_item(const char *flag, const char *item, uint32_t *rank, double *factor,
                       GError **error)
{
    g_auto(GStrv) halves = g_strsplit(item, "=", 2);
    uint64_t whole = 0;
    if (g_strv_length(halves) != 2 ||
        number_parse_whole(g_strstrip(halves[0]), LIMIT_GPUS, &whole) != NUMBER_OK ||
        number_parse_real(g_strstrip(halves[1]), factor, NULL) != NUMBER_OK || *factor < 1 ||
        *factor > LIMIT_SLOW_FACTOR)
        return fail(error, ERROR_USAGE,
                    "--%s: cannot use '%s'; expected RANK=FACTOR, such as 3=1.5, with a factor "
                    "from 1 to %d",
                    flag, item, LIMIT_SLOW_FACTOR);
    *rank = (uint32_t)whole;
    return true;
}

/* A factor of 0 is one that was not given. */
static SlowRank *entry_for(GArray *slow_ranks, uint32_t rank)
{
    guint at = 0;
    while (at < slow_ranks->len && g_array_index(slow_ranks, SlowRank, at).rank < rank)
        at++;
    if (at == slow_ranks->len || g_array_index(slow_ranks, SlowRank, at).rank != rank)
        g_array_insert_vals(slow_ranks, at, &(SlowRank){rank}, 1);
    return &g_array_index(slow_ranks, SlowRank, at);
}

static bool add_item(GArray *slow_ranks, bool is_nic, const char *item, uint32_t gpus,
                     GError **error)
{
    const char *flag = is_nic ? "slow-nic" : "slow-gpu";
    uint32_t rank = 0;
    double factor = 0;
    if (!parse_item(flag, item, &rank, &factor, error))
        return false;
    if (rank >= gpus)
        return fail(error, ERROR_INPUT, "--%s: the job has no rank %u; expected 0 to %u", flag,
                    rank, gpus - 1);
    SlowRank *entry = entry_for(slow_ranks, rank);
    double *own_factor = is_nic ? &entry->nic_factor : &entry->gpu_factor;
    if (*own_factor > 0)
        return fail(error, ERROR_USAGE, "--%s names rank %u twice; expected one factor for it",
                    flag, rank);
    *own_factor = factor;
    return slow_ranks->len <= LIMIT_SLOW_RANKS ||
           fail(error, ERROR_USAGE, "--%s: too many ranks are slow; the limit is %d", flag,
                LIMIT_SLOW_RANKS);
}

static bool add_lists(GArray *slow_ranks, bool is_nic, const GPtrArray *lists, uint32_t gpus,
                      GError **error)
{
    for (guint i = 0; lists && i < lists->len; i++) {
        const char *list = lists->pdata[i];
        g_auto(GStrv) items = g_strsplit(*list ? list : " ", ",", -1);
        for (size_t j = 0; items[j]; j++)
            if (!add_item(slow_ranks, is_nic, items[j], gpus, error))
                return false;
    }
    return true;
}

bool conditions_read_slow_ranks(const Conditions *conditions, uint32_t gpus, GArray **slow_ranks,
                                GError **error)
{
    if (!conditions->slow_gpus && !conditions->slow_nics) {
        *slow_ranks = NULL;
        return true;
    }
    g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(SlowRank));
    if (!add_lists(ranks, false, conditions->slow_gpus, gpus, error) ||
        !add_lists(ranks, true, conditions->slow_nics, gpus, error))
        return false;
    for (guint i = 0; i < ranks->len; i++) {
        SlowRank *slow = &g_array_index(ranks, SlowRank, i);
        *slow = (SlowRank){slow->rank, MAX(slow->gpu_factor, 1), MAX(slow->nic_factor, 1)};
    }
    *slow_ranks = g_steal_pointer(&ranks);
    return true;
}

double conditions_expert_load(const Conditions *conditions, const Layout *layout, Notes *notes)
{
    if (conditions->expert_imbalance <= layout->ep)
        return MAX(conditions->expert_imbalance, 1);
    if (layout->ep > 1)
        notes_add(notes,
                  "one of %u expert ranks can have at most %u times the mean load, so "
                  "--expert-imbalance is taken as that",
                  layout->ep, layout->ep);
    return layout->ep;
}
