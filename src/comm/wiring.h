/* The network that a job's flags describe, and all that has been laid on it. One that is made from
 * keys grows with the job, so it is built when a layout first needs it. Threads may share a Wiring:
 * what it keeps depends only on what is asked, not on the order. NULL is a full fat tree. */
#pragma once

#include "cluster/allocation.h"
#include "cluster/layout.h"
#include "network/options.h"

typedef struct Wiring Wiring;

/* Reads the files of the flags. A topology file may change the allocation's kind of node. `wiring`
 * becomes NULL where nothing describes the network. */
bool wiring_load(const NetworkOptions *options, const AllocationOptions *asked,
                 Allocation *allocation, Notes *notes, Wiring **wiring, GError **error);

/* The same flags on other keys. It borrows the files of `wiring`. */
Wiring *wiring_new_like(const Wiring *wiring, const Cluster *cluster);

Wiring *wiring_ref(Wiring *wiring);
void wiring_unref(Wiring *wiring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wiring, wiring_unref)

const NetworkOptions *wiring_options(const Wiring *wiring);

/* Places the layout's nodes, and notes what was assumed. `wiring` may be NULL. */
bool wiring_place(Wiring *wiring, const Layout *layout, Notes *notes, GError **error);

/* Tells `shape`, that of a group on a stage, of its way through the network. For GROUP_PP the way
 * leads to `other_stage`. The layout has been placed. */
void wiring_attach(Wiring *wiring, const Layout *layout, Group group, uint32_t stage,
                   uint32_t other_stage, GroupShape *shape);

/* Where the nodes of a placed layout are; NULL where it needs no network. */
struct Siting *wiring_siting(Wiring *wiring, const Layout *layout);
