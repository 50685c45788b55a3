#include "base/json_stream.h"
#include "target.h"

static bool read_document(const uint8_t *data, size_t size, json_object **taken)
{
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(JsonStream) stream = json_stream_new(reader);
    g_autoptr(GError) error = NULL;
    if (taken)
        *taken = json_stream_take(stream);
    bool is_read = json_stream_finish(stream, &error);
    check_outcome(is_read, error);
    return is_read;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(json_object) value = NULL;
    bool is_skipped = read_document(data, size, NULL);
    bool is_taken = read_document(data, size, &value);
    g_assert(is_skipped || !is_taken);
    return 0;
}
