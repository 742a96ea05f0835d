/* OpenCL's declarations, of every version: a traced program may use any. */
#ifndef GPUZONE_GPU_OPENCL_API_H
#define GPUZONE_GPU_OPENCL_API_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#include <CL/cl_layer.h>
#include <string.h>

/* Version 1.0.1 of the layers' protocol, which older headers lack. */
#ifndef CL_LAYER_PROPERTIES_LIST_END
cl_int CL_API_CALL clInitLayerWithProperties(cl_uint num_entries,
                                             const cl_icd_dispatch *target_dispatch,
                                             cl_uint *num_entries_ret,
                                             const cl_icd_dispatch **layer_dispatch_ret,
                                             const cl_properties *properties);
cl_int CL_API_CALL clDeinitLayer(void);
#endif

#define DISPATCH_ENTRIES ((cl_uint)(sizeof(cl_icd_dispatch) / sizeof(void *)))

/* Answers a clGet...Info() question with those bytes. */
static inline cl_int info_answer(const void *bytes, size_t length, size_t size, void *value,
                                 size_t *size_out)
{
    if (value && size < length)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, bytes, length);
    if (size_out)
        *size_out = length;
    return CL_SUCCESS;
}

#endif
