/* See cpu/writer/writer.h. */
#ifndef GPUZONE_CPU_FLIGHT_SNAPSHOT_H
#define GPUZONE_CPU_FLIGHT_SNAPSHOT_H

#include "cpu/writer/writer.h"

#endif
