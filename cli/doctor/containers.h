/* Flatpak and Steam's container. Each has its own /usr, and shares few of the host's folders. */
#ifndef GPUZONE_CLI_DOCTOR_CONTAINERS_H
#define GPUZONE_CLI_DOCTOR_CONTAINERS_H

#include "cli/doctor/doctor.h"

enum container { CONTAINER_NONE, CONTAINER_FLATPAK, CONTAINER_STEAM };

enum container container_around_us(void);
/* The container that the program at this path starts, or is started in by its launcher. */
enum container container_of_program(const char *path);

/* Adds the finding that the container hides the layers, with a remedy. `text` says how that is
 * known. */
void container_explain(enum container container, enum severity severity, const char *text);

#endif
