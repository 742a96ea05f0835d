/* See cpu/thread_life.h. */
#ifndef GPUZONE_CPU_THREAD_AREA_H
#define GPUZONE_CPU_THREAD_AREA_H

#include "cpu/thread_life.h"
#include "os/os.h"

#endif
