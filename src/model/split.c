#include "model/split.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "base/names.h"
#include "base/number.h"
#include "workload/workload.h"

/* The embedding and the head may each take a layer's place. */
enum { END_PLACES = 2 };

static bool ends_take_places(uint32_t layers, uint64_t positions)
{
    return layers % positions != 0 && (layers + END_PLACES) % positions == 0;
}

static bool chunks_from_their_size(Training *training, GError **error)
{
    uint32_t layers = training->shape.layers;
    uint64_t round = (uint64_t)training->layout.pp * training->recipe.layers_per_chunk;
    uint32_t places = layers + (ends_take_places(layers, round) ? END_PLACES : 0);
    if (places % round != 0 || (training->chunks > 0 && training->chunks != places / round))
        return fail(error, ERROR_INPUT,
                    "%u layers do not make %s of %u on %u stages; expected --vpp alone", layers,
                    training->chunks ? "that many chunks" : "whole chunks",
                    training->recipe.layers_per_chunk, training->layout.pp);
    training->chunks = (uint32_t)(places / round);
    return true;
}

static bool split_by_rule(Training *training, GError **error)
{
    uint32_t layers = training->shape.layers;
    uint32_t positions = training_positions(training);
    bool has_end_places = ends_take_places(layers, positions);
    if (positions > layers && !has_end_places)
        return fail(error, ERROR_INPUT,
                    "%u layers cannot fill %u stages x %u chunk%s; expected --pp x --vpp of at "
                    "most %u",
                    layers, training->layout.pp, training->chunks, plural(training->chunks),
                    layers);
    for (uint32_t i = 0; i < positions; i++)
        training->split[i] =
            has_end_places ? (layers + END_PLACES) / positions - (i == 0) - (i + 1 == positions)
                           : workload_even_share(layers, positions, i);
    return true;
}

static bool split_as_listed(Training *training, GStrv items, GError **error)
{
    uint32_t count = g_strv_length(items);
    uint32_t stages = training->layout.pp;
    if (count != stages && count != training_positions(training))
        return fail(
            error, ERROR_INPUT,
            "--layer-split lists %u count%s; expected one for each of the %u stages, or for "
            "each of their chunks",
            count, plural(count), stages);
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t layers = 0;
        NumberStatus status = number_parse_whole(g_strstrip(items[i]), UINT16_MAX, &layers);
        if (status != NUMBER_OK)
            return fail(error, ERROR_USAGE,
                        "--layer-split: '%s' %s; expected counts such as 7,8,8,7, or even, or time",
                        items[i], number_problem(status));
        total += layers;
        uint32_t parts = count == stages ? training->chunks : 1;
        for (uint32_t chunk = 0; chunk < parts; chunk++)
            training->split[parts > 1 ? training_position(training, i, chunk) : i] =
                workload_even_share((uint32_t)layers, parts, chunk);
    }
    if (total != training->shape.layers)
        return fail(error, ERROR_INPUT,
                    "--layer-split adds up to %" PRIu64 "; expected the %u layers", total,
                    training->shape.layers);
    return true;
}

static bool split_is_named(const char *layer_split)
{
    return names_match(layer_split, SPLIT_EVEN) || names_match(layer_split, SPLIT_BY_TIME);
}

void split_assume_usual(Recipe *recipe, const ModelShape *shape, uint64_t positions)
{
    if (!recipe->layer_split && training_has_unlike_layers(shape, recipe) && positions > 1 &&
        shape->layers % positions == 0)
        recipe->layer_split = g_strdup(SPLIT_EVEN);
}

bool split_goes_by_time(const Training *training)
{
    const char *asked = training->recipe.layer_split;
    if (training->layout.pp == 1)
        return false;
    return asked ? names_match(asked, SPLIT_BY_TIME)
                 : training_has_unlike_layers(&training->shape, &training->recipe) &&
                       training->recipe.layers_per_chunk == 0;
}

bool split_is_even(const Training *training)
{
    bool is_even = true;
    for (uint32_t i = 0; i < training_positions(training); i++)
        is_even &= training->split[i] == training->split[0];
    return is_even;
}

char *split_format(const Training *training)
{
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < training_positions(training); i++)
        g_string_append_printf(text, "%s%u", i > 0 ? "," : "", training->split[i]);
    return g_string_free(text, FALSE);
}

bool split_settle(Training *training, GError **error)
{
    const Recipe *recipe = &training->recipe;
    uint32_t stages = training->layout.pp;
    g_auto(GStrv) items = recipe->layer_split && !split_is_named(recipe->layer_split)
                              ? g_strsplit(recipe->layer_split, ",", -1)
                              : NULL;
    /* One stage ends up with one chunk whatever their size, and settling again must keep that. */
    bool is_whole = stages == 1 && training->chunks == 1;
    if (recipe->layers_per_chunk > 0 && !is_whole && !chunks_from_their_size(training, error))
        return false;
    if (training->chunks == 0 && training->is_folded)
        training->chunks = 2;
    if (training->chunks == 0)
        training->chunks = items ? CLAMP(g_strv_length(items) / stages, 1, LIMIT_CHUNKS) : 1;
    if (stages == 1 && training->chunks > 1 && !items && !training->is_folded) {

        training->chunks = 1;
    }
    training->split = g_new0(uint32_t, training_positions(training));
    return items ? split_as_listed(training, items, error) : split_by_rule(training, error);
}
