/* What is kept of SPIR-V that a program gives, which it may free at once. Any thread. */
#ifndef GPUZONE_GPU_VULKAN_SHADERS_CODE_H
#define GPUZONE_GPU_VULKAN_SHADERS_CODE_H

#include "gpu/spirv.h"
#include "gpu/vulkan/device/device.h"

struct code {
    uint64_t hash;
    struct spirv_module *summary;   /* or NULL */
    const struct name_entry *array; /* the exported array that it came from, or NULL */
    uint32_t spirv;                 /* from code_keep(), or 0 */
    atomic_uint users;
};

/* `caller` is where the hook returns to. NULL if out of memory, which is counted. */
struct code *code_read(struct device *device, const void *spirv, size_t size, const void *caller);

/* Takes NULL too. */
void code_release(struct code *code);

/* Keeps the code for good, so that a pipeline that is made from the identifier has the same id as
 * one made from the code. Takes NULL too. */
void code_note_identifier(struct code *code, const VkShaderModuleIdentifierEXT *identifier);

/* `hash` is hash_bytes() of the identifier. NULL if it came from another run. */
const struct code *code_of_identifier(uint64_t hash);

#endif
