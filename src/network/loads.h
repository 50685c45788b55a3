/* What flows that run in step put on each pipe. They all end when the fullest pipe has drained. */
#pragma once

#include "network/router.h"

typedef struct Loads Loads;

/* It borrows the router. */
Loads *loads_new(const Router *router);
void loads_free(Loads *loads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loads, loads_free)

/* This and the searches take time for the pipes in use, and not for the whole network. */
void loads_clear(Loads *loads);

/* `bytes` may be any weight that is not negative. */
void loads_add(Loads *loads, const Path *path, double bytes);

void loads_add_to_pipe(Loads *loads, PipeId pipe, double bytes);

double loads_bytes(const Loads *loads, PipeId pipe);

/* The pipes that carry anything, in the order of their first use. */
uint32_t loads_used_count(const Loads *loads);
PipeId loads_used_pipe(const Loads *loads, uint32_t index);

/* All zero where nothing is carried. Of equal pipes it is the first that was used. */
typedef struct {
    PipeId pipe;
    double bytes;
    double drain_ns; /* its bytes over its rate */
} Bottleneck;

Bottleneck loads_bottleneck(const Loads *loads);
Bottleneck loads_tier_bottleneck(const Loads *loads, uint32_t tier);
