#include "network/slow_links.h"

#include <string.h>

#include "base/bounds.h"
#include "base/names.h"
#include "base/number.h"

typedef struct {
    Network *network;
    GPtrArray *names;    /* of hosts, and of vertices but for NICs that have none of their own */
    GArray *spans;       /* for each, the vertices that it stands for */
    GHashTable *by_name; /* to its index + 1 */
    GHashTable *slowed;  /* of Cable * */
    Notes *notes;
} Finder;

typedef struct {
    char *ends;     /* A:B */
    uint64_t which; /* of parallel cables, from 1; 0 for all */
    double share;   /* of its rate that is left */
} SlowLink;

static void add_name(Finder *finder, char *name, Span vertices)
{
    g_ptr_array_add(finder->names, name);
    g_array_append_val(finder->spans, vertices);
    g_hash_table_insert(finder->by_name, name, GUINT_TO_POINTER(finder->names->len));
}

static void list_names(Finder *finder)
{
    const Network *network = finder->network;
    for (guint i = 0; i < network->hosts->len; i++)
        add_name(finder, network_host_name(network, i), network_host(network, i)->nics);
    /* network_vertex_name() would count a tier again for each switch. */
    g_autofree uint32_t *before = g_new0(uint32_t, network->tiers + 1);
    for (guint i = 0; i < network->vertices->len; i++) {
        const Vertex *vertex = network_vertex(network, i);
        uint32_t number = before[vertex->tier]++;
        if (vertex->name)
            add_name(finder, g_strdup(vertex->name), (Span){i, 1});
        else if (vertex->host == NO_HOST)
            add_name(finder, g_strdup_printf("%s%u", network_tier_name(vertex->tier), number),
                     (Span){i, 1});
    }
    g_ptr_array_add(finder->names, NULL);
}

static Span find_listed(const Finder *finder, const char *name)
{
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(finder->by_name, name));
    return found ? g_array_index(finder->spans, Span, found - 1) : (Span){0};
}

/* Empty for an unknown name. A bare number is an id of SimAI's file, or a host of htsim's. */
static Span find(const Finder *finder, const char *name)
{
    static const char *const prefixes[] = {"", "gpu", "switch", "node"};
    for (size_t i = 0; i < (g_ascii_isdigit(*name) ? G_N_ELEMENTS(prefixes) : 1); i++) {
        g_autofree char *whole = g_strconcat(prefixes[i], name, NULL);
        if (find_listed(finder, whole).count > 0)
            return find_listed(finder, whole);
    }
    const char *mark = g_strrstr(name, "/nic");
    g_autofree char *host = mark ? g_strndup(name, (gsize)(mark - name)) : NULL;
    const Span nics = host ? find_listed(finder, host) : (Span){0};
    uint64_t rail = 0;
    if (nics.count > 0 &&
        number_parse_whole(mark + strlen("/nic"), nics.count - 1, &rail) == NUMBER_OK)
        return (Span){nics.first + (uint32_t)rail, 1};
    return (Span){0};
}

static bool parse_item(char *item, SlowLink *link, GError **error)
{
    char *equals = strrchr(item, '=');
    double factor = 0;
    bool is_down = equals && names_match(g_strstrip(equals + 1), "down");
    bool is_number = equals && number_parse_real(equals + 1, &factor, NULL) == NUMBER_OK;
    if (is_number && factor >= 1.0 / LIMIT_SLOW_FACTOR && factor < 1)
        return fail(error, ERROR_USAGE,
                    "--slow-link: '%s' would make the cable faster; expected how many times as "
                    "long it takes: %g leaves it %g%% of its rate",
                    item, 1 / factor, 100 * factor);
    if (!strchr(item, ':') ||
        (!is_down && (!is_number || factor < 1 || factor > LIMIT_SLOW_FACTOR)))
        return fail(
            error, ERROR_USAGE,
            "--slow-link: cannot use '%s'; expected A:B=FACTOR, such as leaf0:spine1=4, with "
            "a factor from 1 to %d, or A:B=down",
            item, LIMIT_SLOW_FACTOR);
    *equals = '\0';
    *link = (SlowLink){item, .share = is_down ? 0 : 1 / factor};
    char *mark = strrchr(item, '@');
    if (mark && number_parse_whole(mark + 1, LIMIT_CABLES, &link->which) == NUMBER_OK &&
        link->which > 0)
        *mark = '\0';
    return true;
}

/* A name may hold colons itself. */
static bool find_ends(const Finder *finder, const char *text, Span ends[2], GError **error)
{
    g_autofree char *unknown = NULL;
    for (const char *colon = text; (colon = strchr(colon, ':')); colon++) {
        g_autofree char *a = g_strstrip(g_strndup(text, (gsize)(colon - text)));
        g_autofree char *b = g_strstrip(g_strdup(colon + 1));
        ends[0] = find(finder, a);
        ends[1] = find(finder, b);
        if (ends[0].count > 0 && ends[1].count > 0)
            return true;
        if (!unknown || ends[0].count > 0) {
            g_free(unknown);
            unknown = g_strdup(ends[0].count > 0 ? b : a);
        }
    }
    const char *const *names = (const char *const *)finder->names->pdata;
    const char *nearest = unknown ? names_nearest(names, unknown) : NULL;
    return fail(error, ERROR_INPUT,
                "--slow-link: the network has no '%s'; expected a name that `stepsim net` shows, "
                "such as %s",
                unknown ? unknown : text, nearest ? nearest : names[finder->names->len - 2]);
}

static bool fail_as_apart(const Finder *finder, const char *text, uint32_t from, GError **error)
{
    const Network *network = finder->network;
    const Span links = network_vertex(network, from)->links;
    uint32_t peer =
        links.count > 0 ? link_to(network, network->outgoing[span_end(links) - 1]) : from;
    g_autofree char *name = network_vertex_name(network, from);
    g_autofree char *peer_name = network_vertex_name(network, peer);
    return fail(error, ERROR_INPUT,
                "--slow-link: no cable joins %s; expected two ends of one, such as %s:%s", text,
                name, peer_name);
}

static bool slow_cables(const Finder *finder, SlowLink slow, const Span ends[2], GError **error)
{
    const Network *network = finder->network;
    uint32_t found = 0;
    for (uint32_t from = ends[0].first; from < span_end(ends[0]); from++) {
        const Span links = network_vertex(network, from)->links;
        for (uint32_t i = links.first; i < span_end(links); i++) {
            LinkId link = network->outgoing[i];
            uint32_t to = link_to(network, link);
            if (to < ends[1].first || to >= span_end(ends[1]))
                continue;
            if (++found != slow.which && slow.which > 0)
                continue;
            if (!g_hash_table_add(finder->slowed, link_cable(network, link)))
                return fail(error, ERROR_USAGE,
                            "--slow-link names a cable of %s twice; expected one factor for it",
                            slow.ends);
            link_cable(network, link)->GBps *= slow.share;
        }
    }
    if (found == 0)
        return fail_as_apart(finder, slow.ends, ends[0].first, error);
    if (slow.which > found)
        return fail(error, ERROR_INPUT, "--slow-link: %s is %u cable%s; expected at most @%u",
                    slow.ends, found, plural(found), found);
    if (slow.which == 0 && found > 1)
        notes_add(finder->notes,
                  "--slow-link acts on all %u cables of %s; write %s@1 for the first", found,
                  slow.ends, slow.ends);
    return true;
}

bool slow_links_apply(Network *network, const GPtrArray *lists, Notes *notes, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Span));
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) slowed = g_hash_table_new(NULL, NULL);
    Finder finder = {network, names, spans, by_name, slowed, notes};
    list_names(&finder);
    for (guint i = 0, count = 0; i < lists->len; i++) {
        const char *list = lists->pdata[i];
        g_auto(GStrv) items = g_strsplit(*list ? list : " ", ",", -1);
        for (char **item = items; *item; item++) {
            SlowLink slow;
            Span ends[2];
            if (++count > LIMIT_SLOW_LINKS)
                return fail(error, ERROR_USAGE, "--slow-link: too many are given; the limit is %u",
                            LIMIT_SLOW_LINKS);
            if (!parse_item(*item, &slow, error) || !find_ends(&finder, slow.ends, ends, error) ||
                !slow_cables(&finder, slow, ends, error))
                return false;
        }
    }
    network_finish(network);
    return true;
}
