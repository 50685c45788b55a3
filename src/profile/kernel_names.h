/* What a kernel does, as far as its name tells. */
#pragma once

#include <glib.h>

#include "workload/kernel_class.h"

typedef enum {
    KERNEL_ROLE_COMPUTE,
    KERNEL_ROLE_NCCL,
    KERNEL_ROLE_TRANSFER, /* communication by another library, whose kernels carry no size or group
                           */
    KERNEL_ROLE_MEMCPY,
} KernelRole;

typedef struct {
    KernelRole role;
    KernelClass class; /* of compute */
} KernelSort;

/* A trace repeats a few hundred names, so each is sorted once and then looked up. */
typedef struct KernelNames KernelNames;

KernelNames *kernel_names_new(void);
void kernel_names_free(KernelNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelNames, kernel_names_free)

KernelSort kernel_names_sort(KernelNames *names, const char *name);
