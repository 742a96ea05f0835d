/* base/map.h, with failures reported. */
#ifndef GPUZONE_TRACE_MAP_H
#define GPUZONE_TRACE_MAP_H

#include "base/map.h"
#include "trace/report.h"

static inline void *map_checked(struct report *report, void *value)
{
    check_memory(report, value);
    return value;
}
#define map_get(map, owner, number, size, report) \
    map_checked(report, map_get(map, owner, number, size))

#endif
