/* Reading what describes a SPIR-V module: its source file, specialization constants and workgroup
 * sizes. The code may be damaged, and need not be aligned. Any thread. */
#ifndef GPUZONE_GPU_SPIRV_H
#define GPUZONE_GPU_SPIRV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Holds no code, and is small. NULL stands for a module of which nothing is known. */
struct spirv_module;

/* NULL if the code is no SPIR-V, or memory is out. */
struct spirv_module *spirv_read(const void *code, size_t size);
void spirv_free(struct spirv_module *module);

/* The name of the source file without its folder, or NULL. It lasts as long as the module. */
const char *spirv_source_name(const struct spirv_module *module);

/* Whether `code` is `original`, but for any capabilities, extensions and execution modes that were
 * added to it. Programs add those to suit the device. */
bool spirv_is_copy(const void *code, size_t size, const void *original, size_t original_size);

/* What a program gives a specialization constant. Of two with one id, the later counts. */
struct spirv_value {
    uint32_t id;
    uint64_t bits; /* the program's bytes, followed by zeros */
};

enum spirv_type { SPIRV_UNSIGNED, SPIRV_SIGNED, SPIRV_FLOAT, SPIRV_BOOL };

struct spirv_constant {
    enum spirv_type type;
    uint32_t width;   /* in bits */
    const char *name; /* or NULL */
};

/* False if the module has no specialization constant with that id. */
bool spirv_find_constant(const struct spirv_module *module, uint32_t id,
                         struct spirv_constant *constant);

/* The stages that have workgroups. One name may stand for an entry point of each. */
enum spirv_stage { SPIRV_COMPUTE, SPIRV_TASK, SPIRV_MESH, SPIRV_OTHER_STAGE };

/* Gives zeros if the module does not settle the size. */
void spirv_workgroup_size(const struct spirv_module *module, const char *entry_point,
                          enum spirv_stage stage, const struct spirv_value *values, size_t count,
                          uint32_t size[3]);

#endif
