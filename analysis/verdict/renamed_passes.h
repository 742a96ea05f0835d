/* A pass without a name is called after its main shader, which can change with what is in view.
 * This finds a frame's passes again in the frames that it is compared with, so that a new name is
 * not taken for new work. */
#ifndef GPUZONE_ANALYSIS_VERDICT_RENAMED_PASSES_H
#define GPUZONE_ANALYSIS_VERDICT_RENAMED_PASSES_H

#include "analysis/model/gpu_time.h"

/* A frame's passes with made-up names. Starts as zeros; map_clear() it. */
typedef struct map pass_names;

/* Takes any zone's name. */
void pass_names_add(pass_names *passes, const struct gpu_name *name);

/* Pairs each name that only `other` has with one of the same size and formats that only `judged`
 * has, in the order of their first passes. */
void pass_names_match(pass_names *other, const pass_names *judged);

/* The name that it was paired with, or else itself. */
const struct gpu_name *pass_names_resolve(const pass_names *passes, const struct gpu_name *name);

#endif
