#include "comm/wiring.h"

#include <string.h>

#include "base/whole.h"
#include "comm/communicator.h"
#include "network/load.h"

/* The job at one size. */
typedef struct {
    HostRequest request;
    Network *network; /* unless the file's serves */
    Siting *siting;   /* NULL where there is an error */
    Notes *notes;
    GError *error;
} Placed;

struct Wiring {
    Cluster cluster;
    NetworkOptions options;
    Network *file_network; /* these two may be NULL */
    HostFile *listed;
    bool owns_files;
    GMutex lock;               /* of all below */
    GPtrArray *sizes;          /* of Placed */
    GHashTable *communicators; /* by their Siblings */
};

static void free_placed(void *data)
{
    Placed *placed = data;
    g_clear_pointer(&placed->siting, siting_free);
    g_clear_pointer(&placed->network, network_free);
    notes_free(placed->notes);
    g_clear_error(&placed->error);
    g_free(placed);
}

static guint hash_siblings(const void *data)
{
    const Siblings *siblings = data;
    const unsigned char *bytes = (const unsigned char *)&siblings->layout;
    guint hash = siblings->stage_shift * GROUP_COUNT + siblings->group;
    for (size_t i = 0; i < sizeof siblings->layout; i++)
        hash = hash * 31 + bytes[i];
    return hash;
}

static gboolean are_same_siblings(const void *a_data, const void *b_data)
{
    const Siblings *a = a_data;
    const Siblings *b = b_data;
    return a->group == b->group && a->stage_shift == b->stage_shift &&
           memcmp(&a->layout, &b->layout, sizeof a->layout) == 0;
}

static void free_communicator(void *communicator)
{
    communicator_free(communicator);
}

static Wiring *wiring_new(const NetworkOptions *options, const Cluster *cluster)
{
    Wiring *wiring = g_atomic_rc_box_new0(Wiring);
    wiring->cluster = *cluster;
    fields_init(network_fields, &wiring->options);
    fields_copy(network_fields, options, &wiring->options);
    g_mutex_init(&wiring->lock);
    wiring->sizes = g_ptr_array_new_with_free_func(free_placed);
    wiring->communicators =
        g_hash_table_new_full(hash_siblings, are_same_siblings, g_free, free_communicator);
    return wiring;
}

Wiring *wiring_new_like(const Wiring *wiring, const Cluster *cluster)
{
    Wiring *other = wiring_new(&wiring->options, cluster);
    other->file_network = wiring->file_network;
    other->listed = wiring->listed;
    return other;
}

static void clear_wiring(void *data)
{
    Wiring *wiring = data;
    g_hash_table_unref(wiring->communicators);
    g_ptr_array_unref(wiring->sizes);
    g_mutex_clear(&wiring->lock);
    if (wiring->owns_files) {
        g_clear_pointer(&wiring->file_network, network_free);
        g_clear_pointer(&wiring->listed, host_file_free);
    }
    fields_clear(network_fields, &wiring->options);
}

Wiring *wiring_ref(Wiring *wiring)
{
    return wiring ? g_atomic_rc_box_acquire(wiring) : NULL;
}

void wiring_unref(Wiring *wiring)
{
    g_atomic_rc_box_release_full(wiring, clear_wiring);
}

static bool read_topology(Wiring *wiring, const AllocationOptions *asked, Allocation *allocation,
                          Notes *notes, GError **error)
{
    wiring->file_network = network_load(&wiring->cluster, &wiring->options, 1, notes, error);
    if (!wiring->file_network)
        return false;
    const NetworkFile *file = &wiring->file_network->file;
    if (file->flaw)
        return fail_at(error, ((Place){file->path, 0}), "%s", file->flaw);
    network_adapt_cluster(wiring->file_network, &wiring->cluster, notes);
    allocation->cluster = wiring->cluster;
    if (asked->gpus_per_node > wiring->cluster.gpus_per_node)
        return fail_at(error, ((Place){wiring->options.topology, 0}),
                       "its nodes have %u GPUs; expected no more in --gpus-per-node",
                       wiring->cluster.gpus_per_node);
    return allocation_place(asked, allocation, error);
}

bool wiring_load(const NetworkOptions *options, const AllocationOptions *asked,
                 Allocation *allocation, Notes *notes, Wiring **wiring, GError **error)
{
    *wiring = NULL;
    if (!network_is_described(&allocation->cluster, options))
        return true;
    g_autoptr(Wiring) made = wiring_new(options, &allocation->cluster);
    made->owns_files = true;
    const char *placement = options->placement;
    bool is_listed = !network_is_packed(options) && !g_str_equal(placement, PLACEMENT_RANDOM);
    if ((options->topology && !read_topology(made, asked, allocation, notes, error)) ||
        (is_listed && !(made->listed = host_file_read(placement, error))))
        return false;
    const Layout world = {allocation->gpus, allocation->ranks_per_node, 1, 1, 1, 1, 1};
    if (world.gpus > 0 && !wiring_place(made, &world, notes, error))
        return false;
    *wiring = g_steal_pointer(&made);
    return true;
}

const NetworkOptions *wiring_options(const Wiring *wiring)
{
    return &wiring->options;
}

static HostRequest request_of(const Wiring *wiring, const Layout *layout)
{
    const Cluster *cluster = &wiring->cluster;
    return (HostRequest){
        .nodes = divide_up(layout->gpus, layout->ranks_per_node),
        .copies = wiring->options.neighbours + 1,
        .rack_nodes = MAX(cluster->fabric.nvlink_domain / cluster->gpus_per_node, 1),
        .domain_nodes = layout_domain_ranks(layout, cluster) / layout->ranks_per_node,
        .sites = wiring->file_network ? 1 : cluster->sites,
        .listed = wiring->listed,
        .is_random = g_str_equal(wiring->options.placement, PLACEMENT_RANDOM),
        .seed = wiring->options.seed,
    };
}

/* The lock is held. */
static const Placed *find_placed(Wiring *wiring, const Layout *layout)
{
    const HostRequest request = request_of(wiring, layout);
    for (guint i = 0; i < wiring->sizes->len; i++) {
        const Placed *placed = wiring->sizes->pdata[i];
        if (placed->request.nodes == request.nodes)
            return placed;
    }
    Placed *placed = g_new(Placed, 1);
    *placed = (Placed){request, .notes = notes_new()};
    g_ptr_array_add(wiring->sizes, placed);
    const Network *network = wiring->file_network;
    if (!network)
        network = placed->network =
            network_load(&wiring->cluster, &wiring->options, placement_least_hosts(&request),
                         placed->notes, &placed->error);
    if (network)
        placed->siting = siting_new(network, cluster_routing(&wiring->cluster), &request,
                                    placed->notes, &placed->error);
    return placed;
}

static bool needs_network(const Wiring *wiring, const Layout *layout)
{
    return wiring && layout->gpus > layout_domain_ranks(layout, &wiring->cluster);
}

bool wiring_place(Wiring *wiring, const Layout *layout, Notes *notes, GError **error)
{
    /* Files are checked in any case. */
    if (!needs_network(wiring, layout) && !(wiring && (wiring->file_network || wiring->listed)))
        return true;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&wiring->lock);
    const Placed *placed = find_placed(wiring, layout);
    notes_add_all(notes, placed->notes);
    if (placed->error)
        g_propagate_error(error, g_error_copy(placed->error));
    return !placed->error;
}

Siting *wiring_siting(Wiring *wiring, const Layout *layout)
{
    if (!needs_network(wiring, layout))
        return NULL;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&wiring->lock);
    return find_placed(wiring, layout)->siting;
}

void wiring_attach(Wiring *wiring, const Layout *layout, Group group, uint32_t stage,
                   uint32_t other_stage, GroupShape *shape)
{
    Siting *siting = shape->domains > 1 ? wiring_siting(wiring, layout) : NULL;
    if (!siting)
        return;
    const Siblings siblings = {siting, &wiring->cluster, *layout, group,
                               (other_stage + layout->pp - stage) % layout->pp};
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&wiring->lock);
    Communicator *communicator = g_hash_table_lookup(wiring->communicators, &siblings);
    if (!communicator) {
        communicator = communicator_new(siblings);
        g_hash_table_insert(wiring->communicators, g_memdup2(&siblings, sizeof siblings),
                            communicator);
    }
    shape->stage = stage;
    shape->communicator = communicator;
}
