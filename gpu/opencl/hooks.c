/* The layer's door. */
#include "gpu/opencl/hooks.h"

#include "gpu/engine.h"
#include "gpu/opencl/collector.h"
#include "gpu/opencl/door.h"

void gpuzone_private_opencl_hook(cl_icd_dispatch *table)
{
    if (!gpuzone_private_layer_is_on(GPU_API_OPENCL) || !driver_use_layer(table))
        return;
    hook_extensions(table);
    hook_kernels(table);
    hook_queues(table);
    hook_transfers(table);
    hook_waits(table);
}

void gpuzone_private_opencl_close(void)
{
    opencl_finish();
    driver_close();
}
