#include "cluster/stack.h"

#include "cluster/cluster.h"

#define STACK_NAME(name, id) name,
const char *const stack_names[STACK_COUNT + 1] = {STACKS(STACK_NAME) NULL};

G_STATIC_ASSERT(TRAIT_COUNT < 32);

#define TRAIT_NAME(id, name) name,
static const char *const trait_names[TRAIT_COUNT + 1] = {STACK_TRAITS(TRAIT_NAME) NULL};

/* Their starting values are in configs/stacks.ini. */
/* clang-format off */
#define KEY(name, id, member, max, help) \
    {name "." #member, FIELD_REAL, offsetof(Cluster, stacks[id].member), 0, max, NULL, help}
#define KEYS(name, id) \
    {name ".traits", FIELD_CHOICES, offsetof(Cluster, stacks[id].traits), \
     .help = "what it does where other stacks do otherwise", .choices = trait_names}, \
    KEY(name, id, launch_us, 1e4, "host time for each operator"), \
    KEY(name, id, step_overhead_ms, 1e6, "host time for each step"), \
    KEY(name, id, memory_passes, 100, "traffic of memory-bound operators, beside fully fused ones"), \
    KEY(name, id, attention_share, 10, "speed of its flash attention, beside the GPU's figure"), \
    KEY(name, id, score_bytes, 1000, "forward traffic for each score of unfused attention"), \
    KEY(name, id, logit_bytes, 1000, "traffic of the loss for each logit"), \
    KEY(name, id, optimizer_bytes, 1000, "traffic of the optimizer for each parameter"), \
    KEY(name, id, fp8_cast_bytes, 1000, "traffic for each value that is cast to fp8"), \
    KEY(name, id, tp_hidden_share, 1, "most of a collective that `tp` overlap hides"), \
    KEY(name, id, collective_wait_us, 1e6, "wait for the last rank at a collective inside a layer"), \
    KEY(name, id, logit_peak_bytes, 100, "memory for each logit while the loss runs"), \
    KEY(name, id, update_bytes, 100, "memory more for each weight while an unsharded optimizer runs"), \
    KEY(name, id, fragmented_share, 1, "memory held beyond what is allocated, below ZeRO-2"),
/* clang-format on */

const Field stack_fields[] = {STACKS(KEYS){0}};
