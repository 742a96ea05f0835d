/* The entry points of a mock layer. */
#include "tests/opencl/mock_layer.h"

#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

const cl_icd_dispatch *next;

bool variable_contains(const char *variable, const char *word)
{
    const char *words = getenv(variable);
    return words && strstr(words, word);
}

cl_int answer_text(const char *text, size_t size, void *value, size_t *size_out)
{
    size_t length = strlen(text) + 1;
    if (size_out)
        *size_out = length;
    if (value && size >= length)
        memcpy(value, text, length);
    return value && size < length ? CL_INVALID_VALUE : CL_SUCCESS;
}

EXPORT cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret)
{
    (void)param_value_size_ret;
    if (param_name != CL_LAYER_API_VERSION || param_value_size < sizeof(cl_layer_api_version))
        return CL_INVALID_VALUE;
    *(cl_layer_api_version *)param_value = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

static cl_int init(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                   const cl_icd_dispatch **table)
{
    if (count < DISPATCH_ENTRIES)
        abort();
    next = target;
    *count_out = DISPATCH_ENTRIES;
    *table = mock_start();
    return CL_SUCCESS;
}

EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                          cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    return init(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

EXPORT cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                        cl_uint *num_entries_ret,
                                        const cl_icd_dispatch **layer_dispatch_ret,
                                        const cl_properties *properties)
{
    (void)properties;
    return init(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}
