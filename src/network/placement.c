#include "network/placement.h"

#include <string.h>

#include "base/text_reader.h"
#include "base/whole.h"
#include "network/host_list.h"

#define UNNAMED_HOST "node"

/* The host files of mpirun and DeepSpeed have "gpu01 slots=8" or "gpu01:8". */
static void cut_slots(char *line)
{
    char *slots = strstr(line, "slots=");
    while (slots && slots > line && !g_ascii_isspace(*slots))
        slots--;
    char *colon = strrchr(g_strchomp(line), ':');
    if (slots && slots > line)
        *slots = '\0';
    else if (colon && colon[1] && colon[1 + strspn(colon + 1, G_CSET_DIGITS)] == '\0')
        *colon = '\0';
}

HostFile *host_file_read(const char *path, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_open(path, NULL, error);
    if (!reader) {
        g_prefix_error(error, "--placement is not packed or random, so it names a file: ");
        return NULL;
    }
    g_autoptr(HostFile) file = g_new(HostFile, 1);
    *file = (HostFile){g_strdup(text_reader_place(reader).source),
                       g_ptr_array_new_with_free_func(g_free),
                       g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    char *line = NULL;
    ReadStatus status;
    while ((status = text_reader_line(reader, &line, error)) == READ_ITEM) {
        const Place place = text_reader_place(reader);
        line[strcspn(line, "#")] = '\0';
        cut_slots(line);
        if (*g_strstrip(line) && !host_list_expand(line, place, file->names, error))
            return NULL;
        while (file->lines->len < file->names->len)
            g_array_append_val(file->lines, place.line);
    }
    return status == READ_END ? g_steal_pointer(&file) : NULL;
}

void host_file_free(HostFile *file)
{
    g_free(file->path);
    g_ptr_array_unref(file->names);
    g_array_unref(file->lines);
    g_free(file);
}

static uint32_t domains_of(const HostRequest *request)
{
    return divide_up(request->nodes, request->domain_nodes);
}

uint32_t placement_least_hosts(const HostRequest *request)
{
    uint64_t hosts = (uint64_t)request->copies * domains_of(request) * request->rack_nodes;
    for (guint i = 0; request->listed && i < request->listed->names->len; i++) {
        const char *name = request->listed->names->pdata[i];
        guint64 index = 0;
        if (g_str_has_prefix(name, UNNAMED_HOST) &&
            g_ascii_string_to_unsigned(name + strlen(UNNAMED_HOST), 10, 0, LIMIT_NICS, &index,
                                       NULL))
            hosts = MAX(hosts, index + 1);
    }
    return (uint32_t)MIN(hosts, LIMIT_NICS + 1);
}

static bool fail_as_unknown(const Network *network, const char *name, Place place, GError **error)
{
    g_autofree char *first = network_host_name(network, 0);
    g_autofree char *last = network_host_name(network, network->hosts->len - 1);
    return fail_at(error, place, "%s has no host %s; expected a name such as %s or %s",
                   network->file.path ? network->file.path : "the network of the cluster's keys",
                   name, first, last);
}

static bool take_listed(const Network *network, const HostRequest *request, uint32_t *hosts,
                        Notes *notes, GError **error)
{
    const HostFile *file = request->listed;
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < network->hosts->len; i++)
        g_hash_table_insert(by_name, network_host_name(network, i),
                            &g_array_index(network->hosts, Host, i));
    g_autofree bool *is_named = g_new0(bool, network->hosts->len);
    for (guint i = 0; i < file->names->len; i++) {
        const char *name = file->names->pdata[i];
        const Place place = {file->path, g_array_index(file->lines, uint64_t, i)};
        const Host *host = g_hash_table_lookup(by_name, name);
        if (!host)
            return fail_as_unknown(network, name, place, error);
        uint32_t index = (uint32_t)(host - network_host(network, 0));
        if (is_named[index])
            return fail_at(error, place, "%s is named twice; expected each host once", name);
        is_named[index] = true;
        if (i < request->nodes)
            hosts[i] = index;
    }
    if (file->names->len < request->nodes)
        return fail_at(error, ((Place){file->path, 0}),
                       "it names %u host%s; expected one for each of the job's %u nodes",
                       file->names->len, plural(file->names->len), request->nodes);
    if (file->names->len > request->nodes)
        notes_add(notes, "%s names %u hosts, of which the job takes the first %u", file->path,
                  file->names->len, request->nodes);
    if (request->domain_nodes > 1)
        notes_add(notes, "each %u hosts in a row of %s are taken to share an NVLink domain",
                  request->domain_nodes, file->path);
    return true;
}

/* Those that are not `taken`. One that lacks a NIC would hold up the whole job, so
 * such hosts are left out where the others suffice. */
static GArray *list_free_hosts(const Network *network, const bool *taken, uint64_t needed,
                               Notes *notes)
{
    GArray *hosts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uint32_t usual_nics = network->file.nics_per_host;
    uint32_t full = 0;
    for (uint32_t i = 0; i < network->hosts->len; i++)
        full += !taken[i] && network_host(network, i)->nics.count >= usual_nics;
    if (full < needed)
        notes_add(notes,
                  "only %u free hosts of %s have the usual %u NICs, so some with fewer are used",
                  full, network->file.path, usual_nics);
    for (uint32_t i = 0; i < network->hosts->len; i++)
        if (!taken[i] && (full < needed || network_host(network, i)->nics.count >= usual_nics))
            g_array_append_val(hosts, i);
    return hosts;
}

static uint32_t site_of(const Network *network, uint32_t host)
{
    return network_vertex(network, network_host(network, host)->nics.first)->site;
}

/* Where each rack starts among the free hosts, in the order in which they are given out. A last one
 * that is not whole stays last. */
static uint32_t *order_racks(const Network *network, const HostRequest *request,
                             const GArray *free_hosts, uint32_t rack_nodes)
{
    const uint32_t *hosts = (const uint32_t *)(const void *)free_hosts->data;
    uint32_t count = free_hosts->len / rack_nodes;
    uint32_t *starts = g_new0(uint32_t, count + 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(request->seed);
    for (uint32_t i = 0, first_of_site = 0; i <= count; i++) {
        uint32_t start = i * rack_nodes;
        uint32_t other = i;
        if (request->is_random && i < count) {
            if (i > 0 &&
                site_of(network, hosts[start]) != site_of(network, hosts[start - rack_nodes]))
                first_of_site = i;
            other = (uint32_t)g_rand_int_range(random, (gint32)first_of_site, (gint32)i + 1);
        }
        starts[i] = starts[other];
        starts[other] = start;
    }
    return starts;
}

/* Each site serves the copies in turn, so that all of them span all sites. */
static uint32_t rack_for(const HostRequest *request, uint32_t copies, uint32_t copy,
                         uint32_t domain)
{
    uint64_t domains = domains_of(request);
    uint64_t sites = CLAMP(request->sites, 1, domains);
    uint64_t site = domain * sites / domains;
    uint64_t first = (site * domains + sites - 1) / sites;
    uint64_t end = ((site + 1) * domains + sites - 1) / sites;
    return (uint32_t)(copies * first + copy * (end - first) + domain - first);
}

static void deal(const Network *network, const HostRequest *request, const GArray *free_hosts,
                 uint32_t copies, uint32_t *hosts)
{
    uint32_t used = request->domain_nodes;
    uint64_t racks = (uint64_t)copies * domains_of(request);
    /* A file that is too small for whole racks shows only the nodes in use. */
    uint32_t rack_nodes =
        free_hosts->len >= racks * request->rack_nodes ? request->rack_nodes : used;
    bool is_tight = free_hosts->len < racks * used;
    g_autofree uint32_t *starts = order_racks(network, request, free_hosts, rack_nodes);
    for (uint32_t i = 0; i < copies * request->nodes; i++) {
        uint32_t node = i % request->nodes;
        uint32_t at =
            is_tight
                ? starts[i / used] + i % used
                : starts[rack_for(request, copies, i / request->nodes, node / used)] + node % used;
        hosts[i] = g_array_index(free_hosts, uint32_t, at);
    }
}

uint32_t *placement_choose(const Network *network, const HostRequest *request, Notes *notes,
                           GError **error)
{
    uint64_t needed = (uint64_t)request->copies * request->nodes;
    if (needed > network->hosts->len) {
        g_set_error(error, STEPSIM_ERROR, ERROR_INPUT,
                    "%s: it has %u host%s, but the job%s %" G_GUINT64_FORMAT
                    "; expected fewer GPUs or a larger network",
                    network->file.path, network->hosts->len, plural(network->hosts->len),
                    request->copies > 1 ? " and its neighbours need" : " needs", needed);
        return NULL;
    }
    g_autofree uint32_t *hosts = g_new0(uint32_t, needed);
    g_autofree bool *taken = g_new0(bool, network->hosts->len);
    uint32_t listed = request->listed ? request->nodes : 0;
    if (listed > 0 && !take_listed(network, request, hosts, notes, error))
        return NULL;
    for (uint32_t i = 0; i < listed; i++)
        taken[hosts[i]] = true;
    g_autoptr(GArray) free_hosts = list_free_hosts(network, taken, needed - listed, notes);
    deal(network, request, free_hosts, request->copies - (listed > 0), hosts + listed);
    return g_steal_pointer(&hosts);
}
