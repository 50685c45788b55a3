#include "workload/role.h"

#include <glib.h>
#include <string.h>

/* The first match counts. */
static const struct {
    const char *name;
    bool is_prefix;
    Role role;
} roles[] = {
    {"embedding_layer", false, ROLE_EMBEDDING}, {"embedding_grads", false, ROLE_FIRST_ONCE},
    {"embedding_", true, ROLE_FIRST_STAGE},     {"norm", false, ROLE_FIRST_ONCE},
    {"final_column", false, ROLE_HEAD},         {"cross_entropy", true, ROLE_LOSS},
    {"layernorm", false, ROLE_NORM_SYNC},       {"grad_", true, ROLE_WEIGHT_SYNC},
    {"moe_grad_", true, ROLE_WEIGHT_SYNC},      {"optimizer", true, ROLE_OPTIMIZER},
};

bool name_starts_with(const char *name, const char *prefix)
{
    return g_ascii_strncasecmp(name, prefix, strlen(prefix)) == 0;
}

Role role_of(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        if (roles[i].is_prefix ? name_starts_with(name, roles[i].name)
                               : g_ascii_strcasecmp(name, roles[i].name) == 0)
            return roles[i].role;
    return ROLE_LAYER;
}

bool role_is_once_a_step(Role role)
{
    return role == ROLE_FIRST_ONCE || role == ROLE_LOSS || role == ROLE_NORM_SYNC ||
           role == ROLE_WEIGHT_SYNC || role == ROLE_OPTIMIZER;
}

bool role_is_on_first_stage(Role role)
{
    return role == ROLE_EMBEDDING || role == ROLE_FIRST_STAGE || role == ROLE_FIRST_ONCE;
}

bool role_is_on_last_stage(Role role)
{
    return role == ROLE_HEAD || role == ROLE_LOSS;
}

static size_t stem_length(const char *name)
{
    size_t length = strlen(name);
    while (length > 0 && g_ascii_isdigit(name[length - 1]))
        length--;
    return length;
}

bool names_share_stem(const char *a, const char *b)
{
    size_t length = stem_length(a);
    return length == stem_length(b) && g_ascii_strncasecmp(a, b, length) == 0;
}
