/* The loader layer: it speaks the loader's protocols, and leaves the rest to the engine. A loader
 * calls clInitLayer (version 1.0.0), or clInitLayerWithProperties and clDeinitLayer (1.0.1). */
#include "gpu/opencl/door.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

static cl_int answer(const void *bytes, size_t length, size_t size, void *value, size_t *size_out)
{
    if (value && size < length)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, bytes, length);
    if (size_out)
        *size_out = length;
    return CL_SUCCESS;
}

GPUZONE_EXPORT_ cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                                  void *param_value, size_t *param_value_size_ret)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    static const char name[] = "gpuzone";
    switch (param_name) {
    case CL_LAYER_API_VERSION:
        return answer(&version, sizeof version, param_value_size, param_value,
                      param_value_size_ret);
    case CL_LAYER_NAME:
        return answer(name, sizeof name, param_value_size, param_value, param_value_size_ret);
    default:
        return CL_INVALID_VALUE;
    }
}

static void keep_loaded(const void *address)
{
    Dl_info library;
    if (dladdr(address, &library) &&
        !dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        dlerror();
}

/* Programs unload the loader, but its table is kept for good and called until exit. The entries
 * point into the loader, whatever its name, and into any layers below us. */
static void keep_callable(const void *loader, const cl_icd_dispatch *table)
{
    void *entries[DISPATCH_ENTRIES];
    memcpy(entries, table, sizeof entries);
    keep_loaded(loader);
    for (size_t i = 0; i < DISPATCH_ENTRIES; i++)
        keep_loaded(entries[i]);
}

/* Ends the walk at either of two modules, with 1 for the first and -1 for the second. */
static int find_either(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    const Dl_info *both = context;
    return (strcmp(module->dlpi_name, both[0].dli_fname) == 0) -
           (strcmp(module->dlpi_name, both[1].dli_fname) == 0);
}

/* Modules are listed as they were loaded. If only this layer needs the library, that comes later.
 */
static bool program_uses_library(const void *own_address)
{
    Dl_info both[2];
    return dladdr((const void *)gpuzone_private_opencl_close, &both[0]) &&
           dladdr(own_address, &both[1]) && dl_iterate_phdr(find_either, both) > 0;
}

/* ocl-icd ends each item of OPENCL_LAYERS in place, so children inherit only the first. That must
 * not cost them the user's layer behind ours. What follows the item is known to be readable only
 * among the strings that the process started with, where it is otherwise a variable or the name of
 * the executable. */
static void rejoin_variable(void)
{
    static const char ours[] = "libgpuzone-opencl.so";
    char *value = getenv("OPENCL_LAYERS");
    char *end = value ? strchr(value, 0) : NULL;
    const uintptr_t rest = (uintptr_t)end + 1;
    if (rest > getauxval(AT_RANDOM) && rest < getauxval(AT_EXECFN) && value &&
        (size_t)(end - value) >= strlen(ours) && strcmp(end - strlen(ours), ours) == 0 && end[1] &&
        !strchr(end + 1, '='))
        *end = ':';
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
    rejoin_variable();
    gpuzone_private_opencl_hook(&table, program_uses_library(&table));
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
    /* None is defined yet, and an unknown one must be refused. */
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
