#include <math.h>

#include "model/documents.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { SEQ = 4096 };
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(GError) error = NULL;
    Documents documents;
    bool is_read = documents_read(reader, SEQ, &documents, &error);
    check_outcome(is_read, error);
    g_assert(!is_read ||
             (documents.tokens >= 1 && documents.tokens <= SEQ && isfinite(documents.spread)));
    return 0;
}
