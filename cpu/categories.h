/* Categories. Each one's flag says "switched on, and recording", so an event tests nothing else. */
#ifndef GPUZONE_CPU_CATEGORIES_H
#define GPUZONE_CPU_CATEGORIES_H

#include <stdbool.h>

/* With the definitions' lock: a recording has begun or ended. */
void categories_follow(bool recording);

/* Without that lock: the recording has ended early, as after a failed write. */
void categories_switch_off(void);

#endif
