#include "comm/pair.h"

#include <string.h>

#include "base/names.h"

const char *const algorithm_names[ALGORITHM_COUNT + 1] = {
    "none", "Tree", "Ring", "CollNetDirect", "CollNetChain", "NVLS", "NVLSTree", "PAT", NULL};

const char *const protocol_names[PROTOCOL_COUNT + 1] = {"none", "LL", "LL128", "Simple", NULL};

bool collective_is_tuned(CollectiveKind kind)
{
    return kind != COLLECTIVE_NONE && kind != COLLECTIVE_ALLTOALL && kind != COLLECTIVE_SENDRECV;
}

/* `[^]name,name` as the bits of the names that it denies. */
static bool parse_names(const char *list, const char *const *names, const char *shown_as,
                        unsigned *denied, GError **error)
{
    const char *const *known = names + 1; /* past "none" */
    bool is_negated = list[0] == '^';
    g_auto(GStrv) words = g_strsplit(list + is_negated, ",", -1);
    unsigned listed = 0;
    for (size_t i = 0; i == 0 || words[i]; i++) {
        const char *word = words[i] ? g_strstrip(words[i]) : "";
        int found = names_find(known, word);
        if (found < 0) {
            g_autofree char *hint = names_hint(known, word);
            return fail(error, ERROR_USAGE, "%s: unknown name '%.40s'; %s", shown_as, word, hint);
        }
        listed |= 1U << (found + 1);
    }
    *denied = is_negated ? listed : ~listed;
    return true;
}

static bool parse_entry(char *entry, bool is_first, const char *const *names, const char *shown_as,
                        NameFilter *filter, GError **error)
{
    char *colon = strchr(entry, ':');
    CollectiveKind only = COLLECTIVE_NONE;
    if (colon) {
        *colon = '\0';
        only = collective_from_name(g_strstrip(entry));
        if (!collective_is_tuned(only))
            return fail(error, ERROR_USAGE,
                        "%s: cannot filter '%.40s'; expected allreduce, allgather, reducescatter, "
                        "broadcast or reduce before the colon",
                        shown_as, entry);
    } else if (!is_first) {
        return fail(error, ERROR_USAGE,
                    "%s: '%.40s' names no collective, which only the first entry may do; expected "
                    "COLLECTIVE:NAMES, or commas between names",
                    shown_as, entry);
    }
    unsigned denied = 0;
    if (!parse_names(colon ? g_strstrip(colon + 1) : entry, names, shown_as, &denied, error))
        return false;
    for (CollectiveKind kind = 0; kind < COLLECTIVE_COUNT; kind++) {
        if (colon ? kind == only : collective_is_tuned(kind)) {
            filter->denied[kind] = denied;
            filter->is_stated[kind] = true;
        }
    }
    return true;
}

bool name_filter_parse(const char *text, const char *const *names, const char *shown_as,
                       NameFilter *filter, GError **error)
{
    NameFilter made = {0};
    g_auto(GStrv) entries = g_strsplit(text, ";", -1);
    bool is_first = true;
    for (size_t i = 0; entries[i]; i++) {
        if (*g_strstrip(entries[i]) == '\0')
            continue;
        if (!parse_entry(entries[i], is_first, names, shown_as, &made, error))
            return false;
        is_first = false;
    }
    *filter = made;
    return true;
}

bool pair_filter_allows(const PairFilter *filter, CollectiveKind kind, Pair pair)
{
    return !(filter->algorithms.denied[kind] & 1U << pair.algorithm) &&
           !(filter->protocols.denied[kind] & 1U << pair.protocol);
}

/* By the names that it allows, or those that it denies where they are fewer. */
static void describe_names(GString *text, const char *variable, unsigned denied,
                           const char *const *names)
{
    unsigned count = 0;
    unsigned denials = 0;
    for (; names[count + 1]; count++)
        denials += denied >> (count + 1) & 1;
    if (denials == 0)
        return;
    bool lists_denied = 2 * denials < count;
    g_string_append_printf(text, "%s%s=%s", text->len ? " " : "", variable,
                           lists_denied ? "^" : "");
    const char *comma = "";
    for (unsigned i = 1; names[i]; i++) {
        if ((denied >> i & 1) == lists_denied) {
            g_string_append_printf(text, "%s%s", comma, names[i]);
            comma = ",";
        }
    }
}

char *pair_filter_describe(const PairFilter *filter, CollectiveKind kind)
{
    GString *text = g_string_new(NULL);
    describe_names(text, "NCCL_ALGO", filter->algorithms.denied[kind], algorithm_names);
    describe_names(text, "NCCL_PROTO", filter->protocols.denied[kind], protocol_names);
    return g_string_free(text, text->len == 0);
}
