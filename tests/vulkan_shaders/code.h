/* The tests' SPIR-V. CMakeLists.txt says how each was compiled. */
#ifndef GPUZONE_TESTS_VULKAN_SHADERS_CODE_H
#define GPUZONE_TESTS_VULKAN_SHADERS_CODE_H

#include <stddef.h>
#include <stdint.h>

struct spirv {
    const uint32_t *words;
    size_t size; /* in bytes */
};

/* clang-format off */
#define ALL_CODE(X) \
    X(plain) X(with_entry_point) X(with_source) X(with_debug_info) X(exported) X(heavy) \
    X(sized_by_built_in) X(sized_by_ids) X(vertex) X(vertex_with_source) X(fragment) \
    X(fragment_with_source) X(mesh) X(ray_generation) X(miss) X(exported_again) X(in_namespace)
/* clang-format on */

#define DECLARE_CODE(name) extern const struct spirv code_##name;
ALL_CODE(DECLARE_CODE)

#endif
