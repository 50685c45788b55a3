/* The first line is a file's name, from which the prefix is read; the rest is its workload. */
#include <math.h>
#include <string.h>

#include "simai/estimate.h"
#include "simai/prefix.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = size > 0 ? memchr(data, '\n', size) : NULL;
    if (!end)
        return 0;
    size_t name_size = (size_t)(end - data);
    g_autofree char *name = g_strndup((const char *)data, name_size);
    g_autoptr(GError) error = NULL;
    SimaiSetup setup;
    bool is_set = simai_setup_cluster(&(SimaiOptions){0}, NULL, &setup, &error);
    g_assert(is_set);
    g_free(simai_default_prefix(name, &setup));

    g_autoptr(TextReader) reader = text_reader_new("input", end, size - name_size);
    g_autoptr(WorkloadFile) file = workload_file_read(reader, NULL, &error);
    g_autoptr(SimaiEstimate) estimate = file && simai_setup_layout(file, NULL, &setup, &error)
                                            ? simai_estimate_new(file, &setup, NULL, NULL, &error)
                                            : NULL;
    check_outcome(estimate != NULL, error);
    g_assert(!estimate || (isfinite(estimate->total_ns) && estimate->total_ns >= 0));
    return 0;
}
