/* Model files and config.json. */
#include <math.h>

#include "model/census.h"
#include "model/shape_file.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(GError) error = NULL;
    ModelShape shape;
    bool is_read = shape_read(reader, NULL, &shape, &error);
    check_outcome(is_read, error);
    g_assert(!is_read || (isfinite(census_of(&shape, NULL).parameters) &&
                          census_of(&shape, NULL).parameters > 0));
    return 0;
}
