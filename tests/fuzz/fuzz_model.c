/* Model files and config.json. */
#include <math.h>

#include "launch/megatron/write_model.h"
#include "model/census.h"
#include "model/shape_file.h"
#include "target.h"

static void check_shape(const ModelShape *shape)
{
    g_autofree Training *training = g_new0(Training, 1);
    training->shape = *shape;
    training->recipe = (Recipe){.seq = 64, .mtp_layers = 1};
    Census census = census_of(shape, &training->recipe);
    g_assert(isfinite(census.flops_per_token) && isfinite(census.parameters) &&
             census.parameters > 0);
    g_autoptr(GString) arguments = g_string_new(NULL);
    if (!megatron_model_objection(training))
        megatron_add_model(arguments, training);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(GError) error = NULL;
    ModelShape shape;
    bool is_read = shape_read(reader, NULL, &shape, &error);
    check_outcome(is_read, error);
    if (is_read)
        check_shape(&shape);
    return 0;
}
