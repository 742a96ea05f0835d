/* All of the recorder's headers of os/. */
#ifndef GPUZONE_OS_SHARED_H
#define GPUZONE_OS_SHARED_H

#include "os/os.h"

#endif
