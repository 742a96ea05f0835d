/* The event that tells of a GPU's state. trace/events.h explains the list of fields. */
#ifndef GPUZONE_TRACE_EVENT_GPU_STATE_H
#define GPUZONE_TRACE_EVENT_GPU_STATE_H

#include "trace/event_context.h"

#include <math.h>
#include <string.h>

/* clang-format off */

/* VARYING and LIMIT(member, label, unit). The member is also the key in JSON Lines, and the field
 * of the record. A share is from 0 to 1, and "own" means the event's process. */
#define TRACE_GPU_QUANTITIES(VARYING, LIMIT) \
    VARYING(clock_mhz, "clock", "MHz") \
    LIMIT(max_clock_mhz, "highest clock", "MHz") \
    VARYING(memory_clock_mhz, "memory clock", "MHz") \
    VARYING(power_watts, "power", "W") \
    LIMIT(power_limit_watts, "power limit", "W") \
    VARYING(temperature_celsius, "temperature", "°C") \
    VARYING(memory_bytes, "memory in use", "bytes") \
    LIMIT(total_memory_bytes, "memory", "bytes") \
    VARYING(own_memory_bytes, "own memory", "bytes") \
    VARYING(evicted_bytes, "own memory evicted", "bytes") \
    VARYING(busy_share, "busy share", "") \
    VARYING(own_share, "own share", "") \
    VARYING(others_share, "others' share", "")

/* Of a quantity as a counter, from the PCI address and the label. */
#define TRACE_GPU_QUANTITY_NAME "GPU %s %s"

#define TRACE_GPU_MEMBER(member, label, unit) double member;
#define TRACE_GPU_FIELD(member, label, unit) \
    IF(!isnan(e->member), FIELD(real, e->member, #member, (double)NAN))

/* The reasons for throttling, in the order of the record's bits. */
#define TRACE_THROTTLE_REASONS "power", "thermal", "current", "other"
enum { TRACE_THROTTLE_REASON_COUNT = 4 };

/* One sample of a GPU that the process uses. Shares are of the time from start to end, and the rest
 * was read at the end. A quantity is finite, or NaN if it is not known. */
struct trace_gpu_state {
    const struct trace_process *process;
    const char *name; /* of the product, or else of the kernel's driver */
    const char *pci;  /* as in "0000:03:00.0" */
    int64_t start_ns;
    int64_t end_ns;
    TRACE_GPU_QUANTITIES(TRACE_GPU_MEMBER, TRACE_GPU_MEMBER)
    const char *throttling;    /* reasons with commas between, or "none"; empty if not known */
    const char *other_process; /* the busiest of the others, if its share is large; or empty */
};
#define TRACE_FIELDS_gpu_state \
    FIELD(text, e->name, "name", "") FIELD(process, e->process, "pid") \
    FIELD(text, e->pci, "pci", "") SPAN(*e) TRACE_GPU_QUANTITIES(TRACE_GPU_FIELD, TRACE_GPU_FIELD) \
    IF(e->throttling[0], FIELD(text, e->throttling, "throttling", "")) \
    IF(e->other_process[0], FIELD(text, e->other_process, "other_process", ""))

/* clang-format on */

static inline bool trace_gpu_is_throttled(const struct trace_gpu_state *state)
{
    return state->throttling[0] && strcmp(state->throttling, "none") != 0;
}

#endif
