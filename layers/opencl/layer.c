/* The loader layer: it speaks the loader's protocols, and leaves the rest to the engine. A loader
 * calls clInitLayer (version 1.0.0), or clInitLayerWithProperties and clDeinitLayer (1.0.1). */
#include "os/layer.h"
#include "gpu/opencl/layer_interface.h"

GPUZONE_EXPORT_ cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                                  void *param_value, size_t *param_value_size_ret)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    static const char name[] = "gpuzone";
    switch (param_name) {
    case CL_LAYER_API_VERSION:
        return info_answer(&version, sizeof version, param_value_size, param_value,
                           param_value_size_ret);
    case CL_LAYER_NAME:
        return info_answer(name, sizeof name, param_value_size, param_value, param_value_size_ret);
    default:
        return CL_INVALID_VALUE;
    }
}

/* Programs unload the loader, but its table is kept for good and called until exit. The entries
 * point into the loader, whatever its name, and into any layers below us. */
static void keep_callable(const void *loader, const cl_icd_dispatch *table)
{
    void *entries[DISPATCH_ENTRIES];
    memcpy(entries, table, sizeof entries);
    os_library_keep_loaded(loader);
    for (size_t i = 0; i < DISPATCH_ENTRIES; i++)
        os_library_keep_loaded(entries[i]);
}

/* The loader may be older or newer than our headers, so only the entries of both are touched. */
static cl_int init(const void *loader, cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    static cl_icd_dispatch table;
    if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret)
        return CL_INVALID_VALUE;
    cl_uint count = num_entries < DISPATCH_ENTRIES ? num_entries : DISPATCH_ENTRIES;
    memset(&table, 0, sizeof table);
    memcpy(&table, target_dispatch, count * sizeof(void *));
    keep_callable(loader, &table);
    /* ocl-icd ends each item of the variable in place, so children would inherit only the first,
     * and lose a layer of the user's behind ours. */
    os_variable_rejoin("OPENCL_LAYERS", "libgpuzone-opencl.so");
    /* If only this layer needs libgpuzone, that was loaded after it. */
    gpuzone_private_opencl_hook(
        &table, os_library_precedes((const void *)gpuzone_private_opencl_close, &table));
    *num_entries_ret = count;
    *layer_dispatch_ret = &table;
    return CL_SUCCESS;
}

GPUZONE_EXPORT_ cl_int CL_API_CALL clInitLayer(cl_uint num_entries,
                                               const cl_icd_dispatch *target_dispatch,
                                               cl_uint *num_entries_ret,
                                               const cl_icd_dispatch **layer_dispatch_ret)
{
    return init(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret,
                layer_dispatch_ret);
}

GPUZONE_EXPORT_ cl_int CL_API_CALL clInitLayerWithProperties(
    cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
    const cl_icd_dispatch **layer_dispatch_ret, const cl_properties *properties)
{
    /* No property is defined yet, and an unknown one must be refused. */
    if (properties && *properties)
        return CL_INVALID_PROPERTY;
    return init(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret,
                layer_dispatch_ret);
}

GPUZONE_EXPORT_ cl_int CL_API_CALL clDeinitLayer(void)
{
    gpuzone_private_opencl_close();
    return CL_SUCCESS;
}
