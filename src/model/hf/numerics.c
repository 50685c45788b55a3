#include "model/hf/numerics.h"

#include <string.h>

#define LARGEST 1e15

/* At the first of these JSON pointers that has one. */
static double number_at(json_object *config, const char *const *pointers)
{
    for (; *pointers; pointers++) {
        json_object *value = NULL;
        if (json_pointer_get(config, *pointers, &value) != 0)
            continue;
        double number = json_object_get_double(value);
        if (number > 0 && number < LARGEST)
            return number;
    }
    return 0;
}

static const char *text_at(json_object *config, const char *key)
{
    return json_object_get_string(json_object_object_get(config, key));
}

static Activation activation_of(json_object *config)
{
    static const char *const keys[] = {"hidden_activation", "hidden_act", "mlp_hidden_act",
                                       "activation_function"};
    /* Its class ignores hidden_act. */
    if (g_strcmp0(text_at(config, "model_type"), "gpt_oss") == 0)
        return ACTIVATION_OFFSET_GELU;
    const char *name = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(keys) && !name; i++)
        name = text_at(config, keys[i]);
    return !name                        ? ACTIVATION_UNKNOWN
           : strstr(name, "gelu")       ? ACTIVATION_GELU
           : g_str_equal(name, "relu2") ? ACTIVATION_SQUARED_RELU
           : g_str_equal(name, "silu")  ? ACTIVATION_SILU
                                        : ACTIVATION_UNKNOWN;
}

Numerics hf_numerics_of(json_object *config)
{
    static const char *const bases[] = {"/rope_theta", "/rope_parameters/rope_theta",
                                        "/rotary_emb_base", NULL};
    static const char *const epsilons[] = {"/rms_norm_eps", "/layer_norm_epsilon",
                                           "/layer_norm_eps", "/norm_eps", NULL};
    static const char *const losses[] = {"/router_aux_loss_coef", "/aux_loss_alpha", NULL};
    static const char *const limits[] = {"/swiglu_limit", NULL};
    return (Numerics){number_at(config, bases), number_at(config, epsilons),
                      number_at(config, losses), number_at(config, limits), activation_of(config)};
}
