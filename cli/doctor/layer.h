/* Whether an API's layer is there, can be loaded, and is loaded by the API's loader. */
#ifndef GPUZONE_CLI_DOCTOR_LAYER_H
#define GPUZONE_CLI_DOCTOR_LAYER_H

#include "cli/doctor/doctor.h"

/* The library of this installation's layer; or NULL, with a problem added. */
const char *layer_check_files(struct doctor *doctor, enum gpu_api api);

/* Judges the answer of a job that was run as under `record`. Returns whether a layer was loaded. */
bool layer_check_loaded(struct doctor *doctor, enum gpu_api api, const char *library,
                        const struct job_answer *answer);

/* Whether GPUZONE=1 is enough for a Vulkan program. */
void layer_check_search_path(struct doctor *doctor);

#endif
