/* Model files and config.json. */
#include <math.h>

#include "model/shape_file.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(GError) error = NULL;
    ModelShape shape;
    bool is_read = shape_read(reader, NULL, &shape, &error);
    check_outcome(is_read, error);
    g_assert(!is_read || (isfinite(shape_parameters(&shape)) && shape_parameters(&shape) > 0));
    return 0;
}
