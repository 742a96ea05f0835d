/* The values that a program gives a SPIR-V module's specialization constants. */
#ifndef GPUZONE_GPU_SPECIALIZATION_H
#define GPUZONE_GPU_SPECIALIZATION_H

#include "gpu/short_text.h"
#include "gpu/spirv.h"

/* Adds the values to `text` in the order of their ids, as in "TILE=16, 3=true", and returns their
 * hash, which is 0 for none. Values that the module has no constant for are left out of both. */
uint64_t specialization_describe(const struct spirv_module *module,
                                 const struct spirv_value *values, size_t count,
                                 struct short_text *text);

#endif
