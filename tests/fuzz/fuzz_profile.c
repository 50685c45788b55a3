#include "profile/profile.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = profile_read(reader, size % 2, NULL, &error);
    check_outcome(profile != NULL, error);
    if (!profile)
        return 0;
    const ProfileFigures *figures = &profile->figures;
    g_assert(figures->idle_us >= 0 && figures->overlap_us >= 0 && figures->exposed_comm_us >= 0);
    g_assert(figures->exposed_comm_us <= figures->non_compute_us);
    int64_t classes_us = 0;
    for (KernelClass id = 0; id < KERNEL_CLASS_COUNT; id++)
        classes_us += figures->class_us[id];
    g_assert(classes_us == figures->compute_us);
    for (guint i = 0; i < profile->collectives->len; i++) {
        const ProfileCollective *call = &g_array_index(profile->collectives, ProfileCollective, i);
        g_assert(call->exposed_ns >= 0 && call->exposed_ns <= call->duration_ns);
        g_assert(call->step == PROFILE_NO_STEP || call->step < profile->steps->len);
        g_assert(call->bytes <= LIMIT_MESSAGE_BYTES);
    }
    return 0;
}
