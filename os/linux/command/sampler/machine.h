/* The machine as a whole: its cores, how busy they are, and the power that they draw. */
#ifndef GPUZONE_OS_LINUX_COMMAND_SAMPLER_MACHINE_H
#define GPUZONE_OS_LINUX_COMMAND_SAMPLER_MACHINE_H

#include "base/text.h"
#include "os/command/system_events.h"

struct meter_readings {
    ARRAY(struct os_meter_reading) all; /* their domains last as long as the machine */
};

/* The first readings will count from start_ns, which is now. */
struct machine *machine_open(uint64_t start_ns, struct text_list *refusals);

void machine_describe(const struct os_system_visitor *visitor);

/* Adds readings, unless the last were taken only just now and more will follow. */
void machine_measure(struct machine *machine, bool is_last, struct meter_readings *readings);

void machine_close(struct machine *machine);

#endif
