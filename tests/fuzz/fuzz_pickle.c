/* A pickle, as far as the hangs that it shows. */
#include "measure/join/join.h"
#include "measure/readers/readers.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const MeasureHints hints = {.ranks_per_node = 8};
    g_autoptr(ByteSource) source = byte_source_new("input", data, size);
    g_autoptr(Measurements) measurements = measurements_new();
    g_autoptr(GError) error = NULL;
    bool is_read = readers_read_pickle(source, &hints, NULL, measurements, &error);
    check_outcome(is_read, error);
    /* Only a dump with a rank in its name has a place in its groups. */
    g_autoptr(ByteSource) ranked = byte_source_new("rank_0", data, size);
    if (is_read && readers_read_pickle(ranked, &hints, NULL, measurements, NULL))
        measurements_join(measurements, &hints, NULL, NULL);
    return 0;
}
