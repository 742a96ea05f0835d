/* See cpu/recording.h and cpu/hooks.h. */
#ifndef GPUZONE_CPU_SESSION_H
#define GPUZONE_CPU_SESSION_H

#include "cpu/hooks.h"
#include "cpu/recording.h"
#include "os/os.h"

#endif
