#include "measure/readers/document.h"

#include <string.h>

#include "base/json_text.h"

bool document_mentions(const char *start, const char *const *texts)
{
    start += strspn(start, " \t\n");
    if (!json_text_starts_object(start + (*start == '[')))
        return false;
    for (; *texts; texts++)
        if (strstr(start, *texts))
            return true;
    return false;
}

bool document_finish(JsonStream *stream, const Reading *reading, guint records, GError **error)
{
    if (records == 0 || !json_stream_is_cut_off(stream))
        return json_stream_finish(stream, error);
    notes_add(reading->notes, "%s is cut off; the %u record%s before the cut %s used",
              reading->place.source, records, plural(records), records == 1 ? "is" : "are");
    return true;
}
