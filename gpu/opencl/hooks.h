/* The layer's hooks, a file to each family. */
#ifndef GPUZONE_GPU_OPENCL_HOOKS_H
#define GPUZONE_GPU_OPENCL_HOOKS_H

#include "gpu/opencl/driver.h"

/* Puts hook_NAME in the table, unless the loader lacks that function. */
#define HOOK(table, name)                 \
    do {                                  \
        if ((table)->name && driver.name) \
            (table)->name = hook_##name;  \
    } while (0)

void hook_extensions(cl_icd_dispatch *table);
void hook_kernels(cl_icd_dispatch *table);
void hook_queues(cl_icd_dispatch *table);
void hook_transfers(cl_icd_dispatch *table);
void hook_waits(cl_icd_dispatch *table);

/* Whether the program has looked up a function whose work we do not time from start to end. */
bool extensions_hide_work(void);

#endif
