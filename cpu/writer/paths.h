/* See cpu/writer/outlet.h. */
#ifndef GPUZONE_CPU_WRITER_PATHS_H
#define GPUZONE_CPU_WRITER_PATHS_H

#include "cpu/writer/outlet.h"

#endif
