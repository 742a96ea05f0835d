/* The stages that run together as one shader, whether a pipeline or shader objects hold them. Any
 * thread. */
#ifndef GPUZONE_GPU_VULKAN_SHADERS_STAGE_SETS_H
#define GPUZONE_GPU_VULKAN_SHADERS_STAGE_SETS_H

#include "gpu/shaders.h"
#include "gpu/short_text.h"

#include <vulkan/vulkan_core.h>

/* What a shader is called after if the program has not named it. Later kinds are better. */
struct hint {
    enum { HINT_NONE, HINT_ARRAY, HINT_ENTRY_POINT, HINT_SOURCE_FILE, HINT_GIVEN } kind;
    const char *text; /* NULL for none */
};

/* One entry point, specialized. Its texts last for good. */
struct stage {
    uint64_t hash;
    uint64_t code_hash;
    VkShaderStageFlagBits bit;
    uint32_t spirv; /* from code_keep(), or 0 */
    uint32_t workgroup_size[3];
    struct hint hint;
    const char *entry_point;
    const char *specialization; /* or NULL */
    struct module *module;      /* or NULL; valid only in the call that makes the stage */
};

enum set_kind { SET_PIPELINE, SET_LIBRARY, SET_SHADER_OBJECTS };

/* It lasts for good, and equal stages share it. */
struct stage_set {
    struct shader *shader;
    atomic_uint captured;  /* see capture.c */
    atomic_uint renames;   /* see shader_objects.c */
    size_t count;          /* but for a library, only the first of very many */
    struct stage stages[]; /* in the order of execution; read hints through stage_set_copy() */
};

/* A set's hash is the sum of its stages', so neither their order nor their split into libraries
 * matters. Takes no lock, so call it only after a stage_set_get(). NULL if there is no such set,
 * and for a library. */
struct stage_set *stage_set_find(uint64_t hash);

/* Finds the set or adds it, and sorts `stages` into its order. NULL if there are no stages, or if
 * memory is out, which is counted. */
struct stage_set *stage_set_get(enum set_kind kind, struct stage *stages, size_t count);

/* Tells a set the name that the program gave the module of one of its stages. */
void stage_set_name_stage(struct stage_set *set, size_t index, const char *name);

/* Copies a library's stages, for a pipeline that links it. `name` is the library's own, or NULL. */
void stage_set_copy(const struct stage_set *set, const char *name, struct stage *stages);

/* Adds the names of the stages with those bits. */
void stage_names_add(struct short_text *text, const char *separator, VkShaderStageFlags bits);

#endif
