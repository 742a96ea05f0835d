/* How deep a GPU zone usually lies among others, by its kind. */
#ifndef GPUZONE_ANALYSIS_MODEL_GPU_RANK_H
#define GPUZONE_ANALYSIS_MODEL_GPU_RANK_H

#include "analysis/common.h"

/* In the usual order of nesting, outermost first. */
enum gpu_rank {
    RANK_SUBMIT,
    RANK_COMMAND_BUFFER,
    RANK_LABEL, /* placed by the program, so it may hold anything, of any submit */
    RANK_PASS,
    RANK_LEAF,
};

static inline enum gpu_rank gpu_rank_of(const char *kind)
{
    static const struct {
        const char *kind;
        enum gpu_rank rank;
    } ranks[] = {
        {"submit", RANK_SUBMIT}, {"command_buffer", RANK_COMMAND_BUFFER},
        {"label", RANK_LABEL},   {"zone", RANK_LABEL},
        {"pass", RANK_PASS},
    };
    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        if (strcmp(kind, ranks[i].kind) == 0)
            return ranks[i].rank;
    return RANK_LEAF;
}

#endif
