/* Which ranks a table of nccl-tests is of, by its list of devices or its file's name. */
#pragma once

#include "measure/readers/nccl_settings.h"

/* One line of the list. */
typedef struct {
    uint32_t rank;
    uint32_t group;
    uint32_t host; /* a number for each name */
} ListedRank;

typedef struct {
    uint32_t ranks; /* of one group, as the bandwidths are; 0 where unknown */
    uint32_t nodes;
    uint32_t groups; /* that ran at once */
    uint32_t copies; /* of the program, each with a list and rows of its own */
    bool is_uneven;  /* the groups differ in size, and this is the first */
} TestShape;

/* How many programs printed into the list of ListedRank. */
uint32_t listed_copies(const GArray *list);

/* No ranks unless the list is whole: people often cut it short. */
TestShape shape_from_list(const GArray *list);

/* Of a job whose nodes hold neighbours, as the settings split it. */
TestShape shape_from_split(TestShape job, uint32_t gpus_per_process, const NcclSettings *settings);

/* The counts in a name such as all_reduce_2n_16r.log or nodes2-gpus16.txt; 0 for one that it lacks.
 * Hosts are called node2 or gpu8, so those forms count only where `can_check` the ranks. */
TestShape shape_from_name(const char *name, bool can_check);
