/* Launch files: scripts, flags, YAML, JSON and TOML. */
#include "launch/launch.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(Notes) notes = notes_new();
    g_autoptr(GError) error = NULL;
    g_auto(Launch) launch = {0};
    /* An error may stand in a file that the input names, so its place is not checked. */
    bool is_read = launch_load(reader, NULL, notes, &launch, &error);
    g_assert(is_read == (error == NULL));
    return 0;
}
