/* Stands in for spirv.c in a build without the SPIR-V headers: nothing is known of any module. */
#include "gpu/spirv.h"

struct spirv_module *spirv_read(const void *code, size_t size)
{
    (void)code, (void)size;
    return NULL;
}

void spirv_free(struct spirv_module *module)
{
    (void)module;
}

const char *spirv_source_name(const struct spirv_module *module)
{
    (void)module;
    return NULL;
}

bool spirv_is_copy(const void *code, size_t size, const void *original, size_t original_size)
{
    (void)code, (void)size, (void)original, (void)original_size;
    return false;
}

bool spirv_find_constant(const struct spirv_module *module, uint32_t id,
                         struct spirv_constant *constant)
{
    (void)module, (void)id, (void)constant;
    return false;
}

void spirv_workgroup_size(const struct spirv_module *module, const char *entry_point,
                          enum spirv_stage stage, const struct spirv_value *values, size_t count,
                          uint32_t size[3])
{
    (void)module, (void)entry_point, (void)stage, (void)values, (void)count;
    size[0] = size[1] = size[2] = 0;
}
