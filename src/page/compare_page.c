#include "page/compare_page.h"

#include "page/page.h"

void compare_page_write(FILE *out, json_object *summary)
{
    static const struct {
        const char *key;
        size_t most;
    } lists[] = {{"runs", 10000},  {"collectives", 4000}, {"late", 500},    {"traces", 1024},
                 {"layers", 1000}, {"ports", 1024},       {"sources", 200}, {"hangs", 200}};
    g_autoptr(json_object) document = NULL;
    json_object_deep_copy(summary, &document, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        page_keep_first(document, lists[i].key, lists[i].most);
    page_keep_first(json_object_object_get(document, "summary"), "suites", 200);
    page_write(out, "compare", document);
}
