/* Clocks, samples and scheduling in the forms of Perfetto's own recorders, which its viewer draws
 * as flame graphs, tracks of cores and states of threads. */
#ifndef GPUZONE_CLI_EXPORT_PERFETTO_SYSTEM_H
#define GPUZONE_CLI_EXPORT_PERFETTO_SYSTEM_H

#include "cli/export/perfetto_packets.h"
#include "trace/events.h"

/* Starts as zeros, but for the first member. */
struct perfetto_system {
    struct perfetto_packets *packets;
    bool has_ftrace;
    int64_t ftrace_ns, ftrace_boot_ns; /* one moment by both clocks */
    ARRAY(bool) functions_interned;
    struct map modules, stacks;
    uint64_t forgotten_stacks;
    ARRAY(uint64_t) frame_iids; /* scratch */
    ARRAY(uint64_t) weights;    /* by core: of its samples so far */
};

void perfetto_write_clocks(struct perfetto_system *system, const struct trace_process *process);
/* For a timeline_writer whose context starts with a perfetto_system. */
bool perfetto_write_sample(void *context, const struct trace_sample *sample);
bool perfetto_write_switch(void *context, const struct trace_switch *event);
bool perfetto_write_wakeup(void *context, const struct trace_wakeup *wakeup);
void perfetto_system_free(struct perfetto_system *system);

#endif
