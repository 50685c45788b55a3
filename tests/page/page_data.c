#include "page/page_data.h"

#include "page/page.h"
#include "support/program.h"

json_object *page_data_read(const char *path)
{
    g_autofree char *page = read_text(path);
    expect(strlen(page) <= PAGE_MOST_BYTES);
    expect_contains(page, "content=\"default-src 'none'; ");
    return shell_json("sed -n 's|^<script id=\"data\"[^>]*>\\([^<]*\\)</script>$|\\1|p' %s", path);
}
