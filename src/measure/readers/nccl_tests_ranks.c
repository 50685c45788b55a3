#include "measure/readers/nccl_tests_ranks.h"

#include "base/bounds.h"
#include "base/number.h"
#include "base/whole.h"

static const ListedRank *listed_at(const GArray *list, guint index)
{
    return &g_array_index(list, ListedRank, index);
}

static bool set_add(GHashTable *set, uint64_t member)
{
    return g_hash_table_add(set, GSIZE_TO_POINTER(member + 1));
}

/* Where the lines that count start. Copies list every rank equally often; otherwise the earlier
 * lists are those of attempts that failed. */
static guint start_of_list(const GArray *list, uint32_t *copies)
{
    guint last_start = 0;
    uint64_t last_rank = 0;
    *copies = 0;
    for (guint i = 0; i < list->len; i++) {
        last_rank = MAX(last_rank, listed_at(list, i)->rank);
        last_start = listed_at(list, i)->rank == 0 ? i : last_start;
        *copies += listed_at(list, i)->rank == 0;
    }
    if (*copies > 1 && list->len == *copies * (last_rank + 1))
        return 0;
    last_start = *copies > 1 ? last_start : 0;
    *copies = 1;
    return last_start;
}

uint32_t listed_copies(const GArray *list)
{
    uint32_t copies = 0;
    start_of_list(list, &copies);
    return copies;
}

TestShape shape_from_list(const GArray *list)
{
    TestShape shape = {0};
    guint start = start_of_list(list, &shape.copies);
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) first_hosts = g_hash_table_new(NULL, NULL);
    uint32_t last_rank = 0;
    for (guint i = start; i < list->len; i++) {
        const ListedRank *listed = listed_at(list, i);
        bool is_in_first = listed->group == listed_at(list, start)->group;
        last_rank = MAX(last_rank, listed->rank);
        shape.ranks += set_add(ranks, listed->rank) && is_in_first;
        set_add(groups, listed->group);
        if (is_in_first)
            set_add(hosts, listed->host);
        if (listed->rank == 0)
            set_add(first_hosts, listed->host);
    }
    guint count = g_hash_table_size(ranks);
    if (count < 2 || count != last_rank + 1)
        return (TestShape){0};
    shape.groups = g_hash_table_size(groups);
    shape.nodes = MAX(g_hash_table_size(hosts) / g_hash_table_size(first_hosts), 1);
    shape.is_uneven = (uint64_t)shape.ranks * shape.groups != count;
    return shape;
}

TestShape shape_from_split(TestShape job, uint32_t gpus_per_process, const NcclSettings *settings)
{
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(ListedRank));
    uint32_t ranks_per_node = divide_up(job.ranks, job.nodes);
    for (uint32_t rank = 0; rank < job.ranks; rank++) {
        const ListedRank listed = {rank, nccl_settings_group(settings, rank / gpus_per_process),
                                   rank / ranks_per_node};
        g_array_append_val(list, listed);
    }
    return shape_from_list(list);
}

#define COUNT "([1-9][0-9]{0,7})"
#define BEFORE(unit) COUNT "(?:" unit ")(?![a-z])"
#define AFTER(unit) "(?:" unit ")" COUNT "(?![a-z0-9]|-[0-9]+(?![a-z0-9]))"
#define WORD(forms) "(?<![a-z0-9])(?|" forms ")"

/* 0 if there is none. */
static uint32_t count_in_name(const char *name, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *digits =
        g_regex_match(regex, name, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    uint64_t count = 0;
    return digits && number_parse_whole(digits, LIMIT_GPUS, &count) == NUMBER_OK ? (uint32_t)count
                                                                                 : 0;
}

TestShape shape_from_name(const char *name, bool can_check)
{
    TestShape shape = {
        .ranks = count_in_name(
            name, WORD(BEFORE("ranks?|gpus?|r") "|" AFTER("(?:ranks|gpus)[-_=]?|(?:rank|gpu|r)="))),
        .nodes = count_in_name(name, WORD(BEFORE("nodes?|n") "|" AFTER("nodes[-_=]?|(?:node|n)="))),
    };
    if (shape.ranks > 0 || !can_check)
        return shape;
    /* n2 is a count only beside r16. */
    shape.ranks = count_in_name(name, WORD(AFTER("r[-_]?")));
    if (shape.ranks > 0 && shape.nodes == 0)
        shape.nodes = count_in_name(name, WORD(AFTER("n[-_]?")));
    if (shape.ranks == 0)
        shape.ranks = count_in_name(name, WORD(AFTER("(?:rank|gpu)[-_]?")));
    return shape;
}
