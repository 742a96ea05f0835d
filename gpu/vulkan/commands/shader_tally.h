/* How often a pass has used each shader. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_SHADER_TALLY_H
#define GPUZONE_GPU_VULKAN_COMMANDS_SHADER_TALLY_H

#include "gpu/vulkan/shaders/lookup.h"

struct tally_slot {
    struct used_shader used;
    uint32_t uses;
    uint32_t order; /* of its first use */
    uint64_t round; /* the slot is empty unless this is the tally's */
};

/* Starts as zero, and needs a tally_clear() before use. free() its slots. */
struct use_tally {
    struct tally_slot *slots; /* a hash table, which is at most half full */
    uint32_t capacity;
    uint32_t count;
    uint32_t next_order;
    uint64_t round;
    struct tally_slot main; /* the most used, and of those the first */
    bool has_unknown;       /* a shader that we cannot tell was used too */
};

static inline void tally_clear(struct use_tally *tally)
{
    *tally = (struct use_tally){tally->slots, tally->capacity, .round = tally->round + 1};
}

/* With no uses, the shader is counted, but is the main one only if it stays alone. */
void tally_add(struct use_tally *tally, struct used_shader used, uint32_t uses);

void tally_merge(struct use_tally *tally, const struct use_tally *from);

#endif
