#include "comm/pair.h"
#include "target.h"

static void parse(const char *text, const char *const *names)
{
    g_autoptr(GError) error = NULL;
    NameFilter filter;
    bool is_read = name_filter_parse(text, names, "input", &filter, &error);
    check_outcome(is_read, error);
    g_assert(!is_read || filter.denied[COLLECTIVE_ALLTOALL] == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    parse(text ? text : "", algorithm_names);
    parse(text ? text : "", protocol_names);
    return 0;
}
