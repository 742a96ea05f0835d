/* Puts the engine's hooks in the layer's table. */
#include "gpu/opencl/layer_interface.h"

#include "cpu/settings.h"
#include "gpu/engine.h"
#include "gpu/opencl/builds.h"
#include "gpu/opencl/collector.h"
#include "gpu/opencl/extensions.h"
#include "gpu/opencl/kernels.h"
#include "gpu/opencl/profiling.h"
#include "gpu/opencl/programs.h"
#include "gpu/opencl/waits.h"
#include "gpu/opencl/work_hooks.h"

void gpuzone_private_opencl_hook(cl_icd_dispatch *table, bool program_uses_library)
{
    /* Each copy of the layer has a table of its own, and the first to come does the work. */
    static cl_icd_dispatch *_Atomic first;
    cl_icd_dispatch *known = NULL;
    if (!(settings.start_at_load || program_uses_library) ||
        !gpuzone_private_layer_is_on(GPU_API_OPENCL) ||
        (!atomic_compare_exchange_strong(&first, &known, table) && known != table) ||
        !driver_use_layer(table))
        return;
    hook_extensions(table);
    hook_queues(table);
    hook_waits(table);
    hook_work(table);
    if (driver.clGetProgramInfo && driver.clGetProgramBuildInfo &&
        driver.clGetKernelWorkGroupInfo) {
        hook_programs(table);
        hook_builds(table);
        hook_kernels(table);
    }
}

void gpuzone_private_opencl_close(void)
{
    collector_finish();
    driver_close();
}
