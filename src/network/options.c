#include "network/options.h"

#include "base/bounds.h"

#define AT(member) offsetof(NetworkOptions, member)

const Field network_fields[] = {
    {"topology", FIELD_TEXT, AT(topology),
     .help = "the network, in a file of SimAI, ASTRA-sim, htsim, ibnetdiscover or Slurm",
     .value_name = "FILE"},
    {"placement", FIELD_TEXT, AT(placement), .fallback = PLACEMENT_PACKED,
     .help = "which nodes the job gets, in order; a file is a Slurm host list",
     .value_name = "packed|random|FILE"},
    {"rank-order", FIELD_TEXT, AT(rank_order), .fallback = USUAL_RANK_ORDER,
     .help = "how ranks are numbered, innermost first", .value_name = "ORDER"},
    {"neighbours", FIELD_COUNT, AT(neighbours), 0, LIMIT_NEIGHBOURS, "0",
     "more copies of the job on the same network", .alias = "neighbors"},
    {"slow-link", FIELD_TEXTS, AT(slow_links),
     .help = "a cable from A to B takes FACTOR times as long, or is `down`; repeatable",
     .value_name = "A:B=FACTOR"},
    {"network-seed", FIELD_COUNT, AT(seed), 0, UINT32_MAX, "1",
     "seeds a random placement and ECMP's hashes"},
    {0},
};
