/* See cpu/definitions.h. */
#ifndef GPUZONE_CPU_KEYED_RECORDS_H
#define GPUZONE_CPU_KEYED_RECORDS_H

#include "cpu/definitions.h"
#include "cpu/stream.h"

#endif
